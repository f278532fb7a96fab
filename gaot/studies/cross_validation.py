"""The folds, and the one table of out-of-fold predictions from which `fit` and `compare` judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from gaot.runs.run import Outcome
from gaot.studies.sample import Sample, Scored
from gaot_formulas import Formula
from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.learning.losses import PROPORTIONAL
from gaot_formulas.learning.splits import Split, folds, holdout

# Up to this many fitted rows, this many folds. Past the last, one split has rows enough.
_FOLDS = {200: 10, 5000: 5}
MOST_HELD_OUT = 20_000
# A front has gaps between its sizes, so with none of this a fold's formula is mostly shorter.
_SIZE_SLACK = 1.1
# The levels of a central composite design, and the points of the usual ones in up to five factors.
_DESIGN_LEVELS, _DESIGN_POINTS = 5, 45
# At this leverage a point alone decides a constant, as the centre of a rotatable design does.
_ESSENTIAL = 0.95


def inner_splits(X: pd.DataFrame, rows: Integers, labels: Integers, seed: int) -> list[Split]:
    """Folds of `rows`, as positions in the whole table. `labels` are from `row_groups`."""
    count = next((count for most, count in _FOLDS.items() if len(rows) <= most), 1)
    inputs, groups = X.iloc[rows], labels[rows]
    share = min(0.2, MOST_HELD_OUT / len(rows))
    splits = (
        folds(inputs, count, groups, seed) if count > 1 else [holdout(inputs, share, groups, seed)]
    )
    return [(rows[train], rows[test]) for train, test in splits]


def design_splits(sample: Sample, rows: Integers) -> list[Split]:
    """For a designed experiment, each point left out in turn, as in PRESS. Else none.

    Such a table has no point to spare for larger folds. One that a quadratic cannot do without is
    tested a run at a time, and not at all if it has only one.
    """
    groups = pd.factorize(sample.table_groups[rows])[0]
    if groups.max() >= _DESIGN_POINTS:
        return []
    X = sample.data.X.to_numpy()[rows]
    points = X[np.unique(groups, return_index=True)[1]]
    levels = np.array([len(np.unique(column)) for column in points.T])
    coded = (points - points.mean(axis=0))[:, levels > 1] / points.std(axis=0)[levels > 1]
    is_designed = levels.max() <= _DESIGN_LEVELS and 1 < coded.shape[1] < len(points) / 2
    if not (is_designed and np.array_equal(points[groups], X)):
        return []
    terms = [a * b for a, b in combinations_with_replacement([np.ones(len(coded)), *coded.T], 2)]
    is_essential = np.diag(np.transpose(terms) @ np.linalg.pinv(np.transpose(terms))) > _ESSENTIAL
    # Where most points are, no quadratic can be tested, and simpler formulas need none of them.
    is_essential &= 2 * is_essential.sum() < len(points)
    tests = [rows[groups == point] for point in np.flatnonzero(~is_essential)]
    for point in np.flatnonzero(is_essential):
        runs = rows[groups == point]
        tests += np.array_split(runs, min(len(runs), _DESIGN_LEVELS)) if runs[1:].size else []
    return [(np.setdiff1d(rows, test), test) for test in tests]


class OutOfFold(Scored):
    """Out-of-fold predictions for the `rows` of the table, as they were made.

    Their `errors` are `allowance` times as large, which allows for the choice among formulas.
    """

    rows: Integers
    allowance: float
    loss: str

    @classmethod
    def of(cls, scored: Scored, rows: Integers, allowance: float, loss: str) -> "OutOfFold":
        made = cls(*scored)
        made.rows, made.allowance, made.loss = rows, allowance, loss
        return made

    @np.errstate(all="ignore")
    def allowed(self) -> Scored:
        measured, predicted, factor = self.measured, self.predicted, self.allowance
        if factor != 1:
            ratios = predicted / measured
            is_ratio = (ratios > 0) & (measured != 0) & (self.loss in PROPORTIONAL)
            added = measured + factor * (predicted - measured)
            predicted = np.where(is_ratio, measured * ratios**factor, added)
        return Scored(measured, predicted, self.weights)

    def errors(self) -> dict[str, float]:
        return self.allowed().errors()


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """An outcome for each method and split."""

    sample: Sample
    splits: Sequence[Split]
    outcomes: Mapping[str, Sequence[Outcome]]

    @cached_property
    def rows(self) -> Integers:
        """Those that were predicted, fold by fold."""
        return np.concatenate([test for _, test in self.splits])

    @cached_property
    def fold(self) -> Integers:
        """The number of the split that predicted each of `rows`."""
        return np.repeat(np.arange(len(self.splits)), [len(test) for _, test in self.splits])

    @property
    def overlap(self) -> float:
        """Test rows ÷ training rows, by which the splits' scores depend on one another."""
        fitted = sum(len(train) for train, _ in self.splits)
        return len(self.rows) / fitted if self.splits[1:] else 0.0

    def predicted(self, method: str, style: str | None = None, size: int | None = None) -> Floats:
        """For each of `rows`; NaN where a fold failed.

        Each fold predicts by its favourite formula of that `style` or, with `size`, by its largest
        one that is about that size or less.
        """
        predicted = []
        for (_, test), outcome in zip(self.splits, self.outcomes[method], strict=True):
            place = _place_on_front(outcome.front, style, size)
            own = outcome.predicted if place is None else outcome.front_predicted[place]
            predicted.append(np.full(len(test), np.nan) if outcome.failure else own)
        return np.concatenate(predicted)

    def formulas(self, method: str, style: str | None = None) -> list[Formula]:
        """Each fold's favourite of that style."""
        places = ((o, _place_on_front(o.front, style, None)) for o in self.outcomes[method])
        found = (o.formula if place is None else o.front[place] for o, place in places)
        return [formula for formula in found if formula]

    def done(self, method: str) -> tuple[Integers, Floats]:
        """The rows and predictions of all folds that did not fail."""
        kept = np.array([not outcome.failure for outcome in self.outcomes[method]])[self.fold]
        return self.rows[kept], self.predicted(method)[kept]


def _place_on_front(front: Sequence[Formula], style: str | None, size: int | None) -> int | None:
    """None stands for the fold's own formula. In each style, a front begins with its favourite."""
    places = [k for k, formula in enumerate(front) if formula.about.get("style") == style]
    if size is None:
        has_two_styles = 0 < len(places) < len(front)
        return places[0] if has_two_styles else None
    if not (places := places or [*range(len(front))]):
        return None
    sizes = np.array([front[k].size for k in places])
    # The smallest size is the part that is not evolved, such as a correction's base.
    most = sizes.min() + _SIZE_SLACK * (size - sizes.min())
    return places[np.argmax(np.where(sizes <= most, sizes, -sizes))]
