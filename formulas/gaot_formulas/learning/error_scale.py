"""Whether a table's errors are of one size, or in proportion to the target.

Rough regressions, of the target and of its logarithm, are scored under both kinds of error. So a
power law with errors of one size, or a straight line with proportional ones, is told rightly.
"""

import math
from itertools import combinations

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.learning.selection import sparse_fit

_ROWS, _LEAST_ROWS = 1000, 8
_MOST_INPUTS, _MOST_PAIRED = 24, 8
# What proportional errors must gain in log-likelihood for each row. Errors that are truly in
# proportion gain this much where the target spans a factor of 15; over less, the loss hardly
# changes the formula.
_LEAST_GAIN = 0.3
# Beyond this mean of |ln(predicted / measured)|, no regression explains the small values.
_LARGEST_SCATTER = 0.7


@np.errstate(all="ignore")
def has_proportional_errors(X: Floats, y: Floats) -> bool:
    if len(y) < _LEAST_ROWS or not y.all():
        return False
    stride = math.ceil(len(y) / _ROWS)
    X, y = X[::stride], y[::stride]
    sizes = np.abs(y) / np.abs(y).max()
    logs, least_gain = np.log(sizes), _LEAST_GAIN + 1 / math.sqrt(len(y))
    if math.log(sizes.mean()) - logs.mean() < least_gain or not _has_known_sign(X, y):
        return False
    features = _features(X, logs)
    predictions = [
        *(sparse_fit(features, sizes, w, 12).predict(features) for w in (None, sizes**-2)),
        *(np.exp(sparse_fit(features, logs, w, 12).predict(features)) for w in (None, sizes**2)),
    ]
    additive = np.nanmin([np.abs(p - sizes).mean() for p in predictions]) + 1e-9 * sizes.mean()
    ratios = [np.abs(np.log(np.maximum(p / sizes, 1e-3))).mean() for p in predictions]
    proportional = np.nanmin(ratios) + 1e-9
    gain = np.log(additive / proportional) - logs.mean()
    return bool(gain > least_gain and proportional < _LARGEST_SCATTER)


def _has_known_sign(X: Floats, y: Floats) -> bool:
    """An error in proportion never changes the sign, so a product of powers must explain that."""
    if (y > 0).all() or (y < 0).all():
        return True
    X = X[:, X.all(axis=0)]
    fit = sparse_fit(np.log(np.abs(X)), np.log(np.abs(y)))
    signs = np.sign(y) * np.prod(np.sign(X[:, fit.columns]) ** np.round(fit.weights), axis=1)
    return bool(np.ptp(signs) == 0)


def _features(X: Floats, logs: Floats) -> Floats:
    """Simple functions of the inputs that go most closely with the target."""
    X = X[:, np.ptp(X, axis=0) > 0]
    X = X / np.abs(X).max(axis=0)
    closeness = np.abs((logs - logs.mean()) @ X) / X.std(axis=0)
    X = X[:, np.argsort(-closeness)[:_MOST_INPUTS]]
    clear = np.abs(X[:, X.all(axis=0)])
    pairs = (a * b for a, b in combinations(X.T[:_MOST_PAIRED], 2))
    return np.column_stack([X, X**2, np.log(clear), 1 / clear, *pairs])
