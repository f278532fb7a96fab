"""A network with some weights removed, fitted under a fixed prior, and what it is worth."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from gaot_formulas.arrays import Flags, Floats
from netexport.training.evidence import LEAST_DECAY, Posterior, posterior
from netexport.training.problem import Descent, Problem

# Prior variances, for standardised data. They favour a few distinct steps of modest height over
# large terms that cancel. Weight decay is the noise variance over these.
_INNER_VARIANCE = 1.25
_OUTER_VARIANCE = 0.125
_BIAS_VARIANCE = 20.0
_LEAST_PRICE = 0.6
_ERROR_SHARE = 0.002
_CROWDING = 0.6
# Errors far below this share of the target's variance are not worth more neurons.
_NEGLIGIBLE_VARIANCE = 1e-7


@dataclass(frozen=True)
class Candidate:
    """`score` is the negative log posterior plus the price of the weights; lower is better."""

    descent: Descent
    posterior: Posterior
    score: float

    @property
    def problem(self) -> Problem:
        return self.descent.problem

    @property
    def crowded_score(self) -> float:
        """For choosing a size: adds a price that soars as the weights near half the rows.

        It has the form of the small-sample correction to Akaike's criterion.
        """
        rows, count = self.problem.rows.evidence, len(self.descent.parameters)
        return self.score + _CROWDING * count**2 / max(rows - 2 * count, rows / 4, 6)

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.posterior.squared_error / len(self.problem.rows)))


def weight_price(rows: float, inputs: int) -> float:
    """The log likelihood that a weight must add.

    It grows with the rows as in Schwarz's criterion, from a lower start because the prior already
    holds weights back. It also grows with the inputs, as more of them fit noise by luck. On large
    tables a weight must lower the error by a fixed share.
    """
    return max(_LEAST_PRICE, math.log(rows / 25) / 2, math.log(inputs / 4), _ERROR_SHARE * rows)


def _prior_variances(problem: Problem) -> Floats:
    """Of each weight, for the rows' own scale."""
    columns = problem.rows.variances
    of_sources = np.ones(problem.neuron[-1] + 1)
    of_sources[: problem.inputs] = columns[:-1]
    is_last = problem.neuron == problem.neuron[-1]
    variances = np.where(is_last & bool(problem.hidden), _OUTER_VARIANCE, _INNER_VARIANCE)
    variances *= problem.rows.looseness
    if problem.activation == "logsig":
        # It is tansig stretched to twice the width and half the height.
        variances *= np.where(is_last, 1, 4) * np.where(problem.source < problem.inputs, 1, 4)
    variances[problem.source < 0] = _BIAS_VARIANCE
    variances[is_last] *= columns[-1]
    return np.asarray(variances / of_sources[problem.source])


def start(problem: Problem, weights: Floats, noise: float, free: Flags | None = None) -> Descent:
    return Descent(problem, weights, _decay(problem, noise), free)


def _decay(problem: Problem, noise: float) -> Floats:
    return np.maximum(noise / _prior_variances(problem), LEAST_DECAY)


def judge(descent: Descent) -> Candidate:
    found, rows = posterior(descent), descent.problem.rows.evidence
    squares = descent.parameters**2 / _prior_variances(descent.problem)[descent.free]
    links = np.count_nonzero(descent.problem.source[descent.free] >= 0)
    surprise = squares.sum() + links * math.log(descent.problem.rows.looseness)
    misfit = rows * np.log(found.squared_error / rows + _NEGLIGIBLE_VARIANCE)
    price = weight_price(rows, descent.problem.inputs) * len(descent.parameters)
    return Candidate(descent, found, (misfit + surprise) / 2 + price)


def settle(descent: Descent, rounds: int = 3, steps: int = 15) -> Candidate:
    """Fits the weights and the noise in turn."""
    for _ in range(rounds):
        descent.decay[:] = _decay(descent.problem, posterior(descent).noise)[descent.free]
        descent.damping = min(descent.damping, 0.1)
        descent.run(steps, 2e-4)
    return judge(descent)
