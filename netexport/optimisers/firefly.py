"""The firefly algorithm (Yang 2008), by default with the rules of Yarpiz's YPEA112."""

from collections.abc import Iterator

import numpy as np

from gaot_formulas.arrays import Floats, Integers
from netexport.optimisers.search import Search, fittest, require_choice, require_share

# Candidates are made and scored in batches of about this many numbers, which stay in the cache.
_BATCH = 12_000
_YANG_LEAST_ATTRACTION = 0.2


def run(
    search: Search,
    *,
    variant: str = "yarpiz",
    attraction: float | None = None,
    absorption: float = 1.0,
    mutation: float | None = None,
    damping: float | None = None,
) -> Iterator[None]:
    """`attraction` is β₀, `absorption` γ and `mutation` α, which `damping` shrinks each iteration.

    "yarpiz" scores a move towards each brighter firefly, up to N(N − 1)/2 in an iteration.
    "yang" makes those moves one after another and scores the N places where they end.
    """
    require_choice("variant", variant, "yarpiz", "yang")
    if variant == "yarpiz":
        move, defaults = _try_each_move, (2.0, 0.2, 0.98)
    else:
        move, defaults = _make_all_moves, (1.0, 0.5, (1e-4 / 0.9) ** (1 / search.iterations))
    attraction = defaults[0] if attraction is None else attraction
    mutation = defaults[1] if mutation is None else mutation
    damping = defaults[2] if damping is None else damping
    require_share(damping=damping)
    flies, costs = search.start()
    for _ in range(search.iterations):
        flies, costs = move(search, flies, costs, attraction, absorption, mutation)
        mutation *= damping
        yield


def _brighter(costs: Floats) -> Integers:
    """How many are brighter than each firefly, for costs in rising order.

    A swarm whose costs are all equal would never move again, so then all follow the first.
    """
    counts = costs.searchsorted(costs)
    return counts if counts[-1] else np.minimum(np.arange(len(costs)), 1)


def _try_each_move(
    search: Search, flies: Floats, costs: Floats, beta: float, gamma: float, alpha: float
) -> tuple[Floats, Floats]:
    counts = _brighter(costs)
    ends = counts.cumsum()
    noise_width = 0.1 * alpha * search.span
    groups = [(flies, costs)]
    first = int(counts.searchsorted(1))
    while first < len(flies):
        reach = ends[first - 1] + _BATCH // search.dimensions
        last = max(int(ends.searchsorted(reach, side="right")), first + 1)
        sizes = counts[first:last]
        starts = ends[first - 1 : last - 1] - ends[first - 1]
        movers = np.arange(first, last).repeat(sizes)
        moved = flies.take(movers, axis=0)
        gaps = flies.take(np.arange(len(movers)) - starts.repeat(sizes), axis=0) - moved
        squares = np.einsum("ij,ij->i", gaps, gaps) / search.diagonal**2
        pulls, noise = search.random.random((2, *gaps.shape))
        moved += (beta * np.exp(-gamma * squares))[:, None] * pulls * gaps
        moved += (noise - 0.5) * noise_width
        moved_costs = search.evaluate(moved)
        winners = np.lexsort((moved_costs, movers))[starts]
        groups.append((moved[winners], moved_costs[winners]))
        first = last
    return fittest(len(flies), *groups)


def _make_all_moves(
    search: Search, flies: Floats, costs: Floats, beta: float, gamma: float, alpha: float
) -> tuple[Floats, Floats]:
    counts, moved = _brighter(costs), flies.copy()
    least = min(_YANG_LEAST_ATTRACTION, beta)
    for leader in range(counts[-1]):
        followers = moved[counts.searchsorted(leader, side="right") :]
        gaps = flies[leader] - followers
        pulls = least + (beta - least) * np.exp(-gamma * np.einsum("ij,ij->i", gaps, gaps))
        followers += pulls[:, None] * gaps
        followers += (search.random.random(gaps.shape) - 0.5) * (alpha * search.span)
    return fittest(len(flies), (moved, search.evaluate(moved)))
