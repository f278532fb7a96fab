"""Interval arithmetic over the box of input ranges: finiteness, trends and first constants."""

import math

import numpy as np

from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.workspace import uniform
from gaot_formulas.numerics.jit import lean

# The exponents that read well: of an input, and of anything longer.
MAX_EXPONENT = 5.0
_MAX_OUTER_EXPONENT = 3.0
_MIN_EXPONENT = 0.05
# Below this, a power of something that reaches zero is a step in disguise.
_MIN_EXPONENT_AT_ZERO = 0.1
# A power of a sum beyond this size, or its inverse, would need a weight to match.
_MAX_POWER_OF_SUM = 1e7
# Over a wider range than these, tanh is a jump and a sine is noise.
_WIDEST_BEND, _WIDEST_WAVE = 60.0, 400.0
# What float32 holds with room to spare.
_HUGE = 1e30


@lean
def _first_constant(w: k.Workspace, node: int) -> float:
    """A random start for a new constant, in scale with what is around it."""
    op, parent = w.ops[w.slot, node], w.ops[w.slot, node + 1]
    above = w.ops[w.slot, node + 2]
    low, high = float(w.low[node - 1]), float(w.high[node - 1])
    span, chance, share = high - low, uniform(w), uniform(w)
    sign = 1.0 if uniform(w) < 0.5 else -1.0
    if op == k.POWER:
        # A new factor starts near 1 and a new exponent near 1, so that the tree is little changed.
        if chance < 0.6 and low > 0:
            return 0.1 * sign if parent == k.MULTIPLY else 1.0 + 0.1 * sign
        return (sign if low > 0 else 1.0) * math.exp(2.6 * share - 1.2)
    if op == k.SCALE:
        if parent == k.EXP:
            return sign * (0.2 if above == k.MULTIPLY and chance < 0.6 else 6.0 * share) / span
        function = above if parent == k.SHIFT else parent
        if function == k.SIN or function == k.COS:
            return math.exp(4.5 * share) / span
        if not k.ADD <= parent < k.INPUT:
            return sign * (0.5 + 4.0 * share) / span
        sibling = w.first[node] - 1
        part = 0.01 if parent == k.ADD and chance < 0.4 else math.exp(-4.0 * share)
        return sign * part * float(w.high[sibling] - w.low[sibling]) / span
    inside = low + span * (0.1 + 0.8 * share)
    if op == k.CONSTANT:
        return inside
    if parent == k.SQUARE or k.TANH <= parent <= k.ABS or (parent == k.MULTIPLY and chance < 0.4):
        return -inside
    gap = span * math.exp(7.0 * share - 4.5)
    return -high - gap if (parent == k.INVERSE or parent == k.MULTIPLY) and sign < 0 else gap - low


@lean
def _reads_well(w: k.Workspace, base: int, exponent: float, largest: float) -> bool:
    is_sum = base == k.ADD or base == k.SHIFT
    if is_sum and not 1 / _MAX_POWER_OF_SUM < largest < _MAX_POWER_OF_SUM:
        return False
    if not w.may_raise:
        return exponent == 0.5
    limit = MAX_EXPONENT if base >= k.INPUT else _MAX_OUTER_EXPONENT
    return bool(_MIN_EXPONENT < abs(exponent) <= limit and (exponent > 0 or w.may_divide != 0))


@lean
def _raised(base: float, exponent: float, is_whole: bool) -> float:
    """Multiplying is faster, but numba's negative whole power raises an error on underflow."""
    if not is_whole:
        return float(base**exponent)
    power = base ** int(abs(exponent))
    return 1.0 / power if exponent < 0 else power


@lean
def _sine_range(low: float, high: float) -> tuple[float, float]:
    a, b = math.sin(low), math.sin(high)
    start, end = low / math.tau, high / math.tau
    has_trough = np.floor(end + 0.25) > np.floor(start + 0.25)
    has_crest = np.floor(end - 0.25) > np.floor(start - 0.25)
    return -1.0 if has_trough else min(a, b), 1.0 if has_crest else max(a, b)


@lean
def _product(a: float, b: float, c: float, d: float) -> tuple[float, float]:
    return min(min(a * c, a * d), min(b * c, b * d)), max(max(a * c, a * d), max(b * c, b * d))


@lean
def _follow(w: k.Workspace, node: int, child: int, least_slope: float, most_slope: float) -> None:
    """Passes a child's trends up, given numbers with the signs of the slope's extremes."""
    if most_slope > 0:
        w.rises[node] |= w.rises[child]
        w.falls[node] |= w.falls[child]
    if least_slope < 0:
        w.rises[node] |= w.falls[child]
        w.falls[node] |= w.rises[child]


