"""float32 log, exp, tanh and sine without branches or calls, so that loops over them vectorise.

They are good to a few parts in ten million: enough to search with, never to report with.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from gaot_formulas.numerics.jit import subkernel

_F = np.float32
_LN2 = _F(0.6931471805599453)
_SQRT_HALF_BITS = np.int32(0x3F3504F3)


def _reinterpreter(source: Any, target: Any) -> Any:
    def typed(context: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.bitcast(args[0], context.get_value_type(target))

        return target(source), generate

    return intrinsic(typed)


_bits_of = _reinterpreter(types.float32, types.int32)
_from_bits = _reinterpreter(types.int32, types.float32)


@subkernel
def log32(x: np.float32) -> np.float32:
    """ln x, or NaN unless x is positive and finite."""
    exponent = np.int32(np.int32(_bits_of(x) - _SQRT_HALF_BITS) >> 23)
    mantissa = _from_bits(np.int32(_bits_of(x) - np.int32(exponent << 23)))
    s = (mantissa - _F(1)) / (mantissa + _F(1))
    z = s * s
    series = _F(2) + z * (_F(0.66666776) + z * (_F(0.39977540) + z * _F(0.29871728)))
    value: np.float32 = _F(exponent) * _LN2 + s * series
    return value if (x > _F(1e-37)) & (x < _F(3e38)) else _F(np.nan)


@subkernel
def exp32(x: np.float32) -> np.float32:
    """e to the x; infinity above 87, and no less than e to the -87."""
    held = x if x > _F(-87) else _F(-87)
    held = held if held < _F(87) else _F(87)
    whole = np.floor(held * _F(1.4426950408889634) + _F(0.5))
    r = held - whole * _LN2
    tail = _F(0.16666505) + r * (_F(0.04191753) + r * _F(0.00836915))
    series = _F(1) + r * (_F(1) + r * (_F(0.49998869) + r * tail))
    value: np.float32 = series * _from_bits(np.int32(np.int32(np.int32(whole) + 127) << 23))
    return value if x < _F(87) else x * _F(np.inf)


@subkernel
def tanh32(x: np.float32) -> np.float32:
    return _F(1) - _F(2) / (exp32(x + x) + _F(1))


@subkernel
def sine32(x: np.float32, half_turns: np.float32) -> np.float32:
    """sin(x + π·half_turns), so 0.5 gives the cosine."""
    whole = np.floor(x * _F(1 / np.pi) + half_turns + _F(0.5))
    r = x - (whole - half_turns) * _F(np.pi)
    z = r * r
    tail = _F(-1.9840874e-4) + z * (_F(2.7525562e-6) + z * _F(-2.3889859e-8))
    value: np.float32 = r + r * z * (_F(-0.16666667) + z * (_F(0.0083333310) + z * tail))
    return -value if np.int32(whole) & 1 else value
