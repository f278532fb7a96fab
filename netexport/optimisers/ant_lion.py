"""The ant lion optimiser (Mirjalili 2015).

The antlions' costs are refreshed after each merge; the author's code keeps the first ones.
"""

from collections.abc import Iterator

import numpy as np

from gaot_formulas.arrays import Floats
from netexport.optimisers.random_walks import walk_positions
from netexport.optimisers.search import Search, fittest

# After each share of the iterations, the traps shrink by this power of ten.
_SHRINKING = ((0.95, 6), (0.9, 5), (0.75, 4), (0.5, 3), (0.1, 2))


def run(search: Search) -> Iterator[None]:
    antlions, costs = search.start()
    yield
    count = search.population
    for iteration in range(2, search.iterations + 1):
        chosen = search.roulette(_fitness(costs), count)
        centres = antlions[np.concatenate([chosen, np.zeros_like(chosen)])]
        walks = centres + _walks_in_traps(search, 2 * count, iteration)
        ants = (walks[:count] + walks[count:]) / 2
        antlions, costs = fittest(count, (antlions, costs), (ants, search.evaluate(ants)))
        yield


def shrink_ratio(done: float) -> float:
    return next((1 + 10.0**power * done for share, power in _SHRINKING if done > share), 1.0)


def _walks_in_traps(search: Search, count: int, iteration: int) -> Floats:
    """Where each of `count` walks stands at this iteration, relative to its antlion."""
    signs = np.where(search.random.random((2, count, 1)) < 0.5, 1.0, -1.0)
    signs /= shrink_ratio(iteration / search.iterations)
    offsets: Floats = signs[0] * search.lower
    widths = signs[1] * search.upper - offsets
    # With symmetric bounds, half the traps have no width, and no walk can move in them.
    wide = np.flatnonzero(widths.any(axis=1))
    shape = (len(wide), search.dimensions)
    source = search.random.bit_generator
    positions = walk_positions(source, shape[0] * shape[1], search.iterations, iteration - 1)
    offsets[wide] += widths[wide] * positions.reshape(shape)
    return offsets


def _fitness(costs: Floats) -> Floats:
    """In proportion to 1/cost, for costs in rising order.

    The rule needs positive costs; others are first shifted so that the worst is twice the best.
    """
    finite = costs[costs < np.inf]
    if not len(finite):
        return np.zeros_like(costs)
    if finite[0] <= 0:
        costs = costs - finite[0] + (finite[-1] - finite[0] or 1.0)
    fitness: Floats = costs[0] / costs
    return fitness
