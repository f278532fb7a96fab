"""Fits a formula's constants in float64, in the user's units."""

from collections.abc import Collection, Iterator

import numpy as np

from gaot_formulas.formula import Formula
from gaot_formulas.learning.losses import loss_value
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.refitting.least_squares import Objective, Problem
from gaot_formulas.tape import Tape

SAMPLE_ROWS = 5000


@np.errstate(all="ignore")
def refit(
    formula: Formula,
    data: TrainingData,
    loss: str = "squared",
    *,
    steps: int = 20,
    keep_steps: Collection[str | None] = (),
    keep_exponents: bool = False,
) -> Formula:
    """The formula with constants that lower its loss, by Levenberg–Marquardt.

    It stays finite and true to its trends if it was. Structural numbers stay, as do those of
    derived inputs, of the steps named in `keep_steps` (None is the result) and, on request, all
    exponents. A large table is fitted on a sample, and the outcome is kept only if it is better on
    all rows together.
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
        yield data.sample(rows)
        rows *= 8
    yield data


def adjustable_tape(
    formula: Formula, data: TrainingData, keep_steps: Collection[str | None], keep_exponents: bool
) -> Tape:
    # A step that has a column in the data is a derived input.
    kept = {*keep_steps, *(variable.symbol for variable in data.inputs)}
    return Tape(formula, lambda step: step not in kept, keep_exponents)
