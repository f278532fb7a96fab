"""Levenberg–Marquardt that stops when held-back rows stop improving, as MATLAB's trainlm does."""

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.numerics.levenberg import MAX_DAMPING
from netexport.training.problem import Descent, Problem
from netexport.training.rows import Rows
from netexport.training.run import Plan, Run

_EPOCHS = 1000
_MOST_FAILURES = 6


def train_lm(problem: Problem, plan: Plan, run: Run) -> None:
    start = problem.nguyen_widrow(run.random)
    descend_until_validation_fails(problem, plan.held_back, start, run, plan.iterations)


def descend_until_validation_fails(
    problem: Problem, held_back: Rows, start: Floats, run: Run, epochs: int | None = None
) -> None:
    """Keeps the weights that did best on `held_back`."""
    epochs = epochs or _EPOCHS
    validation, descent = problem.on(held_back), Descent(problem, start, damping=0.001)
    lowest, failures, cost = validation.rmse(start)[0], 0, np.inf
    run.keep(problem, start)
    for epoch in range(1, epochs + 1):
        previous, cost = cost, descent.run(1, tolerance=0.0)
        error = validation.rmse(descent.weights)[0]
        failures += 1
        if error < lowest:
            lowest, failures = error, 0
            run.keep(problem, descent.weights)
            run.facts["best_epoch"] = epoch
        run.record(np.sqrt(cost / len(problem.rows)), epoch / epochs)
        if failures == _MOST_FAILURES or descent.damping > MAX_DAMPING or cost >= previous:
            break
