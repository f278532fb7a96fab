"""The scikit-learn side of every learner."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import (
    _check_sample_weight,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from gaot_formulas import progress
from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.formula import Formula
from gaot_formulas.learning.derived import with_derived
from gaot_formulas.learning.estimator_input import (
    as_table,
    as_target,
    check_finite,
    checked_columns,
    in_order,
    scaled_columns,
)
from gaot_formulas.learning.losses import chosen_loss
from gaot_formulas.learning.training import Bounds, TrainingData, training_data
from gaot_formulas.names.input_columns import name_columns
from gaot_formulas.region import with_region


class FormulaRegressor(RegressorMixin, BaseEstimator):
    """A regressor whose predictions are those of its `formula_`.

    A subclass takes the settings below in its constructor, where it offers them, and writes
    `_learn`. One that catches Ctrl-C returns its best formula so far and sets `interrupted_`.
    """

    bounds: Bounds = "auto"
    monotonic: Mapping[Any, int] | None = None
    valid_range: Mapping[Any, tuple[float, float]] | None = None
    derived: Mapping[str, str] | None = None
    loss: str = "squared"
    random_state: Any = 0
    formula_: Formula
    loss_: str
    held_out_predictions_: Floats
    interrupted_: bool
    # Set on a copy whose formula is only to predict, and will never be printed.
    _is_rough = False

    def _learn(self, data: TrainingData) -> Formula:
        raise NotImplementedError

    def _loss_for(self, data: TrainingData) -> str:
        if self._is_rough and self.loss == "relative":
            return self.loss  # Its blanks were judged on the whole table.
        return chosen_loss(self.loss, data.X, data.y, data.weights)

    def _described(self, formula: Formula) -> Formula:
        inputs = tuple(replace(v, **self._scaled.get(v.symbol, {})) for v in formula.inputs)
        names = [step.symbol for step in formula.steps if step.symbol in (self.derived or ())]
        derived = {"derived": names} if names else {}
        return replace(
            formula, inputs=inputs, about={**formula.about, "loss": self.loss_} | derived
        )

    def _bounded(self, data: TrainingData) -> Formula:
        formula = self._learn(data)
        bounded = data.bounded(formula, self.loss_)
        if formula.size <= (getattr(self, "max_size", None) or math.inf) < bounded.size:
            # Told of the bounds from the start, a learner leaves room for them.
            return self._bounded(replace(data, floor=bounded.floor, ceiling=bounded.ceiling))
        return bounded

    def _random(self) -> np.random.Generator:
        """From `random_state`, and never from numpy's global stream, which is the caller's."""
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        try:
            return np.random.default_rng(seed)
        except (TypeError, ValueError):
            raise GaotError(f"The seed, random_state, must be 0 or more, not {seed!r}.") from None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Finds `formula_`. Column names, and units in them, carry over from pandas."""
        X, y = checked_columns(as_table(X)), as_target(y)
        matrix, target = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_all_finite=False
        )
        inputs, output = name_columns(X, y, matrix.shape[1])
        check_finite(matrix, [variable.name for variable in inputs])
        weights = _check_sample_weight(
            sample_weight, matrix, dtype=np.float64, ensure_non_negative=True
        )
        if not weights.any():
            raise GaotError("Every sample weight is zero.")
        data = training_data(
            matrix,
            target.astype(np.float64),
            weights,
            inputs,
            output,
            self.bounds,
            self.monotonic,
            self.valid_range,
        )
        self.loss_ = self._loss_for(data)
        self.interrupted_ = False
        self._scaled = scaled_columns(matrix, inputs)
        formula = self._bounded(with_derived(data, self.derived) if self.derived else data)
        self.formula_ = self._own = self._described(with_region(formula, data.X))
        self.__dict__.pop("held_out_predictions_", None)
        return self

    def rough_front(self, X: Any, y: Any, sample_weight: Any = None, **more: Any) -> list[Formula]:
        """The formulas of a fresh fit to these rows, as found and the favourite first.

        It is for cross-validation: nothing is simplified, and this estimator is not changed.
        """
        copy: Self = clone(self)
        copy._is_rough = True
        if copy.fit(X, y, sample_weight, **more).interrupted_:
            raise progress.Stopped
        return copy._rough_formulas()

    def _rough_formulas(self) -> list[Formula]:
        return [self.formula_]

    def calibrate(
        self,
        X: Any,
        y: Any,
        level: float = 0.9,
        *,
        folds: int = 5,
        groups: Any = None,
        sample_weight: Any = None,
        held_out: bool = False,
    ) -> Self:
        """Gives `formula_` an error band that should hold the share `level` of new measurements.

        Pass the rows that `fit` had: the whole fit is repeated `folds` times to predict each row
        unseen, with repeated rows and equal `groups` on one side. For rows that `fit` never saw,
        pass `held_out=True`, and nothing is refitted. It sets `held_out_predictions_`.
        """
        from gaot_formulas.bands import check_level, with_band
        from gaot_formulas.learning.cross_validation import held_out_predictions

        check_is_fitted(self, "formula_")
        check_level(level)
        X, y = _fitted_columns(self, X), as_target(y)
        check_consistent_length(X, y, sample_weight)
        measured = np.asarray(y, dtype=np.float64).ravel()
        check_finite(measured[:, None], [self.formula_.output.name])
        predicted = self.predict(X)
        if not held_out:
            size = self._size_on_front()
            predicted = held_out_predictions(self, X, y, folds, groups, sample_weight, size)
        counted = slice(None) if sample_weight is None else np.asarray(sample_weight) > 0
        self.formula_ = with_band(self.formula_, measured[counted], predicted[counted], level)
        self.held_out_predictions_ = predicted
        return self

    def _size_on_front(self) -> int | None:
        """None for the formula that `fit` chose. The folds must answer with one like it."""
        current = self.formula_.steps, self.formula_.result
        if current == (self._own.steps, self._own.result):
            return None
        if current not in [(each.steps, each.result) for each in getattr(self, "front_", ())]:
            raise GaotError(
                "formula_ is not one that fit made, so repeating the fit says nothing of its "
                "errors. Calibrate it on new rows, with held_out=True."
            )
        return self.formula_.size

    def predict(self, X: Any) -> Floats:
        """The formula's values.

        A DataFrame's columns may come in any order, and a row that lacks a value gives NaN. An
        array must be complete, as scikit-learn requires.
        """
        check_is_fitted(self, "formula_")
        X = _fitted_columns(self, X)
        matrix = validate_data(self, X, dtype=np.float64, reset=False, ensure_all_finite=False)
        if not hasattr(X, "columns"):
            check_finite(matrix, [variable.name for variable in self.formula_.inputs])
        # By name where there are names, so that a column in another unit is refused.
        is_named = hasattr(self, "feature_names_in_") and hasattr(X, "attrs")
        is_named = is_named and not getattr(self, "_scaled", None)
        return self.formula_.predict(X if is_named else matrix)


def _fitted_columns(model: Any, X: Any) -> Any:
    names = getattr(model, "feature_names_in_", [v.name for v in model.formula_.inputs])
    return checked_columns(in_order(as_table(X), names))
