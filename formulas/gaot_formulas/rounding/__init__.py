"""Short, sensible constants: a fitted formula as an engineer would write it."""

from collections.abc import Callable, Collection

import numpy as np

from gaot_formulas.formula import Formula
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.refitting import adjustable_tape, loss_on, samples
from gaot_formulas.refitting.least_squares import Objective, Problem
from gaot_formulas.rounding.fixing import Rounding
from gaot_formulas.rounding.restating import Restater
from gaot_formulas.simplifying import largest_size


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
    accepts: Callable[[Formula], bool] | None = None,
) -> Formula:
    """The formula with the fewest digits that keep its error within `tolerance` of what it was.

    It is refitted first, so there is no need to call `refit`. A `regularised` formula is not: its
    constants then only make up for each other, towards its own unrounded predictions. Idle terms
    go, exponents become whole or simple where they can, and proofs of finiteness and trends still
    hold. `keep_steps` and `keep_exponents` are as for `refit`. Where the rows follow the formula to
    four digits, it is always refitted, and that tiny error may grow by a quarter; an endless
    factor before the whole formula gets six digits.

    It is also simplified, and given round reference values, in each form that `accepts` allows: by
    default those that are no larger than `simplify` may make it.
    """
    limit = largest_size(formula)
    restater = Restater(data, keep_steps, accepts or (lambda other: other.size <= limit))
    start = restater.simplified(formula)
    for sample in samples(data):

        def problem_of(current: Formula, rows: TrainingData = sample) -> Problem:
            return Problem(adjustable_tape(current, rows, keep_steps, keep_exponents), rows)

        objective = Objective(loss, sample.y, sample.weights)
        # A sample's loss is only an estimate, so some room is left.
        allowed = tolerance if sample is data else 0.6 * tolerance
        rounding = Rounding(problem_of, start, objective, regularised, allowed)
        rounded = _rounded(rounding, restater, keep_exponents)
        if sample is data:
            break
        growth = (1 + max(tolerance, rounding.tolerance)) ** 2
        if (
            loss_on(rounded, data, loss)
            <= growth * loss_on(formula, data, loss) + 4 * rounding.noise
        ):
            break
    if rounding.is_exact:
        rounded = restater.with_a_short_factor(rounded)
    return restater.simplified(rounded, is_rounded=True)


def _rounded(rounding: Rounding, restater: Restater, keep_exponents: bool) -> Formula:
    if rounding.is_exact and not keep_exponents:
        # Two copies of a term can hold each other's exponents just off a whole number.
        rounding.try_form(restater.with_simple_exponents(rounding.formula()))
    rounding.make_plain()
    plain = rounding.formula()
    # Only now can terms whose exponents have become equal be joined.
    if (formula := restater.simplified(plain)) != plain:
        rounding.begin(formula)
        rounding.make_plain()
        formula = rounding.formula()
    formula = restater.with_exponentials(formula, rounding.is_exact)
    references: set[float] = set()
    if not (rounding.is_exact or keep_exponents):
        formula, references = restater.with_references(formula)
    rounding.begin(formula, references)
    rounding.shorten()
    return rounding.formula()
