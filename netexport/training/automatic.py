"""The default trainer: adds a neuron, prunes, and goes on while the network's score improves."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from gaot_formulas.arrays import Flags, Floats
from netexport.network import Layer
from netexport.training.candidate import Candidate, settle, start
from netexport.training.problem import Descent, Problem
from netexport.training.pruning import printed_size, prune
from netexport.training.rows import Rows
from netexport.training.run import Plan, Run

_MOST_NEURONS = 10
_PATIENCE = 2
_SEARCH_ROWS = 3000
# Up to this many weights, each size starts fully connected. Beyond, only its new neuron does.
_MOST_DENSE_WEIGHTS = 160
_START_DEVIATION = 0.4
_START_WORK = 3e6
_FIRST_NOISE = 0.15
_FEW_ROWS = range(8, 50)
_FEW_INPUTS = 3
_LOOSENESS = 100.0

# Weights, and which of them are free.
_Start = tuple[Floats, Flags]


def train_automatically(problem: Problem, plan: Plan, run: Run) -> None:
    """With no hidden layer in `problem` it chooses one; a given shape is only pruned."""
    rows = problem.rows.sample(_SEARCH_ROWS)
    best = _search(problem.on(rows), plan, run, None)
    if len(rows) in _FEW_ROWS and problem.inputs <= _FEW_INPUTS:
        # So few rows cannot overrule the prior, even where they lie on a clean, steep curve. With
        # more inputs, a looser prior would fit noise.
        best = _search(problem.on(replace(rows, looseness=_LOOSENESS)), plan, run, best)
    _fit_to_all_rows(best, problem.rows, run)


def _search(problem: Problem, plan: Plan, run: Run, best: Candidate | None) -> Candidate:
    bare = Problem(problem.rows, ())
    linear = settle(start(bare, np.zeros(bare.count), 1.0))
    if problem.hidden:
        if best is None:
            run.keep(bare, linear.descent.weights)
        starts = _random_starts(problem, 2 * _start_count(problem), run)
        dense = _race(problem, starts, linear.posterior.noise / 2)
        candidates: Iterable[Candidate] = [prune(dense, plan.max_size)]
    else:
        candidates = _grown(linear, problem.activation, plan, run)
    for candidate in candidates:
        if best is None or candidate.crowded_score < best.crowded_score:
            best = candidate
        _keep(best, run, (sum(candidate.problem.hidden) / _MOST_NEURONS) ** 2)
    assert best
    return best


def quick_network(
    rows: Rows, neurons: int, max_size: float | None, random: np.random.Generator
) -> list[Layer]:
    """One try at a network of this width, or at a line for no neurons; None prunes nothing."""
    problem = Problem(rows, (neurons,) if neurons else ())
    dense = _race(problem, _random_starts(problem, 2 if max_size else 1, Run(random)), _FIRST_NOISE)
    return problem.layers((prune(dense, max_size) if max_size else dense).descent.weights)


def shorten(run: Run, max_size: float) -> None:
    """Prunes any trainer's network, if its equations are longer than `max_size`."""
    assert run.best
    problem, weights = run.best
    free = (weights != 0) | (problem.source < 0)
    if printed_size(problem, free) > max_size:
        sample = problem.on(problem.rows.sample(_SEARCH_ROWS))
        noise = float(sample.rmse(weights)[0]) ** 2
        best = prune(settle(start(sample, weights, noise, free)), max_size)
        _keep(best, run, 1.0)
        _fit_to_all_rows(best, problem.rows, run)


def _fit_to_all_rows(best: Candidate, rows: Rows, run: Run) -> None:
    """Refits on ever larger samples, so that the largest needs only a few steps."""
    descent = best.descent
    while (used := len(descent.problem.rows)) < len(rows):
        problem = descent.problem.on(rows.sample(8 * used))
        descent = start(problem, descent.weights, best.posterior.noise, descent.free)
        cost = descent.run(3 if used > 10 * _SEARCH_ROWS else 25, 2e-4)
        run.keep(problem, descent.weights)
        run.record(np.sqrt(max(cost - descent.penalty, 0) / len(problem.rows)), 1.0)


def _grown(linear: Candidate, activation: str, plan: Plan, run: Run) -> Iterator[Candidate]:
    """The pruned network of each size from no neurons up, until more stop helping."""
    yield (pruned := prune(linear, plan.max_size))
    dense, lowest, failures = linear, pruned.crowded_score, 0
    for neurons in range(1, _MOST_NEURONS + 1):
        problem = Problem(linear.problem.rows, (neurons,), activation)
        is_small = problem.count <= _MOST_DENSE_WEIGHTS
        count = _start_count(problem)
        starts = _random_starts(problem, count if is_small or neurons == 1 else 0, run)
        if neurons > 1:
            smaller = (dense if is_small else pruned).descent
            starts += [_with_new_neuron(smaller, problem, run) for _ in range(count)]
        dense = _race(problem, starts, dense.posterior.noise * 0.8)
        yield (pruned := prune(dense, plan.max_size))
        failures = 0 if pruned.crowded_score < lowest - 0.01 else failures + 1
        lowest = min(lowest, pruned.crowded_score)
        if failures >= _PATIENCE and neurons > _PATIENCE:
            return


def _keep(best: Candidate, run: Run, fraction_done: float) -> None:
    run.keep(best.problem, best.descent.weights)
    run.record(best.rmse, min(fraction_done, 1.0))


def _start_count(problem: Problem) -> int:
    """More where a step is cheap, which is where rows are few and minima many."""
    return int(np.clip(_START_WORK / (len(problem.rows) * problem.count**2), 2, 8))


def _random_starts(problem: Problem, count: int, run: Run) -> list[_Start]:
    return [
        (_random_weights(problem, run), np.ones(problem.count, dtype=bool)) for _ in range(count)
    ]


def _random_weights(problem: Problem, run: Run) -> Floats:
    weights = run.random.normal(0, _START_DEVIATION, problem.count)
    weights[problem.source >= 0] *= min(1.0, np.sqrt(8 / problem.inputs))
    return problem.with_signs(weights)


def _with_new_neuron(smaller: Descent, problem: Problem, run: Run) -> _Start:
    weights, free = 2 * _random_weights(problem, run), np.ones(problem.count, dtype=bool)
    for new, old in ((weights, smaller.weights), (free, smaller.free)):
        inner, outer = problem.matrices(new)
        old_inner, old_outer = smaller.problem.matrices(old)
        inner[:-1], outer[0, :-2], outer[0, -1] = old_inner, old_outer[0, :-1], old_outer[0, -1]
    weights[-2] *= 0.05  # The new neuron starts out changing little.
    return weights, free


def _race(problem: Problem, starts: list[_Start], noise: float) -> Candidate:
    """Descends from every start, dropping the worse half now and then."""
    descents = [start(problem, weights, noise, free) for weights, free in starts]
    while len(descents) > 1:
        costs = [descent.run(12, 5e-4) for descent in descents]
        descents = [descents[k] for k in np.argsort(costs)[: len(descents) // 2]]
    return settle(descents[0])
