"""The course of the default search, from independent first tries to the candidates."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaot.evolution import consensus
from gaot.evolution.individual import Individual
from gaot.evolution.run import Outcome, Run
from gaot.evolution.summed import Costs, Evolution, Start
from gaot_formulas import Formula
from gaot_formulas.expression import Number
from gaot_formulas.learning.losses import REWEIGHTED, loss_value, loss_weights
from gaot_formulas.learning.training import TrainingData

# Work is counted in rounds of local improvement. The rate only sizes a timed search's population.
DEFAULT_ROUNDS = 40_000
_ROUNDS_PER_SECOND = 22_000
_CHILD_ROUNDS = 35
_FIRST_ROUNDS = 80
_CHILDREN = 32
_FIRST_FAMILIES = (12, 512)
_LAST_FAMILIES = 2
# More rows than this hardly change which formula of readable size is best.
SEARCH_ROWS = 2048

# What a node, an input and a fitted constant must each gain, in twice the log-likelihood.
_NODE_CHARGE, _INPUT_CHARGE, _CONSTANT_CHARGE = 0.5, 3.0, 1.5
# However many rows there are, a node must take this share off the squared error.
_LEAST_NODE_COST = 0.001
# A consensus is already free of noise, so following it is charged little more than for length.
_CONSENSUS_COSTS = Costs(0.003, 0.0006, 0.0003)
_PANEL_SHARE = 0.45
_PANEL_BATCH, _MAX_PANEL = 8, 256
# The shares of the budget after which a loss that is not a weighted square is weighted afresh.
_REWEIGHT_AT = (0.1, 0.25, 0.6)


class _Leader(NamedTuple):
    individual: Individual
    formula: Formula
    rmse: float


def evolve_sum(run: Run) -> Outcome:
    return _Search(run).outcome()


class _Search:
    def __init__(self, run: Run) -> None:
        self._run, self._budget = run, run.budget
        self._rows = run.frame.data.head(SEARCH_ROWS)
        self._guide: TrainingData | None = None
        self._leader: _Leader | None = None
        expected = self._budget.expected_work(_ROUNDS_PER_SECOND * len(run.workers.spaces))
        self._families = int(np.clip(2 * math.sqrt(expected / _CHILD_ROUNDS), *_FIRST_FAMILIES))
        self._first_rounds = int(min(_FIRST_ROUNDS, 5 + 0.2 * expected / self._families))
        self._evolution = self._new_evolution(self._rows, self._costs(len(self._rows.y)))

    def outcome(self) -> Outcome:
        problem = self._evolution.problem
        if problem.is_trivial or self._evolution.cap < 3:
            return Outcome([Number(problem.mean)])
        try:
            self._search()
        except KeyboardInterrupt:
            self._budget.interrupted = True
        if not self._evolution.front:
            raise KeyboardInterrupt
        front = sorted(self._evolution.front, key=lambda each: -each.merit)
        candidates = [*map(self._evolution.expression, front), Number(problem.mean)]
        return Outcome(candidates, self._guide)

    def _search(self) -> None:
        first = [self._evolution.new_start(self._first_rounds) for _ in range(self._families)]
        independent = self._generation(self._evolution, first)
        if self._budget.spent >= 1:
            return
        loss, rows = self._run.frame.loss, self._effective_rows()
        costs = self._costs(rows)
        if loss != "robust" and consensus.is_undecided(independent, rows):
            self._follow_consensus(costs)
        elif rows < 0.7 * len(self._rows.y):
            self._move_to(self._guide, costs)
        for share in _REWEIGHT_AT if loss in REWEIGHTED else ():
            if self._budget.spent < share:
                self._evolve(share)
                self._move_to(self._guide, self._evolution.costs)
        self._evolve(1.0)

    def _costs(self, effective_rows: float) -> Costs:
        rows = len(self._rows.y)
        node = max(_NODE_CHARGE / effective_rows, _LEAST_NODE_COST)
        # Among many inputs, some fit the noise well by chance.
        choice = max(_INPUT_CHARGE, 2 * math.log(max(len(self._run.frame.offered), 2) / 2))
        return Costs(node, choice / rows, _CONSTANT_CHARGE / rows)

    def _effective_rows(self) -> float:
        """How many rows with normal errors would tell as much. Few do, if a few errors dominate."""
        rows = self._rows
        if self._leader is None or self._leader.individual.is_exact:
            return len(rows.y)
        predicted = self._leader.formula.predict(rows.X)
        weights = loss_weights(self._run.frame.loss, rows.y, predicted, rows.weights)
        squares = weights * (predicted - rows.y) ** 2
        # For normal errors this ratio is 1/2.
        steadiness = squares.mean() ** 2 / (squares.var() + 1e-300)
        return float(np.clip(2 * steadiness * len(rows.y), 1, len(rows.y)))

    def _evolve(self, until: float) -> None:
        exact_generations = 0
        while self._budget.spent < until:
            evolution = self._evolution
            count = max(_CHILDREN, len(evolution.population))
            self._generation(evolution, evolution.offspring(count, _CHILD_ROUNDS))
            # An exact formula can only get shorter, and that happens soon or never.
            exact_generations += evolution.population[0].is_exact
            if exact_generations > 8 and self._budget.deadline is None:
                return

    def _generation(self, evolution: Evolution, starts: Sequence[Start]) -> list[Individual]:
        outcomes = evolution.improved(starts)
        # Many families explore at first; the best few get the last of the budget.
        thinning = (_LAST_FAMILIES / self._families) ** min(self._budget.spent, 1.0)
        evolution.admit(outcomes, math.ceil(self._families * thinning))
        for best in evolution.population[:1]:
            if self._leader is None or self._leader.individual is not best:
                formula, rows = self._run.frame.formula(evolution.expression(best)), self._rows
                error = loss_value("squared", rows.y, formula.predict(rows.X), rows.weights)
                self._leader = _Leader(best, formula, math.sqrt(error))
        self._record(starts)
        return [outcome[0] for outcome in outcomes]

    def _record(self, starts: Sequence[Start]) -> None:
        if self._leader:
            trees = sum(int(w["scored"]) for w in self._run.workers.spaces)
            work = sum(start.rounds for start in starts)
            self._run.record(work, trees, self._leader.formula.size, self._leader.rmse)

    def _follow_consensus(self, costs: Costs) -> None:
        """Searches many resamplings of the rows, then moves on to fitting what they agree on."""
        run = self._run
        # Averaging takes care of overfitting, so each member may fit freely.
        panel = self._new_evolution(self._rows, Costs(0.4 * costs.node, 0.0, 0.0))
        formulas: list[Formula] = []
        while not formulas or (self._budget.spent < _PANEL_SHARE and len(formulas) < _MAX_PANEL):
            seeds = [run.next_seed() for _ in range(_PANEL_BATCH)]
            starts = [panel.new_start(_FIRST_ROUNDS, resampling=seed) for seed in seeds]
            for (member,) in panel.improved(starts):
                formulas.append(run.frame.formula(panel.expression(member)))
            self._record(starts)
            if self._budget.spent >= 1:
                return
        guide = consensus.with_consensus_rows(self._rows, formulas, run.frame.loss, run.next_seed())
        node = max(_CONSENSUS_COSTS.node, 0.6 * costs.node)
        self._move_to(guide, _CONSENSUS_COSTS._replace(node=node))

    def _move_to(self, guide: TrainingData | None, costs: Costs) -> None:
        """Carries the population over to new rows, weights or costs, unless time is up first."""
        evolution = self._new_evolution(guide or self._rows, costs)
        parents = [*self._evolution.population, *self._evolution.front]
        starts = [evolution.new_start(5, trees=p.trees, family=p.family) for p in parents]
        self._generation(evolution, starts)
        if not self._budget.is_overdue:
            self._evolution, self._guide = evolution, guide

    def _new_evolution(self, rows: TrainingData, costs: Costs) -> Evolution:
        predicted = self._leader.formula.predict(rows.X) if self._leader else None
        return Evolution(self._run, self._run.frame.problem(rows, predicted), costs)
