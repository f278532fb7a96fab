"""Evolves weighted sums of trees. DEAP selects and keeps the front; kernels improve each child."""

import math
import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from deap import base, tools

from gaot.evolution.budget import Budget
from gaot.evolution.grammar import load_grammar
from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.improvement import EXACT, improve
from gaot.evolution.problem import Problem
from gaot.evolution.seeding import borrowed_random
from gaot.evolution.workers import Workers
from gaot_formulas.arrays import Floats, Integers

KNOBS = dict(damp=(0,1e-5),lm0=(1,1e-5),tol=(2,5e-3),over=(3,5),padd=(4,.25),ptwo=(5,.15),blocks=(6,8),slopes=(7,.7),M=(8,38),lm=(9,6),press=(10,.15),ramp=(11,.025),reach=(12,1e4),borrow=(13,.2),pmut=(14,.78),more=(15,.18),tabu=(16,1),joint=(17,3),maxp=(18,6.),maxg=(19,10.),minb=(20,1e-5),maxq=(21,3.),k22=(22,0.),k23=(23,0.))
O = dict(rounds=35,heat=.007,cx=.55,small=.1,gap=1e-3,tour=3,P=1.5,alpha=.5,margin=.1,rows=2048,pilot=12,prounds=80,spread=20,teach=.45,bag=1.,ealpha=.4,ecap=1.5,share=4,jit=1.,nb=10,m=430,snode=.003,er=100,minnode=.001,neff=1,leaf=3,param=1.5,quiet=.005,tleaf=0.3,sleaf=.0005,least=8,last=2,kids=32,wide=0,**{n:v for n,(i,v) in KNOBS.items()})

Tree = tuple[Integers, Floats]


class ErrorAndSize(base.Fitness):
    weights = (-1.0, -1.0)


@dataclass(eq=False)
class Individual:
    """A program, the printed size of its terms, and the log of its leave-one-out error.

    `merit` is what selection maximises: it charges for both. Nothing is changed once made.
    """

    ops: Integers
    constants: Floats
    intercept: float
    size: int
    error: float
    merit: float
    family: int
    fitness: ErrorAndSize = field(init=False)

    def __post_init__(self) -> None:
        self.fitness = ErrorAndSize((self.error, self.size))

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    @cached_property
    def trees(self) -> list[Tree]:
        ends = (np.flatnonzero(self.ops == k.TERM) + 1).tolist()
        return [(self.ops[a:b], self.constants[a:b]) for a, b in pairwise([0, *ends])]

    @property
    def is_exact(self) -> bool:
        return self.error < math.log(20 * EXACT)


class Start(NamedTuple):
    """Where one child's local improvement begins. With a `resampling` seed, rows are reweighted."""

    seed: int
    cap: int
    rounds: int
    trees: Sequence[Tree] = ()
    family: int | None = None
    mate: Individual | None = None
    resampling: int | None = None


