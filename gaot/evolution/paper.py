"""The paper's method: a plain genetic algorithm over one tree's 31 genes, with RMSE as fitness.

The paper's settings are not available, so the ones here are ours.
"""

import math
import random
from array import array
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from deap import base, tools

from gaot.evolution.generations import generations
from gaot.evolution.genes import CODES, CONSTANT, FIRST_INPUT, FIRST_LEAF, GENE_COUNT
from gaot.evolution.kernels.chromosomes import score_chromosomes
from gaot.evolution.kernels.workspace import MAX_ROWS, Workspace
from gaot.evolution.operation_tree import OperationTree
from gaot.evolution.problem import Problem
from gaot.evolution.run import Outcome, Run
from gaot_formulas.arrays import Floats
from gaot_formulas.expression import Expr, Number
from gaot_formulas.learning.losses import REWEIGHTED

POPULATION = 500
DEFAULT_TREES = 200 * POPULATION
_TOURNAMENT = 6
_ELITE = 2
_REWEIGHT_EVERY = 10
_LARGEST_EXPONENT = 10.0
_CROSSOVER_RATE = 0.8
# The shares of children whose genes and whose constants mutate, and the chance for each position.
_GENE_MUTATION = (0.4, 0.1)
_CONSTANT_MUTATION = (0.3, 0.15)


class Chromosome(array):  # type: ignore[type-arg]
    """Alternates a gene, as a position in the list of codes, and the constant beside it."""

    __slots__ = ("merit", "size")
    merit: float
    size: int


class GeneticAlgorithm:
    def __init__(self, problem: Problem, run: Run) -> None:
        self._run, operators = run, run.grammar.genes
        # Operators come first, so that each layer's rule is one range of positions in this list.
        leaves = range(CONSTANT, FIRST_INPUT + len(problem.columns))
        self._codes = np.array([*(CODES[name] for name in operators), *leaves], dtype=float)
        first_leaf, last = len(operators), len(self._codes) - 1
        self._lows = [0] * (FIRST_LEAF - 1) + [first_leaf] * FIRST_LEAF
        self._highs = [first_leaf - 1] + [last] * (GENE_COUNT - 1)
        self.best_by_size: dict[int, Chromosome] = {}
        toolbox = self.toolbox = base.Toolbox()
        toolbox.register(
            "select",
            tools.selTournament,
            k=POPULATION - _ELITE,
            tournsize=_TOURNAMENT,
            fit_attr="merit",
        )
        toolbox.register("clone", Chromosome, "d")
        toolbox.register("mate", tools.cxTwoPoint)
        toolbox.register("mutate", self._mutate)
        toolbox.register("map", lambda mutate, children: [*map(mutate, children)])
        toolbox.register("survivors", self._survivors)

    def first_generation(self, seed: int) -> list[Chromosome]:
        numbers = np.random.default_rng(seed)
        shape = (POPULATION, GENE_COUNT)
        genes = numbers.integers(self._lows, self._highs, shape, endpoint=True)
        # With many inputs, equal chances for every code would leave few operators.
        branching = numbers.random(shape) < 0.4 * (np.array(self._lows) == 0)
        genes[branching] = numbers.integers(self._highs[0] + 1, size=branching.sum())
        constants = numbers.choice([-1, 1, 1], shape) * 10 ** numbers.uniform(-2, 3, shape)
        return [Chromosome("d", row.tobytes()) for row in np.stack([genes, constants], axis=2)]

    def _mutate(self, child: Chromosome) -> Chromosome:
        if random.random() < _GENE_MUTATION[0]:
            tools.mutUniformInt(memoryview(child)[::2], self._lows, self._highs, _GENE_MUTATION[1])
        if random.random() < _CONSTANT_MUTATION[0]:
            # Constants span many sizes, so each step is in proportion, fine or coarse.
            constants, step = memoryview(child)[1::2], 10 ** random.uniform(-2, 0)
            sigmas = [step * constant for constant in constants]
            tools.mutGaussian(constants, 0.0, sigmas, _CONSTANT_MUTATION[1])
        return child

    def _survivors(self, old: list[Chromosome], children: list[Chromosome]) -> list[Chromosome]:
        return self.scored([*tools.selBest(old, _ELITE, "merit"), *children])

    def scored(self, population: list[Chromosome]) -> list[Chromosome]:
        """Gives each its merit, minus its RMSE. Those that there is no time for are unfit."""
        workers, budget = self._run.workers, self._run.budget
        matrix = np.frombuffer(bytearray().join(population)).reshape(len(population), -1)
        scores = np.tile([np.inf, 0.0], (len(population), 1))

        def run(w: Workspace, part: tuple[Floats, Floats]) -> None:
            score_chromosomes(w, part[0], self._codes, part[1])

        parts = (np.array_split(whole, len(workers.spaces)) for whole in (matrix, scores))
        workers.map(run, list(zip(*parts, strict=True)), budget)
        scores[scores[:, 1] > self._run.room, 0] = np.inf
        # Most changes touch genes that are not expressed, so copies would soon be all there is.
        order = np.lexsort((scores[:, 1], scores[:, 0].astype(np.float32)))
        errors = scores[order, 0].astype(np.float32)
        scores[order[1:][errors[1:] == errors[:-1]], 0] = np.inf
        for chromosome, (rmse, size) in zip(population, scores.tolist(), strict=True):
            chromosome.merit, chromosome.size = -rmse, int(size)
            holder = self.best_by_size.get(chromosome.size)
            if -rmse > (-math.inf if holder is None else holder.merit):
                self.best_by_size[chromosome.size] = chromosome
        return population

    def forget(self) -> list[Chromosome]:
        """Empties the record of the best, whose scores new row weights outdate; returns them."""
        best, self.best_by_size = self.ranking(), {}
        return best

    def ranking(self) -> list[Chromosome]:
        """The best of each size, by RMSE and then by size."""
        return sorted(self.best_by_size.values(), key=lambda each: (-each.merit, each.size))

    def tree(self, chromosome: Chromosome) -> OperationTree:
        return OperationTree(self._codes[np.array(chromosome[::2], dtype=int)], chromosome[1::2])


