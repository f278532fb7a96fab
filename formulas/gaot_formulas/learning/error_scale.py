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
_LEAST_JUDGED_ROWS = 5
_MOST_INPUTS, _MOST_PAIRED = 24, 8
# What proportional errors must gain in log-likelihood for each row. Errors that are truly in
# proportion gain this much where the target spans a factor of 15; over less, the loss hardly
# changes the formula.
_LEAST_GAIN = 0.3
# A simple product that follows the rows as well as anything is much better found by its ratios,
# even over less. They must then gain this much for each row, and this much more in all.
_LEAST_LAW_GAIN, _CLEAR, _LAW_NOISE, _LAW_SLACK = 0.05, 3.0, 0.1, 1.02
# Such a gain needs no second opinion.
_SURE_GAIN = 1.0
# Beyond this mean of |ln(predicted / measured)|, no regression explains the small values. Over
# decades, it is that share of the spread of the logarithms.
_LARGEST_SCATTER = 0.7


@np.errstate(all="ignore")
def has_proportional_errors(X: Floats, y: Floats, weights: Floats | None = None) -> bool:
    """Beyond what any `weights` already say about the size of each row's error."""
    if weights is not None:
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
    if len(y) < _LEAST_JUDGED_ROWS or not y.all():
        return False
    rows = slice(None, None, math.ceil(len(y) / _ROWS))
    X, y = X[rows], y[rows]
    shares = np.ones(len(y)) if weights is None else weights[rows] / weights.max()
    sizes = np.abs(y) / np.abs(y).max()
    logs, least_gain = np.log(sizes), _LEAST_GAIN + 1 / math.sqrt(len(y))
    law_gain = min(least_gain, _LEAST_LAW_GAIN + _CLEAR / len(y))
    span = math.log(sizes.mean()) - logs.mean()
    if span < law_gain or not _has_known_sign(X, y):
        return False
    X = _closest_inputs(X, logs)
    features, powers = _features(X), np.log(np.abs(X[:, X.all(axis=0)]))

    def unseen(columns: Floats, target: Floats, emphasis: Floats | float) -> Floats:
        """A fit for errors of one size passes through the few largest rows, if it sees them."""
        emphasis = shares * emphasis
        # Nor may it pick a column for each of those rows.
        telling = emphasis.sum() ** 2 / (emphasis @ emphasis) if target is logs else len(y)
        fit = sparse_fit(columns, target, emphasis, int(np.clip(0.7 * telling, 1, 12)))
        return fit.left_out(columns, target, emphasis)

    predictions = [
        *(unseen(features, sizes, w) for w in (1, sizes**-2)),
        *(np.exp(unseen(features, logs, w)) for w in (1, sizes**2)),
        *(np.exp(unseen(few, logs, 1)) for few in (powers, np.column_stack([powers, X]))),
    ]
    gain, scatters = _gain(predictions, sizes, shares)
    if X.size and gain < _SURE_GAIN and (gain > law_gain or span > _SURE_GAIN):
        # A rough regression misses a steep curve, and the miss is no guide to the scatter.
        scaled = np.where(X.min(axis=0) > 0, np.log(X), X)
        smooth = np.exp(smoothed(scaled, logs, shares, X[:0]))
        smooth_gain, scatters = _gain([*predictions, smooth], sizes, shares)
        gain = smooth_gain if smooth_gain > _SURE_GAIN else min(gain, smooth_gain)
        if _follows_a_law(X, logs, scatters[-1]):
            least_gain = law_gain
    largest_scatter = _LARGEST_SCATTER * max(1.0, np.abs(logs - np.median(logs)).mean())
    return bool(gain > least_gain and np.nanmin(scatters) < largest_scatter)


@np.errstate(all="ignore")
def are_blanks(X: Floats, y: Floats) -> bool:
    """Whether the other rows lead one to expect next to nothing wherever the result is 0.

    A failed test that was entered as 0 is no blank, and as a ratio its error would outweigh all.
    """
    rows = np.flatnonzero(y)
    if len(rows) < _LEAST_ROWS:
        return False
    logs, stride = np.log(np.abs(y[rows])), math.ceil(len(rows) / _ROWS)
    known, blank = X[rows[::stride]], X[y == 0]
    # An input that is 0 only in the blanks counts as far below its other values.
    least = 1e-3 * np.min(np.abs(known), axis=0, where=known != 0, initial=np.abs(X).max() + 1)
    features = [np.c_[np.log(np.maximum(np.abs(part), least)), part] for part in (known, blank)]
    expected = sparse_fit(features[0], logs[::stride], most=_MOST_PAIRED).predict(features[1])
    return bool(expected.max() <= logs.min())


def _gain(predictions: Sequence[Floats], sizes: Floats, weights: Floats) -> tuple[float, Floats]:
    """That of proportional errors, and each prediction's mean |ln(predicted / measured)|."""
    stacked, roots = np.array(predictions), np.sqrt(weights)
    additive = np.nanmin((np.abs(stacked - sizes) + 1e-9 * sizes) @ roots)
    ratios = np.abs(np.log(np.maximum(stacked / sizes, 1e-3))) + 1e-9
    gain = np.log(additive / np.nanmin(ratios @ roots)) - np.log(sizes).mean()
    # Errors of one size would have to be less than the least result, which few rows cannot show.
    head_start = -np.log(sizes.min()) / len(sizes)
    return float(gain + head_start), ratios.mean(axis=1)


def _follows_a_law(X: Floats, logs: Floats, least_scatter: float) -> bool:
    """Whether a product with a power or an exponential of each input comes near that scatter."""
    clear = np.abs(X[:, X.all(axis=0)])
    for features in np.log(clear), np.column_stack([np.log(clear), X, 1 / clear]):
        law = sparse_fit(features, logs, most=min(X.shape[1], _MOST_PAIRED))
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


def _closest_inputs(X: Floats, logs: Floats) -> Floats:
    """Those that go most closely with the target, in that order."""
    X = X[:, np.ptp(X, axis=0) > 0]
    X = X / np.abs(X).max(axis=0)
    closeness = np.abs((logs - logs.mean()) @ X) / X.std(axis=0)
    return np.asarray(X[:, np.argsort(-closeness)[:_MOST_INPUTS]])


def _features(X: Floats) -> Floats:
    clear = np.abs(X[:, X.all(axis=0)])
    pairs = (a * b for a, b in combinations(X.T[:_MOST_PAIRED], 2))
    return np.column_stack([X, X**2, np.log(clear), 1 / clear, *pairs])
