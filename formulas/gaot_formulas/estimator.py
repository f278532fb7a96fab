"""The scikit-learn side of every learner."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.formula import Formula
from gaot_formulas.training import Bounds, TrainingData, name_columns, training_data


class FormulaRegressor(RegressorMixin, BaseEstimator):
    """A regressor whose predictions are those of its `formula_`.

    A subclass takes the settings below in its constructor, where it offers them, and writes
    `_learn`. One that catches Ctrl-C returns its best formula so far and sets `interrupted_`.
    """

    bounds: Bounds = "auto"
    monotonic: Mapping[Any, int] | None = None
    valid_range: Mapping[Any, tuple[float, float]] | None = None
    formula_: Formula
    interrupted_: bool

    def _learn(self, data: TrainingData) -> Formula:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Finds `formula_`. Column names, and units in them, carry over from pandas."""
        matrix, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        weights = _check_sample_weight(
            sample_weight, matrix, dtype=np.float64, ensure_non_negative=True
        )
        if not weights.any():
            raise GaotError("Every sample weight is zero.")
        data = training_data(
            matrix,
            target.astype(np.float64),
            weights,
            *name_columns(X, y, matrix.shape[1]),
            self.bounds,
            self.monotonic,
            self.valid_range,
        )
        self.interrupted_ = False
        self.formula_ = self._learn(data)
        return self

    def predict(self, X: Any) -> Floats:
        """The formula's values. A DataFrame's columns may come in any order."""
        check_is_fitted(self, "formula_")
        names = list(getattr(self, "feature_names_in_", ()))
        if names and hasattr(X, "columns") and set(names) <= set(X.columns):
            X = X[names]
        return self.formula_.predict(validate_data(self, X, dtype=np.float64, reset=False))
