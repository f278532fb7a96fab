"""Cross-validated predictions, and their record in a formula's file."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd

from gaot.studies.sample import Sample, Scored
from gaot_formulas import Formula
from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.learning.losses import PROPORTIONAL
from gaot_formulas.names.input_columns import input_columns

ABOUT_KEY = "unseen"
# With more rows than this, a formula of readable size fits them no better than it fits new ones.
_MOST_RECORDED = 5000


class Unseen(Scored):
    """Out-of-fold predictions for the `rows` of the table, as they were made.

    Their `errors` are `allowance` times as large, which allows for the choice among formulas.
    """

    rows: Integers
    allowance: float
    loss: str

    @classmethod
    def of(cls, scored: Scored, rows: Integers, allowance: float, loss: str) -> "Unseen":
        unseen = cls(*scored)
        unseen.rows, unseen.allowance, unseen.loss = rows, allowance, loss
        return unseen

    def allowed(self) -> Scored:
        predicted = _stretched(self.measured, self.predicted, self.allowance, self.loss)
        return Scored(self.measured, predicted, self.weights)

    def errors(self) -> dict[str, float]:
        return self.allowed().errors()

    def record(self, formula: Formula, X: pd.DataFrame) -> dict[str, Any]:
        """For `formula.about`. A row goes by a short hash, so no measurement is given away."""
        if len(self.rows) > _MOST_RECORDED:
            return {}
        keys = _keys(formula, X.iloc[self.rows], self.measured)
        pairs = zip(keys, self.allowed().predicted, strict=True)
        return {ABOUT_KEY: [[key, float(f"{p:.7g}")] for key, p in pairs if np.isfinite(p)]}


def unseen_predictions(formula: Formula, X: Any, y: Any) -> Floats:
    """For each row that `fit` made this formula from, what cross-validation predicted for it.

    Their errors include the allowance for the choice. Any other row gets NaN, as do all rows once
    the formula has been changed. The rows may come in any order, and among others.
    """
    measured = np.asarray(y, dtype=np.float64)
    try:
        recorded = {key: float(value) for key, value in formula.about.get(ABOUT_KEY, ())}
    except (TypeError, ValueError):
        recorded = {}
    if not recorded:
        return np.full(len(measured), np.nan)
    return np.array([recorded.get(key, np.nan) for key in _keys(formula, X, measured)])


def recorded_unseen(formula: Formula, sample: Sample, rows: Integers) -> Scored | None:
    """The same, beside the measurements, if the formula was fitted to every one of these rows."""
    if len(rows) > _MOST_RECORDED:
        return None
    predicted = unseen_predictions(formula, sample.data.X.iloc[rows], sample.measured[rows])
    return sample.scored(rows, predicted) if np.isfinite(predicted).all() else None


def _keys(formula: Formula, X: Any, measured: Floats) -> list[str]:
    """The last digits of a prediction differ between computers, so they are left out."""
    inputs = input_columns(formula.inputs, X, {v.symbol for v in formula.used_inputs})
    rows = np.column_stack([measured, formula.predict(X), *(inputs[s] for s in sorted(inputs))])
    texts = (" ".join(f"{value:.8g}" for value in row) for row in (rows + 0.0).tolist())
    return [hashlib.sha256(text.encode()).hexdigest()[:10] for text in texts]


@np.errstate(all="ignore")
def _stretched(measured: Floats, predicted: Floats, factor: float, loss: str) -> Floats:
    if factor == 1:
        return predicted
    ratios = predicted / measured
    is_ratio = (ratios > 0) & (measured != 0) & (loss in PROPORTIONAL)
    return np.where(is_ratio, measured * ratios**factor, measured + factor * (predicted - measured))
