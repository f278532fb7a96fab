"""Numbers such as 9999 and -32768 that people and loggers write where they have no reading."""

import numpy as np

from gaot_formulas.arrays import Flags, Floats

_NINES = [
    float(f"{'9' * whole}.{'9' * decimals}0") for whole in range(2, 13) for decimals in range(6)
]
_WORD_LIMITS = [2.0**bits - less for bits in (15, 16, 31, 32) for less in (0, 1)]
_CODES = np.array([*_NINES, *_WORD_LIMITS, 999.25, 9998, 8888, 7777, 88888, 77777])
# Fill values from 1e20 up: powers of ten, 9.99e37, netCDF's 9.969e36 and float32's 3.403e38.
_HUGE = 1e20


def looks_like_code(values: Floats) -> Flags:
    """Whether each number, with either sign, is one that stands for "no reading" somewhere."""
    sizes = np.abs(values)
    return np.isin(sizes, _CODES) | (sizes >= _HUGE)


def are_placeholders(values: Floats, low: float, high: float) -> Flags:
    """Which values are codes that lie far from `low` to `high`, the range of true values."""
    # 99 and 99.9 are ordinary percentages, so they must lie further out than other codes.
    reach = np.where((values > 0) & (values < 100), 2.0, 0.5) * (high - low)
    far = (values > high + reach) | (values < low - reach) | ((values < 0) & (low >= 0))
    ordinary = (np.abs(values) >= _HUGE) & (np.abs(values) < 1e6 * max(abs(low), abs(high)))
    return far & looks_like_code(values) & ~ordinary
