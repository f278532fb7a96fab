"""Short, sensible constants.

Constants are fixed one at a time while the others make up for each change. A whole run of such
choices is planned on the quadratic model of the loss, as in Hassibi and Stork's optimal brain
surgeon, and then checked on the real formula; a run that fails is halved.
"""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.formula import Formula
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.refitting import adjustable_tape, loss_on, samples
from gaot_formulas.refitting.least_squares import Objective, Problem
from gaot_formulas.rounding.short_numbers import plain_values, short_values, significant_digits

# The share of the allowed loss that may go on dropping terms and on simple exponents.
_PLAIN_SHARE = 0.9
# Differences below this share of the sizes of a formula's terms are floating-point noise.
_NOISE = 2e-14
_MAX_FAILURES = 24
_MAX_REFITS = 5


@np.errstate(all="ignore")
def round_formula(
    formula: Formula,
    data: TrainingData,
    loss: str = "squared",
    *,
    regularised: bool = False,
    tolerance: float = 0.01,
    keep_steps: Collection[str | None] = (),
    keep_exponents: bool = False,
) -> Formula:
    """The formula with the fewest digits that keep its error within `tolerance` of what it was.

    It is refitted first, so there is no need to call `refit`. A `regularised` formula is not: its
    constants then only make up for each other, towards its own unrounded predictions. Idle terms
    go, exponents become whole or simple where they can, the size never grows, and proofs of
    finiteness and trends still hold. `keep_steps` and `keep_exponents` are as for `refit`.
    """
    for sample in samples(data):

        def problem_of(current: Formula, rows: TrainingData = sample) -> Problem:
            return Problem(adjustable_tape(current, rows, keep_steps, keep_exponents), rows)

        objective = Objective(loss, sample.y, sample.weights)
        # A sample's loss is only an estimate, so some room is left.
        allowed = tolerance if sample is data else 0.6 * tolerance
        rounding = _Rounding(problem_of, formula, objective, regularised, allowed)
        rounded = rounding.run()
        if sample is data:
            break
        limit = (1 + tolerance) ** 2 * loss_on(formula, data, loss) + 4 * rounding.noise
        if loss_on(rounded, data, loss) <= limit:
            break
    return rounded


@dataclass(frozen=True)
class _Choice:
    """One constant fixed: all constants after it, and the loss added by the plan so far."""

    position: int
    constants: Floats
    cost: float


class _Plan:
    """Choices on the quadratic model, in which the free constants follow each one."""

    def __init__(
        self, constants: Floats, free: Flags, curvature: Floats, slope: Floats, stiffness: Floats
    ) -> None:
        self.constants, self.free = constants, free.copy()
        self.choices: list[_Choice] = []
        self.cost = 0.0
        self._slope = slope
        self._stiffness = stiffness + 1e-13 * curvature.diagonal() + 1e-200
        units = 1 / np.sqrt(curvature.diagonal() + self._stiffness)
        scales = np.outer(units * free, units * free)
        scaled = (curvature + np.diag(self._stiffness)) * scales + np.diag(~free)
        self._inverse = np.linalg.inv(scaled) * scales

    def prices(self) -> tuple[list[float], list[float]]:
        """For each constant a and b, such that moving it by d adds a·d² + b·d to the loss."""
        spread = np.maximum(self._inverse.diagonal(), 1e-300)
        square = np.maximum(1 / spread - self._stiffness, 0.0)
        return square.tolist(), (2 * (self._inverse @ self._slope) / spread).tolist()

    def price(self, position: int, value: float, prices: tuple[list[float], list[float]]) -> float:
        move = value - float(self.constants[position])
        return prices[0][position] * move * move + max(prices[1][position] * move, 0.0)

    def fix(self, position: int, value: float, price: float) -> None:
        column = self._inverse[position].copy()
        following = column / max(column[position], 1e-300) * self.free
        self.constants = self.constants + following * (value - self.constants[position])
        self.constants[position] = value
        self._inverse -= following[:, None] * column
        self.free[position] = False
        self.cost += price
        self.choices.append(_Choice(position, self.constants, self.cost))


