"""The Calculator sheet: one set of inputs, the results, and each formula in readable form."""

from collections.abc import Mapping

import numpy as np
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from gaot_formulas.exports import legend
from gaot_formulas.exports.digits import digits
from gaot_formulas.exports.lines import broken
from gaot_formulas.exports.spreadsheet.workbook.book import Book
from gaot_formulas.exports.spreadsheet.workbook.cases import Cases
from gaot_formulas.exports.spreadsheet.workbook.model import OK, OUTSIDE, Model
from gaot_formulas.exports.spreadsheet.workbook.rows import blank_for_nan
from gaot_formulas.exports.spreadsheet.workbook.sheet import Sheet
from gaot_formulas.exports.text import equations
from gaot_formulas.region import UNLIKE
from gaot_formulas.variable import ANY_OTHER, Variable

_WIDTHS = (32, 10, 14, 13, 11, 11, 24)
_VALUE, _LOW, _HIGH, _CHECK = 2, 4, 5, 6
_NO_NUMBER, _NO_CHOICE = "Enter a number", "Choose from the list"
_MOST_ARGUMENTS = 250


def write_calculator(sheet: Sheet, book: Book, example: Cases, contents: str) -> None:
    """`contents` says what else the workbook holds that its sender should know of."""
    sheet.set_up(legend.title_for([model.formula for model in book.results]), _WIDTHS)
    subject = "The formulas" if book.results[1:] else "The formula"
    hint = f"Type in the yellow cells. {subject} should be trusted only inside the valid ranges."
    hint = hint if book.used else "This formula uses none of its inputs."
    sheet.across(1, 0, _CHECK, f"{hint} {contents}")
    row, rows = _inputs(sheet, book, example, 3) if book.shown else (2, {})
    counts = {model: _count(model, rows) for model in book.models if model.used <= rows.keys()}
    cells = {model: model.cell_formulas(model.names, count) for model, count in counts.items()}

    def calculated(model: Model, symbol: str, row: int, style: str) -> None:
        sheet.formula(row, _VALUE, cells[model][symbol], example.of[model].stored(symbol)[0], style)
        sheet.define(model.names[symbol], row, _VALUE, row, _VALUE)

    row += 1
    levels = {legend.band_level(m.formula.band) for m in book.results if m.formula.band}
    edges = [f"{levels.pop()} band" if len(levels) == 1 else "Band", "to"]
    has_edges = book.results[1:] and any(model.formula.band for model in book.results)
    _headings(sheet, row, "Result", "Unit", *(edges if has_edges else ["", ""]), "Check")
    for model in book.results:
        output, row = model.formula.output, row + 1
        _line(sheet, row, legend.plain_name(output), output.symbol, output.unit, "bold")
        if len(output.name) < _WIDTHS[0]:
            sheet.raw.set_row(row, 26)
        calculated(model, output.symbol, row, model.style("result"))
        _verdict(sheet, book, model, example, row, counts)
        row = _band(sheet, book, model, example, row)
    for model in book.of_mix:
        output, row = model.formula.output, row + 1
        _line(sheet, row, output.name, unit=output.unit)
        calculated(model, output.symbol, row, model.style("output"))
    if distances := [model for model in book.distances if model in cells]:
        row += 1
        sheet.across(row, 0, _CHECK, f'"{book.unlike}" means: {UNLIKE[0].lower()}{UNLIKE[1:]}.')
    for model in book.results:
        row = _readable_formula(sheet, book, model, row + 2)

    working = [
        (model, f"Neuron in layer {step.layer}" if step.layer else "Step", step.symbol)
        for model in cells
        for step in model.formula.steps
    ]
    working += [(m, m.formula.output.name, m.formula.output.symbol) for m in distances]
    if working:
        _headings(sheet, row + 2, "Working")
    for step_row, (model, label, symbol) in enumerate(working, start=row + 3):
        if book.results[1:] and model in book.results:
            label += f", for {legend.plain_name(model.formula.output)}"
        _line(sheet, step_row, label, symbol)
        style = model.style("working") if model in distances else "working"
        calculated(model, symbol, step_row, style)


def _count(model: Model, rows: Mapping[str, int]) -> str:
    """A formula that counts the numbers among the model's inputs."""
    if len(model.used) == len(rows):
        return "COUNT(all_inputs)"
    own = {rows[symbol] for symbol in model.used}
    firsts, lasts = (sorted(row for row in own if row + step not in own) for step in (-1, 1))
    runs = [xl_range_abs(a, _VALUE, b, _VALUE) for a, b in zip(firsts, lasts, strict=True)]
    starts = range(0, len(runs), _MOST_ARGUMENTS)
    return "+".join(f"COUNT({','.join(runs[k : k + _MOST_ARGUMENTS])})" for k in starts)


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


