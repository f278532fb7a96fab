"""The classic BPNN: gradient descent with momentum and an adaptive rate (MATLAB's traingdx).

As a baseline it gets a fair chance: its weight decay is chosen by cross-validation.
"""

from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.numerics.jit import kernel
from netexport.training.kernels import linearise
from netexport.training.problem import Descent, Problem
from netexport.training.run import Plan, Run

_EPOCHS = 2000
_DECAYS = (0.003, 0.03, 0.1, 0.3, 1.0, 3.0)
_FOLDS = 5
_MOST_TUNING_ROWS = 2000
_ROW_EPOCHS_BETWEEN_REPORTS = 2_000_000


def train_bpnn(problem: Problem, plan: Plan, run: Run) -> None:
    epochs, rows = plan.iterations or _EPOCHS, len(problem.rows)
    start = problem.nguyen_widrow(run.random)
    decay = _cross_validated_decay(problem, start, epochs, run)
    run.facts["weight_decay"] = decay
    descent = _MomentumDescent(problem, start, decay)
    stride = max(1, _ROW_EPOCHS_BETWEEN_REPORTS // rows)
    for done in range(0, epochs, stride):
        errors = descent.epochs(min(stride, epochs - done))
        run.keep(problem, descent.weights)
        run.curve += (run.rmse_unit * np.sqrt(errors / rows)).tolist()
        run.show((done + len(errors)) / epochs)


def _cross_validated_decay(problem: Problem, start: Floats, epochs: int, run: Run) -> float:
    rows = problem.rows[:_MOST_TUNING_ROWS]
    if len(rows) < _FOLDS:
        return _DECAYS[-1]
    errors = np.zeros(len(_DECAYS))
    folds = np.arange(len(rows)) % _FOLDS
    for fold in range(_FOLDS):
        fitted, held_back = problem.on(rows[folds != fold]), problem.on(rows[folds == fold])
        for k, decay in enumerate(_DECAYS):
            descent = _MomentumDescent(fitted, start, decay)
            descent.epochs(epochs)
            errors[k] += held_back.rmse(descent.weights)[0] ** 2 * held_back.rows.weights.sum()
            run.show(0.0)
    return _DECAYS[int(np.argmin(errors))]


class _MomentumDescent(Descent):
    def __init__(self, problem: Problem, weights: Floats, decay: float) -> None:
        super().__init__(problem, weights, decay)
        self._rate = 0.01 / len(problem.rows)
        self._vectors = np.zeros((4, problem.count))

    def epochs(self, count: int) -> Floats:
        """The squared error after each epoch."""
        errors = np.empty(count)
        self._rate = _epochs(self.arguments, self.parameters, self._vectors, self._rate, errors)
        return errors


@kernel
def _epochs(problem: Any, weights: Floats, vectors: Floats, rate: float, errors: Floats) -> float:
    velocity, gradient, trial, trial_gradient = vectors[0], vectors[1], vectors[2], vectors[3]
    no_matrix, decay = vectors[:0], problem[9]
    cost = linearise(problem, weights, no_matrix, gradient)
    for epoch in range(len(errors)):
        for p in range(len(weights)):
            velocity[p] = 0.9 * velocity[p] - rate * gradient[p]
            trial[p] = weights[p] + velocity[p]
        reached = linearise(problem, trial, no_matrix, trial_gradient)
        if reached <= 1.04 * cost:
            rate *= 1.05 if reached < cost else 1.0
            cost = reached
            for p in range(len(weights)):
                weights[p], gradient[p] = trial[p], trial_gradient[p]
        else:
            rate *= 0.7
            for p in range(len(weights)):
                velocity[p] = 0.0
        errors[epoch] = cost
        for p in range(len(weights)):
            errors[epoch] -= decay[p] * weights[p] * weights[p]
        errors[epoch] = max(errors[epoch], 0.0)
    return rate
