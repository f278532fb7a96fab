"""The settings that `fit` and `compare` pass on to methods, named as the estimators name them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gaot.evolution.genes import operator_set
from gaot_formulas import GaotError
from gaot_formulas.learning.derived import with_derived
from gaot_formulas.learning.losses import check_loss
from gaot_formulas.learning.training import training_data
from gaot_formulas.names.input_columns import find_input, name_columns
from gaot_formulas.names.naming import suggestion

# Setting → its option. A method that cannot meet one of these must not give the formula.
REQUIREMENTS = {
    "max_size": "--max-size",
    "bounds": "--bounds",
    "rounding": "--no-rounding",
    "forbid": "--forbid",
    "monotonic": "--increasing or --decreasing",
    "valid_range": "--valid-range",
    "units": "--consistent-units",
    "loss": "--loss",
}
# These steer one kind of search. Some method must use each, and the others may still compete.
HINTS = {
    "derived": "--derived",
    "start": "--start",
    "operators": "--operators",
    "time_limit": "--time-limit",
    "effort": "--effort",
    "hidden": "--hidden",
    "population": "--population",
    "iterations": "--iterations",
    "polish": "--no-polish",
}
_DEFAULTS = {
    "bounds": "auto",
    "rounding": True,
    "units": False,
    "loss": "squared",
    "effort": 1.0,
    "polish": True,
}
_POSITIVE = ("max_size", "time_limit", "effort", "population", "iterations")
_CHECKED_ROWS = 20_000


def checked_settings(
    settings: Mapping[str, Any], X: pd.DataFrame, y: "pd.Series[float]"
) -> dict[str, Any]:
    """The settings that differ from their defaults. Mistakes are found here, before any search."""
    options = REQUIREMENTS | HINTS
    for name in settings:
        if name not in options:
            raise GaotError(f"There is no setting {name!r}. {suggestion(name, list(options))}")
    given = {
        name: value
        for name, value in settings.items()
        if (value != _DEFAULTS[name] if name in _DEFAULTS else value not in (None, (), [], {}))
    }
    for name in _POSITIVE:
        if name in given and not 0 < given[name] < math.inf:
            raise GaotError(f"{options[name]} must be above 0, not {given[name]}.")
    operator_set(given.get("operators", ()), given.get("forbid", ()))
    measured = np.asarray(y, dtype=np.float64)
    check_loss(given.get("loss", "squared"), measured)
    inputs, output = name_columns(X, y, X.shape[1])
    for name in given.keys() & {"monotonic", "valid_range"}:
        by_column = {inputs[find_input(inputs, key)].name: v for key, v in given[name].items()}
        if len(by_column) < len(given[name]):
            raise GaotError(f"{options[name]} names the same input twice.")
        given[name] = by_column
    rows = X.to_numpy()[:_CHECKED_ROWS], measured[:_CHECKED_ROWS]
    shared = {name: given[name] for name in ("bounds", "monotonic") if name in given}
    ranges = widened_ranges(X, given.get("valid_range", {}))
    data = training_data(*rows, np.ones(len(rows[1])), inputs, output, valid_range=ranges, **shared)
    if "derived" in given:
        with_derived(data, given["derived"])
    return given


def widened_ranges(
    X: pd.DataFrame, wanted: Mapping[str, tuple[float, float]]
) -> dict[str, tuple[float, float]]:
    """Each input's range in the whole table, and any wider one that the user asked for."""
    ranges = {name: (float(X[name].min()), float(X[name].max())) for name in X.columns}
    for name, (low, high) in wanted.items():
        if not -math.inf < low <= high < math.inf:
            raise GaotError(f"The valid range of {name!r} must be two numbers, the lower first.")
        ranges[name] = min(low, ranges[name][0]), max(high, ranges[name][1])
    return ranges
