"""What a formula rests on, as a quality manual states it: the data, the tests and the error."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from gaot_formulas.exports.digits import digits
from gaot_formulas.exports.legend import one_line
from gaot_formulas.formula import Formula

_ERRORS = {
    "cross_validation": "In cross-validation on {}",
    "held_out": "On {} held out from the fit",
    "fitted": "On the {} that it was fitted to",
    "with_set_aside": "With the tests that were set aside, on {}",
}


def basis(formula: Formula) -> list[str]:
    """Sentences from the formula's own record, which say so where it has none."""
    about, unit = _as_fitted(formula)
    rows = {key: int(_number(about.get(key), "rows") or 0) for key in _ERRORS}
    sentences = list(_data(about, rows))
    if any(record.kind == "update" for record in formula.history) and any(rows.values()):
        sentences.append("The formula has been updated since. These errors are from before that.")
    for key, start in _ERRORS.items():
        if (rmse := _number(about.get(key), "rmse")) is None:
            continue
        parts = [f"the root mean square error is {_amount(rmse, unit)}"]
        if (mae := _number(about[key], "mae")) is not None:
            parts.append(f"the mean absolute error is {_amount(mae, unit)}")
        if (r2 := _number(about[key], "r2")) is not None:
            parts.append(f"R² is {r2:.{2 if r2 < 0.99 else 4}f}".replace("-", "−"))
        sentences.append(f"{start.format(_tests(rows[key]))}, {', '.join(parts)}.")
    if not (sentences or formula.history):
        sentences.append("The formula has no record of the tests behind it, or of its error.")
    if warning := about.get("warning"):
        sentences.append(str(warning))
    return [one_line(sentence, 1000) for sentence in sentences]


def _data(about: Mapping[str, Any], rows: Mapping[str, int]) -> Iterator[str]:
    if total := rows["fitted"] + rows["held_out"]:
        source = f" in {about['data']}" if about.get("data") else ""
        held = f", of which {rows['held_out']:,} were held out" if rows["held_out"] else ""
        yield f"Data: {_tests(total)}{source}{held}."
        if aside := int(_number(about, "rows_set_aside") or 0):
            yield f"Set aside as likely mistakes: a further {_tests(aside)}."
    if method := about.get("description") or about.get("method"):
        yield f"Method: {method}."


def _as_fitted(formula: Formula) -> tuple[Mapping[str, Any], str]:
    """The record of the fit, and the unit that the result had then."""
    about, unit = formula.about, formula.output.unit
    while isinstance(earlier := about.get("before_conversion"), Mapping):
        pattern = rf"(?:^|, ){formula.output.symbol} in (.*?)(?:, \w+ in |$)"
        found = re.search(pattern, str(about.get("converted_from")))
        about, unit = earlier, found[1] if found else unit
    return about, unit


def _number(record: Any, key: str) -> float | None:
    value = record.get(key) if isinstance(record, Mapping) else None
    return value if isinstance(value, int | float) and abs(value) < float("inf") else None


def _amount(value: float, unit: str) -> str:
    return f"{digits(float(f'{value:.3g}'))} {unit}".strip()


def _tests(count: int) -> str:
    return f"{count:,} test{'s' * (count != 1)}"
