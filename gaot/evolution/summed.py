"""Evolves weighted sums of trees. DEAP selects and keeps the front; kernels improve each child."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from deap import base, tools

from gaot.evolution.grammar import load_grammar
from gaot.evolution.individual import Individual, Program, write_trees
from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.improvement import improve
from gaot.evolution.problem import Problem
from gaot.evolution.run import Run
from gaot.evolution.seeding import borrowed_random
from gaot_formulas.expression import Expr

_TOURNAMENT = 3
_CROSSOVER_RATE = 0.55
# The share of children that work on a smaller formula, which fills in the front.
_FRONT_RATE = 0.1
# Two individuals this close in merit are taken for the same formula.
_SAME_MERIT = 1e-3
_LEAST_POPULATION = 8


class Costs(NamedTuple):
    """What each node, input and fitted constant adds to the log of the squared error."""

    node: float
    input: float
    constant: float


class Start(NamedTuple):
    """Where one child's local improvement begins. With a `resampling` seed, rows are reweighted."""

    seed: int
    cap: int
    rounds: int
    trees: Sequence[Program] = ()
    family: int | None = None
    mate: Individual | None = None
    resampling: int | None = None


class Evolution:
    """A population on one problem, which it loads into the run's workspaces.

    Each child has its own seed, so the outcome does not depend on the number of workers.
    """

    def __init__(self, run: Run, problem: Problem, costs: Costs) -> None:
        self.problem, self.costs = problem, costs
        # The sum and its constant term take two nodes. With more nodes than rows, a formula
        # could pass through every one.
        self.cap = max(min(int(run.room) - 2, len(run.frame.data.y)), 0)
        self.population: list[Individual] = []
        self.front = tools.ParetoFront(similar=lambda a, b: True)
        self._run = run
        self._size_costs = costs.node * np.arange(self.cap + 1)
        self._least_errors = np.full(self.cap + 1, np.inf)
        toolbox = self._toolbox = base.Toolbox()
        toolbox.register("parents", tools.selTournament, tournsize=_TOURNAMENT, fit_attr="merit")
        toolbox.register("ranked", tools.selBest, fit_attr="merit")
        toolbox.register("mate", _crossover)
        for w in run.workers.spaces:
            problem.load(w)
            load_grammar(w, run.operators)
            w["node_cost"], w["input_cost"], w["parameter_cost"] = costs

    def expression(self, individual: Individual) -> Expr:
        return self.problem.expression(*individual.program, individual.intercept)

    def new_start(self, rounds: int, **settings: Any) -> Start:
        return Start(self._run.next_seed(), self.cap, rounds)._replace(**settings)

    def offspring(self, count: int, rounds: int) -> list[Start]:
        starts = []
        with borrowed_random(self._run.next_seed()):
            for _ in range(count):
                parent, mate = self._toolbox.parents(self.population, 2)
                trees, cap = parent.trees, self.cap
                if random.random() < _FRONT_RATE:
                    parent = random.choice(self.front)
                    trees, cap = parent.trees, min(cap, parent.size + random.randrange(6))
                elif random.random() < _CROSSOVER_RATE:
                    trees = self._toolbox.mate(parent, mate)
                starts.append(Start(self._run.next_seed(), cap, rounds, trees, parent.family, mate))
        return starts

    def improved(self, starts: Sequence[Start]) -> list[list[Individual]]:
        """For each start its best outcome, and then any that may enter the front."""
        outcomes = self._run.workers.map(self._improve, starts, self._run.budget)
        return [outcome for outcome in outcomes if outcome]

    def admit(self, outcomes: Sequence[Sequence[Individual]], families: int) -> None:
        """Updates the front, and keeps the best members of the best families, without repeats."""
        found = (each for outcome in outcomes for each in outcome)
        for each in sorted(found, key=lambda each: (each.size, each.error)):
            if each.error < self._least_errors[each.size]:
                larger = self._least_errors[each.size :]
                np.minimum(larger, each.error, out=larger)
                self.front.update([each])
        pool = self.population + [outcome[0] for outcome in outcomes]
        survivors: list[Individual] = []
        members: Counter[int] = Counter()
        for each in self._toolbox.ranked(pool, len(pool)):
            if survivors and survivors[-1].merit - each.merit < _SAME_MERIT:
                continue
            has_place = each.family in members or len(members) < families
            if has_place and members[each.family] * families < _LEAST_POPULATION:
                members[each.family] += 1
                survivors.append(each)
        self.population = survivors

    def _improve(self, w: k.Workspace, start: Start) -> list[Individual]:
        write_trees(w, k.CURRENT, start.trees)
        write_trees(w, k.MATE, [start.mate.program] if start.mate else [])
        w["random"] = start.seed
        if start.resampling is not None:
            self.problem.resampled(start.resampling).load_weights(w)
        improve(w, start.cap, start.rounds)
        errors = w["archive_error"][: self.cap + 1]
        merits = -errors - self._size_costs
        sizes = [int(merits.argmax())]
        if errors[sizes[0]] == np.inf:
            return []
        if start.resampling is None:
            sizes += np.flatnonzero(errors < self._least_errors).tolist()
        family = start.seed if start.family is None else start.family
        return [Individual.archived(w, size, float(merits[size]), family) for size in sizes]


def _crossover(parent: Individual, mate: Individual) -> list[Program]:
    """Half the trees of each."""
    ours, theirs = parent.trees, mate.trees
    return random.sample(ours, (len(ours) + 1) // 2) + random.sample(theirs, len(theirs) // 2)
