"""The Calculator sheet: one set of inputs, the result, and the formula in readable form."""

import numpy as np
from xlsxwriter.utility import xl_rowcol_to_cell

from gaot_formulas.exports import legend
from gaot_formulas.exports.digits import digits
from gaot_formulas.exports.lines import broken
from gaot_formulas.exports.spreadsheet.workbook.model import OK, OUTSIDE, Model, text_column
from gaot_formulas.exports.spreadsheet.workbook.rows import Rows, blank_for_nan
from gaot_formulas.exports.spreadsheet.workbook.sheet import Sheet
from gaot_formulas.exports.text import equations
from gaot_formulas.variable import Category, Variable

_WIDTHS = (32, 10, 14, 11, 11, 11, 21)
_VALUE, _LOW, _HIGH, _CHECK = 2, 4, 5, 6
_COUNT = "COUNT(all_inputs)"
_NO_NUMBER, _NO_CHOICE = "Enter a number", "Choose from the list"


def write_calculator(sheet: Sheet, model: Model, example: Rows, contents: str) -> None:
    """`contents` says what else the workbook holds that its sender should know of."""
    formula = model.formula
    sheet.set_up(f"Formula for {legend.titled(formula.output)}", _WIDTHS)
    hint = "Type in the yellow cells. The formula should be trusted only inside the valid ranges."
    hint = hint if model.used else "This formula uses none of its inputs."
    sheet.across(1, 0, _CHECK, f"{hint} {contents}")
    row = _inputs(sheet, model, example, 3) if model.used else 2
    cells = model.cell_formulas(model.names, _COUNT)
    row = _result(sheet, model, example, row + 1, cells[formula.output.symbol])
    row = _readable_formula(sheet, model, row + 1)
    if formula.steps:
        _headings(sheet, row + 1, "Working")
    for step_row, step in enumerate(formula.steps, start=row + 2):
        _line(
            sheet, step_row, f"Neuron in layer {step.layer}" if step.layer else "Step", step.symbol
        )
        sheet.formula(
            step_row, _VALUE, cells[step.symbol], example.stored(step.symbol)[0], "working"
        )
        sheet.define(model.names[step.symbol], step_row, _VALUE, step_row, _VALUE)


def _headings(sheet: Sheet, row: int, first: str, *last: str) -> None:
    unit, low, high, check = last or ("", "", "", "")
    texts = (first, "Symbol", "Value", unit, low, high, check)
    sides = ("", "", " right", " indented", " right", " right", " indented")
    sheet.put_row(row, ((text, f"heading{side}") for text, side in zip(texts, sides, strict=True)))


def _line(
    sheet: Sheet, row: int, label: str, symbol: str = "", unit: str = "", style: str = "wrapped"
) -> None:
    rest = [(None, "text")] * 3
    sheet.put_row(
        row, [(label, style), (symbol, "wrapped"), (None, "text"), (unit, "indented"), *rest]
    )


def _inputs(sheet: Sheet, model: Model, example: Rows, row: int) -> int:
    _headings(sheet, row, "Input", "Unit", "Valid from", "to", "Check")
    top, used = row + 1, model.formula.used_inputs
    columns = dict.fromkeys(text_column(v) for v in used if v.category)
    choices = {column: top + k for k, column in enumerate(columns)}
    for column, choice_row in choices.items():
        _choice(sheet, model, choice_row, column, example.text(column, 0))
    first = top + len(choices)
    for row, variable in enumerate(used, start=first):
        label = ", ".join(filter(None, [legend.quantity(variable), legend.gap_words(variable)]))
        _line(sheet, row, label, variable.symbol, variable.unit)
        sheet.define(model.names[variable.symbol], row, _VALUE, row, _VALUE)
        if variable.category:
            choice = xl_rowcol_to_cell(choices[text_column(variable)], _VALUE)
            stored = blank_for_nan(example.values[variable.symbol])[0]
            sheet.formula(row, _VALUE, model.coded(variable, choice), stored, "working")
        else:
            _number(sheet, model, example, row, variable)
    sheet.define("all_inputs", first, _VALUE, row, _VALUE)
    sheet.define("all_checks", top, _CHECK, row, _CHECK)
    check = xl_rowcol_to_cell(top, _CHECK, col_abs=True)
    for column_number in (_VALUE, _CHECK):
        area = (top, column_number, row, column_number)
        sheet.warn_where(area, f'=AND({check}<>"",{check}<>"{OK}")')
    sheet.raw.set_selection(top, _VALUE, top, _VALUE)
    return row + 1


