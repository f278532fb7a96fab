"""A table as the kernels see it, and the way back from their programs to expressions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.lanes import LOG_OF_ZERO
from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.expression import Expr, Number, call


@dataclass(frozen=True)
class Column:
    """Something that a leaf can be, with its values and the range over which it must be safe.

    `rises` and `falls` have a bit for each declared trend along which it may do so.
    """

    expression: Expr
    values: Floats
    low: float
    high: float
    size: int = 1
    rises: int = 0
    falls: int = 0


@dataclass(frozen=True)
class Problem:
    """`censored` is -1 for a row at the floor, +1 for one at the ceiling, and otherwise 0."""

    columns: Sequence[Column]
    target: Floats
    weights: Floats
    censored: Floats

    @property
    def mean(self) -> float:
        return float(np.average(self.target, weights=self.weights))

    @property
    def deviation(self) -> float:
        return math.sqrt(np.average((self.target - self.mean) ** 2, weights=self.weights))

    def load(self, w: k.Workspace) -> None:
        """Writes the table into a workspace, with the target standardised."""
        rows = len(self.target)
        padded = -(-rows // k.BLOCK) * k.BLOCK

        def fill(lane: int, values: Floats, padding: float | None = None) -> None:
            w["cells"][lane : lane + rows] = values
            w["cells"][lane + rows : lane + padded] = values[0] if padding is None else padding

        w["row_count"], w["input_count"] = rows, len(self.columns)
        for index, column in enumerate(self.columns):
            logs = np.full(rows, float(LOG_OF_ZERO))
            np.log(column.values, out=logs, where=column.values > 0)
            fill(k.INPUTS + index * k.LANE, column.values)
            fill(k.INPUT_LOGS + index * k.LANE, logs)
            for field in ("low", "high", "size", "rises", "falls"):
                w[f"input_{field}"][index] = getattr(column, field)
        fill(k.ONES, np.ones(rows))
        fill(k.TARGET, (self.target - self.mean) / self.deviation)
        fill(k.ROOT_WEIGHTS, np.sqrt(self.weights / self.weights.mean()), 0.0)
        fill(k.CENSORED, self.censored, 0.0)
        w["is_censored"] = self.censored.any()
        w["target_offset"] = self.mean / self.deviation

    def terms(self, ops: Integers, constants: Floats) -> list[Expr]:
        """The weighted trees of a program, in the target's own unit."""
        stack: list[Expr] = []
        for op, c in zip(ops.tolist(), constants.tolist(), strict=True):
            if op >= k.INPUT:
                stack.append(self.columns[op - k.INPUT].expression)
            elif op == k.CONSTANT:
                stack.append(Number(c))
            elif op in _BINARY:
                stack[-2:] = [call(_BINARY[op], *stack[-2:])]
            elif op in _FUNCTIONS:
                stack[-1] = call(_FUNCTIONS[op], stack[-1])
            elif op == k.GROWTH:
                stack[-1] = math.exp(c) ** stack[-1]
            else:
                stack[-1] = call(_WITH_CONSTANT[op], stack[-1], c * self.deviation ** (op == k.TERM))
        return stack


_BINARY = {k.ADD: "add", k.MULTIPLY: "mul", k.RAISE: "pow", k.LEAST: "min", k.GREATEST: "max"}
_FUNCTIONS = {k.LOG: "log", k.EXP: "exp", k.TANH: "tanh"}
_WITH_CONSTANT = (
    {k.SHIFT: "add"}
    | dict.fromkeys((k.SCALE, k.NEGATE, k.TERM), "mul")
    | dict.fromkeys((k.POWER, k.INVERSE, k.SQUARE, k.ROOT), "pow")
)
