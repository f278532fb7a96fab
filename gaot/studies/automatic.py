"""`fit` as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import validate_data

from gaot.studies.fitting import fit
from gaot_formulas.learning.estimator import FormulaRegressor


class AutoRegressor(RegressorMixin, BaseEstimator):
    """Cross-validates regression, GAOT and a small network, and keeps the shortest formula whose
    error is within noise of the best. It fits every row that it is given.

    `settings` are passed to the methods, as in {"max_size": 30, "monotonic": {"Water": +1}}.
    After `fit` it has `formula_`, with an error band; `method_`; and `summary_` of the methods.
    """

    def __init__(
        self,
        settings: Mapping[str, Any] | None = None,
        *,
        level: float = 0.9,
        n_jobs: int = 1,
        random_state: int = 0,
    ) -> None:
        self.settings = settings
        self.level = level
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        matrix, target = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2
        )
        result = fit(
            X if isinstance(X, pd.DataFrame) else matrix,
            y if isinstance(y, pd.Series) else target,
            groups=groups,
            holdout=0,
            level=self.level,
            seed=self.random_state,
            n_jobs=self.n_jobs,
            **(self.settings or {}),
        )
        self.formula_, self.method_, self.summary_ = result.formula, result.method, result.summary
        self.interrupted_ = result.interrupted
        return self

    predict = FormulaRegressor.predict