class Evolution:
    """A population on one problem. The same seed gives the same run on any number of workers."""

    def __init__(
        self,
        problem: Problem,
        operators: Collection[str],
        cap: int,
        node_cost: float,
        choice_cost: float,
        workers: Workers,
        budget: Budget,
        seeds: random.Random,
    ) -> None:
        self.problem, self.cap = problem, cap
        self.population: list[Individual] = []
        self.front = tools.ParetoFront(similar=lambda a, b: True)
        self._workers, self._budget, self._seeds = workers, budget, seeds
        self._size_costs = node_cost * np.arange(k.MAX_SIZE + 1)
        self._least_errors = np.full(cap + 1, np.inf)
        self._toolbox = base.Toolbox()
        self._toolbox.register("parents", tools.selTournament, tournsize=O["tour"], fit_attr="merit")
        self._toolbox.register("ranked", tools.selBest, fit_attr="merit")
        self._toolbox.register("mate", _crossover)
        for w in workers.spaces:
            problem.load(w)
            load_grammar(w, operators)
            w["node_cost"] = node_cost
            w["input_cost"], w["parameter_cost"] = O["leaf"] * choice_cost, O["param"] * choice_cost
            for n, (i, _) in KNOBS.items():
                w["knob"][i] = O[n]

    def new_start(self, rounds: int, **settings: Any) -> Start:
        return Start(self._seeds.getrandbits(63), self.cap, rounds)._replace(**settings)

    def offspring(self, count: int, rounds: int) -> list[Start]:
        """Children of the population. A few get a lower cap, which fills in the front."""
        starts = []
        with borrowed_random(self._seeds.getrandbits(63)):
            for _ in range(count):
                parent, mate = self._toolbox.parents(self.population, 2)
                trees, cap = parent.trees, self.cap
                if random.random() < O["small"]:
                    parent = random.choice(self.front)
                    trees, cap = parent.trees, min(cap, parent.size + random.randrange(6))
                elif random.random() < O["cx"]:
                    trees = self._toolbox.mate(parent, mate)
                starts.append(self.new_start(rounds, cap=cap, trees=trees, family=parent.family, mate=mate))
        return starts

    def improved(self, starts: Sequence[Start]) -> list[list[Individual]]:
        """For each start its best outcome, and then any that may enter the front."""
        return self._workers.map(self._improve, starts, self._budget)

    def admit(self, outcomes: Sequence[Sequence[Individual]], families: int) -> None:
        """Updates the front, and keeps the best of parents and children, without repeats."""
        found = (each for outcome in outcomes for each in outcome)
        entrants = []
        for each in sorted(found, key=lambda each: (each.size, each.error)):
            if each.error < self._least_errors[each.size]:
                self._least_errors[each.size :].clip(max=each.error, out=self._least_errors[each.size :])
                entrants.append(each)
        self.front.update(entrants)
        pool = self.population + [outcome[0] for outcome in outcomes]
        self.population = []
        members: Counter[int] = Counter()
        for each in self._toolbox.ranked(pool, len(pool)):
            if self.population and self.population[-1].merit - each.merit < O["gap"]:
                continue
            has_place = each.family in members or len(members) < families
            if has_place and members[each.family] * families < O["least"]:
                members[each.family] += 1
                self.population.append(each)

    def _improve(self, w: k.Workspace, start: Start) -> list[Individual]:
        _write(w, k.CURRENT, start.trees)
        _write(w, k.MATE, [(start.mate.ops, start.mate.constants)] if start.mate else [])
        w["random"] = start.seed
        if start.resampling is not None:
            self.problem.resampled(start.resampling).load_weights(w)
        improve(w, start.cap, start.rounds, O["heat"])
        errors = w["archive_error"][: max(start.cap, self.cap) + 1]
        costs = errors + self._size_costs[: len(errors)]
        sizes = [int(costs.argmin())]
        if start.resampling is None:
            sizes += np.flatnonzero(errors < self._least_errors).tolist()
        family = start.seed if start.family is None else start.family
        return [_archived(w, size, -float(costs[size]), family) for size in sizes]


def _crossover(parent: Individual, mate: Individual) -> list[Tree]:
    """Half the trees of each."""
    ours, theirs = parent.trees, mate.trees
    return random.sample(ours, (len(ours) + 1) // 2) + random.sample(theirs, len(theirs) // 2)


def _write(w: k.Workspace, slot: int, trees: Sequence[Tree]) -> None:
    ops, constants, at = w["ops"][slot], w["constants"][slot], 0
    for tree_ops, tree_constants in trees:
        end = at + len(tree_ops)
        if end > k.MAX_SIZE:
            break
        ops[at:end], constants[at:end], at = tree_ops, tree_constants, end
    w["length"][slot] = at


def _archived(w: k.Workspace, size: int, merit: float, family: int) -> Individual:
    slot = k.ARCHIVE + size
    ops, constants = (w[field][slot, : w["length"][slot]].copy() for field in ("ops", "constants"))
    intercept, error = (float(w[field][size]) for field in ("archive_intercept", "archive_error"))
    return Individual(ops, constants, intercept, size, error, merit, family)
