"""Picks inputs for the default trainer where there are too few rows to try them all at once."""

import numpy as np

from gaot_formulas.arrays import Flags, Floats
from netexport.training.candidate import weight_price

_MOST_UNSCREENED = 12
_ROWS_FOR_EACH_INPUT = 5


def promising_inputs(X: Floats, y: Floats, weights: Floats, most: float = np.inf) -> Flags:
    """Forward selection among the scaled inputs and their squares.

    A network over nearly as many inputs as rows fits noise exactly, and pruning cannot then tell
    which weights matter. More than `most` inputs are screened however many the rows.
    """
    rows, inputs = X.shape
    if inputs <= _MOST_UNSCREENED or (rows >= _ROWS_FOR_EACH_INPUT * inputs and inputs <= most):
        return np.ones(inputs, dtype=bool)
    terms = np.column_stack([X, X**2, y])
    terms = (terms - np.average(terms, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    negligible = 1e-12 * np.sum(terms**2, axis=0) + 1e-300
    chosen = np.zeros(inputs, dtype=bool)
    for count in range(1, int(min(max(rows // 3, 1), most)) + 1):
        squares = np.sum(terms**2, axis=0) + negligible
        explained = (terms[:, -1] @ terms[:, :-1]) ** 2 / squares[:-1] / squares[-1]
        best = int(np.argmax(explained))
        gain = -(rows - count - 1) / 2 * np.log(max(1 - explained[best], 1e-12))
        if count > 1 and gain < weight_price(rows, 2 * inputs):
            break
        chosen[best % inputs] = True
        terms -= np.outer(terms[:, best], terms[:, best] @ terms / squares[best])
    return chosen
