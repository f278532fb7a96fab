"""Ranges of a tape's values and slopes over one box of inputs."""

import math
from collections.abc import Container, Sequence
from functools import lru_cache

from gaot_formulas.operators import OPERATORS
from gaot_formulas.ranges import Interval, times, total
from gaot_formulas.tape import Operation, Tape

# Room is left below the largest double for the targets' other orders of multiplying.
_LARGEST = 1e300
# Of an operation's arguments, the share that rounding may add or take.
_ROUNDING = 1e-13
_MAX_PIECES = 100  # Of one intermediate quantity's range.
_REMEMBERED = 4096  # Narrowed ranges: those of a whole proof, which each refitting step repeats.


class Undefined(Exception):
    """The operation in `slot` may be undefined, or overflow, somewhere in the box.

    `doubtful` are the inputs to which a loose range before it was traced, if any was.
    """

    def __init__(self, slot: int, doubtful: frozenset[int] = frozenset()) -> None:
        self.slot, self.doubtful = slot, doubtful


def value_ranges(operations: Sequence[Operation], leaves: Sequence[Interval]) -> list[Interval]:
    """The range of each slot, given those of the inputs and numbers."""
    ranges = list(leaves)
    for slot, operator, args in operations:
        try:
            low, high = ranges[slot] = OPERATORS[operator].range(*[ranges[arg] for arg in args])
        except (ArithmeticError, ValueError):
            raise Undefined(slot) from None
        if not -_LARGEST < low <= high < _LARGEST:
            raise Undefined(slot)
    return ranges


def narrowed_ranges(tape: Tape, leaves: Sequence[Interval]) -> list[Interval]:
    """The same, but slower: wherever a value may be 0, it allows for parts that move together."""
    ranges, doubtful = list(leaves), frozenset[int]()
    for count, (slot, operator, args) in enumerate(tape.operations, 1):
        try:
            ranges = value_ranges(tape.operations[count - 1 : count], ranges)
            if not _holds_zero(ranges[slot]):
                continue
            is_inherited = any(_holds_zero(ranges[arg]) for arg in args)
            if is_inherited and operator != "add":
                continue
            slots, operations = _alone(tuple(tape.operations[:count]))
            ranges[slot], loosest = _narrowed(operations, tuple(ranges[k] for k in slots))
        except Undefined:
            raise Undefined(slot, doubtful) from None
        if _holds_zero(ranges[slot]) and not is_inherited:
            doubtful |= {slots[k] for k in loosest}
    return ranges


@lru_cache
def _alone(operations: Sequence[Operation]) -> tuple[list[int], tuple[Operation, ...]]:
    """The slots that the last operation needs, and their operations, numbered afresh."""
    needed = {operations[-1].slot}
    for slot, _, args in reversed(operations):
        needed.update(args if slot in needed else ())
    new = {slot: k for k, slot in enumerate(sorted(needed))}
    return list(new), tuple(
        Operation(new[slot], operator, tuple(new[arg] for arg in args))
        for slot, operator, args in operations
        if slot in new
    )


@lru_cache(_REMEMBERED)
def _narrowed(
    operations: Sequence[Operation], ranges: Sequence[Interval]
) -> tuple[Interval, set[int]]:
    ends = _piecewise(operations, ranges)
    return _centred(operations, ranges) if _holds_zero(ends) else (ends, set())


def _holds_zero(ends: Interval) -> bool:
    return ends[0] <= 0 <= ends[1]


def _piecewise(operations: Sequence[Operation], ranges: Sequence[Interval]) -> Interval:
    """The last operation's range, by halving the one quantity that it depends on, if there is one.

    A buckling curve depends on five inputs, but only through the slenderness.
    """
    root = operations[-1].slot
    sources, between = {root}, list[Operation]()
    for operation in reversed(operations):
        if operation.slot in sources and (len(sources) > 1 or not between):
            sources.remove(operation.slot)
            sources |= {k for k in operation.args if ranges[k][0] < ranges[k][1]}
            between.insert(0, operation)
    if len(sources) != 1 or len(between) == 1:
        return ranges[root]
    (source,) = sources
    pending, found = [ranges[source]], list[Interval]()
    while pending and len(pending) + len(found) < _MAX_PIECES:
        piece = pending.pop()
        try:
            ends = value_ranges(between, [*ranges[:source], piece, *ranges[source + 1 :]])[root]
        except Undefined:
            ends = (0.0, 0.0)
        if _holds_zero(ends):
            pending += halves(*piece)
        else:
            found.append(ends)
    return ranges[root] if pending else (min(found)[0], max(high for _, high in found))


def _centred(
    operations: Sequence[Operation], ranges: Sequence[Interval]
) -> tuple[Interval, set[int]]:
    """The last operation's range by the mean value theorem, and the input that loosens it most.

    This sees that the terms of D^4 - (D - 2*t)^4 rise together.
    """
    root = operations[-1].slot
    varying = {k for k, (low, high) in enumerate(ranges) if low < high}
    slopes = slope_ranges(operations, ranges, varying, root)
    low, high = (_extreme(operations, ranges, slopes, side) for side in (-1, 1))
    doubts = {k: min(-a, b) * (ranges[k][1] - ranges[k][0]) for k, (a, b) in slopes.items()}
    loosest = {k for k, doubt in doubts.items() if 0 < doubt == max(doubts.values())}
    return (max(ranges[root][0], low), min(ranges[root][1], high)), loosest


def _extreme(
    operations: Sequence[Operation],
    ranges: Sequence[Interval],
    slopes: dict[int, Interval],
    side: int,
) -> float:
    """A bound of the last operation from below (-1) or above (1), about Baumann's best centre."""
    centre, reach = list(ranges), 0.0
    for k, (least, most) in slopes.items():
        low, high = ranges[k]
        up, down = max(side * least, side * most, 0), max(-side * least, -side * most, 0)
        if not math.isfinite((up + down) * (high - low)):
            return side * math.inf
        point = min(low + (high - low) * up / (up + down or 1), high)
        centre[k] = point, point
        reach += max(up * (high - point), down * (point - low))
    slot, _, terms = operations[-1]
    values = value_ranges(operations, centre)
    reach += _ROUNDING * sum(abs(end) for term in terms for end in ranges[term])
    return values[slot][side > 0] + side * reach


def slope_ranges(
    operations: Sequence[Operation],
    ranges: Sequence[Interval],
    wanted: set[int],
    root: int,
    steps: Container[int] = (),
) -> dict[int, Interval]:
    """The range of the derivative of `root` by each input, and each of `steps`, that it uses.

    Only slots in `wanted` are visited. Going backwards sums the routes through a repeated
    subexpression before they meet its own slope, which may be infinite.
    """
    slopes = {root: (1.0, 1.0)}
    for slot, operator, args in reversed(operations):
        if slot not in slopes or slot in steps:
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


def halves(low: float, high: float) -> tuple[Interval, Interval]:
    middle = (low + high) / 2
    if 0 < 10 * low < high or low < 10 * high < 0:
        middle = math.copysign(math.sqrt(abs(low)) * math.sqrt(abs(high)), low)
    return (low, middle), (middle, high)
