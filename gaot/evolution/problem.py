"""A table as the kernels see it, and the way back from their programs to expressions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.lanes import LOG_OF_ZERO
from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.expression import Expr, Number, add, call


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

    @cached_property
    def mean(self) -> float:
        return float(np.average(self.target, weights=self.weights))

    @cached_property
    def deviation(self) -> float:
        return math.sqrt(np.average((self.target - self.mean) ** 2, weights=self.weights)) or 1.0

    @property
    def is_trivial(self) -> bool:
        """Whether only a constant can be fitted."""
        return not self.columns or np.ptp(self.target) <= 4 * np.spacing(abs(self.mean))

    def resampled(self, seed: int) -> "Problem":
        """The rows with random weights, as in Rubin's Bayesian bootstrap."""
        shares = np.random.default_rng(seed).exponential(size=len(self.weights))
        return replace(self, weights=self.weights * shares)

    def load(self, w: k.Workspace) -> None:
        """Writes the table into a workspace, with the target standardised."""
        w["row_count"], w["input_count"] = len(self.target), len(self.columns)
        for index, column in enumerate(self.columns):
            logs = np.full(len(self.target), float(LOG_OF_ZERO))
            np.log(column.values, out=logs, where=column.values > 0)
            _fill(w, k.INPUTS + index * k.LANE, column.values)
            _fill(w, k.INPUT_LOGS + index * k.LANE, logs)
            for field in ("low", "high", "size", "rises", "falls"):
                w[f"input_{field}"][index] = getattr(column, field)
        _fill(w, k.ONES, np.ones(len(self.target)))
        _fill(w, k.TARGET, (self.target - self.mean) / self.deviation)
        _fill(w, k.CENSORED, self.censored)
        self.load_weights(w)
        w["target_spread"] = max(1.0, self.target.std() / self.deviation)
        w["is_censored"] = self.censored.any()
        w["target_offset"], w["target_scale"] = self.mean / self.deviation, self.deviation

    def load_weights(self, w: k.Workspace) -> None:
        _fill(w, k.ROOT_WEIGHTS, np.sqrt(self.weights / self.weights.mean()), padding=0.0)

    def expression(self, ops: Integers, constants: Floats, intercept: float) -> Expr:
        """The sum that a program stands for, in the target's own unit."""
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
                stack[-1] = call(
                    _WITH_CONSTANT[op], stack[-1], c * self.deviation ** (op == k.TERM)
                )
        return add(*stack, self.mean + intercept * self.deviation)


def _fill(w: k.Workspace, lane: int, values: Floats, padding: float | None = None) -> None:
    """Writes a lane, and pads it to whole blocks with its first value unless told otherwise."""
    end = lane + len(values)
    w["cells"][lane:end] = values
    w["cells"][end : end + k.BLOCK] = values[0] if padding is None else padding


_BINARY = {k.ADD: "add", k.MULTIPLY: "mul", k.RAISE: "pow", k.LEAST: "min", k.GREATEST: "max"}
_FUNCTIONS = {k.LOG: "log", k.EXP: "exp", k.TANH: "tanh"}
_WITH_CONSTANT = (
    {k.SHIFT: "add"}
    | dict.fromkeys((k.SCALE, k.NEGATE, k.TERM), "mul")
    | dict.fromkeys((k.POWER, k.INVERSE, k.SQUARE, k.ROOT), "pow")
)
