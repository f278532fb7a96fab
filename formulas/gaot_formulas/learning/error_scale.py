"""Whether a table's errors are of one size, or in proportion to the target.

Rough regressions, of the target and of its logarithm, are scored under both kinds of error. So a
power law with errors of one size, or a straight line with proportional ones, is told rightly.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.learning.gaussian_process import smoothed
from gaot_formulas.learning.selection import sparse_fit

_ROWS, _LEAST_ROWS = 1000, 8
_MOST_INPUTS, _MOST_PAIRED = 24, 8
# What proportional errors must gain in log-likelihood for each row. Errors that are truly in
# proportion gain this much where the target spans a factor of 15; over less, the loss hardly
# changes the formula.
_LEAST_GAIN = 0.3
# A simple product that follows the rows as well as anything is much better found by its ratios,
# even over less. They must then gain this much for each row, and this much more in all.
_LEAST_LAW_GAIN, _CLEAR, _LAW_NOISE, _LAW_SLACK = 0.05, 3.0, 0.1, 1.02
_SURE_GAIN = 1.0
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
    law_gain = _LEAST_LAW_GAIN + _CLEAR / len(y)
    if math.log(sizes.mean()) - logs.mean() < min(least_gain, law_gain):
        return False
    if not _has_known_sign(X, y):
        return False
    features = _features(X, logs)
    predictions = [
        *(sparse_fit(features, sizes, w, 12).predict(features) for w in (None, sizes**-2)),
        *(np.exp(sparse_fit(features, logs, w, 12).predict(features)) for w in (None, sizes**2)),
    ]
    gain, scatters = _gain(predictions, sizes)
    if min(least_gain, law_gain) < gain < _SURE_GAIN:
        # What a rough regression misses of a steep curve grows with it, as if it were scatter.
        scaled = np.where(X.min(axis=0) > 0, np.log(X), X)
        smooth = smoothed(scaled, logs, np.ones(len(logs)), X[:0])
        smooth_gain, scatters = _gain([*predictions, np.exp(smooth)], sizes)
        gain = min(gain, smooth_gain)
        if _follows_a_law(X, logs, scatters[-1]):
            least_gain = min(least_gain, law_gain)
    return bool(gain > least_gain and np.nanmin(scatters) < _LARGEST_SCATTER)


def _gain(predictions: Sequence[Floats], sizes: Floats) -> tuple[float, Floats]:
    """That of proportional errors, and each prediction's mean |ln(predicted / measured)|."""
    additive = np.nanmin([np.abs(p - sizes).mean() for p in predictions]) + 1e-9 * sizes.mean()
    scatters = np.abs(np.log(np.maximum(np.array(predictions) / sizes, 1e-3))).mean(axis=1) + 1e-9
    return float(np.log(additive / np.nanmin(scatters)) - np.log(sizes).mean()), scatters


def _follows_a_law(X: Floats, logs: Floats, least_scatter: float) -> bool:
    """Whether a product with a power or an exponential of each input comes near that scatter."""
    clear = np.abs(X[:, X.all(axis=0)])
    for features in np.log(clear), np.column_stack([np.log(clear), X, 1 / clear]):
        law = sparse_fit(features, logs, most=X.shape[1])
        scatter = np.abs(law.predict(features) - logs).mean()
        if law.unexplained < _LAW_NOISE and scatter < _LAW_SLACK * least_scatter:
            return True
    return False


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
