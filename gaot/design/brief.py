"""What the user asks for, as constraints on a mix."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaot.design.conditions import Condition, read_conditions, unbounded_range
from gaot.design.measured import columns_in, region_of
from gaot.design.search import Constraint, Function
from gaot.design.space import Model, Space
from gaot.tables.options import ReadOptions
from gaot.tables.reading import open_table
from gaot_formulas import Formula, GaotError
from gaot_formulas.arrays import Floats
from gaot_formulas.errors import spell
from gaot_formulas.evaluation import evaluate
from gaot_formulas.expression import Symbol, symbols_in
from gaot_formulas.names.unit_names import same_unit
from gaot_formulas.region import Region

NEAR_THE_DATA = "staying near the measured mixes"
_SAMPLES = 2000


@dataclass(frozen=True)
class Goal:
    """A condition on one formula. If `is_too_narrow`, no prediction fits its band inside it."""

    model: Model
    constraint: Constraint
    is_too_narrow: bool


class Brief:
    def __init__(
        self,
        formulas: Sequence[Formula],
        goals: Sequence[str],
        limits: Sequence[str],
        fixed: Mapping[str, Any],
        near: Any,
        at_band_edge: bool,
        options: ReadOptions,
    ) -> None:
        self.space = space = Space(formulas)
        self._regions = [] if isinstance(near, str) else space.stored_regions()
        if near is not None and not isinstance(near, str):
            self._regions += region_of(columns_in(open_table(near, options), space, options), space)
        self.spans = space.highs - space.lows
        self._limited: set[int] = set()
        for key, value in fixed.items():
            space.fix(key, value)
        variables = [*space.inputs, *space.outputs]
        conditions = [c for text in (*goals, *limits) for c in read_conditions(text, variables)]
        on_outputs, others = self._apply_bounds(conditions)
        if not on_outputs:
            names = " or ".join(output.symbol for output in space.outputs)
            raise GaotError(f'Give a goal for {names}, such as "{space.outputs[0].symbol} >= 10".')
        self._check_inputs(needs_region=not isinstance(near, str))
        self.spans = np.where(np.isfinite(self.spans), self.spans, space.highs - space.lows)
        self.samples = self._draw()
        self.goals = [self._goal(model, c, at_band_edge) for model, c in on_outputs]
        self.limits = [self._limit(condition) for condition in others]
        self.limits += [self._outside_gap(*gap) for gap in space.gaps()]
        if self._regions:
            self.limits.append(Constraint(NEAR_THE_DATA, self._nearness))

    def _apply_bounds(
        self, conditions: Sequence[Condition]
    ) -> tuple[list[tuple[Model, Condition]], list[Condition]]:
        """Narrows the box by conditions on one input; returns those on one output, and the rest."""
        space, on_outputs, others = self.space, [], []
        inputs = [Symbol(v.symbol) for v in space.inputs]
        outputs = [Symbol(v.symbol) for v in space.outputs]
        for condition in conditions:
            quantity = condition.quantity
            if isinstance(quantity, Symbol) and quantity in inputs:
                space.narrow(inputs.index(quantity), condition.low, condition.high)
                self._limited.add(inputs.index(quantity))
            elif isinstance(quantity, Symbol):
                on_outputs.append((space.models[outputs.index(quantity)], condition))
            else:
                others.append(condition)
        return on_outputs, others

    def _check_inputs(self, needs_region: bool) -> None:
        space = self.space
        covered = {k for _, columns in self._regions for k in columns}
        for k in np.flatnonzero(space.highs > space.lows):
            variable = space.inputs[k]
            if category := variable.category:
                known = ", ".join(category.known)
                raise GaotError(
                    f"Fix {category.column} at one of its values: {known}. For example, "
                    f"{spell('fixed', {category.column: category.value})}.",
                    "fixed",
                )
            if needs_region and k not in covered:
                raise GaotError(
                    f"No formula records the measured mixes for {variable.name}, so a design could "
                    f"be no real mix. Give the measurements with {spell('near')}, or fix that "
                    f"input, or accept any mix within the limits with {spell('near', 'anywhere')}.",
                    "near",
                )
            if not np.isfinite(space.highs[k] - space.lows[k]):
                raise GaotError(
                    f"{variable.name} has no known range; fix it, or give a limit such as "
                    f'"{variable.symbol} = 100..300".'
                )

    def check_prices(self, prices: Floats) -> None:
        """An input such as age, which costs nothing, would be pushed to its end unnoticed."""
        inputs, is_free = self.space.inputs, self.space.highs > self.space.lows
        units = [v.unit for v, price in zip(inputs, prices, strict=True) if not np.isnan(price)]
        for k in np.flatnonzero(is_free & np.isnan(prices)).tolist():
            if k not in self._limited and not any(same_unit(inputs[k].unit, u) for u in units):
                raise GaotError(
                    f"{inputs[k].name} ({inputs[k].unit}) has no cost and is not like the "
                    "ingredients that have one. Fix it, limit it, or give it a cost of 0."
                )

    def _draw(self) -> Floats:
        """Mixes to start from: over the whole box, and around each region's centre."""
        space, rng = self.space, np.random.default_rng(0)
        samples = rng.uniform(space.lows, space.highs, (_SAMPLES, len(space.inputs)))
        for k, (region, columns) in enumerate(self._regions):
            rows = samples[k :: len(self._regions) + 1]
            scores = rng.normal(size=(len(rows), len(columns)))
            rows[:, columns] = region.centre + scores @ np.linalg.pinv(region.axes).T
        return samples.clip(space.lows, space.highs)

    def _goal(self, model: Model, condition: Condition, at_edge: bool) -> Goal:
        low, high = unbounded_range(model.formula, condition.low, condition.high, at_edge)
        is_too_narrow = low > high
        if is_too_narrow:
            low, high = unbounded_range(model.formula, condition.low, condition.high, False)
        unbounded = replace(model.formula, floor=None, ceiling=None)
        wanted = replace(condition, text=f"the goal {condition.text}", low=low, high=high)
        constraint = self._between(wanted, lambda mixes: unbounded.predict(mixes[:, model.columns]))
        return Goal(model, constraint, is_too_narrow)

    def _limit(self, condition: Condition) -> Constraint:
        space = self.space
        used = symbols_in(condition.quantity)

        def quantity(mixes: Floats) -> Floats:
            values = {v.symbol: column for v, column in zip(space.inputs, mixes.T, strict=True)}
            for output, model in zip(space.outputs, space.models, strict=True):
                if output.symbol in used:
                    values[output.symbol] = model.formula.predict(mixes[:, model.columns])
            return evaluate(condition.quantity, values)

        return self._between(replace(condition, text=f"the limit {condition.text}"), quantity)

    def _outside_gap(self, k: int, start: float, end: float) -> Constraint:
        def slack(mixes: Floats) -> Floats:
            return np.asarray(
                np.maximum(start - mixes[:, [k]], mixes[:, [k]] - end) / self.spans[k]
            )

        return Constraint(f"the valid range of {self.space.inputs[k].name}", slack)

    def _between(self, condition: Condition, quantity: Function) -> Constraint:
        values = quantity(self.samples)
        values = values[np.isfinite(values)]
        scale = float(np.ptp(np.quantile(values, [0.1, 0.9]))) if len(values) else 0.0
        is_equality = condition.low == condition.high
        ends = [(1.0, condition.low), (-1.0, condition.high)][: 1 if is_equality else 2]
        signs, edges = np.array([end for end in ends if math.isfinite(end[1])]).reshape(-1, 2).T

        def slack(mixes: Floats) -> Floats:
            return np.asarray((quantity(mixes)[:, None] - edges) * signs / (scale or 1.0))

        return Constraint(condition.text, slack, is_equality)

    def _nearness(self, mixes: Floats) -> Floats:
        columns = []
        for region, scores in self._scores(mixes):
            inside = 1 - (scores**2).sum(axis=1, keepdims=True) / region.radius**2
            columns += [inside, scores - region.lowest, region.highest - scores]
        return np.hstack(columns)

    def _scores(self, mixes: Floats) -> list[tuple[Region, Floats]]:
        return [(r, (mixes[:, columns] - r.centre) @ r.axes.T) for r, columns in self._regions]

    def strangeness(self, mixes: Floats) -> Floats:
        """The squared distance from the typical measured mix, or from the middle of the box."""
        lows, highs = self.space.lows, self.space.highs
        middle = (mixes - (lows + highs) / 2) / np.where(highs > lows, highs - lows, 1.0)
        parts = [scores for _, scores in self._scores(mixes)] or [middle]
        return np.asarray((np.hstack(parts) ** 2).sum(axis=1))
