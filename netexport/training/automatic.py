"""The default trainer: adds a neuron, prunes, and goes on while the network's score improves."""

import numpy as np

from gaot_formulas.arrays import Flags, Floats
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
_WORK = 3e6


def train_automatically(problem: Problem, plan: Plan, run: Run) -> None:
    """With no hidden layer in `problem` it chooses one; a given shape is only pruned."""
    rows = problem.rows[:_SEARCH_ROWS]
    linear = settle(start(bare := Problem(rows, ()), np.zeros(bare.count), 1.0))
    if problem.hidden:
        shaped = problem.on(rows)
        starts = [(_random_weights(shaped, run), None) for _ in range(2 * _start_count(shaped))]
        best = prune(_race(shaped, starts, linear.posterior.noise / 2), plan.max_size)
        _keep(best, run, 1.0)
    else:
        best = _grow(linear, problem.activation, plan, run)
    _fit_to_all_rows(best, problem.rows, run)


def shorten(run: Run, max_size: float) -> None:
    """Prunes any trainer's network, if its equations are longer than `max_size`."""
    assert run.best
    problem, weights = run.best
    free = (weights != 0) | (problem.source < 0)
    if printed_size(problem, free) > max_size:
        sample = problem.on(problem.rows[:_SEARCH_ROWS])
        noise = float(sample.rmse(weights)[0]) ** 2
        best = prune(settle(start(sample, weights, noise, free)), max_size)
        _keep(best, run, 1.0)
        _fit_to_all_rows(best, problem.rows, run)


def _fit_to_all_rows(best: Candidate, rows: Rows, run: Run) -> None:
    """Refits on ever larger samples, so that the largest needs only a few steps."""
    descent = best.descent
    while (used := len(descent.problem.rows)) < len(rows):
        problem = descent.problem.on(rows[: 8 * used])
        descent = start(problem, descent.weights, best.posterior.noise, descent.free)
        cost = descent.run(3 if used > 10 * _SEARCH_ROWS else 25, 2e-4)
        run.keep(problem, descent.weights)
        run.record(np.sqrt(max(cost - descent.penalty, 0) / len(problem.rows)), 1.0)


def _grow(linear: Candidate, activation: str, plan: Plan, run: Run) -> Candidate:
    best = prune(linear, plan.max_size)
    _keep(best, run, 0.0)
    dense, pruned, failures = linear, best, 0
    for neurons in range(1, _MOST_NEURONS + 1):
        problem = Problem(linear.problem.rows, (neurons,), activation)
        is_small = problem.count <= _MOST_DENSE_WEIGHTS
        count = _start_count(problem)
        fresh = count if is_small or neurons == 1 else 0
        starts = [(_random_weights(problem, run), None) for _ in range(fresh)]
        if neurons > 1:
            smaller = (dense if is_small else pruned).descent
            starts += [_with_new_neuron(smaller, problem, run) for _ in range(count)]
        dense = _race(problem, starts, dense.posterior.noise * 0.8)
        pruned = prune(dense, plan.max_size)
        failures = 0 if pruned.crowded_score < best.crowded_score - 0.01 else failures + 1
        best = best if failures else pruned
        _keep(best, run, (neurons / _MOST_NEURONS) ** 2)
        if failures >= _PATIENCE and neurons > _PATIENCE:
            break
    return best


def _keep(best: Candidate, run: Run, fraction_done: float) -> None:
    run.keep(best.problem, best.descent.weights)
    run.record(best.rmse, fraction_done)


def _start_count(problem: Problem) -> int:
    """More where a step is cheap, which is where rows are few and minima many."""
    return int(np.clip(_WORK / (len(problem.rows) * problem.count**2), 2, 8))


def _random_weights(problem: Problem, run: Run) -> Floats:
    weights = run.random.normal(0, _START_DEVIATION, problem.count)
    weights[problem.source >= 0] *= min(1.0, np.sqrt(8 / problem.inputs))
    return problem.with_signs(weights)


def _with_new_neuron(smaller: Descent, problem: Problem, run: Run) -> tuple[Floats, Flags]:
    weights, free = 2 * _random_weights(problem, run), np.ones(problem.count, dtype=bool)
    for new, old in ((weights, smaller.weights), (free, smaller.free)):
        (inner, outer), (old_inner, old_outer) = (
            problem.matrices(new),
            smaller.problem.matrices(old),
        )
        inner[:-1], outer[0, :-2], outer[0, -1] = old_inner, old_outer[0, :-1], old_outer[0, -1]
    weights[-2] *= 0.05
    return weights, free


def _race(problem: Problem, starts: list[tuple[Floats, Flags | None]], noise: float) -> Candidate:
    """Descends from every start, dropping the worse half now and then."""
    descents = [start(problem, weights, noise, free) for weights, free in starts]
    while len(descents) > 1:
        costs = [descent.run(12, 5e-4) for descent in descents]
        descents = [descents[k] for k in np.argsort(costs)[: len(descents) // 2]]
    return settle(descents[0])