class Memory(NamedTuple):
    """What a later search can start from."""

    leaves: list[tuple[Expr, float]]
    population: list[Chromosome]


def evolve_one_tree(run: Run) -> Outcome:
    budget, rows = run.budget, run.frame.data.head(MAX_ROWS)
    problem = run.frame.problem(rows)
    inputs = [column.expression * (1 / column.unit) for column in problem.columns]
    if problem.is_trivial or not run.grammar.genes:
        return Outcome([Number(problem.mean)], run.frame.loss)

    def outcome(ranking: list[Chromosome]) -> Outcome:
        useful = [each for each in ranking if -each.merit < problem.deviation]
        found = [algorithm.tree(each).expression(inputs) for each in useful]
        memory = Memory(problem.leaves, population)
        return Outcome([*found, Number(problem.mean)], run.frame.loss, memory=memory)

    _load(problem, run)
    algorithm = GeneticAlgorithm(problem, run)
    population = algorithm.first_generation(run.next_seed())
    if isinstance(run.memory, Memory) and run.memory.leaves == problem.leaves:
        population = [Chromosome("d", each) for each in run.memory.population]
    later = generations(algorithm.toolbox, population, _CROSSOVER_RATE, run)
    try:
        for population in chain([algorithm.scored(population)], later):  # noqa: B020
            ranking = algorithm.ranking()
            best = next(iter(ranking), population[0])
            run.publish(partial(outcome, ranking))
            run.record(POPULATION, int(budget.done) + POPULATION, best.size, -best.merit)
            if budget.spent >= 1:
                break
            if ranking and len(run.logbook) % _REWEIGHT_EVERY == 0 and run.frame.loss in REWEIGHTED:
                leader = run.frame.formula(algorithm.tree(best).expression(inputs))
                problem = run.frame.problem(rows, leader.predict(rows.X))
                _load(problem, run)
                algorithm.scored(algorithm.forget())
    except KeyboardInterrupt:
        budget.interrupted = True
    return outcome(algorithm.ranking())


def _load(problem: Problem, run: Run) -> None:
    for w in run.workers.spaces:
        problem.load(w)
        w["productions"][:] = w["may_bend_all"] = True
        w["widest_exponent"] = _LARGEST_EXPONENT
