"""A table as the kernels see it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaot.evolution.columns import Column
from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.lanes import LOG_OF_ZERO
from gaot.evolution.links import SUM, Link
from gaot.evolution.probes import probe_points
from gaot.evolution.programs import Program, factors, terms
from gaot.evolution.trends import Trends
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.expression import Expr, Number, add, call, mul
from gaot_formulas.shapes import is_call, operands

# float32 can weigh targets together that are up to this many times larger or smaller than usual.
SIZE_WINDOW = 1e11
# At a probe point, a prediction may pass the measured range by this share of it at no cost.
_TAME_MARGIN, _WILDNESS_COST = 0.5, 0.3


@dataclass(frozen=True)
class Problem:
    """`censored` is -1 for a row at the floor, +1 for one at the ceiling, and otherwise 0.

    `probes` has a row for each probe point, and a value in it for each column. `target` is on
    the scale of the `link`.
    """

    columns: Sequence[Column]
    target: Floats
    weights: Floats
    censored: Floats
    probes: Floats | None = None
    trends: Trends = Trends()  # noqa: RUF009
    link: Link = SUM
    is_positive: bool = False

    @cached_property
    def matrix(self) -> Floats:
        return np.column_stack([column.values for column in self.columns])

    @property
    def leaves(self) -> list[tuple[Expr, float]]:
        """Two problems with equal leaves can run each other's programs."""
        return [(column.expression, column.unit) for column in self.columns]

    @cached_property
    def mean(self) -> float:
        return float(np.average(self.target, weights=self.weights)) * self.link.has_constant

    @cached_property
    def deviation(self) -> float:
        return math.sqrt(np.average((self.target - self.mean) ** 2, weights=self.weights)) or 1.0

    @property
    def is_trivial(self) -> bool:
        """Whether only a constant can be fitted."""
        return not self.columns or np.ptp(self.target) <= 4 * np.spacing(abs(self.mean))

    @cached_property
    def _sizes(self) -> Floats:
        sizes = np.sort(np.abs(self.target[self.target != 0]))
        return sizes if len(sizes) else np.ones(1)

    def with_probes(self) -> "Problem":
        if self.is_trivial:
            return self
        return replace(
            self, probes=probe_points(self.matrix, self.target, k.PROBE_BLOCKS * k.BLOCK)
        )

    def load(self, w: k.Workspace) -> None:
        """Writes the table into a workspace, with the target standardised."""
        w["row_count"], w["input_count"] = len(self.target), len(self.columns)
        for index, column in enumerate(self.columns):
            _fill_input(w, index * k.LANE, column.values)
            if self.probes is not None:
                _fill_input(w, index * k.LANE + k.PROBE_START, self.probes[:, index])
            w["input_decades"][index] = math.log10(column.unit)
            for field in ("low", "high", "gap", "size", "rises", "falls", "dimension"):
                w[f"input_{field}"][index] = getattr(column, field)
        _fill(w, k.ONES, np.ones(k.MAX_ROWS))
        _fill(w, k.TARGET, (self.target - self.mean) / self.deviation)
        _fill(w, k.CENSORED, self.censored)
        self.load_weights(w)
        largest, typical = self._sizes[-1], np.median(self._sizes)
        # A law that spans decades among the rows spans more between the corners of the box.
        reach = max(1.0, min(largest / typical / 10, SIZE_WINDOW))
        w["target_spread"] = max(1.0, self.target.std() / self.deviation) * reach
        w["term_height"] = math.sqrt(max(1.0, np.ptp(self.target) / self.deviation))
        w["required"], w["expected"] = self.trends.required, self.trends.expected
        w["has_constant"], w["is_logarithm"] = self.link.has_constant, not self.link.root
        w["is_positive"] = self.is_positive and self.link.root == 1
        w["widest_exponent"] = 12 + 2 * (math.log(largest) - math.log(self._sizes[0]))
        low, high = (np.array([self.target.min(), self.target.max()]) - self.mean) / self.deviation
        # Beyond a floor or a ceiling, nothing is wild.
        w["tame_low"] = -np.inf if self.censored.min() < 0 else low - _TAME_MARGIN * (high - low)
        w["tame_high"] = np.inf if self.censored.max() > 0 else high + _TAME_MARGIN * (high - low)
        # Under weights that favour small values, large errors in large ones are no fault.
        is_even = self.target.std() < 3 * self.deviation
        w["wildness_cost"] = _WILDNESS_COST * (is_even and self.probes is not None)
        w["is_censored"] = self.censored.any()
        w["target_offset"], w["target_scale"] = self.mean / self.deviation, self.deviation

    def load_weights(self, w: k.Workspace, rows: Flags | None = None) -> None:
        """With `rows`, the others count for nothing."""
        weights = self.weights if rows is None else self.weights * rows
        _fill(w, k.ROOT_WEIGHTS, np.sqrt(weights / weights.mean()), padding=0.0)

    def expression(self, *programs: Program, intercept: float | None = None) -> Expr:
        """The result that they stand for, in the target's own unit."""
        constant = 0.0 if intercept is None else self.mean + intercept * self.deviation
        if not self.link.root:
            parts = (each for p in programs for each in factors(p, self.columns, self.deviation))
            return with_one_exponential(mul(math.exp(constant), *parts))
        parts = (term for each in programs for term in terms(each, self.columns, self.deviation))
        total, root = add(*parts, constant), self.link.root
        return Number(total.value**root) if isinstance(total, Number) else total**root


def with_one_exponential(product: Expr) -> Expr:
    rates = [operands(each, "exp")[0] for each in operands(product) if is_call(each, "exp")]
    others = (each for each in operands(product) if not is_call(each, "exp"))
    return mul(*others, call("exp", add(*rates))) if rates else product


def _fill_input(w: k.Workspace, offset: int, values: Floats) -> None:
    _fill(w, k.INPUTS + offset, values)
    logs = np.full(len(values), float(LOG_OF_ZERO))
    _fill(w, k.INPUT_LOGS + offset, np.log(values, out=logs, where=values > 0))


def _fill(w: k.Workspace, lane: int, values: Floats, padding: float | None = None) -> None:
    """Writes a lane, and pads it to whole blocks with its first value unless told otherwise."""
    end = lane + len(values)
    w["cells"][lane:end] = values
    w["cells"][end : end + k.BLOCK] = values[0] if padding is None else padding