class _Rounding:
    def __init__(
        self,
        problem_of: Callable[[Formula], Problem],
        formula: Formula,
        objective: Objective,
        regularised: bool,
        tolerance: float,
    ) -> None:
        self._problem_of = problem_of
        self._refits_left = _MAX_REFITS
        self._objective = self._aim = objective
        self._begin(formula)
        if not regularised:
            self._constants = self._problem.fit(objective, 20)
        predicted = self._problem.predict(self._constants)
        loss = objective.value(predicted)
        self.noise = self._allowance = self._limit = 0.0
        if loss < np.inf:
            weights = objective.row_weights(predicted)
            terms = np.abs(self._constants) @ np.abs(self._problem.jacobian(self._constants))
            self.noise = float(weights @ (_NOISE * (terms + np.abs(predicted))) ** 2)
            self._allowance = ((1 + tolerance) ** 2 - 1) * loss + self.noise
            self._limit = loss + self._allowance
            if regularised:
                self._aim = Objective("squared", predicted, weights)

    def _begin(self, formula: Formula) -> None:
        self._problem = self._problem_of(formula)
        self._constants = self._problem.start
        self._free = np.ones(len(self._constants), dtype=bool)
        self._refused: set[tuple[int, float]] = set()

    def run(self) -> Formula:
        if not (self._allowance > 0 and len(self._constants)):
            return self._formula()
        self._carry_out(self._plan_plain_form, _MAX_FAILURES // 6)
        if not self._free.all():
            self._begin(self._formula())
        # The model is exact for the linear constants, so they go last.
        for group in (~self._problem.is_linear, self._problem.is_linear):
            if (group & self._free).any():
                self._carry_out(partial(self._plan_digits, group), _MAX_FAILURES)
        self._trim()
        return self._formula()

    def _formula(self) -> Formula:
        return self._problem.tape.to_formula(self._constants.tolist())

    def _room(self, constants: Floats) -> float:
        """How much more loss is allowed; negative if there is too much already."""
        predicted = self._problem.predict(constants)
        room = self._limit - self._objective.value(predicted)
        if self._aim is self._objective:
            return room
        drift = self._aim.value(predicted) * float(self._aim.weights.sum())
        return min(room, self._allowance - drift)

    def _carry_out(self, choose: Callable[[_Plan, float], None], failures: int) -> None:
        """Plans with `choose(plan, room)` and checks, until a whole plan holds."""
        for _ in range(failures):
            room = self._room(self._constants)
            curvature, slope = self._problem.quadratic(self._objective, self._constants)
            if not (self._free.any() and np.isfinite(curvature).all()):
                return
            # The model holds only nearby, so doubling a constant costs all that is allowed.
            stiffness = self._allowance / (self._constants**2 + 1e-100)
            if self._aim is self._objective:
                stiffness[self._problem.is_linear] = 0.0
            plan = _Plan(self._constants, self._free, curvature, slope, stiffness)
            choose(plan, room)
            count = len(plan.choices)
            while count and not self._accept(plan.choices[:count], room):
                count //= 2
            if count == len(plan.choices):
                return
            if count == 0:
                first = plan.choices[0]
                self._refused.add((first.position, float(first.constants[first.position])))

    def _accept(self, choices: list[_Choice], room: float) -> bool:
        fixed = [choice.position for choice in choices]
        free = self._free.copy()
        free[fixed] = False
        needed = max(room - choices[-1].cost, 0.0) / 3 if free.any() else 0.0
        for constants in self._attempts(choices[-1].constants, free):
            if self._room(constants) >= needed and self._is_fit(constants):
                self._constants, self._free = constants, free
                return True
        return False

    def _is_fit(self, constants: Floats) -> bool:
        return self._problem.is_readable(constants) and self._problem.is_safe(constants)

    def _attempts(self, planned: Floats, free: Flags) -> Iterator[Floats]:
        """The plan; the plan refitted; and the new values with nothing else moved."""
        if not free.any():
            yield planned
            return
        if self._aim is self._objective:
            planned = self._problem.project(self._aim, planned, free)[0]
        yield planned
        if self._refits_left and (free & ~self._problem.is_linear).any():
            self._refits_left -= 1
            yield self._problem.minimise(self._aim, planned, free, 2, 1e-3, is_projected=True)
        yield np.where(free, self._constants, planned)

    def _plan_plain_form(self, plan: _Plan, room: float) -> None:
        """Drops terms and makes exponents simple, cheapest first."""
        room -= (1 - _PLAIN_SHARE) * self._allowance
        roles = [constant.role for constant in self._problem.tape.constants]
        while True:
            prices = plan.prices()
            options = [
                (rank, price, position, value)
                for position in np.flatnonzero(plan.free).tolist()
                for rank, value in plain_values(float(plan.constants[position]), roles[position])
                if (position, value) not in self._refused
                and (price := plan.price(position, value, prices)) <= room - plan.cost
            ]
            if not options:
                return
            _, price, position, value = min(options)
            plan.fix(position, value, price)

    def _plan_digits(self, group: Flags, plan: _Plan, room: float) -> None:
        """Fixes the best determined constant first, which evens out the numbers of digits."""
        while positions := np.flatnonzero(group & plan.free).tolist():
            prices, values = plan.prices(), plan.constants.tolist()
            position = max(positions, key=lambda k: prices[0][k] * values[k] * values[k])
            share = max(room - plan.cost, 0.0) * 2 / (np.count_nonzero(plan.free) + 1.2)
            if not math.isfinite(values[position]):
                return
            for value in short_values(values[position]):
                price = plan.price(position, value, prices)
                if price <= share and (position, value) not in self._refused:
                    break
            plan.fix(position, value, price)

    def _trim(self) -> None:
        """Spends what room is left on single digits, with nothing else moved."""
        curvature, slope = self._problem.quadratic(self._objective, self._constants)
        room = self._room(self._constants)
        for position in np.argsort([-significant_digits(c) for c in self._constants.tolist()]):
            current = float(self._constants[position])
            digits = significant_digits(current)
            for value in short_values(current, digits - 1):
                move = value - current
                if move * (curvature[position, position] * move + 2 * slope[position]) > room:
                    continue
                constants = self._constants.copy()
                constants[position] = value
                left = self._room(constants)
                if left >= 0 and self._problem.is_safe(constants):
                    self._constants, room = constants, left
                    slope = slope + curvature[position] * move
                    break
