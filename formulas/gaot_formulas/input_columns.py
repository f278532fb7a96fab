"""Finds a formula's inputs in what the user passes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.variable import Variable


def input_columns(inputs: Sequence[Variable], X: Any, needed: set[str]) -> dict[str, Floats]:
    """Columns by symbol, from a DataFrame or mapping by name, or from an array in input order.

    By name, only the `needed` symbols must be there.
    """
    if hasattr(X, "columns") or isinstance(X, Mapping):
        keys = {str(key): key for key in X}
        found = {v.symbol: _named_column(v, X, keys) for v in inputs if v.symbol in needed}
        try:
            return dict(zip(found, np.broadcast_arrays(*found.values()), strict=True))
        except ValueError:
            raise GaotError("The inputs have different lengths.") from None
    matrix = np.atleast_2d(_numbers(X, "The array"))
    if len(inputs) == 1 and np.ndim(X) == 1:
        matrix = matrix.T
    if matrix.ndim != 2 or matrix.shape[1] != len(inputs):
        names = ", ".join(v.name for v in inputs)
        raise GaotError(
            f"The formula takes {len(inputs)} inputs ({names}), not shape {matrix.shape}."
        )
    return {v.symbol: matrix[:, k] for k, v in enumerate(inputs) if v.symbol in needed}


def _named_column(variable: Variable, X: Any, keys: Mapping[str, Any]) -> Floats:
    if variable.name in keys:
        return _numbers(X[keys[variable.name]], f"Column {variable.name!r}")
    category = variable.category
    if category and category.column in keys:
        texts = np.atleast_1d(np.asarray(X[keys[category.column]], dtype=object)).astype(str)
        return np.where(np.isin(texts, category.known), texts == category.value, np.nan)
    if variable.symbol in keys:
        return _numbers(X[keys[variable.symbol]], f"Column {variable.symbol!r}")
    wanted = category.column if category else variable.name
    raise GaotError(f"The formula needs a column {wanted!r}; there are: {', '.join(keys)}.")


def _numbers(values: Any, what: str) -> Floats:
    try:
        return np.atleast_1d(np.asarray(values, dtype=np.float64))
    except (TypeError, ValueError) as error:
        raise GaotError(f"{what} holds something that is not a number ({error}).") from None
