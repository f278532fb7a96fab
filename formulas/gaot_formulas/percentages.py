"""Whether a formula takes 3% as 3 or as 0.03, wherever it meets a table.

A formula in format 1 got 0.03 from a workbook's cell and 3 from the same cell in a CSV file, under
the same unit. One without a unit may hold either. Its recorded range is the evidence.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.errors import Answer, Question
from gaot_formulas.names.input_columns import match_columns
from gaot_formulas.variable import Variable

# How many times past an end of its range a formula might be used.
_REACH = 5


def shifted(values: Floats, places: int) -> Floats:
    """The same digits with the decimal point moved to the right, so that 0.019 gives 1.9."""
    distinct, where = np.unique(values, return_inverse=True)
    moved = distinct * 10.0**places
    return np.array([float(f"{value:.15g}") for value in moved.tolist()])[where]


def takes_fractions(
    variable: Variable, origin_format: int, header: str, values: Floats, are_percents: bool
) -> bool:
    """Whether `values` are to be divided by 100. `are_percents` if their cells had the sign."""
    if "%" in variable.unit:
        if origin_format != 1 or variable.low is None:
            return False
    elif variable.unit or not are_percents:
        return False
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    # A bare number or two may simply lie far outside the range, and is flagged as that.
    if len(np.unique(sizes)) < (1 if are_percents else 3):
        return False
    as_shown, as_fractions = _possible_readings(variable, sizes)
    if as_shown != as_fractions:
        return as_fractions
    if not are_percents:
        return False
    example = float(np.median(sizes))
    known = "" if variable.low is None else f" Its range is {variable.low:g} to {variable.high:g}."
    raise Question(
        f"{header} holds percentages, and the formula does not say how it takes them.{known}",
        header,
        [
            Answer(f"it takes {example:g}% as {example:g}", "percents", [header]),
            Answer(f"it takes {example:g}% as {example / 100:g}", "fractions", [header]),
        ],
    )


def _possible_readings(variable: Variable, sizes: Floats) -> tuple[bool, bool]:
    if variable.low is None or variable.high is None:
        return True, True
    bottom, top = max(variable.low, -variable.high, 0), max(-variable.low, variable.high)
    if top > _REACH:
        return True, False
    size = float(np.quantile(sizes, 0.75))
    # Fractions past 1 are rare, and so are several rows that all lie in a corner of the range.
    least = top / 20 if top > 1 else top / 50 if len(np.unique(sizes)) >= 3 else 0
    return (
        bottom / _REACH <= size <= top * _REACH,
        max(bottom / _REACH, least) <= size / 100 <= top * _REACH,
    )


def as_fitted(formula: Any, X: Any) -> Any:
    """`X`, with the columns that its `attrs["percentages"]` lists on the formula's scale."""
    if headers := list(_held_as_fractions(formula, formula.used_inputs, X).values()):
        X = X.assign(**{header: shifted(X[header].to_numpy(np.float64), -2) for header in headers})
        X.attrs = {
            **X.attrs,
            "percentages": [h for h in X.attrs["percentages"] if h not in headers],
        }
    return X


def in_percents(formula: Any, X: Any, y: Any) -> Any:
    """The formula, converted to take and give percentages wherever those measurements have them."""
    measured = y.to_frame(formula.output.name)
    is_percent = y.name in y.attrs.get("percentages", ())
    measured.attrs = {"percentages": list(measured) if is_percent else []}
    held = _held_as_fractions(formula, formula.used_inputs, X)
    held |= _held_as_fractions(formula, [formula.output], measured)
    if not held:
        return formula
    variables = (*formula.inputs, formula.output)
    *inputs, output = (replace(v, unit="m/m") if v in held else v for v in variables)
    ratios = replace(formula, inputs=tuple(inputs), output=output)
    return ratios.convert({v.symbol: "%" for v in held})


def _held_as_fractions(formula: Any, wanted: Iterable[Variable], X: Any) -> dict[Variable, str]:
    percentages = getattr(X, "attrs", {}).get("percentages")
    if not percentages or not hasattr(X, "columns"):
        return {}
    variables, needed = [*formula.inputs, formula.output], {v.symbol for v in wanted}
    return {
        v: header
        for v, header in match_columns(variables, list(map(str, X)), needed).items()
        if header in percentages
        and not v.category
        and takes_fractions(v, formula.origin_format, header, X[header].to_numpy(np.float64), True)
    }
