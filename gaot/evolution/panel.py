"""When a search needs a committee, who sits on it, and how far the search then follows it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaot.evolution.charges import by_favour, effective_rows, holds_its_own, squared_errors
from gaot.evolution.consensus import Committee
from gaot.evolution.individual import Individual
from gaot.evolution.networks import Networks, are_wide
from gaot.evolution.run import Run
from gaot.evolution.summed import Evolution
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.expression import Expr
from gaot_formulas.learning.gaussian_process import smoothed
from gaot_formulas.learning.training import TrainingData

_LEAST_ROWS, _MOST_EFFECTIVE_ROWS = 15, 600
# With less unexplained variance than this, averaging would blur more than it steadies.
_LEAST_NOISE = 2e-4
# With this many rows for each node a cramped formula cannot overfit, and has no nodes to spare for
# points between the rows.
_ROWS_PER_NODE = 10
# The added points outweigh the rows as this many would, within limits. A cramped formula that
# cannot even fit the rows as well as the committee predicts them gets less.
_ADDED_WORTH, _ADDED_WEIGHTS, _CRAMPED_WEIGHT = 800, (2.5, 10.0), 1.5

_TREE_ROUNDS, _NETWORK_ROUNDS, _SMOOTHING_ROUNDS_PER_ROW = 70, 40, 1.5
_NEURONS = (3, 3, 2, 4)
# An average is steadier than one network, so each may follow the rows more closely.
_LOOSENESS = 3.0
_MAX_SITTINGS = 12
# A Gaussian process is tuned on the rows that judge it. Its errors count this much more for each
# tuned number per row.
_TUNING_HANDICAP = 1.5
_SMOOTHER = "smooth"
# Over this ratio of results, the scatter of their logarithms may be much wider at the low end.
_STEEP_RATIO = 15.0
# Once they have this share of the votes, more members would change nothing.
_DECISIVE_SHARE = 0.8


class Guide(NamedTuple):
    """The rows and a committee's predictions between them, and its unexplained variance."""

    rows: TrainingData
    error: float


def needs_a_panel(evolution: Evolution, effective: float) -> bool:
    rows = len(evolution.problem.target)
    if not evolution.population or rows < _LEAST_ROWS or effective > _MOST_EFFECTIVE_ROWS:
        return False
    is_noisy = evolution.population[0].error > math.log(_LEAST_NOISE)
    has_plenty = min(rows, 2.5 * effective) > _ROWS_PER_NODE * evolution.cap
    return is_noisy and not (has_plenty and evolution.is_cramped)


def _scales(y: Floats) -> list[tuple[Any, Any, Floats | float]]:
    """On which to smooth a target: the way there, the way back, and each row's emphasis."""
    if y.min() <= 0:
        return [(np.positive, np.positive, 1.0)]
    scales: list[tuple[Any, Any, Floats | float]] = [(np.cbrt, lambda root: root**3, 1.0)]
    scales.append((np.log, np.exp, 1.0))
    if y.max() > _STEEP_RATIO * y.min():
        scales.append((np.log, np.exp, y + 0.01 * y.std()))
    return scales


