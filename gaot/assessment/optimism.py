"""Widens the errors of tests that a formula was fitted to, by the freedom that the fit spent."""

import math

import numpy as np
import pandas as pd
from scipy import linalg

from gaot.assessment.constants import tape_of, with_named_constants
from gaot.assessment.fractiles import NONE_SPENT, Spent
from gaot.assessment.tested import Tested, fit_record, recorded
from gaot_formulas.arrays import Floats
from gaot_formulas.refitting.jacobian import derivatives, update_values
from gaot_formulas.tape import Tape

# A constant whose place was searched for costs about twice the freedom of a given one, as in
# Friedman's MARS (1991). At most this share of the freedom is taken to be spent.
_SEARCHES, _SEARCH_COST, _MOST_SPENT = ("gaot", "gaot-paper"), 2.0, 0.8
# A bound on the work.
_MOST_ROWS = 20_000


@np.errstate(all="ignore")
def as_if_new(tests: Tested) -> tuple[Floats, Spent]:
    """Predictions with the errors that new tests would have, by Akaike's final prediction error
    between groups and within them; and the freedom that the fit has spent.

    Cross-validated ones would make the factors depend on how the folds were drawn.
    """
    measured, predicted = tests.measured, tests.predicted.copy()
    rows = np.flatnonzero(tests.is_fitted & (predicted > 0))
    if len(rows) < 2:
        return predicted, NONE_SPENT
    fitted, logs = tests.take(rows), np.log(measured[rows] / predicted[rows])
    groups, (constants, leverages) = fitted.groups, _constants(fitted)
    # Where only some of the fit's rows are here, they bear their share.
    constants *= len(rows) / max(len(rows), recorded(tests.formula, "fitted", "rows"))
    freedom = np.maximum([groups.max(), len(rows) - 1 - groups.max(), len(rows) - 1], 1)
    shares = np.array([leverages.mean(), 1 - leverages.mean(), 1])
    between, within, overall = np.minimum(constants * shares / freedom, _MOST_SPENT)
    means = (np.bincount(groups, logs) / np.bincount(groups))[groups]
    parts = (means - logs.mean(), between), (logs - means, within)
    logs = logs.mean() + sum(part * math.sqrt((1 + spent) / (1 - spent)) for part, spent in parts)
    predicted[rows] = measured[rows] / np.exp(logs)
    # By Satterthwaite, the groups lose freedom only as far as the fit shrinks some contrasts among
    # them more than others.
    variance = max(between * (leverages @ leverages) / leverages.sum() - between**2, 0)
    lost = variance / (variance + (1 - between) ** 2)
    return predicted, Spent(*(float(x) * len(rows) / len(tests) for x in (overall, lost)))


def _constants(tests: Tested) -> tuple[float, Floats]:
    """How many the formula's shape is worth; and for each direction in which they can move it, the
    share that lies between groups. A fit follows what a group shares as it follows one test."""
    formula = tests.formula
    # Whole groups, so that they keep their sizes.
    tests = tests.take(np.argsort(tests.groups, kind="stable")[:_MOST_ROWS])
    basis, sizes = _directions(tests), np.bincount(tests.groups)
    sums = pd.DataFrame(basis).groupby(tests.groups).sum().to_numpy()
    # The largest belongs to the mean, for which k_n allows.
    leverages = linalg.eigvalsh(sums.T / sizes @ sums).clip(1e-9, 1)[:-1]
    # To choose an input costs some freedom, even where no constant is left to show for it.
    chosen = len(formula.used_inputs) * ("form" not in fit_record(formula))
    cost = _SEARCH_COST if fit_record(formula).get("method") in _SEARCHES else 1
    return cost * max(len(leverages), chosen), leverages if len(leverages) else np.ones(1)


def _directions(tests: Tested) -> Floats:
    """An orthonormal basis of the ways in which the constants can move the logarithms."""
    formula, lines = with_named_constants(tests.formula, tests.X)
    tape = tape_of(formula, lines) if lines else Tape(formula, lambda step: True)
    slots = [constant.slot for constant in tape.constants]
    if not slots:
        return np.ones((len(tests), 1))
    values: list[object] = list(tape.numbers)
    for v in formula.used_inputs:
        values[tape.input_slots[v.symbol]] = tests.X[v.name].to_numpy()
    update_values(tape, values, set(range(len(values))))
    slopes = derivatives(tape, values, slots, len(tests)) / tests.predicted
    slopes = np.c_[np.ones(len(tests)), np.where(np.isfinite(slopes), slopes, 0).T]
    return np.asarray(linalg.orth(slopes / (np.linalg.norm(slopes, axis=0) + 1e-300), 1e-9))
