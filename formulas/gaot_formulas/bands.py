"""Error bands from held-out residuals, by conformal prediction."""

import math
from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.formula import Band

# Of the typical error: the share that is proportional to the prediction.
_PROPORTIONAL_SHARES = (0.0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
# The gain in log-likelihood that a growing band must show; chance gives it one time in forty.
_EVIDENCE = 1.92


def conformal_band(measured: Any, predicted: Any, level: float = 0.9) -> Band:
    """The band that holds the share `level` of new measurements, from held-out predictions.

    It grows with the prediction where the residuals clearly do. With too few rows for `level`, it
    holds every residual and states the lower level that this supports.
    """
    check_level(level)
    measured, predicted = (np.asarray(v, dtype=np.float64).ravel() for v in (measured, predicted))
    errors = np.abs(measured - predicted)
    is_defined = np.isfinite(errors)
    if not is_defined.any():
        raise GaotError("An error band needs at least one held-out prediction.")
    # A row with no prediction counts as a miss.
    rank = math.ceil(level * (len(errors) + 1) - 1e-9)
    if rank > is_defined.sum():
        rank = int(is_defined.sum())
        level = math.floor(100 * rank / (len(errors) + 1)) / 100 or 0.01
    errors, sizes = errors[is_defined], np.abs(predicted[is_defined])
    constant, slope = _shape(errors, sizes)
    width = float(np.partition(errors / (constant + slope * sizes), rank - 1)[rank - 1])
    return Band(level, _short(width * constant), _short(width * slope))


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise GaotError(f"The band's level must be between 0 and 1, such as 0.9, not {level:g}.")


def _shape(errors: Floats, sizes: Floats) -> tuple[float, float]:
    """The likeliest constant and slope, up to a factor, for errors with Laplace's distribution."""
    typical = float(sizes.mean())
    if not (typical > 0 and errors.any()):
        return 1.0, 0.0

    def surprise(share: float) -> float:
        scales = 1 - share + share * sizes / typical
        if not scales.min() > 0:
            return math.inf
        total = len(errors) * math.log(np.mean(errors / scales)) + float(np.log(scales).sum())
        return total + (_EVIDENCE if share else 0.0)

    share = min(_PROPORTIONAL_SHARES, key=surprise)
    return 1 - share, share / typical


def _short(value: float) -> float:
    """Rounded up to three significant digits."""
    if value == 0:
        return 0.0
    exponent = math.floor(math.log10(value)) - 2
    return float(f"{math.ceil(value / 10.0**exponent - 1e-9)}e{exponent}")
