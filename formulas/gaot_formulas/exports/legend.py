"""What every export says in words: the symbols, their ranges, the bounds and the band."""

import re
import textwrap
from collections.abc import Mapping
from typing import NamedTuple

from gaot_formulas.exports.digits import digits
from gaot_formulas.expression import Expr, add, call, mul
from gaot_formulas.formula import Band, Formula
from gaot_formulas.names.unit_names import split_unit
from gaot_formulas.variable import Variable

# Control characters, line separators, marks that reorder text, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]+"
)
_LONGEST_TEXT = 250
_WIDEST_COLUMN = 44
HEADINGS = ("Symbol", "Quantity", "Unit", "Valid range")


class Entry(NamedTuple):
    """A row of the table of symbols, under HEADINGS."""

    symbol: str
    quantity: str
    unit: str
    valid_range: str


def one_line(text: str, longest: int = _LONGEST_TEXT) -> str:
    """A user's text, made safe for a comment, a terminal or XML."""
    line = _UNPRINTABLE.sub(" ", text).strip()
    return line if len(line) <= longest else line[: longest - 3] + "..."


def titled(variable: Variable) -> str:
    """The name with its unit."""
    unit = one_line(variable.unit)
    return f"{plain_name(variable)} ({unit})" if unit else plain_name(variable)


def plain_name(variable: Variable) -> str:
    """The name without a unit that is shown beside it anyway."""
    return one_line(split_unit(variable.name)[0] if variable.unit else variable.name)


def quantity(variable: Variable) -> str:
    if category := variable.category:
        others = ", ".join(f'"{text}"' for text in category.known if text != category.value)
        meaning = f'1 if {category.column} is "{category.value}", 0 if it is {others or "not"}'
        return one_line(meaning, 2 * _LONGEST_TEXT)
    return plain_name(variable)


def valid_range(variable: Variable) -> str:
    if variable.category:
        return "0 or 1"
    if variable.low is None or variable.high is None:
        return ""
    return f"{variable.low:.10g} to {variable.high:.10g}"


def entries(formula: Formula, unused: bool = False) -> list[Entry]:
    """The output, and then the inputs; those that the formula ignores only if `unused`."""
    output, used = formula.output, set(formula.used_inputs)
    return [Entry(output.symbol, quantity(output), one_line(output.unit), "")] + [
        Entry(v.symbol, quantity(v), one_line(v.unit), valid_range(v) if v in used else "not used")
        for v in formula.inputs
        if unused or v in used
    ]


def table_lines(
    formula: Formula, names: Mapping[str, str], unused: bool = False, heading: str = HEADINGS[0]
) -> list[str]:
    """The table of symbols in aligned plain text."""
    rows = [(heading, *HEADINGS[1:])] + [
        (names.get(symbol, symbol), *rest) for symbol, *rest in entries(formula, unused)
    ]
    wrapped: list[tuple[str, ...]] = []
    for symbol, meaning, *rest in rows:
        first, *later = textwrap.wrap(meaning, _WIDEST_COLUMN, break_long_words=False) or [""]
        wrapped += [(symbol, first, *rest), *(("", line, "", "") for line in later)]
    columns = [column for column in zip(*wrapped, strict=True) if any(column[1:])]
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in columns]
    return [
        "  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip()
        for row in zip(*columns, strict=True)
    ]


def half_width(band: Band, prediction: Expr) -> Expr:
    return add(mul(band.slope, call("abs", prediction)) if band.slope else 0, band.constant)


def band_edges(formula: Formula, prediction: Expr) -> tuple[Expr, Expr]:
    """The band's lower and upper edge, as `predict_interval` gives them."""
    assert formula.band
    half = half_width(formula.band, prediction)
    low, high = prediction - half, prediction + half
    return (
        low if formula.floor is None else call("max", formula.floor, low),
        high if formula.ceiling is None else call("min", formula.ceiling, high),
    )


def band_level(band: Band) -> str:
    return f"{100 * band.level:.4g}%"


def band_sentence(formula: Formula, plus_minus: str = "±") -> str:
    """The band in words, or nothing if there is none."""
    band = formula.band
    if band is None:
        return ""
    width = f"{digits(band.constant)} {one_line(formula.output.unit)}".strip()
    if band.slope:
        share = f"{digits(band.slope)} * |result|"
        width = f"({width} + {share})" if band.constant else share
    limits = [name for name in ("floor", "ceiling") if getattr(formula, name) is not None]
    cut = f", cut at the {' and '.join(limits)}" if limits else ""
    return f"{band_level(band)} error band: the result {plus_minus} {width}{cut}."
