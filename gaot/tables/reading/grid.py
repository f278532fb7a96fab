"""A file as rows and columns of cells, before anything is known of the table in it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple, Protocol

import pandas as pd

from gaot.tables.reading.cells import Mark
from gaot.tables.reading.limits import MAX_COLUMNS, MAX_ROWS, check_size
from gaot_formulas.arrays import Integers
from gaot_formulas.errors import GaotError

_RANGE = re.compile(r"([A-Z]{1,3})([1-9]\d*)?:([A-Z]{1,3})([1-9]\d*)?")


# What stood in a cell that has no value, if not a word such as n/a.
BLANK, DASH = 1, 2


class Body(NamedTuple):
    """Cells indexed by row number. NaN was a blank, unless `gaps` has the codes of its column."""

    cells: pd.DataFrame
    gaps: Mapping[int, Integers]


class Grid(Protocol):
    """Rows are numbered from 1 and columns from 0. `delimiter` is empty for a workbook."""

    description: str
    delimiter: str
    width: int
    notes: list[str]
    encoding_note: str

    def rows(self) -> Iterator[list[Any]]:
        """Every row as it was saved, empty ones too."""

    def body(self, first_row: int, last_row: int | None, decimal: Mark | None) -> Body:
        """Those rows. Cells that are plainly numbers may be converted."""


class TurnedGrid:
    """A grid whose columns have become its rows."""

    def __init__(self, grid: Grid) -> None:
        self.description, self.delimiter = grid.description, grid.delimiter
        self.encoding_note = grid.encoding_note
        self.notes = [*grid.notes, "Transposed: from here on, row 2 means the file's column B."]
        rows: list[list[Any]] = []
        for row in grid.rows():
            rows.append(row)
            check_size(f"Once transposed, {grid.description}", len(row), len(rows))
        self._rows = list(map(list, zip_longest(*rows, fillvalue="")))
        self.width = len(rows)

    def rows(self) -> Iterator[list[Any]]:
        return map(list, self._rows)

    def body(self, first_row: int, last_row: int | None, decimal: Mark | None) -> Body:
        return body_of(self._rows, first_row, last_row)


def body_of(rows: list[list[Any]], first_row: int, last_row: int | None) -> Body:
    rows = rows[first_row - 1 : last_row]
    return Body(
        pd.DataFrame(rows, pd.RangeIndex(first_row, first_row + len(rows)), dtype=object), {}
    )


@dataclass(frozen=True)
class Area:
    """The cells to read. The default is the whole sheet."""

    first_row: int = 1
    last_row: int | None = None
    columns: range = range(MAX_COLUMNS)

    @staticmethod
    def parse(text: str) -> "Area":
        match = _RANGE.fullmatch(re.sub(r"[\s$]", "", text.upper()))
        if match:
            first_row, last_row = int(match[2] or 1), int(match[4] or 2 * MAX_ROWS)
            columns = range(column_position(match[1]), column_position(match[3]) + 1)
            if columns and first_row <= last_row:
                return Area(first_row, last_row, columns)
        raise GaotError(
            f"{text!r} is not a range of cells; write it like A1:E28 or A:E.", "cell_range"
        )

    def turned(self) -> "Area":
        columns = range(self.first_row - 1, min(self.last_row or MAX_COLUMNS, MAX_COLUMNS))
        return Area(self.columns.start + 1, self.columns.stop, columns)


def column_position(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**k for k, letter in enumerate(reversed(letters))) - 1


def column_letters(position: int) -> str:
    before, last = divmod(position, 26)
    return (column_letters(before - 1) if before else "") + chr(65 + last)
