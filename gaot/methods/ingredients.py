"""Total binder and the water-binder ratio, as further inputs where the columns are concrete's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gaot_formulas import GaotError
from gaot_formulas.learning.derived import with_derived
from gaot_formulas.learning.training import training_data
from gaot_formulas.names.concrete import concrete_in
from gaot_formulas.names.input_columns import name_columns


def concrete_inputs(
    X: pd.DataFrame, y: "pd.Series[float]", settings: Mapping[str, Any]
) -> dict[str, str]:
    """For the setting `derived`: none if the user has their own, and none that breaks a setting."""
    if settings.keys() & {"derived", "units", "base", "forbid"}:
        return {}
    ends = np.array([X.min(), X.max()], dtype=np.float64)
    named, output = name_columns(X, y, X.shape[1])
    inputs = [replace(v, low=low, high=high) for v, (low, high) in zip(named, ends.T, strict=True)]
    if (concrete := concrete_in(inputs)) is None:
        return {}
    binder = " + ".join(v.symbol for v in concrete.binders)
    wanted = {"binder": binder} if concrete.binders[1:] else {}
    if concrete.water:
        wanted["wb" if wanted else "wc"] = f"{concrete.water.symbol}/({binder})"
    required = {name: settings.get(name) for name in ("monotonic", "valid_range")}
    data = training_data(ends, np.arange(2.0), np.ones(2), inputs, output, None, **required)
    offered: dict[str, str] = {}
    for name, text in wanted.items():
        text = text.replace(binder, "binder") if "binder" in offered else text
        try:
            with_derived(data, offered | {name: text})
        except GaotError:
            continue  # Its name is a column's, it could break a trend, or the binder can be 0.
        offered[name] = text
    return offered
