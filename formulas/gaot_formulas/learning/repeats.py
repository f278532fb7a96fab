"""Tells rows that were measured many times over from rows that were only copied."""

from dataclasses import replace

import numpy as np

from gaot_formulas.learning.training import TrainingData

_MOST_ROWS = 4096
_LEAST_REPEATS, _LEAST_RETESTED = 1.2, 0.2


def with_true_repeats(data: TrainingData) -> TrainingData:
    """With each merged row given back its copies, if those are measurements in their own right.

    They are where results are so coarse, as grades are, that the same inputs recur both with the
    same result and with others. A learner that counted such a row once would trust it too little.
    """
    counts = data.weights
    is_merged = (counts % 1 == 0).all() and counts.mean() > _LEAST_REPEATS
    if not is_merged or len(counts) > _MOST_ROWS:
        return data
    if len(np.unique(data.X, axis=0)) > (1 - _LEAST_RETESTED) * len(counts):
        return data
    copies = np.ceil(counts * min(1.0, _MOST_ROWS / counts.sum())).astype(np.int64)
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), copies))
    return replace(data, X=data.X[rows], y=data.y[rows], weights=(counts / copies)[rows])
