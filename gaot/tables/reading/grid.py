"""A file as rows and columns of cells, before anything is known of the table in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import pandas as pd

from gaot.tables.reading.cells import Mark
from gaot.tables.reading.limits import MAX_COLUMNS, MAX_ROWS
from gaot_formulas.errors import GaotError

_RANGE = re.compile(r"([A-Z]{1,3})([1-9]\d*)?:([A-Z]{1,3})([1-9]\d*)?")


class Grid(Protocol):
    """Rows are numbered from 1 and columns from 0. `delimiter` is empty for a workbook."""

    description: str
    delimiter: str
    width: int
    notes: list[str]

    def rows(self) -> Iterator[list[Any]]:
        """Every row as it was saved, empty ones too."""

    def frame(self, first_row: int, last_row: int | None, decimal: Mark | None) -> pd.DataFrame:
        """Those rows, indexed by row number. Cells that are plainly numbers may be converted."""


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
        raise GaotError(f"{text!r} is not a range of cells; write it like A1:E28 or A:E.")


def column_position(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**k for k, letter in enumerate(reversed(letters))) - 1


def column_letters(position: int) -> str:
    before, last = divmod(position, 26)
    return (column_letters(before - 1) if before else "") + chr(65 + last)