@lean
def enclose(w: k.Workspace) -> bool:
    """Bounds each node of the program in hand; False unless all are finite over the box.

    A node's `gap` is the nearest that it comes to zero. A constant that is NaN is drawn here.
    """
    slot = w.slot
    for node in range(w.length[slot]):
        op = w.ops[slot, node]
        if op >= k.INPUT:
            column = op - k.INPUT
            w.low[node], w.high[node] = w.input_low[column], w.input_high[column]
            w.rises[node], w.falls[node] = w.input_rises[column], w.input_falls[column]
            w.gap[node] = max(w.input_gap[column], max(w.low[node], -w.high[node]))
            continue
        if op <= k.CONSTANT and np.isnan(w.constants[slot, node]):
            w.constants[slot, node] = _first_constant(w, node)
        c, left = w.constants[slot, node], w.left[node]
        w.rises[node] = w.falls[node] = 0
        if op == k.CONSTANT:
            w.low[node], w.high[node], w.gap[node] = c, c, abs(c)
            continue
        low, high, near = w.low[node - 1], w.high[node - 1], w.gap[node - 1]
        left_low, left_high, far = w.low[left], w.high[left], max(-low, high)
        a, b, gap = low, high, 0.0
        slopes = left_slopes = (1.0, 1.0)
        if op == k.SHIFT:
            a, b = low + c, high + c
        elif op == k.SCALE or op == k.NEGATE:
            a, b, gap, slopes = c * low, c * high, abs(c) * near, (c, c)
        elif op == k.ADD:
            a, b = left_low + low, left_high + high
        elif op == k.MULTIPLY:
            a, b = _product(left_low, left_high, low, high)
            gap, slopes, left_slopes = near * w.gap[left], (left_low, left_high), (low, high)
        elif op == k.POWER or op == k.INVERSE or op == k.SQUARE or op == k.ROOT or op == k.ABS:
            is_whole = op != k.POWER and c == int(c)
            if (low < 0 and not is_whole) or (near == 0 and c < _MIN_EXPONENT_AT_ZERO):
                return False
            a, b = _raised(near, c, is_whole), _raised(far, c, is_whole)
            gap, most, slopes = min(a, b), max(a, b), (c, c)
            is_free = op == k.POWER or op == k.ROOT
            if is_free and w.is_readable and not _reads_well(w, w.ops[slot, left], c, most):
                return False
            if low < 0 and (op == k.ABS or int(c) % 2 == 0):
                slopes = (-1.0, 1.0) if high > 0 else (-c, -c)
            elif low < 0 and high <= 0:
                a, b = -a, -b
            elif low < 0:
                a, b = (low ** int(c), high ** int(c)) if c > 0 else (-most, most)
                slopes = (c, 1.0)
        elif op == k.TANH:
            if w.is_readable and high - low > _WIDEST_BEND:
                return False
            a, b = math.tanh(low), math.tanh(high)
        elif op == k.EXP:
            if (high - low if w.is_readable else far) > w.widest_exponent:
                return False
            a, b = math.exp(low), math.exp(high)
        elif op == k.LOG:
            if low <= 0:
                return False
            a, b = math.log(low), math.log(high)
        elif op == k.RAISE:
            if left_low <= 0 or (w.is_readable and far > MAX_EXPONENT):
                return False
            slopes, left_slopes = (math.log(left_low), math.log(left_high)), (low, high)
            a, b = _product(slopes[0], slopes[1], low, high)
            a, b = math.exp(a), math.exp(b)
        elif op == k.SIN or op == k.COS:
            if far > _WIDEST_WAVE:
                return False
            phase = math.pi / 2 * (op == k.COS)
            a, b = _sine_range(low + phase, high + phase)
            slopes = _sine_range(low + phase + math.pi / 2, high + phase + math.pi / 2)
        elif op == k.TAN:
            if np.floor(low / math.pi + 0.5) != np.floor(high / math.pi + 0.5):
                return False
            a, b = math.tan(low), math.tan(high)
        elif op == k.LEAST:
            a, b = min(left_low, low), min(left_high, high)
        elif op == k.GREATEST:
            a, b = max(left_low, low), max(left_high, high)
        elif op != k.TERM:
            raise NotImplementedError("An instruction has no range.")
        if not 1.0 / _HUGE < abs(a) + abs(b) < _HUGE:
            return False
        w.low[node], w.high[node] = min(a, b), max(a, b)
        w.gap[node] = max(gap, max(w.low[node], -w.high[node]))
        _follow(w, node, node - 1, slopes[0], slopes[1])
        if op >= k.ADD:
            _follow(w, node, left, left_slopes[0], left_slopes[1])
    return True
