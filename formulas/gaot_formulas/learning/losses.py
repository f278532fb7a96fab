"""What a fit makes small. Every learner takes `loss=` and reads its meaning here.

auto      log (or relative) if the rows show errors in proportion to the target, else squared
squared   the mean of (predicted − measured)²
relative  the mean of ((predicted − measured) / measured)²
log       the mean of ln(predicted / measured)²
robust    the squared scale of Student's t fitted to the errors, which outliers hardly move
"""

from typing import Literal, get_args

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError, spell
from gaot_formulas.learning.error_scale import are_blanks, has_proportional_errors

Loss = Literal["auto", "squared", "relative", "log", "robust"]
LOSSES: tuple[str, ...] = get_args(Loss)
# Those whose row weights depend on the predictions.
REWEIGHTED = ("log", "robust")
PROPORTIONAL = ("relative", "log")
# The squares of larger errors are beyond float64.
_LARGEST = 1e140
# So few blanks do not rule out errors in proportion.
_BLANK_SHARE = 0.04

# Below this predicted ÷ measured the logarithm goes on as a straight line, so that a search can
# find its way back from a negative prediction.
_SMALLEST_RATIO = 0.05
# Student's t with 3 degrees of freedom bears up to a quarter of the rows being wrong.
_FREEDOM = 3.0


def check_loss(loss: str, measured: Floats) -> None:
    """Refuses an unknown loss, or one that these measurements do not allow."""
    if loss not in LOSSES:
        raise GaotError(f"There is no loss {loss!r}; there are: {', '.join(LOSSES)}.")
    if loss == "log" and (count := np.count_nonzero(measured <= 0)):
        raise GaotError(
            f"The log loss needs a target above 0, and it is not in {count} of the rows; "
            "use the squared or robust loss."
        )


def chosen_loss(loss: str, X: Floats, measured: Floats, weights: Floats | None = None) -> str:
    """The loss itself, checked; or for "auto", the one that suits these rows."""
    check_loss(loss, measured)
    has_squares = np.abs(measured).max() < _LARGEST
    zeros = np.count_nonzero(measured == 0)
    if loss == "relative" and zeros and not are_blanks(X, measured):
        raise GaotError(
            f"A relative error has no meaning where the target is 0, as in {zeros} of the rows; "
            "use the squared or robust loss."
        )
    if loss == "auto":
        loss, shares = "squared", (measured != 0) * (1.0 if weights is None else weights)
        if (
            zeros <= max(_BLANK_SHARE * len(measured), 1)
            and (not has_squares or has_proportional_errors(X, measured, shares))
            and (not zeros or are_blanks(X, measured))
        ):
            loss = "log" if (measured > 0).all() else "relative"
    if not (has_squares or loss in PROPORTIONAL):
        raise GaotError(
            f"The target reaches {np.abs(measured).max():.0e}, whose square is too large to "
            f"compute. Give it in a larger unit, or use {spell('loss', 'relative')}.",
            "loss",
        )
    return loss


@np.errstate(all="ignore")
def row_losses(loss: str, measured: Floats, predicted: Floats) -> Floats:
    """The square of each row's error, plain, relative or log; infinite with no prediction."""
    errors = predicted - measured
    if loss == "relative":
        errors /= _divisors(measured)
    elif loss == "log":
        errors = _log_ratio(predicted / measured)
    return np.where(np.isnan(errors), np.inf, errors * errors)


def loss_value(
    loss: str, measured: Floats, predicted: Floats, weights: Floats | None = None
) -> float:
    """The loss, whose square root is "the error". Infinite if a prediction is not finite."""
    shares, squares = _shares(weights, len(measured)), row_losses(loss, measured, predicted)
    with np.errstate(all="ignore"):
        value = float(shares @ squares)
    if not value < np.inf:
        return np.inf
    return _student(squares, shares, measured)[0] if loss == "robust" else value


def loss_weights(
    loss: str, measured: Floats, predicted: Floats | None = None, weights: Floats | None = None
) -> Floats:
    """Row weights, `weights` included, for iteratively reweighted least squares.

    At `predicted`, Σ weight·(predicted − measured)² has the same gradient as `loss_value`, so
    fitting and reweighting in turn minimises the loss. Without predictions they are a first guess.
    For "squared" and "relative" they never change.
    """
    shares = _shares(weights, len(measured))
    if loss == "squared":
        return shares
    if loss == "robust":
        errors = (np.median(measured) if predicted is None else predicted) - measured
        value, spread = _student(errors**2, shares, measured)
        return shares * (value * (_FREEDOM + 1) / (spread + errors**2))
    squares = np.maximum(_divisors(measured) ** 2, 1e-290)
    if loss == "relative" or predicted is None:
        return shares / squares
    ratio = predicted / measured
    ratio[ratio == 1] += 1e-9
    slope = 1 / np.maximum(ratio, _SMALLEST_RATIO)
    return shares * _log_ratio(ratio) * slope / ((ratio - 1) * squares)


def information_weights(
    loss: str, measured: Floats, predicted: Floats, weights: Floats | None = None
) -> Floats:
    """Row weights W such that constants have the covariance loss·(JᵀWJ)⁻¹ ÷ degrees of freedom."""
    if loss == "log":
        return _shares(weights, len(measured)) / predicted**2
    efficiency = (_FREEDOM + 1) / (_FREEDOM + 3) if loss == "robust" else 1.0
    return efficiency * loss_weights(loss, measured, predicted, weights)


def _divisors(measured: Floats) -> Floats:
    """A blank's error is taken relative to the least result that is not 0."""
    if measured.all() or not measured.any():
        return measured
    return np.where(measured == 0, np.abs(measured[measured != 0]).min(), measured)


def _shares(weights: Floats | None, rows: int) -> Floats:
    return np.full(rows, 1 / rows) if weights is None else weights / weights.sum()


def _log_ratio(ratio: Floats) -> Floats:
    held = np.maximum(ratio, _SMALLEST_RATIO)
    return np.asarray(np.log(held) + (ratio - held) / _SMALLEST_RATIO)


def _student(squares: Floats, shares: Floats, measured: Floats) -> tuple[float, float]:
    """The loss, and ν·σ² at the likeliest scale σ, found by Newton's method on its logarithm.

    The loss is the inverse square of the likelihood per row, scaled to be near the variance for
    normal errors.
    """
    least = (1e-9 * float(shares @ np.abs(measured))) ** 2 + 1e-200
    spread = max(4 * float(np.median(squares)), least)
    for _ in range(30):
        parts = squares / (spread + squares)
        excess = float(shares @ parts) - 1 / (_FREEDOM + 1)
        step = excess / max(float(shares @ (parts * (1 - parts))), abs(excess) / 3, 1e-300)
        previous, spread = spread, max(spread * float(np.exp(step)), least)
        if abs(spread - previous) < 1e-5 * spread:
            break
    surprise = (_FREEDOM + 1) * float(shares @ np.log1p(squares / spread))
    return 0.134 * spread * float(np.exp(surprise)), spread
