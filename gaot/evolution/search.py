"""The course of the default search, from independent first tries to the candidates."""

import math
import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from gaot.evolution import consensus
from gaot.evolution.budget import Budget
from gaot.evolution.frame import Frame
from gaot.evolution.history import History, Outcome
from gaot.evolution.summed import O, Evolution, Individual, Start
from gaot.evolution.workers import Workers
from gaot_formulas import Formula
from gaot_formulas.expression import Expr, Number
from gaot_formulas.losses import loss_value, loss_weights
from gaot_formulas.training import TrainingData

# Work is counted in rounds of local improvement.
DEFAULT_ROUNDS = 40_000
_ROUNDS_PER_SECOND = 25_000
# The shares of the budget after which a loss that is not a weighted square is weighted afresh.
_REWEIGHT_AT = (0.1, 0.25, 0.5)


@dataclass
class Search:
    """`cap` is on the printed size of the terms alone."""

    frame: Frame
    operators: Collection[str]
    cap: int
    loss: str
    steps_are_leaves: bool
    workers: Workers
    budget: Budget
    history: History
    seeds: random.Random

    def run(self) -> Outcome:
        self._rows = self.frame.data.head(O["rows"])
        self._guide: TrainingData | None = None
        self._leader: tuple[Individual, Formula, float] | None = None
        # Each node must earn its keep, as in a description length.
        self._node_cost = max(O["alpha"] / len(self._rows.y), O["minnode"])
        self._evolution = self._new_evolution(self._rows, None, self.cap, self._node_cost)
        problem = self._evolution.problem
        if not problem.columns or self.cap < 3 or np.ptp(problem.target) == 0:
            return Outcome([Number(problem.mean)])
        try:
            self._search()
        except KeyboardInterrupt:
            self.budget.interrupted = True
        if not self._evolution.population:
            raise KeyboardInterrupt
        front = sorted(self._evolution.front, key=lambda each: -each.merit)
        return Outcome([self._expression(each, self._evolution) for each in front], self._guide)

    def _search(self) -> None:
        expected = self.budget.expected_work(_ROUNDS_PER_SECOND * len(self.workers.spaces))
        self._size = int(min(max(O["P"] * math.sqrt(expected / O["rounds"]), 8), 512))
        rounds = int(min(O["prounds"], 5 + 0.2 * expected / self._size))
        first = [self._evolution.new_start(rounds) for _ in range(max(O["pilot"], self._size))]
        independent = self._generation(self._evolution, first)
        rows = self._effective_rows()
        self._node_cost = max(O["alpha"] / rows, O["minnode"])
        if self.loss == "squared" and consensus.is_undecided(independent, rows):
            self._follow_consensus()
        elif rows < 0.7 * len(self._rows.y):
            self._move_to(self._new_evolution(self._rows, None, self.cap, self._node_cost))
        for share in _REWEIGHT_AT if self.loss in ("log", "robust") else ():
            self._evolve(share)
            assert self._leader
            predicted = self._leader[1].predict(self._rows.X)
            self._move_to(self._new_evolution(self._rows, predicted, self.cap, self._node_cost))
        self._evolve(1.0)

    def _effective_rows(self) -> float:
        """How many rows with normal errors would tell as much. Few do, if a few errors dominate."""
        assert self._leader
        rows, predicted = self._rows, self._leader[1].predict(self._rows.X)
        squares = loss_weights(self.loss, rows.y, predicted, rows.weights) * (predicted - rows.y) ** 2
        if self._leader[0].is_exact or not O["neff"]:
            return len(rows.y)
        return len(rows.y) * min(1.0, 2 / float(np.var(squares / squares.mean()) + 1e-9))

    def _evolve(self, until: float) -> None:
        exact_generations = 0
        while self.budget.spent < until:
            self._generation(self._evolution, self._evolution.offspring(max(O["kids"], len(self._evolution.population)), O["rounds"]))
            # An exact formula can only get shorter, and that happens soon or never.
            exact_generations += self._evolution.population[0].is_exact
            if exact_generations > 8 and self.budget.deadline is None:
                return

    def _generation(self, evolution: Evolution, starts: Sequence[Start]) -> list[Individual]:
        outcomes = evolution.improved(starts)
        families = self._size * (O["last"] / self._size) ** min(self.budget.spent, 1.0)
        evolution.admit(outcomes, math.ceil(families))
        if evolution.population:
            best = evolution.population[0]
            if self._leader is None or self._leader[0] is not best:
                formula = self.frame.formula(self._expression(best, evolution))
                error = loss_value("squared", self._rows.y, formula.predict(self._rows.X), self._rows.weights)
                self._leader = best, formula, math.sqrt(error)
            self._record(starts)
        return [outcome[0] for outcome in outcomes]

    def _record(self, starts: Sequence[Start]) -> None:
        assert self._leader
        trees = sum(int(w["scored"]) for w in self.workers.spaces)
        work = sum(start.rounds for start in starts)
        self.history.record(work, trees, self._leader[1].size, self._leader[2])

    def _follow_consensus(self) -> None:
        """Searches many resamplings of the rows, then moves on to fitting what they agree on."""
        panel = self._new_evolution(self._rows, None, min(int(O["ecap"] * self.cap), 60), O["ealpha"] * self._node_cost, O["tleaf"] / len(self._rows.y))
        formulas: list[Formula] = []
        while self.budget.spent < O["teach"] and len(formulas) < O.get("maxE", 256):
            seeds = [self.seeds.getrandbits(63) for _ in range(8)]
            starts = [panel.new_start(O["er"], resampling=seed) for seed in seeds]
            for (member,) in panel.improved(starts):
                formulas.append(self.frame.formula(self._expression(member, panel)))
            self._record(starts)
        guide, node_cost = None, self._node_cost
        if len(formulas) >= 8:
            numbers = np.random.default_rng(self.seeds.getrandbits(63))
            guide, node_cost = consensus.with_consensus_rows(self._rows, formulas, numbers), O["snode"]
        if self._move_to(self._new_evolution(guide or self._rows, None, self.cap, node_cost, O["sleaf"] if guide else None)):
            self._guide = guide

    def _move_to(self, evolution: Evolution) -> bool:
        """Carries the population over to another problem, unless time is up."""
        if self.budget.is_overdue:
            return False
        parents = [*self._evolution.population, *self._evolution.front]
        self._generation(evolution, [evolution.new_start(10, trees=p.trees, family=p.family) for p in parents])
        if self.budget.is_overdue:
            return False
        self._evolution = evolution
        return True

    def _new_evolution(
        self, rows: TrainingData, predicted: np.ndarray | None, cap: int, node_cost: float, choice_cost=None
    ) -> Evolution:
        problem = self.frame.problem(rows, self.loss, predicted, self.steps_are_leaves)
        return Evolution(
            problem, self.operators, cap, node_cost, max(1 / len(rows.y), 0.0005) if choice_cost is None else choice_cost, self.workers, self.budget, self.seeds
        )

    @staticmethod
    def _expression(individual: Individual, evolution: Evolution) -> Expr:
        return evolution.problem.expression(
            individual.ops, individual.constants, individual.intercept
        )