def _inputs(sheet: Sheet, book: Book, example: Cases, row: int) -> tuple[int, dict[str, int]]:
    """The next free row, and the row of each input."""
    _headings(sheet, row, "Input", "Unit", "Valid from", "to", "Check")
    top = row + 1
    columns = dict.fromkeys(v.category.column for v in book.shown if v.category)
    choices = {column: top + k for k, column in enumerate(columns)}
    for column, choice_row in choices.items():
        _choice(sheet, book, choice_row, column, example.texts[column][0])
    first = top + len(choices)
    for row, variable in enumerate(book.shown, start=first):
        gap = legend.between_words(*book.limits.get(variable.symbol, ())[2:])
        label = ", ".join(filter(None, [legend.quantity(variable), gap]))
        _line(sheet, row, label, variable.symbol, variable.unit)
        sheet.define(book.names[variable.symbol], row, _VALUE, row, _VALUE)
        if variable.category:
            choice = xl_rowcol_to_cell(choices[variable.category.column], _VALUE)
            stored = blank_for_nan(example.values[variable.symbol])[0]
            sheet.formula(row, _VALUE, book.coded(variable, choice), stored, "working")
        else:
            _number(sheet, book, example, row, variable)
    sheet.define("all_inputs", first, _VALUE, row, _VALUE)
    sheet.define("all_checks", top, _CHECK, row, _CHECK)
    check = xl_rowcol_to_cell(top, _CHECK, col_abs=True)
    for column_number in (_VALUE, _CHECK):
        area = (top, column_number, row, column_number)
        sheet.warn_where(area, f'=AND({check}<>"",{check}<>"{OK}")')
    sheet.raw.set_selection(top, _VALUE, top, _VALUE)
    return row + 1, {v.symbol: k for k, v in enumerate(book.shown, start=first)}


def _choice(sheet: Sheet, book: Book, row: int, column: str, text: str) -> None:
    _line(sheet, row, column)
    sheet.put(row, _VALUE, text, "text entry")
    known, cell = book.lists[book.choices[column]], xl_rowcol_to_cell(row, _VALUE)
    sheet.raw.data_validation(row, _VALUE, row, _VALUE, {"validate": "list", "source": f"={known}"})
    is_open = ANY_OTHER in book.choices[column].known
    is_unknown = f'TRIM({cell})=""' if is_open else f"SUMPRODUCT(--EXACT({cell},{known}))=0"
    check = f'=IF({is_unknown},"{_NO_CHOICE}","{OK}")'
    sheet.formula(row, _CHECK, check, OK if text else _NO_CHOICE, "indented")


def _number(sheet: Sheet, book: Book, example: Cases, row: int, variable: Variable) -> None:
    name, value = book.names[variable.symbol], float(example.values[variable.symbol][0])
    sheet.put(row, _VALUE, value, "entry")
    verdict, stored = f'"{OK}"', OK
    if limits := book.limits.get(variable.symbol):
        for column, limit in zip((_LOW, _HIGH), limits[:2], strict=True):
            sheet.put(row, column, limit, "working")
        low, high = (xl_rowcol_to_cell(row, column) for column in (_LOW, _HIGH))
        tests = f"{name}<{low},{name}>{high}"
        if gap := [digits(end).upper() for end in limits[2:]]:
            tests += f",AND({name}>{gap[0]},{name}<{gap[1]})"
        verdict = f'IF(OR({tests}),"{OUTSIDE}",{verdict})'
        stored = OUTSIDE if example.outside[variable.symbol][0] else OK
    elif variable.symbol not in book.used:
        sheet.put(row, _LOW, "Not used", "working")
    check = f'=IF(ISNUMBER({name}),{verdict},"{_NO_NUMBER}")'
    sheet.formula(row, _CHECK, check, stored if np.isfinite(value) else _NO_NUMBER, "indented")


def _verdict(
    sheet: Sheet, book: Book, model: Model, example: Cases, row: int, counts: Mapping[Model, str]
) -> None:
    names = {other: other.names for other in counts}
    check = book.check(model, names, counts[model], f'COUNTIF(all_checks,"{OUTSIDE}")>0')
    sheet.formula(row, _CHECK, f"={check}", example.verdicts(model, counts)[0], "indented")
    verdict = xl_rowcol_to_cell(row, _CHECK, col_abs=True)
    sheet.warn_where((row, _VALUE, row, _CHECK), f'={verdict}<>"{OK}"')


def _band(sheet: Sheet, book: Book, model: Model, example: Cases, row: int) -> int:
    """Under a single result, and beside each of several. Gives the last row that is filled."""
    band, output = model.formula.band, model.formula.output
    if band is None:
        return row
    name = model.names[output.symbol]
    stored = example.of[model].stored_edges()
    for side, column, edge, values in zip(
        ("low", "high"), (_LOW, _HIGH), model.edges(name), stored, strict=True
    ):
        suffix = name.removeprefix("out")
        if not book.results[1:]:
            row, column, suffix = row + 1, _VALUE, ""
            _line(sheet, row, f"{legend.band_level(band)} error band, {side}", unit=output.unit)
        text = f'=IF(ISNUMBER({name}),{edge},"")'
        sheet.formula(row, column, text, values[0], model.style("output"))
        sheet.define(f"band_{side}{suffix}", row, column, row, column)
    return row


def _readable_formula(sheet: Sheet, book: Book, model: Model, row: int) -> int:
    formula = model.formula
    heading = legend.title_for([formula]) if book.results[1:] else "Formula"
    sheet.across(row, 0, _CHECK, heading, "heading")
    *steps, result = equations(formula)
    text = "\n".join(broken(equation, width=100) for equation in (result, *steps))
    for line in text.split("\n"):
        row += 1
        sheet.put(row, 0, line, "equation")
    notes = legend.remarks(formula)
    if unused := [v.name for v in formula.inputs if v.symbol not in model.used]:
        notes.append(f"Not used by this formula: {', '.join(unused)}.")
    for note in notes:
        row += 1
        sheet.across(row, 0, _CHECK, note)
    return row
