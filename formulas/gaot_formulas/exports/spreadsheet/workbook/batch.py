"""The Batch sheet: a row for each set of inputs."""

from xlsxwriter.utility import xl_rowcol_to_cell

from gaot_formulas.exports.legend import band_level, titled
from gaot_formulas.exports.spreadsheet.workbook.columns import (
    ROW,
    Column,
    cell,
    count_of,
    widths,
    write_table,
)
from gaot_formulas.exports.spreadsheet.workbook.model import OK, Model, text_column
from gaot_formulas.exports.spreadsheet.workbook.rows import Rows, blank_for_nan
from gaot_formulas.exports.spreadsheet.workbook.sheet import Sheet
from gaot_formulas.variable import Category, Variable

_READY_ROWS = 100
# The rows of limits, above the headings; the last two only where a range has a gap.
_FIRST_LIMIT, _LIMITS = 2, ("Valid from", "Valid to", "Not between", "and")


def write_batch(sheet: Sheet, model: Model, rows: Rows) -> None:
    formula = model.formula
    fields: list[Variable | Category] = list(
        dict.fromkeys(text_column(v) if v.category else v for v in formula.inputs)
    )
    columns = [_entry_column(model, rows, field) for field in fields]
    limits = [model.limits(f) if isinstance(f, Variable) else [] for f in fields]
    limit_rows = range(_FIRST_LIMIT, _FIRST_LIMIT + max([2, *map(len, limits)]))
    headings = limit_rows.stop
    columns += _calculated_columns(model, rows, fields, columns, limit_rows)
    check = len(fields) + len(rows.edges) + 1
    # A constant would show in every empty row.
    count = max(_READY_ROWS, rows.count) if model.used else rows.count
    last = headings + count

    sheet.set_up(f"{titled(formula.output)} for many rows", widths(columns), landscape=check > 8)
    hint = (
        "Paste values into the yellow columns, over any example. For rows below row"
        f" {last + 1}, select that whole row and fill down."
    )
    sheet.across(1, 0, check, hint)
    for side, row in enumerate(limit_rows if rows.outside else ()):
        ends = [ends[side] if ends[side:] else None for ends in limits]
        sheet.put_row(row, [(value, "range") for value in (*ends, _LIMITS[side])])
    write_table(sheet, headings, columns, count)

    top, end = headings + 1, 1_048_575
    if rows.outside:
        first = f"A{top + 1}"
        test = _is_outside(first, [f"A${row + 1}" for row in limit_rows])
        is_outside = f"=ISNUMBER({first})*({test})>0"
        sheet.warn_where((top, 0, end, len(fields) - 1), is_outside)
    verdict = xl_rowcol_to_cell(top, check)
    sheet.warn_where((top, check, end, check), f'=AND({verdict}<>"",{verdict}<>"{OK}")')
    for k, field in enumerate(fields):
        if isinstance(field, Category):
            rule = {"validate": "list", "source": f"={model.lists[field]}"}
            sheet.raw.data_validation(top, k, end, k, rule)
    sheet.raw.freeze_panes(top, 0)
    # Whole columns, so that rows which are filled down later are printed too.
    sheet.raw.print_area(0, 0, end, check)
    sheet.print_table(headings, check + 1)


def _is_outside(values: str, limits: list[str]) -> str:
    """Above 0 for a value that is not valid, for single cells or rows of them."""
    low, high, *gap = limits
    test = f"ISNUMBER({low})*(({values}<{low})+({values}>{high}))"
    return f"{test}+({values}>{gap[0]})*({values}<{gap[1]})" if gap else test


def _entry_column(model: Model, rows: Rows, field: Variable | Category) -> Column:
    if isinstance(field, Category):
        return Column(field.column, "text entry", [rows.text(field, k) for k in range(rows.count)])
    heading = titled(field) + ("" if field.symbol in model.used else ", not used")
    return Column(heading, "entry", blank_for_nan(rows.values[field.symbol]))


def _calculated_columns(
    model: Model,
    rows: Rows,
    fields: list[Variable | Category],
    typed: list[Column],
    limit_rows: range,
) -> list[Column]:
    """The result, its band and its check, and then the working."""
    formula, output = model.formula, model.formula.output
    coded = [v for v in formula.used_inputs if v.category]
    working = [v.symbol for v in coded] + [step.symbol for step in formula.steps]
    first_working = len(fields) + len(rows.edges) + 2
    places = {f.symbol: k for k, f in enumerate(fields) if isinstance(f, Variable)}
    places |= {symbol: first_working + k for k, symbol in enumerate(working)}
    count, result = count_of([places[symbol] for symbol in model.used]), cell(len(fields))
    cells = {symbol: cell(k) for symbol, k in places.items()}
    steps = ":".join(cells[step.symbol] for step in formula.steps[:1] + formula.steps[1:][-1:])
    formulas = model.cell_formulas(cells, count, steps)

    columns = [
        Column(titled(output), "bold output", rows.stored(output.symbol), formulas[output.symbol])
    ]
    if formula.band:
        edges = zip(("low", "high"), model.edges(result), rows.stored_edges(), strict=True)
        for side, edge, stored in edges:
            heading = f"{band_level(formula.band)} band, {side}"
            columns.append(Column(heading, "output", stored, f'=IF(ISNUMBER({result}),{edge},"")'))
    entries = f"{cell(0)}:{cell(max(len(fields) - 1, 0))}"
    limits = [entries.replace(ROW, f"${row + 1}") for row in limit_rows]
    is_outside = f"SUMPRODUCT({_is_outside(entries, limits)})>0"
    check = f'=IF(COUNTA({entries})=0,"",{model.check(count, result, is_outside)})'
    verdicts = [
        rows.verdict(k) if any(column.values[k] != "" for column in typed) else ""
        for k in range(rows.count)
    ]
    columns.append(Column("Check", "indented", verdicts, check, width=21))
    for v in coded:
        text = model.coded(v, cell(fields.index(text_column(v))))
        columns.append(Column(v.symbol, "working", blank_for_nan(rows.values[v.symbol]), text))
    return columns + [
        Column(step.symbol, "working", rows.stored(step.symbol), formulas[step.symbol])
        for step in formula.steps
    ]
