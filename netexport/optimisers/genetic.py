"""A real-coded genetic algorithm, with the rules of Yarpiz's YPEA101."""

import math
from collections.abc import Iterator

import numpy as np

from gaot_formulas.arrays import Floats
from netexport.optimisers.search import Search, fittest, require_choice, require_share

_TOURNAMENT = 3


def run(
    search: Search,
    *,
    crossover: float = 0.7,
    mutation: float = 0.3,
    mutation_rate: float = 0.1,
    mutation_size: float = 0.1,
    overshoot: float = 0.4,
    selection: str = "roulette",
    pressure: float = 8.0,
) -> Iterator[None]:
    """`crossover` and `mutation` are the children and the mutants as shares of the population."""
    require_share(crossover=crossover, mutation=mutation, mutation_rate=mutation_rate)
    require_choice("selection", selection, "roulette", "tournament")
    count, random = search.population, search.random
    # Halves round up, as in MATLAB.
    pairs, mutants = int(crossover * count / 2 + 0.5), int(mutation * count + 0.5)
    genes = math.ceil(round(mutation_rate * search.dimensions, 9))
    agents, costs = search.start()
    worst = _worst(costs, -np.inf)
    for _ in range(search.iterations):
        if selection == "roulette":
            chosen = search.roulette(_fitness(costs, worst, pressure), 2 * pairs)
        else:
            chosen = random.integers(count, size=(_TOURNAMENT, 2 * pairs)).min(axis=0)
        originals = (random.random(mutants) * count).astype(np.int64)
        new = agents.take(np.concatenate([chosen, originals]), axis=0)
        _cross(random, new[:pairs], new[pairs : 2 * pairs], overshoot)
        _mutate(search, new[2 * pairs :], genes, mutation_size)
        new_costs = search.evaluate(new)
        worst = _worst(new_costs, worst)
        agents, costs = fittest(count, (agents, costs), (new, new_costs))
        yield


def _cross(random: np.random.Generator, first: Floats, second: Floats, overshoot: float) -> None:
    shift = (second - first) * (random.random(first.shape) * (1 + 2 * overshoot) - overshoot)
    first += shift
    second -= shift


def _mutate(search: Search, agents: Floats, genes: int, size: float) -> None:
    columns = search.random.random(agents.shape).argpartition(genes - 1)[:, :genes]
    noise = search.random.standard_normal(columns.shape)
    agents[np.arange(len(agents))[:, None], columns] += size * search.span[columns] * noise


def _worst(costs: Floats, so_far: float) -> float:
    return float(costs.max(initial=so_far, where=costs < np.inf))


def _fitness(costs: Floats, worst: float, pressure: float) -> Floats:
    """In proportion to exp(−pressure · cost / worst). Negative costs count from the best."""
    scale = worst - min(costs[0], 0.0)
    if not scale > 0 or not pressure:
        return (costs < np.inf).astype(np.float64)
    fitness: Floats = np.exp((costs[0] - costs) / scale * pressure)
    return fitness
