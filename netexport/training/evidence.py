"""Bayesian regularisation: weight decay set by the evidence (MacKay, 1992).

It is the rule of MATLAB's trainbr, and needs no held-back rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from gaot_formulas.arrays import Floats
from netexport.training.problem import Descent, Problem
from netexport.training.run import Plan, Run

_EPOCHS = 1000
# Below this the kernels' float32 cannot tell decay from rounding.
LEAST_DECAY = 1e-7
_MOST_DECAY = 1e6
_FIRST_DECAY = 0.1


@dataclass(frozen=True)
class Posterior:
    """The Gaussian approximation around a descent's weights.

    `noise` is the variance of errors on new rows, by generalised cross-validation, and the weights'
    covariance is noise · rootᵀ·root. `determined` says for each free weight, from 0 to 1, how far
    the rows rather than the decay fix it. `spare_rows` is the rows less the sum of those.
    """

    squared_error: float
    noise: float
    spare_rows: float
    root: Floats
    determined: Floats


def posterior(descent: Descent) -> Posterior:
    rows = descent.problem.rows.evidence
    cost, curvature = descent.curvature()
    factor, failed = dpotrf(curvature, lower=1)
    ridge = 1e-8 * curvature.diagonal().max()
    while failed:
        factor, failed = dpotrf(curvature + ridge * np.eye(len(curvature)), lower=1)
        ridge *= 10
    root = dtrtri(factor, lower=1)[0]
    determined = np.maximum(1 - descent.decay * np.einsum("ij,ij->j", root, root), 0)
    squared_error = max(cost - descent.penalty, 1e-13 * rows)
    spare_rows = max(rows - float(determined.sum()), 1.0)
    return Posterior(
        squared_error, squared_error * rows / spare_rows**2, spare_rows, root, determined
    )


def _update_decay(descent: Descent, found: Posterior) -> float:
    """Sets the decay that the evidence favours; returns the size of the change as a logarithm."""
    squares = max(float(descent.parameters @ descent.parameters), 1e-30)
    variance = found.squared_error / found.spare_rows
    decay = np.clip(variance * found.determined.sum() / squares, LEAST_DECAY, _MOST_DECAY)
    change = abs(np.log(decay / descent.decay[0]))
    descent.decay[:] = decay
    descent.damping = min(descent.damping, 1.0)
    return float(change)


def train_bayes(problem: Problem, plan: Plan, run: Run) -> None:
    epochs, rows = plan.iterations or _EPOCHS, len(problem.rows)
    descent = Descent(problem, problem.nguyen_widrow(run.random), _FIRST_DECAY)
    # Far from any fit the errors look like noise, and the evidence would shrink every weight.
    descent.run(10)
    for epoch in range(1, epochs + 1):
        found = posterior(descent)
        run.keep(problem, descent.weights)
        run.record(np.sqrt(found.squared_error / rows), epoch / epochs)
        change = _update_decay(descent, found)
        before = found.squared_error + descent.penalty
        if descent.run(1) > before * (1 - 1e-5) and change < 1e-3:
            break
    run.facts["effective_weights"] = round(float(found.determined.sum()), 1)
