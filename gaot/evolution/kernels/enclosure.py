"""Interval arithmetic over the box of input ranges: finiteness, trends and first constants."""

import math

import numpy as np

from gaot.evolution.kernels.workspace import (
    ADD,
    CONSTANT,
    EXP,
    GREATEST,
    GROWTH,
    INPUT,
    INVERSE,
    LEAST,
    LOG,
    MULTIPLY,
    NEGATE,
    POWER,
    RAISE,
    ROOT,
    SCALE,
    SHIFT,
    SQUARE,
    TANH,
    Workspace,
    uniform,
)
from gaot_formulas.numerics.jit import lean

# The exponents that read well: of an input, and of anything longer.
_MAX_EXPONENT = 5.0
_MAX_OUTER_EXPONENT = 3.0
_MIN_EXPONENT = 0.05
# Below this, a power of something that reaches zero is a step in disguise.
_MIN_EXPONENT_AT_ZERO = 0.1
# A power of a sum beyond this size, or its inverse, would need a weight to match.
_MAX_POWER_OF_SUM = 1e7
# Limits on b^u: of ln b, and of ln b^u.
_MIN_LOG_BASE, _MAX_LOG_BASE = 1e-5, 4.6
_MAX_GROWTH = 10.0
# What float32 holds with room to spare.
_HUGE = 1e30


@lean
def _first_constant(w: Workspace, node: int) -> float:
    """A random start for a new constant, in scale with what is around it."""
    op, parent = w.ops[w.slot, node], w.ops[w.slot, node + 1]
    low, high = float(w.low[node - 1]), float(w.high[node - 1])
    span, chance = high - low, uniform(w)
    sign = 1.0 if uniform(w) < 0.5 else -1.0
    if op == POWER:
        # A new factor starts near 1 and a new exponent near 1, so that the tree is little changed.
        if chance < 0.6 and low > 0:
            return 0.1 * sign if parent == MULTIPLY else 1.0 + 0.1 * sign
        return (sign if low > 0 else 1.0) * math.exp(2.6 * uniform(w) - 1.2)
    if op == GROWTH:
        return sign * (0.2 if parent == MULTIPLY and chance < 0.6 else 6.0 * uniform(w)) / span
    if op == SCALE:
        if parent == EXP or parent == TANH or w.first[node] == 0:
            return sign * 4.0 * chance / span
        sibling = w.first[node] - 1
        return sign * math.exp(-4.0 * chance) * float(w.high[sibling] - w.low[sibling]) / span
    inside = low + span * (0.1 + 0.8 * uniform(w))
    if op == CONSTANT:
        return inside
    if parent == SQUARE or parent == TANH or (parent == MULTIPLY and chance < 0.4):
        return -inside
    gap = span * math.exp(6.0 * uniform(w) - 4.5)
    return -high - gap if (parent == INVERSE or parent == MULTIPLY) and sign < 0 else gap - low


@lean
def _reads_well(w: Workspace, base: int, exponent: float, largest: float) -> bool:
    if (base == ADD or base == SHIFT) and not 1 / _MAX_POWER_OF_SUM < largest < _MAX_POWER_OF_SUM:
        return False
    limit = _MAX_EXPONENT if base >= INPUT else _MAX_OUTER_EXPONENT
    return _MIN_EXPONENT < abs(exponent) <= limit and (exponent > 0 or w.may_divide != 0)


@lean
def _product(a: float, b: float, c: float, d: float) -> tuple[float, float]:
    return min(min(a * c, a * d), min(b * c, b * d)), max(max(a * c, a * d), max(b * c, b * d))


@lean
def _follow(w: Workspace, node: int, child: int, least_slope: float, most_slope: float) -> None:
    """Passes a child's trends up, given numbers with the signs of the slope's extremes."""
    if most_slope > 0:
        w.rises[node] |= w.rises[child]
        w.falls[node] |= w.falls[child]
    if least_slope < 0:
        w.rises[node] |= w.falls[child]
        w.falls[node] |= w.rises[child]


@lean
def enclose(w: Workspace) -> bool:
    """Bounds each node of the program in hand; False unless all are finite over the box.

    A constant that is NaN is drawn here.
    """
    slot = w.slot
    for node in range(w.length[slot]):
        op = w.ops[slot, node]
        if op >= INPUT:
            w.low[node], w.high[node] = w.input_low[op - INPUT], w.input_high[op - INPUT]
            w.rises[node], w.falls[node] = w.input_rises[op - INPUT], w.input_falls[op - INPUT]
            continue
        if op <= CONSTANT and np.isnan(w.constants[slot, node]):
            w.constants[slot, node] = _first_constant(w, node)
        c, left = w.constants[slot, node], w.left[node]
        w.rises[node] = w.falls[node] = 0
        if op == CONSTANT:
            w.low[node] = w.high[node] = c
            continue
        low, high = w.low[node - 1], w.high[node - 1]
        left_low, left_high = w.low[left], w.high[left]
        a, b = low, high
        slopes = left_slopes = (1.0, 1.0)
        if op == SHIFT:
            a, b = low + c, high + c
        elif op == SCALE or op == NEGATE:
            a, b, slopes = c * low, c * high, (c, c)
        elif op == POWER or op == ROOT:
            if low < 0 or (low == 0 and c < _MIN_EXPONENT_AT_ZERO):
                return False
            a, b, slopes = low**c, high**c, (c, c)
            if w.is_readable and not _reads_well(w, w.ops[slot, left], c, max(a, b)):
                return False
        elif op == GROWTH or op == EXP:
            if not _MIN_LOG_BASE < abs(c) < _MAX_LOG_BASE or abs(c) * max(-low, high) > _MAX_GROWTH:
                return False
            a, b, slopes = math.exp(c * low), math.exp(c * high), (c, c)
        elif op == INVERSE:
            if low <= 0 <= high:
                return False
            a, b, slopes = 1.0 / low, 1.0 / high, (-1.0, -1.0)
        elif op == SQUARE:
            a, b, slopes = max(0.0, max(low, -high)) ** 2, max(-low, high) ** 2, (low, high)
        elif op == LOG:
            if low <= 0:
                return False
            a, b = math.log(low), math.log(high)
        elif op == TANH:
            a, b = math.tanh(low), math.tanh(high)
        elif op == ADD:
            a, b = left_low + low, left_high + high
        elif op == MULTIPLY:
            a, b = _product(left_low, left_high, low, high)
            slopes, left_slopes = (left_low, left_high), (low, high)
        elif op == RAISE:
            if left_low <= 0 or (w.is_readable and max(-low, high) > _MAX_EXPONENT):
                return False
            slopes, left_slopes = (math.log(left_low), math.log(left_high)), (low, high)
            a, b = _product(slopes[0], slopes[1], low, high)
            a, b = math.exp(a), math.exp(b)
        elif op == LEAST:
            a, b = min(left_low, low), min(left_high, high)
        elif op == GREATEST:
            a, b = max(left_low, low), max(left_high, high)
        if not 1.0 / _HUGE < abs(a) + abs(b) < _HUGE:
            return False
        w.low[node], w.high[node] = min(a, b), max(a, b)
        _follow(w, node, node - 1, slopes[0], slopes[1])
        if op >= ADD:
            _follow(w, node, left, left_slopes[0], left_slopes[1])
    return True
