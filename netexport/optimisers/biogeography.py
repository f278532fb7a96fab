"""Biogeography-based optimisation (Simon 2008), by default with the rules of Yarpiz's YPEA113."""

from collections.abc import Iterator

import numpy as np

from gaot_formulas.arrays import Floats, Integers
from netexport.optimisers.search import Search, fittest, require_choice, require_share

_SIMON_ELITES = 2


def run(
    search: Search,
    *,
    variant: str = "yarpiz",
    mutation_rate: float | None = None,
    mutation_size: float = 0.02,
    blend: float = 0.9,
    keep: float = 0.2,
) -> Iterator[None]:
    """`mutation_rate` is 0.1 for "yarpiz" and 0.005 for "simon", which reads no other setting."""
    require_choice("variant", variant, "yarpiz", "simon")
    simon = variant == "simon"
    if mutation_rate is None:
        mutation_rate = 0.005 if simon else 0.1
    require_share(mutation_rate=mutation_rate, keep=keep)
    count = search.population
    kept = min(_SIMON_ELITES, count - 1) if simon else round(keep * count)
    habitats, costs = search.start()
    for _ in range(search.iterations):
        new = _migrate(search, habitats, 1.0 if simon else blend, from_self=simon)
        mutated = np.flatnonzero(search.random.random(new.size) < mutation_rate)
        columns = mutated % search.dimensions
        if simon:
            worse = mutated >= count // 2 * search.dimensions
            redrawn = search.lower[columns] + search.span[columns] * search.random.random(
                len(worse)
            )
            new.ravel()[mutated[worse]] = redrawn[worse]
        else:
            noise = search.random.standard_normal(len(mutated))
            new.ravel()[mutated] += mutation_size * search.span[columns] * noise
        newcomers = fittest(count - kept, (new, search.evaluate(new)))
        habitats, costs = fittest(count, (habitats[:kept], costs[:kept]), newcomers)
        yield


def _migrate(search: Search, habitats: Floats, blend: float, from_self: bool) -> Floats:
    """`habitats` are best first: the best never takes a coordinate and the worst always does."""
    immigration = np.arange(len(habitats))[:, None] / (len(habitats) - 1)
    cells = np.flatnonzero(search.random.random(habitats.shape) < immigration)
    takers = cells // search.dimensions
    givers = donors(search.random, len(habitats), takers, from_self)
    taken = habitats.take(cells + (givers - takers) * search.dimensions)
    new = habitats.copy()
    new.ravel()[cells] = (1 - blend) * habitats.take(cells) + blend * taken
    return new


def donors(random: np.random.Generator, count: int, takers: Integers, from_self: bool) -> Integers:
    """A rank for each taker, drawn in proportion to the emigration rate, count − 1 − rank.

    Rate m owns the m tickets from m(m − 1)/2 on, so a square root finds a ticket's owner.
    """
    own_rate = np.zeros_like(takers) if from_self else count - 1 - takers
    tickets = np.floor(random.random(len(takers)) * (count * (count - 1) // 2 - own_rate))
    tickets += own_rate * (tickets >= own_rate * (own_rate - 1) // 2)
    rates: Integers = (0.5 + np.sqrt(0.25 + 2 * tickets)).astype(np.int64)
    return count - 1 - rates
