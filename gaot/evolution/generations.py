"""The one loop of generations, which both modes run with their own DEAP toolbox."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

from deap import base

from gaot.evolution.run import Run
from gaot.evolution.seeding import borrowed_random


def generations(
    toolbox: base.Toolbox, population: Sequence[Any], crossover_rate: float, run: Run
) -> Iterator[Any]:
    """Each next population, for as long as the caller asks.

    `mate` and `mutate` change copies of the selected parents, and `survivors` scores the children
    and makes a population of them and the old one.
    """
    while True:
        with borrowed_random(run.next_seed()):
            children = [toolbox.clone(parent) for parent in toolbox.select(population)]
            for pair in zip(children[::2], children[1::2], strict=False):
                if random.random() < crossover_rate:
                    toolbox.mate(*pair)
            # A `map` that needs no shared random numbers is lazy, and so runs after the block.
            mutants = toolbox.map(toolbox.mutate, children)
        population = toolbox.survivors(population, list(mutants))
        yield population
