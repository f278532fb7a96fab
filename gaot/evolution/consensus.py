"""Guards small, noisy tables against overfitting.

On such a table many formulas fit equally well, and the one that fits best is partly a fit to the
noise. Their average predicts better than any one of them, so the search is given that average, at
points between the measured rows, as further rows to fit.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaot.evolution.individual import Individual
from gaot_formulas import Formula
from gaot_formulas.arrays import Floats
from gaot_formulas.learning.training import TrainingData

_MAX_EFFECTIVE_ROWS = 600
# The deviation among independent searches, in twice the log-likelihood, below which none leads.
_UNDECIDED_SPREAD = 25
# With less unexplained variance than this, averaging would blur more than it steadies.
_LEAST_NOISE = 0.005
_ADDED_ROWS = 560
_ADDED_WEIGHT = 4
_NEIGHBOURS = 8
_STRIDE = 0.8


def is_undecided(independent: Sequence[Individual], effective_rows: float) -> bool:
    """Whether independent searches end so close in likelihood that the rows cannot choose."""
    return (
        effective_rows <= _MAX_EFFECTIVE_ROWS
        and min(each.error for each in independent) > math.log(_LEAST_NOISE)
        and effective_rows * float(np.std([each.merit for each in independent])) < _UNDECIDED_SPREAD
    )


def with_consensus_rows(
    data: TrainingData, formulas: Sequence[Formula], loss: str, seed: int
) -> TrainingData:
    """The measured rows, and rows near them whose target is the formulas' trimmed mean."""
    random = np.random.default_rng(seed)
    X = _points_between(data.X, max(_ADDED_ROWS, len(data.y)), random)
    predictions = np.sort([formula.predict(X) for formula in formulas], axis=0)
    trim = len(formulas) // 5
    kept = predictions[trim : len(formulas) - trim]
    # A mean of equal numbers can differ from them, and a row at a bound must be exactly there.
    y = np.where(kept[0] == kept[-1], kept[0], kept.mean(axis=0))
    weights = np.resize(data.weights, len(y))
    weights *= _ADDED_WEIGHT * data.weights.sum() / weights.sum()
    usable = np.isfinite(y)
    if loss != "squared":
        # A relative error would put all the weight on a value near zero.
        usable &= (np.abs(y) >= np.abs(data.y).min()) & (y >= data.y.min())
    order = random.permutation(len(data.y) + usable.sum())
    return replace(
        data,
        X=np.concatenate([data.X, X[usable]])[order],
        y=np.concatenate([data.y, y[usable]])[order],
        weights=np.concatenate([data.weights, weights[usable]])[order],
    )


def _points_between(X: Floats, count: int, random: np.random.Generator) -> Floats:
    """Each row moved along the difference of two neighbours, which keeps inputs correlated."""
    scaled = (X - X.mean(axis=0)) / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
    distances = (scaled**2).sum(axis=1) - 2 * np.einsum("ik,jk->ij", scaled, scaled)
    nearest = min(_NEIGHBOURS, len(X))
    neighbours = np.argpartition(distances, nearest - 1, axis=1)[:, :nearest]
    rows = np.arange(count) % len(X)
    a, b = neighbours[rows, random.integers(nearest, size=(2, count))]
    points = X[rows] + _STRIDE * random.normal(size=(count, 1)) * (X[a] - X[b])
    return np.asarray(np.clip(points, X.min(axis=0), X.max(axis=0)))
