"""Ranges of a tape's values and slopes over one box of inputs.

There is no outward rounding. Floating-point sums and products keep order, so the ends computed here
hold what `predict` computes, and sqrt(x - 160) is still defined at x = 160.
"""

import math
from collections.abc import Callable, Sequence

from gaot_formulas.tape import Operation, Tape

Interval = tuple[float, float]

# Room is left below the largest double for the targets' other orders of multiplying.
_LARGEST = 1e300


class Undefined(Exception):
    """The operation in `slot` may be undefined, or overflow, somewhere in the box."""

    def __init__(self, slot: int) -> None:
        self.slot = slot


def value_ranges(tape: Tape, leaves: Sequence[Interval]) -> list[Interval]:
    """The range of each slot, given those of the inputs and numbers."""
    ranges = list(leaves)
    for slot, operator, args in tape.operations:
        try:
            low, high = ranges[slot] = _RANGE_OF[operator](*[ranges[arg] for arg in args])
        except (ArithmeticError, ValueError):
            raise Undefined(slot) from None
        if not -_LARGEST < low <= high < _LARGEST:
            raise Undefined(slot)
    return ranges


def slope_ranges(
    tape: Tape, ranges: Sequence[Interval], wanted: set[int], root: int
) -> dict[int, Interval]:
    """The range of the derivative of `root` by each input and plain step that it uses directly.

    Only slots in `wanted` are visited. Going backwards sums the routes through a repeated
    subexpression before they meet its own slope, which may be infinite.
    """
    slopes = {root: (1.0, 1.0)}
    for operation in reversed(tape.operations):
        if operation.slot not in slopes or operation.slot in tape.plain_steps:
            continue
        outer = slopes.pop(operation.slot)
        for position, arg in enumerate(operation.args):
            if arg in wanted:
                add_route(slopes, arg, outer, _partial(operation, position, ranges))
    return slopes


def add_route(slopes: dict[int, Interval], slot: int, outer: Interval, inner: Interval) -> None:
    """The chain rule, for one more route from the root to `slot`."""
    slope = _times(outer, inner)
    slopes[slot] = _sum(slopes[slot], slope) if slot in slopes else slope


def _sum(*terms: Interval) -> Interval:
    low = high = 0.0
    for term in terms:
        low += term[0]
        high += term[1]
    return low, high


def _product(first: Interval, *factors: Interval) -> Interval:
    low, high = first
    for a, b in factors:
        ends = low * a, low * b, high * a, high * b
        low, high = min(ends), max(ends)
    return low, high


def _times(left: Interval, right: Interval) -> Interval:
    """A product of slopes. An infinite end is only approached, so zero times it is zero."""
    ends = [a * b if a and b else 0.0 for a in left for b in right]
    return (-math.inf, math.inf) if any(map(math.isnan, ends)) else (min(ends), max(ends))


def _power(base: Interval, exponent: Interval) -> Interval:
    low, high = base
    if exponent[0] == exponent[1] and float(exponent[0]).is_integer():
        if low <= 0 <= high and exponent[0] < 0:
            raise ZeroDivisionError
        ends = [low ** exponent[0], high ** exponent[0]]
        if low < 0 < high and exponent[0] > 0:
            ends.append(0.0)
    elif low < 0 or (low == 0 and exponent[0] <= 0):  # A spreadsheet has no value for 0^0.
        raise ValueError
    else:
        ends = [b**e for b in base for e in exponent]
    return min(ends), max(ends)


def _absolute(x: Interval) -> Interval:
    return max(x[0], -x[1], 0.0), max(-x[0], x[1])


_RANGE_OF: dict[str, Callable[..., Interval]] = {
    "add": _sum,
    "mul": _product,
    "pow": _power,
    "log": lambda x: (math.log(x[0]), math.log(x[1])),
    "exp": lambda x: (math.exp(x[0]), math.exp(x[1])),
    "tanh": lambda x: (math.tanh(x[0]), math.tanh(x[1])),
    "abs": _absolute,
    "min": lambda *xs: (min(x[0] for x in xs), min(x[1] for x in xs)),
    "max": lambda *xs: (max(x[0] for x in xs), max(x[1] for x in xs)),
}


def _partial(operation: Operation, position: int, ranges: Sequence[Interval]) -> Interval:
    """The range of an operation's derivative by one argument."""
    slot, operator, args = operation
    if operator == "add":
        return 1.0, 1.0
    value, own = ranges[slot], ranges[args[position]]
    others = [ranges[arg] for k, arg in enumerate(args) if k != position]
    if operator == "mul":
        return _product(*others)
    if operator == "pow" and position == 0:
        exponent = others[0]
        try:
            return _times(exponent, _power(own, (exponent[0] - 1, exponent[1] - 1)))
        except (ArithmeticError, ValueError):
            if own[0] < 0:
                return -math.inf, math.inf
            return _times(exponent, (0.0, math.inf))
    if operator == "pow":
        low, high = (math.log(end) if end > 0 else -math.inf for end in others[0])
        return _times(value, (low, high))
    if operator == "log":
        return 1 / own[1], 1 / own[0]
    if operator == "exp":
        return value
    if operator == "tanh":
        nearest, farthest = _absolute(value)
        return 1 - farthest**2, 1 - nearest**2
    if operator == "abs":
        return (1.0 if own[0] >= 0 else -1.0), (1.0 if own[1] > 0 or own[0] >= 0 else -1.0)
    if operator == "min":
        own, others = (-own[1], -own[0]), [(-high, -low) for low, high in others]
    always = all(own[0] > other[1] for other in others)
    never = any(own[1] < other[0] for other in others)
    return float(always), float(not never)
