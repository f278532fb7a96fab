"""`fit` as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import validate_data

from gaot.studies.fitting import fit
from gaot.studies.sample import Sample, unscreened
from gaot.tables.selecting.measurements import Measurements
from gaot_formulas.arrays import Integers
from gaot_formulas.learning.estimator import FormulaRegressor


class AutoRegressor(RegressorMixin, BaseEstimator):
    """Cross-validates regression, GAOT and a small network, and keeps the shortest formula whose
    error is within noise of the best. It holds no rows out.

    `settings` are passed to the methods, as in {"max_size": 30, "monotonic": {"Water": +1}}.
    After `fit` it has `formula_`, with an error band; `method_`; `summary_` of the methods; and
    `suspects_`, the rows that it set aside, unless told to `keep_suspects`.
    """

    def __init__(
        self,
        settings: Mapping[str, Any] | None = None,
        *,
        keep_suspects: bool = False,
        level: float = 0.9,
        n_jobs: int = 1,
        random_state: int = 0,
    ) -> None:
        self.settings = settings
        self.keep_suspects = keep_suspects
        self.level = level
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """`groups` and `sample_weight` are as for `gaot.fit`."""
        matrix, target = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2
        )
        sample = unscreened(
            X if isinstance(X, pd.DataFrame) else matrix,
            y if isinstance(y, pd.Series) else target,
            groups,
            sample_weight,
        )
        data, copies = _distinct_rows(sample)
        result = fit(
            data,
            keep_suspects=self.keep_suspects,
            holdout=0,
            level=self.level,
            seed=self.random_state,
            n_jobs=self.n_jobs,
            **(self.settings or {}),
        )
        self.formula_, self.method_, self.summary_ = result.formula, result.method, result.summary
        is_aside = np.isin(copies, result.sample.suspects.rows)
        lines = result.sample.suspects.to_frame(pd.RangeIndex(len(data.y))).loc[copies[is_aside]]
        self.suspects_ = lines.set_axis(sample.used_table[0].index[is_aside])
        self.interrupted_ = result.interrupted
        return self

    predict = FormulaRegressor.predict


def _distinct_rows(sample: Sample) -> tuple[Measurements, Integers]:
    """Sorted and merged, with the place among them of each used row.

    scikit-learn asks that a weight of 2 be the same as a row given twice, in any order.
    """
    X, y = sample.used_table
    _, first, copies = np.unique(np.c_[X, y], axis=0, return_index=True, return_inverse=True)
    weights = np.bincount(copies, None if sample.weights is None else sample.weights[sample.used])
    groups = pd.Series(sample.groups[sample.used][first])
    uneven = pd.Series(weights / weights.mean()) if np.ptp(weights) else None
    return Measurements(X.iloc[first], y.iloc[first], groups, (), "", weights=uneven), copies