class Panel:
    """Fills a committee with Gaussian processes, short `searches`, `networks` and lines."""

    def __init__(
        self, run: Run, rows: TrainingData, searches: Evolution, networks: Mapping[str, Networks]
    ) -> None:
        self._run, self._rows, self._searches, self._networks = run, rows, searches, networks
        self._committee = Committee(rows, run.frame.loss, run.next_seed())

    def sittings(self) -> Iterator[float]:
        """Adds members of every kind for a new set of folds, and yields the work that it took."""
        committee, work = self._committee, self._add_smoothers()
        for sitting in range(_MAX_SITTINGS):
            folds = committee.folds()
            # The first is quick, with fewer searches and no pruning, as it may be the only one.
            thoroughness = 2 if sitting else 1
            trained = list(self._trained(folds, sitting))
            for kind, expression, fold in (*self._searched(folds * thoroughness), *trained):
                votes = self._run.frame.formula(expression).predict(committee.points)
                votes[: len(fold)][fold] = np.nan
                committee.add(kind, votes)
            yield work + thoroughness * (_TREE_ROUNDS * len(folds) + _NETWORK_ROUNDS * len(trained))
            work, shares = 0, committee.verdict().shares
            if sum(shares[kind] for kind in shares if kind.startswith(_SMOOTHER)) > _DECISIVE_SHARE:
                return

    def ruling(self, evolution: Evolution, effective: float) -> Guide | Individual:
        """The most favoured formula that holds its own against the committee, or else a guide."""
        frame, rows, problem = self._run.frame, self._rows, self._searches.problem
        verdict, front = self._committee.verdict(), by_favour(evolution.front, len(rows.y))
        variance = problem.weights.sum() * problem.deviation**2

        def unexplained(predicted: Floats) -> float:
            return float(squared_errors(rows, predicted, frame.loss).sum() / variance)

        def left_by(found: Individual) -> float:
            return unexplained(frame.formula(evolution.expression(found)).predict(rows.X))

        unseen = unexplained(verdict.predicted[: len(rows.y)])
        # A search can fit the few rows that hold most of the error, and so hide how few they are.
        telling = effective_rows(rows, verdict.predicted[: len(rows.y)], frame.loss)
        telling = min(telling, effective) if telling < len(rows.y) / 3 else effective
        for found in front:
            is_plain = found.size and (found.is_line or found.is_product)
            is_rival = found is front[0] or (is_plain and found.size < front[0].size)
            if is_rival and holds_its_own(found, problem, (left_by(found), unseen), telling):
                return found
        weight = float(np.clip(_ADDED_WORTH / effective, *_ADDED_WEIGHTS))
        if evolution.is_cramped and left_by(front[0]) > unseen:
            weight = _CRAMPED_WEIGHT
        return Guide(self._committee.guide(verdict, weight), unseen)

    def _add_smoothers(self) -> float:
        """On the wide inputs' logarithms; returns the work."""
        data, points = self._rows, self._committee.points.copy()
        rows, inputs = data.X.shape
        is_wide = are_wide(data.X)
        points[:, is_wide] = np.log(points[:, is_wide])
        bounds: Any = data.floor, data.ceiling
        scales = _scales(data.y)
        for number, (there, back, emphasis) in enumerate(scales):
            weights = data.weights * emphasis
            votes = back(smoothed(points[:rows], there(data.y), weights, points[rows:]))
            handicap = 1 + _TUNING_HANDICAP * (inputs + 3) / rows
            self._committee.add(f"{_SMOOTHER} {number}", votes.clip(*bounds), handicap)
        return _SMOOTHING_ROUNDS_PER_ROW * len(data.y) * len(scales)

    def _searched(self, folds: Sequence[Flags]) -> Iterator[tuple[str, Expr, Flags]]:
        searches = self._searches
        outcomes = searches.improved([searches.new_start(_TREE_ROUNDS, rows=f) for f in folds])
        for fold, outcome in zip(folds, outcomes, strict=False):
            if outcome:
                yield "trees", searches.expression(outcome[0]), fold

    def _trained(self, folds: Sequence[Flags], sitting: int) -> Iterator[tuple[str, Expr, Flags]]:
        size = math.inf if sitting else None
        neurons = _NEURONS[sitting % len(_NEURONS)]
        shapes = [(name, each, neurons, _LOOSENESS) for name, each in self._networks.items()]
        if shapes and sitting < 2:
            # First a line on every input, and then a sparse one on their logarithms.
            shapes.append((f"lines {sitting}", shapes[-sitting][1], 0, 1.0))
        for kind, each, width, looseness in shapes:
            for fold in folds:
                trees, intercept = each.train(width, size, self._run.next_seed(), fold, looseness)
                yield kind, each.problem.expression(*trees, intercept=intercept), fold
