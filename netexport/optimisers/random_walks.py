"""Fresh ±1 random walks, one random bit for each step.

ALO needs only where a walk stands between its lowest and highest points. Seen from that moment, a
walk is two independent legs that leave from zero: the steps before it, and the steps after.
"""

import numpy as np
from numpy.typing import NDArray

from gaot_formulas.arrays import Floats
from gaot_formulas.numerics.jit import kernel

_I8, _I16, _U8 = np.int8, np.int16, np.uint8
_LANES = 32
_BYTES_AT_ONCE = 1 << 18


def walk_positions(source: np.random.BitGenerator, count: int, steps: int, moment: int) -> Floats:
    """(S[moment] − min S) / (max S − min S) for `count` walks S of `steps` steps.

    `source` must give 64 bits at a time, as all of numpy's but MT19937 do.
    """
    padded = -(-count // _LANES) * _LANES
    lows, highs = np.zeros((2, padded), dtype=_I16)
    for leg in (moment, steps - moment):
        rows = -(-leg // 8)
        width = max(_BYTES_AT_ONCE // (_LANES * max(rows, 1)), 8) * _LANES
        for first in range(0, padded, width):
            low, high = lows[first : first + width], highs[first : first + width]
            bits = source.random_raw(rows * len(low) // 8).view(_U8)
            widen_by_leg(bits.reshape(rows, len(low)), leg, low, high)
    depths = -lows[:count].astype(np.float64)
    positions: Floats = depths / (depths + highs[:count])
    return positions


@kernel
def widen_by_leg(
    bits: NDArray[np.uint8], steps: int, lows: NDArray[np.int16], highs: NDArray[np.int16]
) -> None:
    """Walks each column of `bits` from zero, lowest bit first, and widens its extremes.

    Walks advance side by side in narrow integers, so one instruction moves 32 of them. The casts
    stop numba from widening each sum to 64 bits.
    """
    places = np.zeros(len(lows), dtype=_I16)
    for row in range(steps // 8):
        for walk in range(len(lows)):
            byte = bits[row, walk]
            place = low = high = _I8(0)
            for bit in range(8):
                place = _I8(place + (_I8(1) if _U8(byte & _U8(1 << bit)) else _I8(-1)))
                low, high = min(low, place), max(high, place)
            start = places[walk]
            lows[walk] = min(lows[walk], _I16(start + low))
            highs[walk] = max(highs[walk], _I16(start + high))
            places[walk] = _I16(start + place)
    for bit in range(steps % 8):
        mask = _U8(1 << bit)
        for walk in range(len(lows)):
            end = _I16(places[walk] + (_I16(1) if _U8(bits[steps // 8, walk] & mask) else _I16(-1)))
            lows[walk], highs[walk], places[walk] = min(lows[walk], end), max(highs[walk], end), end
