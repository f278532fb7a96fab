"""A tape's values on rows of data, and their exact derivatives by its constants."""

from collections.abc import Sequence
from functools import reduce
from operator import add, mul
from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.evaluation import NUMPY_FUNCTIONS
from gaot_formulas.tape import Operation, Tape


def update_values(tape: Tape, values: list[Any], changed: set[int]) -> None:
    """Recomputes the slots that depend on the `changed` ones. Call it with numpy's warnings off."""
    for slot, operator, args in tape.operations:
        if changed.isdisjoint(args):
            continue
        changed.add(slot)
        value = values[args[0]]
        if operator == "add":
            values[slot] = reduce(add, [values[arg] for arg in args])
        elif operator == "mul":
            values[slot] = reduce(mul, [values[arg] for arg in args])
        elif operator == "pow":
            values[slot] = value ** values[args[1]]
        elif len(args) == 1:
            values[slot] = NUMPY_FUNCTIONS[operator](value)
        else:
            values[slot] = reduce(NUMPY_FUNCTIONS[operator], [values[arg] for arg in args])


def derivatives(tape: Tape, values: Sequence[Any], slots: Sequence[int], rows: int) -> Floats:
    """One row for each of `slots`: the result's derivative by it, in one backward pass."""
    wanted = set(slots)
    for slot, _, args in tape.operations:
        if not wanted.isdisjoint(args):
            wanted.add(slot)
    slopes: dict[int, Any] = {tape.result: 1.0}
    for operation in reversed(tape.operations):
        if (outer := slopes.pop(operation.slot, None)) is None:
            continue
        for position, arg in enumerate(operation.args):
            if arg in wanted:
                slope = _chained(outer, operation, position, values)
                slopes[arg] = slopes[arg] + slope if arg in slopes else slope
    matrix = np.empty((len(slots), rows))
    for row, slot in zip(matrix, slots, strict=True):
        row[:] = slopes.get(slot, 0.0)
    if not np.isfinite(matrix.sum()):
        # 0·∞, where a power's base is zero; the value there does not move with the constant.
        matrix[~np.isfinite(matrix)] = 0.0
    return matrix


def _chained(outer: Any, operation: Operation, position: int, values: Sequence[Any]) -> Any:
    slot, operator, args = operation
    if operator == "add":
        return outer
    value, own = values[slot], values[args[position]]
    if operator == "mul":
        return reduce(mul, [values[arg] for k, arg in enumerate(args) if k != position], outer)
    if operator == "pow" and position == 0:
        return outer * values[args[1]] * value / own
    if operator == "pow":
        return outer * value * np.log(values[args[0]])
    if operator == "log":
        return outer / own
    if operator == "exp":
        return outer * value
    if operator == "tanh":
        return outer * (1 - value * value)
    return outer * (np.sign(own) if operator == "abs" else own == value)
