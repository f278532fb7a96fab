"""The settings that `fit` and `compare` pass on to methods, named as the estimators name them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from gaot.evolution.genes import operator_set
from gaot.methods.registry import VARIANTS
from gaot.options import METHOD_SETTINGS, split_names
from gaot_formulas.errors import GaotError, spell
from gaot_formulas.learning.derived import with_derived
from gaot_formulas.learning.losses import check_loss
from gaot_formulas.learning.training import training_data
from gaot_formulas.names.input_columns import find_input, name_columns
from gaot_formulas.names.naming import matching_names, suggestion

_CHECKED_ROWS = 20_000
_TRENDS = {"increasing": 1, "decreasing": -1}


@contextmanager
def concerning(setting: str) -> Iterator[None]:
    """An error in the block is about this setting, unless it names another."""
    try:
        yield
    except GaotError as error:
        error.setting = error.setting or setting
        raise


def check_names(given: Iterable[str], others: Iterable[str] = ()) -> None:
    """Each must be a setting of the methods, or one of the `others`."""
    known = sorted({*METHOD_SETTINGS, *others})
    for name in given:
        if name not in known:
            raise GaotError(f"There is no setting {name!r}. {suggestion(name, known)}", name)


def checked_settings(
    settings: Mapping[str, Any], X: pd.DataFrame, y: "pd.Series[float]"
) -> dict[str, Any]:
    """The settings that differ from their defaults. Mistakes are found here, before any search."""
    check_names(settings)
    for name, value in settings.items():
        METHOD_SETTINGS[name].check(value)
    given = {
        name: value
        for name, value in settings.items()
        if name in VARIANTS or not METHOD_SETTINGS[name].is_default(value)
    }
    with concerning("operators"):
        operator_set(given.get("operators", ()), given.get("forbid", ()))
    measured = np.asarray(y, dtype=np.float64)
    check_loss(given.get("loss", METHOD_SETTINGS["loss"].default), measured)
    inputs, output = name_columns(X, y, X.shape[1])
    names = [variable.name for variable in inputs]
    trends = list(given.get("monotonic", {}).items())
    for name, sign in _TRENDS.items():
        columns = split_names(given.pop(name, ()), lambda text: matching_names(text, names))
        trends += [(column, sign) for column in columns]
    by_input = {"monotonic": trends, "valid_range": list(given.get("valid_range", {}).items())}
    for name, pairs in by_input.items():
        if pairs:
            with concerning(name):
                given[name] = {names[find_input(inputs, key)]: value for key, value in pairs}
            if len(given[name]) < len(pairs):
                raise GaotError(f"{spell(name)} names the same input twice.", name)
    rows = X.to_numpy()[:_CHECKED_ROWS], measured[:_CHECKED_ROWS]
    shared: dict[str, Any] = {
        name: given[name] for name in ("bounds", "monotonic") if name in given
    }
    with concerning("valid_range"):
        shared["valid_range"] = widened_ranges(X, given.get("valid_range", {}))
    with concerning("bounds" if "bounds" in given else "valid_range"):
        data = training_data(*rows, np.ones(len(rows[1])), inputs, output, **shared)
    if "derived" in given:
        with concerning("derived"):
            with_derived(data, given["derived"])
    return given


def widened_ranges(
    X: pd.DataFrame, wanted: Mapping[str, tuple[float, float]]
) -> dict[str, tuple[float, float]]:
    """Each input's range in the whole table, and any wider one that the user asked for."""
    ranges = {name: (float(X[name].min()), float(X[name].max())) for name in X.columns}
    for name, (low, high) in wanted.items():
        if not -math.inf < low <= high < math.inf:
            problem = f"The valid range of {name!r} must be two numbers, the lower first."
            raise GaotError(problem, "valid_range")
        ranges[name] = min(low, ranges[name][0]), max(high, ranges[name][1])
    return ranges
