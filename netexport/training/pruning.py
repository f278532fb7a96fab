"""Removes weights that do not earn their place, by Hassibi and Stork's optimal brain surgeon."""

import numpy as np

from gaot_formulas.arrays import Flags, Floats
from netexport.training.candidate import Candidate, judge, settle, start, weight_price
from netexport.training.problem import Problem

# Nodes that an activation adds around a neuron's sum.
_ACTIVATION_NODES = {"tansig": 1, "logsig": 7, "relu": 2}
_TRIES = 3


def printed_size(problem: Problem, free: Flags) -> int:
    """The most nodes that the network's equations can have, with every neuron written out."""
    sizes = problem.rows.input_sizes
    for matrix in problem.matrices(free):
        # A sum and its bias, and for each source a product and its weight.
        sums = np.where(matrix[:, :-1].any(axis=1), 2 + matrix[:, :-1] @ (sizes + 2), 1)
        sizes = sums + _ACTIVATION_NODES[problem.activation]
    return int(sums[0])


def prune(candidate: Candidate, max_size: float = np.inf) -> Candidate:
    """Goes on while the score improves or the equations are longer than `max_size`."""
    problem = candidate.problem
    batch = problem.count
    while (problem.source[candidate.descent.free] >= 0).any():
        excess = printed_size(problem, candidate.descent.free) - max_size
        batch = min(batch, len(candidate.descent.parameters) // 4)
        if batch > 1 and (smaller := _without_idle_weights(candidate, batch)):
            if smaller.score < candidate.score:
                candidate = smaller
            else:
                batch //= 4
            continue
        smaller = _without_one_weight(candidate, excess)
        if smaller.score >= candidate.score and excess <= 0:
            break
        candidate = smaller
    return settle(candidate.descent, rounds=2)


def _without_idle_weights(candidate: Candidate, most: int) -> Candidate | None:
    """Removes at once the weights that, by the quadratic model, cost under half their price."""
    descent, found = candidate.descent, candidate.posterior
    problem = descent.problem
    covariance, values = found.root.T @ found.root, descent.parameters.copy()
    removable = problem.source[descent.free] >= 0
    limit = found.noise * weight_price(problem.rows.evidence, problem.inputs)
    gone: list[int] = []
    while len(gone) < most and removable.any():
        costs = np.where(removable, values**2 / np.maximum(covariance.diagonal(), 1e-300), np.inf)
        if costs[k := int(np.argmin(costs))] > limit:
            break
        following = covariance[k] / covariance[k, k]
        values -= following * values[k]
        covariance -= np.outer(following, covariance[k])
        removable[k] = False
        gone.append(k)
    return _refitted(candidate, values, gone) if len(gone) > 1 else None


def _without_one_weight(candidate: Candidate, excess: float) -> Candidate:
    """Tries the few cheapest removals, and the cheapest that takes a whole neuron with it.

    While the equations are `excess` nodes too long, it takes the cheapest for each of those nodes.
    """
    descent, root = candidate.descent, candidate.posterior.root
    problem, values = descent.problem, descent.parameters
    sources = problem.source[descent.free]
    variances = np.einsum("ij,ij->j", root, root)
    order = np.argsort(values**2 / variances)
    links, from_neurons = (
        order[among[order]] for among in (sources >= 0, sources >= problem.inputs)
    )
    options = [
        _refitted(candidate, values - root.T @ root[:, k] * values[k] / variances[k], [k])
        for k in dict.fromkeys([*links[:_TRIES], *from_neurons[:1]])
    ]
    size = printed_size(problem, descent.free)

    def cost(option: Candidate) -> float:
        saved = min(size - printed_size(problem, option.descent.free), excess)
        return (option.score - candidate.score) / max(saved, 1)

    return min(options, key=cost)


def _refitted(candidate: Candidate, values: Floats, gone: list[int]) -> Candidate:
    problem, positions = candidate.problem, candidate.descent.positions
    weights, free = np.zeros(problem.count), candidate.descent.free.copy()
    weights[positions], free[positions[gone]] = values, False
    descent = start(problem, weights, candidate.posterior.noise, _connected(problem, free))
    descent.run(8, 1e-3)
    return judge(descent)


def _connected(problem: Problem, free: Flags) -> Flags:
    """Without the weights of neurons that nothing feeds, or that feed nothing."""
    while True:
        is_fed, feeds = np.zeros((2, problem.neuron[-1] + 1), dtype=bool)
        links = free & (problem.source >= 0)
        is_fed[problem.neuron[links]] = feeds[problem.source[links]] = True
        is_alive = is_fed & feeds
        # The output lives; being last, it also stands for the source of a bias.
        is_alive[: problem.inputs] = is_alive[-1] = True
        kept: Flags = free & is_alive[problem.neuron] & is_alive[problem.source]
        if kept.sum() == free.sum():
            return kept
        free = kept
