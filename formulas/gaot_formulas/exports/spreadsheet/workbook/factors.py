"""The Factors sheet: a live look-up table and a curve for each factor of a result."""

from collections.abc import Sequence

from xlsxwriter.utility import xl_rowcol_to_cell

from gaot_formulas.exports.legend import plain_name
from gaot_formulas.exports.lookup import Lookup, lookups_of
from gaot_formulas.exports.spreadsheet.printer import ExcelPrinter
from gaot_formulas.exports.spreadsheet.workbook.chart import add_curve
from gaot_formulas.exports.spreadsheet.workbook.model import Model
from gaot_formulas.exports.spreadsheet.workbook.rows import (
    ONLY_LISTED,
    SET_ASIDE,
    MeasuredRows,
    blank_for_nan,
)
from gaot_formulas.exports.spreadsheet.workbook.sheet import Sheet
from gaot_formulas.factors import ARGUMENT

_WIDTHS = (22, 22, 3, 57)
_LAST = len(_WIDTHS) - 1
_CHART_ROWS = 12


def tabled_factors(model: Model, data: MeasuredRows | None) -> list[Lookup]:
    """A row that was set aside does not widen a table."""
    if data is None:
        return lookups_of(model.formula)
    first = sum(len(data.sets.get(name, ())) for name in (ONLY_LISTED, SET_ASIDE))
    return lookups_of(model.formula, {s: data.rows.values[s][first:] for s in model.used})


def write_factors(
    sheet: Sheet, results: Sequence[tuple[Model, Sequence[Lookup]]], is_shared: bool
) -> None:
    """If the workbook `is_shared` by several results, each factor names its own."""
    sheet.set_up("The factors", _WIDTHS)
    note = "Each factor depends on one quantity. Type in a yellow cell to look up another value."
    sheet.across(1, 0, _LAST, note)
    row = 3
    for model, factors in results:
        of = f"{plain_name(model.formula.output)}: " * is_shared
        for factor in factors:
            sheet.across(row, 0, _LAST, of + factor.definition, "bold")
            _write_table(sheet, row + 1, factor)
            row += max(len(factor.arguments), _CHART_ROWS) + 3


def _write_table(sheet: Sheet, top: int, factor: Lookup) -> None:
    sheet.put_row(top, [(factor.quantity, "heading right"), (factor.name, "heading right")])
    values = factor(factor.arguments)
    style = f"output|{0:.{factor.decimals}f}" if factor.decimals is not None else "output|0.000E+00"
    pairs = zip(factor.arguments.tolist(), blank_for_nan(values), strict=True)
    for row, (argument, value) in enumerate(pairs, start=top + 1):
        cell = xl_rowcol_to_cell(row, 0)
        text = ExcelPrinter({ARGUMENT.name: cell}).expression(factor.shape)
        sheet.put(row, 0, argument, "entry")
        sheet.formula(row, 1, f'=IF(ISNUMBER({cell}),IFERROR({text},""),"")', value, style)
    add_curve(sheet, top, _LAST, factor)
