"""Tables whose calculated columns repeat one formula down every row."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from xlsxwriter.utility import xl_col_to_name, xl_range

from gaot_formulas import progress
from gaot_formulas.exports.spreadsheet.cells import count_cells
from gaot_formulas.exports.spreadsheet.workbook.rows import Stored
from gaot_formulas.exports.spreadsheet.workbook.sharing import first_mark, later_mark
from gaot_formulas.exports.spreadsheet.workbook.sheet import Sheet

# Stands for the row's number in a column's formula, which is printed only once.
ROW = "@"


class Column(NamedTuple):
    """With a formula, `values` are its stored results. Rows past them are empty."""

    heading: str
    style: str
    values: Sequence[Stored]
    formula: str = ""
    width: float = 0


def cell(column: int) -> str:
    return f"{xl_col_to_name(column)}{ROW}"


def count_of(columns: Iterable[int]) -> str:
    """A formula that counts the numbers in these columns of the row."""
    return count_cells(f"{xl_col_to_name(column)}1" for column in columns).replace("1", ROW)


def widths(columns: Iterable[Column]) -> list[float]:
    """Wide enough for each heading in about three lines."""
    return [
        column.width or min(30, max(14, len(column.heading) / 2.5, _longest_word(column) + 2))
        for column in columns
    ]


def _longest_word(column: Column) -> int:
    return max(map(len, column.heading.split()), default=0)


def write_table(sheet: Sheet, heading_row: int, columns: Sequence[Column], rows: int) -> None:
    headings = (
        (c.heading, "working column" if c.style.startswith("working") else "column")
        for c in columns
    )
    sheet.put_row(heading_row, headings)
    top, groups = heading_row + 1, count()
    first, later = [""] * len(columns), [""] * len(columns)
    for position, column in enumerate(columns):
        if column.formula:
            group, area = next(groups), xl_range(top, position, top + rows - 1, position)
            first[position] = first_mark(group, area, column.formula.replace(ROW, str(top + 1)))
            later[position] = later_mark(group)
    with progress.task(f"Writing the {sheet.name} sheet") as report:
        for k in range(rows):
            if k % 200 == 0:
                report(k / rows, "")
            for position, (column, mark) in enumerate(
                zip(columns, later if k else first, strict=True)
            ):
                value = column.values[k] if k < len(column.values) else ""
                if mark:
                    sheet.formula(top + k, position, mark, value, column.style)
                else:
                    sheet.put(top + k, position, value, column.style)
