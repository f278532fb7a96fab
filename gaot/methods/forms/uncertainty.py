"""How well the rows determine a form's constants."""

from typing import Any

import numpy as np
import pandas as pd

from gaot_formulas.arrays import Floats
from gaot_formulas.learning.losses import information_weights, loss_weights
from gaot_formulas.refitting.least_squares import Objective, Problem

# Among more groups, none has leverage enough to need a correction.
_CORRECTED_GROUPS = 2000


def standard_errors(
    problem: Problem, objective: Objective, estimates: Floats, groups: Any = None
) -> Floats:
    """From the curvature of the loss, as in nonlinear regression. Weights are only relative.

    With `groups`, each is the larger of that and the clustered error.
    """
    loss, measured, weights = objective.loss, objective.measured, objective.weights
    freedom = len(measured) - len(estimates)
    if not len(estimates) or freedom < 1:
        return np.full(len(estimates), np.inf)
    predicted = problem.predict(estimates)
    roots = np.sqrt(information_weights(loss, measured, predicted, weights))
    jacobian = problem.jacobian(estimates) * roots
    norms = np.maximum(np.linalg.norm(jacobian, axis=1), 1e-150)
    directions, strengths, rows = np.linalg.svd(jacobian / norms[:, None], full_matrices=False)
    is_seen = strengths > 1e-10
    # From independent effects of equal variance to the constants.
    effects = directions[:, is_seen] / strengths[is_seen] / norms[:, None]
    variances = (effects**2).sum(axis=1) * objective.value(predicted) / freedom
    if groups is not None:
        pulls = loss_weights(loss, measured, predicted, weights) * (predicted - measured) / roots
        scores = _group_scores(rows[is_seen].T, pulls, groups)
        variances = np.fmax(variances, ((scores @ effects.T) ** 2).sum(axis=0))
    is_hidden = (np.abs(directions[:, ~is_seen]) > 1e-6).any(axis=1)
    return np.where(is_hidden, np.inf, np.sqrt(variances))


def _group_scores(basis: Floats, residuals: Floats, groups: Any) -> Floats:
    """Each group's pull on the effects, with the correction of Bell and McCaffrey (2002)."""
    labels = pd.factorize(pd.Series(groups))[0]
    labels = np.where(labels < 0, len(labels) + np.arange(len(labels)), labels)
    by_group = pd.DataFrame(basis * residuals[:, None]).groupby(labels)
    scores = by_group.sum().to_numpy(copy=True)
    if len(scores) <= _CORRECTED_GROUPS:
        for k, (_, members) in enumerate(sorted(by_group.indices.items())):
            # A group draws the fit towards itself, which shrinks its residuals.
            leverages, axes = np.linalg.eigh(basis[members].T @ basis[members])
            scores[k] = axes @ (scores[k] @ axes / np.sqrt(np.maximum(1 - leverages, 1e-6)))
    return scores
