"""Guards small, noisy tables against overfitting.

On such a table many formulas fit equally well, and the one that fits best is partly a fit to the
noise. Their average predicts better than any one of them, so the search is given that average, at
points between the measured rows, as further rows to fit.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaot.evolution.summed import O, Individual
from gaot.evolution.frame import with_margin
from gaot_formulas import Formula
from gaot_formulas.arrays import Floats
from gaot_formulas.training import TrainingData

MAX_ROWS = 600


def is_undecided(independent: Sequence[Individual], rows: float) -> bool:
    """Whether independent searches end so close in likelihood that the rows cannot choose."""
    if rows > MAX_ROWS or len(independent) < 2 or min(each.error for each in independent) < np.log(O["quiet"]):
        return False
    return bool(rows * np.std([each.merit for each in independent]) < O["spread"])


def with_consensus_rows(
    data: TrainingData, formulas: Sequence[Formula], random: np.random.Generator
) -> TrainingData:
    """The measured rows, and rows near them whose target is the formulas' trimmed mean."""
    X = _points_between(data.X, max(O["m"], len(data.y)), np.array([with_margin(v) if O['wide'] else (v.low, v.high) for v in data.inputs]).T, random)
    predictions = np.sort([formula.predict(X) for formula in formulas], axis=0)
    trim = len(formulas) // 5
    y = predictions[trim : len(formulas) - trim].mean(axis=0)
    for bound in (data.floor, data.ceiling):
        if bound is not None:
            y[np.isclose(y, bound, rtol=1e-12, atol=0)] = bound
    weights = np.resize(data.weights, len(y))
    weights *= O["share"] * data.weights.sum() / weights.sum()
    order = random.permutation(len(data.y) + len(y))
    return replace(
        data,
        X=np.concatenate([data.X, X])[order],
        y=np.concatenate([data.y, y])[order],
        weights=np.concatenate([data.weights, weights])[order],
    )


def _points_between(X: Floats, count: int, box, random: np.random.Generator) -> Floats:
    """Each row moved along the difference of two neighbours, which keeps inputs correlated."""
    scaled = (X - X.mean(axis=0)) / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
    distances = (scaled**2).sum(axis=1) - 2 * scaled @ scaled.T
    neighbours = np.argsort(distances, axis=1)[:, : O["nb"] + 1]
    rows = np.arange(count) % len(X)
    a, b = neighbours[rows, random.integers(neighbours.shape[1], size=(2, count))]
    points = X[rows] + O["jit"] * random.normal(size=(count, 1)) * (X[a] - X[b])
    return np.asarray(np.clip(points, *box))
