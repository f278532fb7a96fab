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


@dataclass(frozen=True)
class Posterior:
    """The Gaussian approximation around a descent's weights.

    Their covariance is noise · rootᵀ·root. `determined` says for each free weight, from 0 to 1,
    how far the rows rather than the decay fix it.
    """

    squared_error: float
    noise: float
    root: Floats
    determined: Floats
    log_evidence: float


def posterior(descent: Descent) -> Posterior:
    rows = len(descent.problem.rows)
    cost, curvature = descent.curvature()
    factor, failed = dpotrf(curvature, lower=1)
    ridge = 1e-8 * curvature.diagonal().max()
    while failed:
        factor, failed = dpotrf(curvature + ridge * np.eye(len(curvature)), lower=1)
        ridge *= 10
    root = dtrtri(factor, lower=1)[0]
    determined = np.maximum(1 - descent.decay * np.einsum("ij,ij->j", root, root), 0)
    squared_error = max(cost - descent.penalty, 1e-13 * rows)
    log_evidence = (
        -rows / 2 * np.log(max(cost / rows, 1e-13))
        - np.log(factor.diagonal()).sum()
        + np.log(descent.decay).sum() / 2
    )
    noise = squared_error / max(rows - determined.sum(), 1)
    return Posterior(squared_error, noise, root, determined, log_evidence)


def update_decay(descent: Descent, found: Posterior) -> float:
    """Sets the decay that the evidence favours; returns the size of the change as a logarithm."""
    squares = max(float(descent.parameters @ descent.parameters), 1e-30)
    decay = np.clip(found.noise * found.determined.sum() / squares, LEAST_DECAY, _MOST_DECAY)
    change = abs(np.log(decay / descent.decay[0]))
    descent.decay[:] = decay
    descent.damping = min(descent.damping, 1.0)
    return float(change)


def train_bayes(problem: Problem, plan: Plan, run: Run) -> None:
    descend_with_evidence(problem, problem.nguyen_widrow(run.random), run, plan.iterations)


def descend_with_evidence(
    problem: Problem, start: Floats, run: Run, epochs: int | None = None
) -> None:
    epochs = epochs or _EPOCHS
    descent, rows = Descent(problem, start, decay=0.01), len(problem.rows)
    # Far from any fit the errors look like noise, and the evidence would shrink every weight.
    descent.run(10)
    for epoch in range(1, epochs + 1):
        found = posterior(descent)
        run.keep(problem, descent.weights)
        run.record(np.sqrt(found.squared_error / rows), epoch / epochs)
        change = update_decay(descent, found)
        before = found.squared_error + descent.penalty
        if descent.run(1) > before * (1 - 1e-5) and change < 1e-3:
            break
    run.facts["effective_weights"] = round(float(found.determined.sum()), 1)
