"""Fits a formula's constants in float64, in the user's units."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.formula import Formula
from gaot_formulas.intervals import Prover
from gaot_formulas.jacobian import derivatives, slot_values
from gaot_formulas.losses import loss_value, loss_weights
from gaot_formulas.numerics.levenberg import levenberg_marquardt
from gaot_formulas.tape import Tape
from gaot_formulas.training import TrainingData

SAMPLE_ROWS = 5000
# A fit may not push an exponent past this, or past where it started.
_LARGEST_EXPONENT = 8.0


@dataclass(frozen=True)
class Objective:
    loss: str
    measured: Floats
    weights: Floats

    def value(self, predicted: Floats) -> float:
        return loss_value(self.loss, self.measured, predicted, self.weights)

    def row_weights(self, predicted: Floats) -> Floats:
        return loss_weights(self.loss, self.measured, predicted, self.weights)


def refit(
    formula: Formula,
    data: TrainingData,
    loss: str = "squared",
    *,
    steps: int = 30,
    keep_steps: Collection[str] = (),
    keep_exponents: bool = False,
) -> Formula:
    """The formula with constants that lower its loss, by Levenberg–Marquardt.

    It stays finite and true to its trends if it was. Structural numbers stay, as do those of
    derived inputs, of the steps named in `keep_steps` and, on request, all exponents. A large table
    is fitted on a sample, and the outcome is kept only if it is better on every row together.
    """
    sample = next(samples(data))
    problem = Problem(adjustable_tape(formula, data, keep_steps, keep_exponents), sample)
    objective = Objective(loss, sample.y, sample.weights)
    fitted = problem.tape.to_formula(problem.fit(objective, steps).tolist())
    if sample is not data and loss_on(fitted, data, loss) > loss_on(formula, data, loss):
        return formula
    return fitted


def loss_on(formula: Formula, data: TrainingData, loss: str = "squared") -> float:
    """The loss of the formula's own predictions on the training rows."""
    predicted = formula.predict(data.X[:, : len(formula.inputs)])
    return loss_value(loss, data.y, predicted, data.weights)


def samples(data: TrainingData) -> Iterator[TrainingData]:
    """Ever larger samples, and at last `data` itself."""
    rows = SAMPLE_ROWS
    while 2 * rows < len(data.y):
        yield data.head(rows)
        rows *= 8
    yield data


def adjustable_tape(
    formula: Formula, data: TrainingData, keep_steps: Collection[str], keep_exponents: bool
) -> Tape:
    # A step that has a column in the data is a derived input.
    kept = {*keep_steps, *(variable.symbol for variable in data.inputs)}
    return Tape(formula, lambda step: step not in kept, keep_exponents)


