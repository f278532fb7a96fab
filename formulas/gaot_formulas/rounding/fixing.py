"""Fixes constants one at a time, while the others make up for each change.

A whole run of such choices is planned, and then checked on the real formula; a run that fails is
halved.
"""

import math
from collections.abc import Callable, Collection, Iterator
from functools import partial

import numpy as np

from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.constants import significant_digits
from gaot_formulas.formula import Formula
from gaot_formulas.refitting.least_squares import Objective, Problem
from gaot_formulas.rounding.plan import Choice, Plan
from gaot_formulas.rounding.short_numbers import plain_values, short_rates, short_values
from gaot_formulas.tape import Tape

# The share of the allowed loss that may go on dropping terms and on simple exponents.
_PLAIN_SHARE = 0.9
# Differences below this share of the sizes of a formula's terms are floating-point noise.
_NOISE = 2e-14
_MAX_FAILURES = 24
_MAX_REFITS = 5
# An error below this share of the predictions' spread means that the rows follow a law exactly.
_EXACT = 1e-4
_EXACT_TOLERANCE = 0.25


class Rounding:
    """Holds a formula while its constants are fixed, within one allowance of loss."""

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
        self.begin(formula)
        if not regularised:
            self._constants = self._problem.fit(objective, 20)
        self.is_exact = self._is_exact()
        if self.is_exact:
            # No scatter is left to guard against, and what error remains is that of the last digit.
            self._constants = self._problem.fit(objective, 40, 1e-9)
            regularised, tolerance = False, max(tolerance, _EXACT_TOLERANCE)
        self.tolerance = tolerance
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

    def _is_exact(self) -> bool:
        predicted = self._problem.predict(self._constants)
        weights = self._objective.row_weights(predicted)
        spread = weights @ (predicted - weights @ predicted / weights.sum()) ** 2
        # With a constant for each row, any formula is exact.
        has_proof = len(predicted) > len(self._constants)
        return bool(has_proof and self._objective.value(predicted) < _EXACT**2 * spread)

    def begin(self, formula: Formula, kept: Collection[float] = ()) -> None:
        """Goes on with another form of the formula. Constants with the `kept` values stay."""
        self._problem = self._problem_of(formula)
        self._constants = self._problem.start
        self._free = ~np.isin(self._constants, list(kept))
        self._is_rate = _rates(self._problem.tape)
        self._refused: set[tuple[int, float]] = set()

    def formula(self) -> Formula:
        return self._problem.tape.to_formula(self._constants.tolist())

    def make_plain(self) -> None:
        """Drops idle terms and makes exponents simple."""
        if self._allowance > 0:
            self._carry_out(self._plan_plain_form, _MAX_FAILURES // 6)

    def try_form(self, formula: Formula) -> None:
        """Goes on with this formula, refitted, if that is within the allowance."""
        earlier = self.formula()
        self.begin(formula)
        self._constants = self._problem.fit(self._aim, 40, 1e-9)
        if not self._room(self._constants) >= 0:
            self.begin(earlier)

    def shorten(self) -> None:
        """Gives each constant the fewest digits."""
        if not (self._allowance > 0 and self._free.any()):
            return
        may_be_trimmed = self._free & ~self._is_rate
        # The model is exact for the linear constants, so they go last.
        for group in (~self._problem.is_linear, self._problem.is_linear):
            if (group & self._free).any():
                self._carry_out(partial(self._plan_digits, group), _MAX_FAILURES)
        self._trim(may_be_trimmed | self._free)

    def _room(self, constants: Floats) -> float:
        """How much more loss is allowed; negative if there is too much already."""
        predicted = self._problem.predict(constants)
        room = self._limit - self._objective.value(predicted)
        if self._aim is self._objective:
            return room
        drift = self._aim.value(predicted) * float(self._aim.weights.sum())
        return min(room, self._allowance - drift)

    def _carry_out(self, choose: Callable[[Plan, float], None], failures: int) -> None:
        """Plans with `choose(plan, room)` and checks, until a whole plan holds."""
        for _ in range(failures if self._free.any() else 0):
            room = self._room(self._constants)
            curvature, slope = self._problem.quadratic(self._objective, self._constants)
            if not (self._free.any() and np.isfinite(curvature).all()):
                return
            # The model holds only nearby, so doubling a constant costs all that is allowed.
            stiffness = self._allowance / (self._constants**2 + 1e-100)
            if self._aim is self._objective:
                stiffness[self._problem.is_linear] = 0.0
            plan = Plan(self._constants, self._free, curvature, slope, stiffness)
            choose(plan, room)
            count = len(plan.choices)
            while count and not self._accept(plan.choices[:count], room):
                count //= 2
            if count == len(plan.choices):
                return
            if count == 0:
                first = plan.choices[0]
                self._refused.add((first.position, float(first.constants[first.position])))

    def _accept(self, choices: list[Choice], room: float) -> bool:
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

    def _plan_plain_form(self, plan: Plan, room: float) -> None:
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

    def _plan_digits(self, group: Flags, plan: Plan, room: float) -> None:
        """Fixes the best determined constant first, which evens out the numbers of digits."""
        while positions := np.flatnonzero(group & plan.free).tolist():
            prices, values = plan.prices(), plan.constants.tolist()
            position = max(positions, key=lambda k: prices[0][k] * values[k] * values[k])
            share = max(room - plan.cost, 0.0) * 2 / (np.count_nonzero(plan.free) + 1.2)
            if not math.isfinite(values[position]):
                return
            for value in (short_rates if self._is_rate[position] else short_values)(
                values[position]
            ):
                price = plan.price(position, value, prices)
                if price <= share and (position, value) not in self._refused:
                    break
            plan.fix(position, value, price)

    def _trim(self, group: Flags) -> None:
        """Spends what room is left on single digits, with nothing else moved."""
        curvature, slope = self._problem.quadratic(self._objective, self._constants)
        room = self._room(self._constants)
        for position in np.argsort([-significant_digits(c) for c in self._constants.tolist()]):
            if not group[position]:
                continue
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


def _rates(tape: Tape) -> Flags:
    """Which constants are the k of exp(k·x), or of a term of the sum in exp."""
    inside = {op.args[0] for op in tape.operations if op.operator == "exp"}
    divisors = {
        op.slot for op in tape.operations if op.operator == "pow" and tape.numbers[op.args[1]] < 0
    }
    rates = set()
    for slot, operator, args in reversed(tape.operations):
        if slot in inside and operator == "add":
            inside.update(args)
        elif slot in inside and operator == "mul" and not divisors.issuperset(args[1:]):
            rates.add(args[0])
    return np.array([constant.slot in rates for constant in tape.constants], dtype=bool)
