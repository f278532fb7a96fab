"""Proofs over the whole box of input ranges: that a formula is finite, and that it obeys trends.

Where one enclosure is too loose the box is halved, a bounded number of times. If the boxes run
out, it starts again with narrower and slower enclosures. So True is a proof, and False means
that the claim is wrong or could not be proved.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, partial

from gaot_formulas.formula import Formula
from gaot_formulas.intervals.arithmetic import (
    Undefined,
    add_route,
    halves,
    narrowed_ranges,
    slope_ranges,
    value_ranges,
)
from gaot_formulas.ranges import Interval
from gaot_formulas.tape import Tape

MAX_BOXES = 1000
# A limit that is not proved soon costs only a printed bound.
_LIMIT_BOXES = 48
_MAX_HALVINGS = 16  # Of one input's range.
_STEP_HALVINGS = 6  # Of those, spent on a step's inputs before any other.


def is_finite(formula: Formula, max_boxes: int = MAX_BOXES) -> bool:
    """Whether every part of the formula is defined and finite over its inputs' ranges."""
    return enclosure(formula, max_boxes) is not None


def obeys_trends(formula: Formula, max_boxes: int = MAX_BOXES) -> bool:
    """Whether the formula is finite and never moves against `formula.trends` over the ranges."""
    return Prover(Tape(formula), formula.trends).prove(max_boxes=max_boxes) is not None


def enclosure(formula: Formula, max_boxes: int = MAX_BOXES) -> Interval | None:
    """A range that holds the result, before any floor or ceiling; None if not proved finite."""
    ranges = Prover(Tape(formula), {}).prove(max_boxes=max_boxes)
    return (min(low for low, _ in ranges), max(high for _, high in ranges)) if ranges else None


def stays_within(formula: Formula, low: float = -math.inf, high: float = math.inf) -> bool:
    """Whether the result, before any floor or ceiling, is proved to stay from `low` to `high`."""
    return Prover(Tape(formula), {}, (low, high)).prove(max_boxes=_LIMIT_BOXES) is not None


class Prover:
    """Proves one tape finite, true to `trends` and within `limits`, whatever its numbers."""

    def __init__(
        self, tape: Tape, trends: Mapping[str, int], limits: Interval = (-math.inf, math.inf)
    ) -> None:
        self._tape, self._limits, self._narrows = tape, limits, False
        self._signs = {tape.input_slots[s]: trends[s] for s in trends if s in tape.input_slots}
        # Inputs have the first slots.
        self._box = [
            (-math.inf if v.low is None else v.low, math.inf if v.high is None else v.high)
            for v in tape.formula.used_inputs
        ]
        # A trend must hold across a gap too, so such an input's is not left out.
        self._pieces = {
            k: v.pieces
            for k, v in enumerate(tape.formula.used_inputs)
            if v.pieces[1:] and k not in self._signs
        }

    def prove(
        self, numbers: Sequence[float] | None = None, max_boxes: int = MAX_BOXES
    ) -> list[Interval] | None:
        """The result's range in each part of the box that the proof needed, or None."""
        constants = [(n, n) for n in (numbers or self._tape.numbers)[len(self._box) :]]
        pending = [(self._box, [0] * len(self._box))]
        proved: list[Interval] = []
        while pending:
            box, halvings = pending.pop()
            is_defined = True
            try:
                if self._narrows:
                    ranges = narrowed_ranges(self._tape, box + constants)
                else:
                    ranges = value_ranges(self._tape.operations, box + constants)
                low, high = ranges[self._tape.result]
                if high < self._limits[0] or low > self._limits[1]:
                    return None
                suspects = self._against_trends(ranges, halvings)
                if low < self._limits[0] or high > self._limits[1]:
                    suspects = self._inputs_of[self._tape.result]
            except Undefined as failure:
                is_defined, suspects = False, self._inputs_of[failure.slot]
                suspects = suspects & failure.doubtful or suspects
            if suspects is None:
                proved.append(ranges[self._tape.result])
                continue
            divisible = [k for k in suspects if 0 < box[k][1] - box[k][0] < math.inf]
            if not divisible:
                return None
            if len(proved) + len(pending) + 2 > max_boxes:
                # Trial numbers are many, and are held to what sufficed for the tape's own.
                if is_defined or self._narrows or numbers:
                    return None
                self._narrows = True
                return self.prove()
            gapped = [k for k in divisible if k in self._pieces and not halvings[k]]
            k = min(gapped or divisible, key=lambda k: (halvings[k], k))
            if halvings[k] == _MAX_HALVINGS:
                return None
            halvings = [count + (j == k) for j, count in enumerate(halvings)]
            parts = self._pieces[k] if gapped else halves(*box[k])
            pending += [([*box[:k], part, *box[k + 1 :]], halvings) for part in parts]
        return proved

    def _against_trends(
        self, ranges: Sequence[Interval], halvings: Sequence[int]
    ) -> frozenset[int] | None:
        """None if the trends hold in this box, else the inputs whose halving may settle it."""
        if not self._signs:
            return None
        formula, (low, high) = self._tape.formula, ranges[self._tape.result]
        if formula.floor is not None and high <= formula.floor:
            return None
        if formula.ceiling is not None and low >= formula.ceiling:
            return None
        slopes, doubtful = self._slopes(ranges)
        for slot, sign in self._signs.items():
            least, most = slopes.get(slot, (0.0, 0.0))
            if not (sign * least >= 0 and sign * most >= 0):
                is_wrong = sign * least < 0 and sign * most < 0
                if is_wrong and formula.floor is None and formula.ceiling is None:
                    return frozenset()
                if is_wrong:
                    return self._inputs_of[self._tape.result]
                early = frozenset(k for k in doubtful if halvings[k] < _STEP_HALVINGS)
                return early or self._partners[slot]
        return None

    def _slopes(self, ranges: Sequence[Interval]) -> tuple[dict[int, Interval], set[int]]:
        """The result's slope by each input with a trend, and the inputs of steps of unclear slope.

        A step such as W/(W + C) is settled alone, so the doubt about its own effect counts once.
        """
        tape, doubtful = self._tape, set[int]()
        by_root = partial(
            slope_ranges, tape.operations, ranges, self._trending_slots, steps=tape.plain_steps
        )
        slopes = by_root(tape.result)
        for step, value in reversed(tape.plain_steps.items()):
            if step in slopes:
                for slot, inner in by_root(value).items():
                    add_route(slopes, slot, slopes[step], inner)
                    if inner[0] < 0 < inner[1]:
                        doubtful |= {
                            k for k in self._inputs_of[step] if ranges[k][0] < ranges[k][1]
                        }
        return slopes, doubtful

    @cached_property
    def _inputs_of(self) -> list[frozenset[int]]:
        """For each slot, the inputs on which it depends."""
        inputs = [
            frozenset({k} if k < len(self._box) else ()) for k in range(len(self._tape.numbers))
        ]
        for slot, _, args in self._tape.operations:
            inputs[slot] = frozenset[int]().union(*(inputs[arg] for arg in args))
        return inputs

    @cached_property
    def _trending_slots(self) -> set[int]:
        return {k for k, inputs in enumerate(self._inputs_of) if not inputs.isdisjoint(self._signs)}

    @cached_property
    def _partners(self) -> dict[int, frozenset[int]]:
        """For each input with a trend, the inputs on which its slope may depend."""
        groups = [self._inputs_of[op.slot] for op in self._tape.operations if op.operator != "add"]
        return {k: frozenset({k}).union(*(g for g in groups if k in g)) for k in self._signs}