def _choice(sheet: Sheet, model: Model, row: int, column: Category, text: str) -> None:
    _line(sheet, row, column.column)
    sheet.put(row, _VALUE, text, "text entry")
    known, cell = model.lists[column], xl_rowcol_to_cell(row, _VALUE)
    sheet.raw.data_validation(row, _VALUE, row, _VALUE, {"validate": "list", "source": f"={known}"})
    check = f'=IF(SUMPRODUCT(--EXACT({cell},{known}))=0,"{_NO_CHOICE}","{OK}")'
    sheet.formula(row, _CHECK, check, OK if text else _NO_CHOICE, "indented")


def _number(sheet: Sheet, model: Model, example: Rows, row: int, variable: Variable) -> None:
    name, value = model.names[variable.symbol], float(example.values[variable.symbol][0])
    sheet.put(row, _VALUE, value, "entry")
    verdict, stored = f'"{OK}"', OK
    if variable.symbol in example.outside:
        limits = model.limits(variable)
        for column, limit in zip((_LOW, _HIGH), limits[:2], strict=True):
            sheet.put(row, column, limit, "working")
        low, high = (xl_rowcol_to_cell(row, column) for column in (_LOW, _HIGH))
        tests = f"{name}<{low},{name}>{high}"
        if gap := [digits(end).upper() for end in limits[2:]]:
            tests += f",AND({name}>{gap[0]},{name}<{gap[1]})"
        verdict = f'IF(OR({tests}),"{OUTSIDE}",{verdict})'
        stored = OUTSIDE if example.outside[variable.symbol][0] else OK
    check = f'=IF(ISNUMBER({name}),{verdict},"{_NO_NUMBER}")'
    sheet.formula(row, _CHECK, check, stored if np.isfinite(value) else _NO_NUMBER, "indented")


def _result(sheet: Sheet, model: Model, example: Rows, row: int, cell_formula: str) -> int:
    formula, output = model.formula, model.formula.output
    name = model.names[output.symbol]
    _headings(sheet, row, "Result", "Unit", "", "", "Check")
    row += 1
    _line(sheet, row, legend.plain_name(output), output.symbol, output.unit, "bold")
    if len(output.name) < _WIDTHS[0]:
        sheet.raw.set_row(row, 26)
    sheet.formula(row, _VALUE, cell_formula, example.stored(output.symbol)[0], "result")
    sheet.define(name, row, _VALUE, row, _VALUE)
    check = model.check(_COUNT, name, f'COUNTIF(all_checks,"{OUTSIDE}")>0')
    sheet.formula(row, _CHECK, f"={check}", example.verdict(0), "indented")
    verdict = xl_rowcol_to_cell(row, _CHECK, col_abs=True)
    sheet.warn_where((row, _VALUE, row, _CHECK), f'={verdict}<>"{OK}"')
    if formula.band:
        edges = zip(("low", "high"), model.edges(name), example.stored_edges(), strict=True)
        for side, edge, stored in edges:
            row += 1
            label = f"{legend.band_level(formula.band)} error band, {side}"
            _line(sheet, row, label, unit=output.unit)
            sheet.formula(row, _VALUE, f'=IF(ISNUMBER({name}),{edge},"")', stored[0], "output")
            sheet.define(f"band_{side}", row, _VALUE, row, _VALUE)
    return row + 1


def _readable_formula(sheet: Sheet, model: Model, row: int) -> int:
    formula = model.formula
    sheet.put_row(row, [("Formula", "heading"), *[(None, "heading")] * _CHECK])
    *steps, result = equations(formula)
    text = "\n".join(broken(equation, width=100) for equation in (result, *steps))
    for line in text.split("\n"):
        row += 1
        sheet.put(row, 0, line, "equation")
    notes = legend.remarks(formula)
    if unused := [v.name for v in formula.inputs if v.symbol not in model.used]:
        notes.append(f"Not used by this formula: {', '.join(unused)}.")
    row += bool(notes)
    for note in notes:
        row += 1
        sheet.across(row, 0, _CHECK, note)
    return row + 1
