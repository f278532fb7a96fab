"""What units mean, through Pint: conversion factors and dimensional consistency."""

import re
import tokenize
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.evaluation import evaluate
from gaot_formulas.expression import Call, Expr, Number, Symbol, symbols_in
from gaot_formulas.formula import Formula, Step
from gaot_formulas.variable import Variable

BASE_DIMENSIONS = ("length", "mass", "time", "temperature", "current", "substance", "luminosity")

# Engineers' spellings, in lower case, that Pint lacks or reads as something else.
_SPELLINGS = {
    "mpa": "MPa", "kpa": "kPa", "gpa": "GPa", "kn": "kN", "knm": "kN*m",
    "cy": "(yd**3)", "cum": "(m**3)", "pcy": "(lb/yd**3)", "pcf": "(lb/ft**3)",
    "psf": "(lbf/ft**2)", "ksf": "(kip/ft**2)", "lbs": "lb", "kips": "kip", "psi": "psi",
    "ksi": "ksi", "kg": "kg", "cm": "cm", "mm": "mm", "in": "inch", "hrs": "hour", "mins": "minute",
    "yrs": "year", "tage": "day", "days": "day", "day": "day", "pct": "percent", "rev": "turn",
    "microstrain": "ppm", "με": "ppm", "degc": "degC", "degf": "degF", "cycles": "count",
}  # fmt: skip
_WORD = r"[^\W\d_]+"
_PART = rf"\(*(?:1|{_WORD}(?:\*\*-?[1-9])?)\)*"
_UNIT = re.compile(rf"{_PART}(?:[*/]{_PART})*")
_LONGEST = 60


class Dimensions(NamedTuple):
    """For each variable, a row of exponents of BASE_DIMENSIONS, and its unit's size in SI."""

    exponents: Floats
    scales: Floats


def conversion(source: str, target: str) -> tuple[float, float]:
    """The factor and offset such that a value in `source` is factor·value + offset in `target`."""
    import pint

    old, new = _unit(source), _unit(target)
    try:
        offset, far = (float(_registry().convert(value, old, new)) for value in (0.0, 1e6))
    except pint.PintError:
        raise GaotError(f"{source} cannot be converted to {target}.") from None
    return float(f"{(far - offset) / 1e6:.15g}"), float(f"{offset:.13g}")


def dimensions_of(variables: Sequence[Variable], derived: Sequence[Step] = ()) -> Dimensions:
    """A variable with no unit is a pure number, unless it is one of the `derived` steps.

    A temperature in °C or °F counts from its own zero.
    """
    known = {v.symbol: _dimension(v) for v in variables}
    for step in derived:
        known[step.symbol] = _propagated(step.value, known, step.symbol)
    rows = np.array([known[v.symbol] for v in variables]).reshape(-1, len(BASE_DIMENSIONS) + 1)
    scales = [float(f"{10**power:.13g}") for power in rows[:, -1]]
    return Dimensions(rows[:, :-1], np.array(scales))


def check_dimensions(formula: Formula) -> None:
    """Raises GaotError, with the reason, unless the formula is consistent with pure constants."""
    known = {v.symbol: _dimension(v) for v in formula.used_inputs}
    for step in formula.steps:
        known[step.symbol] = _propagated(step.value, known, step.symbol)
    found = _propagated(formula.result, known, formula.output.symbol)
    if not _is_same(found, wanted := _dimension(formula.output)):
        raise GaotError(
            f"{formula.output.symbol} is {_words(wanted)}, but its formula is {_words(found)}."
        )


def is_consistent(formula: Formula) -> bool:
    """Whether `check_dimensions` passes. A unit that cannot be read is still an error."""
    dimensions_of([*formula.used_inputs, formula.output])
    try:
        check_dimensions(formula)
    except GaotError:
        return False
    return True


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@cache
def _unit(text: str) -> Any:
    import pint

    plain = unicodedata.normalize("NFKC", text.replace("º", "°")).strip().removesuffix(".")
    plain = re.sub(r"(?i)(?:°|deg(?:rees?)?)\s?([CF])\b", r"deg\1", plain)
    plain = re.sub(r"(?i)^(?:wt|vol)\.?\s?%", "%", plain).replace("−", "-")
    plain = plain.replace("%", "percent").replace("‰", "permille").replace("°", "degree")
    plain = re.sub(r"\s*(?:/|\bper\b)\s*", "/", plain).replace("**", "^")
    plain = re.sub(r"\s*[·⋅*.]\s*|\s+", "*", plain)
    plain = re.sub(r"(?<=[^\W\d_])\^?(-?\d)", r"**\1", plain)
    if plain in ("", "-", "1"):
        return _registry().dimensionless
    if re.search(r"(?i)\btons?\b", plain):
        raise GaotError(f"The unit {text!r} is ambiguous; write tonne or short_ton.")
    # Pint evaluates arithmetic, so it is given nothing but names and small powers.
    if len(plain) <= _LONGEST and _UNIT.fullmatch(plain.replace("_", "")) and plain != "dB":
        try:
            return _registry().parse_units(re.sub(r"[^\W\d]+", _respelled, plain))
        except (pint.PintError, ValueError, SyntaxError, AssertionError, tokenize.TokenError):
            pass
    raise GaotError(f"Cannot read the unit {text!r}; write it like kg/m3, MPa, N/mm2 or degC.")


def _respelled(word: re.Match[str]) -> str:
    if word[0] in ("Nm", "Nmm"):
        return f"(N*{word[0][1:]})"
    return _SPELLINGS.get(word[0].lower(), word[0])


def _dimension(variable: Variable) -> Floats:
    """The exponents and then log10 of the scale, so that a product's is the sum of its factors'."""
    try:
        unit = _unit(variable.unit)
    except GaotError as error:
        raise GaotError(f"{variable.name}: {error}") from None
    scale, _ = _registry().get_base_units(unit, check_nonmult=False, system="mks")
    exponents = [float(unit.dimensionality[f"[{name}]"]) for name in BASE_DIMENSIONS]
    return np.array([*exponents, np.log10(float(scale))])


def _propagated(node: Expr, known: Mapping[str, Floats], place: str) -> Floats:
    pure = np.zeros(len(BASE_DIMENSIONS) + 1)
    if isinstance(node, Symbol):
        return known[node.name]
    if not isinstance(node, Call):
        return pure
    # Zero is zero in any unit.
    args = [_propagated(a, known, place) for a in node.args if a != Number(0.0)] or [pure]
    if node.operator == "mul":
        return np.asarray(sum(args))
    if node.operator == "pow" and not symbols_in(node.args[1]):
        return args[0] * evaluate(node.args[1], {})
    if node.operator in ("add", "min", "max", "abs"):
        for arg in args:
            if not _is_same(arg, args[0]):
                raise GaotError(f"{place} adds or compares {_words(args[0])} and {_words(arg)}.")
        return args[0]
    for arg in args:
        if not _is_same(arg, pure):
            name = {"log": "ln", "pow": "a variable power"}.get(node.operator, node.operator)
            raise GaotError(f"In {place}, {name} takes {_words(arg)}, and needs a pure number.")
    return pure


def _is_same(first: Floats, second: Floats) -> bool:
    return bool(np.abs(first - second)[:-1].max() < 1e-9)


def _words(dimension: Floats) -> str:
    powers = zip(BASE_DIMENSIONS, dimension, strict=False)
    parts = [name + (f"^{p:.4g}" if p != 1 else "") for name, p in powers if abs(p) > 1e-9]
    return " * ".join(parts) or "a pure number"