class Problem:
    """A tape on rows of data, as a function of its adjustable constants."""

    def __init__(self, tape: Tape, data: TrainingData) -> None:
        self.tape = tape
        self.start = np.array([tape.numbers[constant.slot] for constant in tape.constants])
        self._rows = len(data.y)
        self._columns = {
            variable.symbol: np.ascontiguousarray(data.X[:, k])
            for k, variable in enumerate(data.inputs)
            if variable.symbol in tape.input_slots
        }
        is_exponent = [constant.role == "exponent" for constant in tape.constants]
        self._largest = np.where(
            is_exponent, np.maximum(np.abs(self.start), _LARGEST_EXPONENT), np.inf
        )
        self._evaluated: bytes | None = None
        self._values: list[Any] = []
        self._predicted = np.empty(0)
        self._jacobian: Floats | None = None

    def predict(self, constants: Floats) -> Floats:
        """Predictions inside the floor and ceiling; NaN where the result is not finite."""
        if constants.tobytes() != self._evaluated:
            formula = self.tape.formula
            with np.errstate(all="ignore"):
                self._values = slot_values(self.tape, self._columns, constants)
                result = self._values[self.tape.result]
                predicted = result if np.ndim(result) else np.full(self._rows, result)
                if formula.floor is not None or formula.ceiling is not None:
                    predicted = predicted.clip(formula.floor, formula.ceiling) + 0 * predicted
            self._evaluated, self._predicted, self._jacobian = constants.tobytes(), predicted, None
        return self._predicted

    def jacobian(self, constants: Floats) -> Floats:
        """A row of derivatives for each constant; zero where a bound holds the prediction."""
        predicted = self.predict(constants)
        if self._jacobian is None:
            slots = [constant.slot for constant in self.tape.constants]
            with np.errstate(all="ignore"):
                self._jacobian = derivatives(self.tape, self._values, slots, self._rows)
            if predicted is not (result := self._values[self.tape.result]):
                self._jacobian *= predicted == result
        return self._jacobian

    def quadratic(self, objective: Objective, constants: Floats) -> tuple[Floats, Floats]:
        """H and g such that a small change d adds about dᵀHd + 2·gᵀd to the loss."""
        jacobian, predicted = self.jacobian(constants), self.predict(constants)
        with np.errstate(all="ignore"):
            weighted = jacobian * objective.row_weights(predicted)
            return weighted @ jacobian.T, weighted @ (predicted - objective.measured)

    def is_safe(self, constants: Floats) -> bool:
        """Whether what could be proved of the starting formula can still be proved."""
        if (np.abs(constants) > self._largest).any():
            return False
        if self._proof is None:
            return True
        prover, boxes = self._proof
        numbers = self.tape.with_constants(constants.tolist())
        return prover.prove(numbers, min(2 * boxes + 14, max(boxes, 1000))) is not None

    @cached_property
    def _proof(self) -> tuple[Prover, int] | None:
        trends = self.tape.formula.trends
        for claim in (trends, {}) if trends else ({},):
            prover = Prover(self.tape, claim)
            if parts := prover.prove():
                return prover, len(parts)
        return None

    def fit(self, objective: Objective, steps: int) -> Floats:
        """The best safe constants. Proofs are paid for at each step only if a free fit fails."""
        fitted = self.minimise(objective, self.start, steps)
        if self.is_safe(fitted):
            return fitted
        return self.minimise(objective, self.start, min(steps, 6), guarded=True)

    def minimise(
        self,
        objective: Objective,
        start: Floats,
        steps: int,
        free: Integers | None = None,
        guarded: bool = False,
        tolerance: float = 1e-4,
    ) -> Floats:
        """Levenberg–Marquardt from `start`, over the constants at the positions `free`."""
        chosen = np.arange(len(start)) if free is None else free
        count, best = len(chosen), objective.value(self.predict(start))
        if not count or not 0 < best < np.inf:
            return start
        # Steps are taken in units that give each constant the same effect.
        first = self.quadratic(objective, start)
        effects = np.sqrt(first[0].diagonal()[chosen])
        units = 1 / np.where((effects > 0) & (effects < np.inf), effects, np.inf)
        grid, unit_squares = np.ix_(chosen, chosen), np.outer(units, units)

        def constants_at(moves: Floats) -> Floats:
            constants = start.copy()
            constants[chosen] += moves * units
            return constants

        def cost(_: None, moves: Floats) -> float:
            nonlocal best
            constants = constants_at(moves)
            value = objective.value(self.predict(constants))
            if guarded and value < best and not self.is_safe(constants):
                return np.nan
            best = min(best, value)
            return value

        def linearise(_: None, moves: Floats, normal: Floats, gradient: Floats) -> float:
            curvature, slope = (
                self.quadratic(objective, constants_at(moves)) if moves.any() else first
            )
            normal[:count] = curvature[grid] * unit_squares
            gradient[:] = slope[chosen] * units
            return best

        moves, work = np.zeros(count), np.zeros((2, count + 2, count))
        with np.errstate(all="ignore"):
            run = cast(Any, levenberg_marquardt).py_func
            run(cost, linearise, None, moves, work, steps, 1e-7, tolerance)
        return constants_at(moves)
