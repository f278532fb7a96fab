"""Predicts every row with a model that was fitted without it."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from gaot_formulas import progress
from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.learning.splits import folds


def held_out_predictions(
    model: Any,
    X: Any,
    y: Any,
    count: int,
    groups: Any = None,
    sample_weight: Any = None,
    size: int | None = None,
) -> Floats:
    """With `size`, each fold predicts by the largest formula on its front that is no larger."""
    if count < 2:
        raise GaotError(f"Cross-validation needs at least 2 folds, not {count}.")
    splits = folds(X, count, groups)
    predictions = np.empty(len(y))
    with progress.task("Calibrating") as report:
        for done, (fitted, held) in enumerate(splits, start=1):
            weights = None if sample_weight is None else np.asarray(sample_weight)[fitted]
            with progress.part(1 / len(splits), trial=True):
                fold = clone(model).fit(
                    _safe_indexing(X, fitted), _safe_indexing(y, fitted), weights
                )
            if fold.interrupted_:
                raise KeyboardInterrupt
            if size is not None:
                fitting = [each for each in fold.front_ if each.size <= size]
                fold.formula_ = (fitting or fold.front_[:1])[-1]
            predictions[held] = fold.predict(_safe_indexing(X, held))
            report(done / len(splits), f"fold {done} of {len(splits)}")
    return predictions
