"""Round steps and values, for tables and axes."""

import math

import numpy as np

from gaot_formulas.arrays import Floats

_DIGITS = (1, 2, 5)
_MOST_STEPS = 14
# Even steps would skip most of a positive range whose ends differ by more than this factor.
_WIDE = 20


def round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is at least `least`."""
    if not 0 < least < math.inf:
        return least
    power = math.floor(math.log10(least))
    return next(step for k in (*_DIGITS, 10) if (step := float(f"{k}e{power}")) >= least)


def _decade(value: float) -> float:
    return 10.0 ** math.floor(math.log10(value))


def is_wide(low: float, high: float) -> bool:
    return 0 < _WIDE * low < high


def round_values(low: float, high: float, most_steps: int = _MOST_STEPS) -> Floats:
    """Even steps, or 1, 2, 5, 10 … over a wide range, with its ends rounded inwards."""
    if is_wide(low, high):
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        stride = math.ceil(len(powers) / _MOST_STEPS)
        digits = _DIGITS if len(powers) * len(_DIGITS) <= 1.5 * _MOST_STEPS else (1,)
        values = [k * 10.0**power for power in powers[::stride] for k in digits]
        fine = [_decade(low / 100), _decade(high / 100)]
    else:
        step = round_step((high - low) / most_steps)
        values = [k * step for k in range(math.floor(low / step), math.ceil(high / step) + 1)]
        fine = [_decade(step / 10)] * 2
    values += [math.ceil(round(low / fine[0], 6)) * fine[0]]
    values += [math.floor(round(high / fine[1], 6)) * fine[1]]
    short = np.unique([float(f"{value:.14g}") for value in values])
    return short[(low <= short) & (short <= high)]
