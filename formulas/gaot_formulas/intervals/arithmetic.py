"""Ranges of a tape's values and slopes over one box of inputs."""

from collections.abc import Sequence

from gaot_formulas.operators import OPERATORS
from gaot_formulas.ranges import Interval, times, total
from gaot_formulas.tape import Tape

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
            low, high = ranges[slot] = OPERATORS[operator].range(*[ranges[arg] for arg in args])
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
    for slot, operator, args in reversed(tape.operations):
        if slot not in slopes or slot in tape.plain_steps:
            continue
        outer, given = slopes.pop(slot), [ranges[arg] for arg in args]
        for position, arg in enumerate(args):
            if arg in wanted:
                inner = OPERATORS[operator].slope_range(ranges[slot], given, position)
                add_route(slopes, arg, outer, inner)
    return slopes


def add_route(slopes: dict[int, Interval], slot: int, outer: Interval, inner: Interval) -> None:
    """The chain rule, for one more route from the root to `slot`."""
    slope = times(outer, inner)
    slopes[slot] = total(slopes[slot], slope) if slot in slopes else slope
