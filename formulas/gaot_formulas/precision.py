"""How many digits of a result its error band justifies."""

import math

import numpy as np

from gaot_formulas.formula import Formula


def band_decimals(formula: Formula, value: float) -> int | None:
    """The decimals that give the band's half width two digits; None if there is no band to say.

    A width in the hundreds keeps whole units, so that a slump can be set beside its limits. From a
    thousand up the count is negative, as for `round`.
    """
    if formula.band is None:
        return None
    (low,), (high,) = formula.band_around(np.array([float(value)]))
    half = max(value - low, high - value)
    if not 0 < half < math.inf:
        return None
    return 0 if 100 <= half < 1000 else 1 - math.floor(math.log10(half))


def shown(formula: Formula, value: float, around: float | None = None) -> str:
    """A result as text, or an edge of the band `around` one. With no band it has four digits."""
    decimals = band_decimals(formula, value if around is None else around)
    if decimals is None or decimals > 12 or abs(value) >= 1e15:
        return f"{float(f'{value:.4g}'):.12g}"
    if decimals < 0 and value:
        # The lower edge of a wide band keeps a digit, and is not shown as 0.
        decimals = min(0, max(decimals, -math.floor(math.log10(abs(value)))))
    return f"{round(value, decimals) + 0.0:.{max(0, decimals)}f}"
