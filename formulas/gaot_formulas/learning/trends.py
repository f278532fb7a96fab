"""The direction in which each input, taken alone, goes with the result."""

import numpy as np

from gaot_formulas.arrays import Floats, Integers

# A rank correlation is clear if it is this many standard errors, and no less than the least.
_CLEAR, _LEAST = 3.0, 0.1
_ROWS = 2000


@np.errstate(all="ignore")
def signs_alone(X: Floats, y: Floats) -> Integers:
    """+1 or -1 for each column whose rank correlation with `y` is clear, and otherwise 0."""
    table = np.c_[X, y][:: len(y) // _ROWS + 1]
    ranks = np.column_stack([_ranks(column) for column in table.T])
    ranks = (ranks - ranks.mean(axis=0)) / ranks.std(axis=0)
    correlations = np.nan_to_num(ranks[:, -1] @ ranks[:, :-1] / len(ranks))
    is_clear = np.abs(correlations) > max(_CLEAR / np.sqrt(len(ranks)), _LEAST)
    return np.asarray(np.sign(correlations) * is_clear, dtype=np.int64)


def _ranks(values: Floats) -> Floats:
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2


@np.errstate(all="ignore")
def contradicts(X: Floats, y: Floats, column: int, sign: int) -> bool:
    """Whether, beside the other inputs, the result clearly goes the other way
    over this input's values, or over either half of them."""
    X, y = X[:: len(y) // _ROWS + 1], y[:: len(y) // _ROWS + 1]
    values, middle = _ranks(X[:, column]), len(y) / 2
    halves = np.minimum(values, middle), np.maximum(values, middle)
    others = np.delete(X, column, axis=1)
    for own in (values,), halves:
        design = np.column_stack([*own, others])
        design = np.nan_to_num((design - design.mean(axis=0)) / design.std(axis=0))
        inverse, spare = np.linalg.pinv(design), len(y) - design.shape[1] - 1
        slopes = inverse @ y
        scatter = np.sqrt(np.sum((y - y.mean() - design @ slopes) ** 2) / spare)
        scores = sign * slopes / (scatter * np.linalg.norm(inverse, axis=1))
        if (scores[: len(own)] < -_CLEAR).any():
            return True
    return False
