"""A table as it was read, with the place of each cell in its file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gaot.tables.reading.cells import Mark, spelled
from gaot.tables.reading.columns import Column
from gaot.tables.reading.grid import Grid, column_letters, column_position
from gaot_formulas.arrays import Integers
from gaot_formulas.errors import GaotError
from gaot_formulas.names.naming import find_name, listing, matching_names


@dataclass(frozen=True)
class Table:
    """`rows` has the number of each row in the file, and `positions` the place of each column.

    `unnamed` are the columns that the header leaves without a name. `notes` are sentences about
    what was skipped. A bundled table has no `grid`.
    """

    description: str
    columns: Mapping[str, Column]
    positions: Mapping[str, int]
    rows: Integers
    header_row: int | None
    unnamed: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    symbols: Mapping[str, str] = field(default_factory=dict)
    grid: Grid | None = None
    first_row: int = 2
    decimal: Mark = "."

    def summary(self) -> list[str]:
        size = f"{counted(len(self.rows), 'row')}, {counted(len(self.columns), 'column')}"
        return [f"Read {self.description}: {size}.", *self.notes]

    def find(self, wanted: str) -> str:
        """The column that the user means by a name or, failing that, by its letter or number."""
        names = list(self.columns)
        if not matching_names(wanted, names):
            for number, (name, position) in enumerate(self.positions.items(), 1):
                if wanted in (self.symbols.get(name), str(number)):
                    return name
                # A letter could be taken for a symbol, unless the column has no name.
                is_nameless = self.header_row is None or name in self.unnamed
                if is_nameless and wanted.isupper() and column_position(wanted) == position:
                    return name
        return find_name(wanted, names)

    def with_text(self, names: Iterable[str]) -> "Table":
        """The table with those columns read as labels, whatever they hold."""
        labels = {name: replace(self.columns[name], is_text=True) for name in map(self.find, names)}
        return replace(self, columns={**self.columns, **labels})

    def stray_text(self, name: str, start: int = 0) -> str:
        """A sentence on the first text in a column of numbers, or "" if it has none."""
        column = self.columns[name]
        rows = start + np.flatnonzero(column.has_words[start:])
        if column.is_text or not len(rows):
            return ""
        word, row = column.word(rows[0]), self.rows[rows[0]]
        cell = f"Row {row}, column {name!r} (cell {column_letters(self.positions[name])}{row})"
        if (spelling := spelled(word)).is_number:
            readings = " or ".join(f"{value:g}" for value in spelling if not np.isnan(value))
            return f"{cell}: {word!r} could be {readings}. Say --decimal point or --decimal comma."
        others = f" There is text in {row_list(self.rows[rows[1:]])} too." if len(rows) > 1 else ""
        numeric = [c for c in self.columns.values() if not c.is_text]
        if sum(c.has_words[rows[0]] for c in numeric) > max(1, len(numeric) / 2):
            first, last = min(self.positions.values()), max(self.positions.values())
            cells = f"{column_letters(first)}{self.header_row or 1}:{column_letters(last)}{row - 1}"
            others += f" If another table starts there, say --range {cells}."
        return (
            f"{cell} holds {word[:40]!r}, which is not a number.{others} Correct it, or "
            f'count it as missing with --missing "{word[:40] if word.isprintable() else "TEXT"}".'
        )

    def check_numbers(self, names: Iterable[str]) -> None:
        for name in names:
            if message := self.stray_text(name):
                raise GaotError(message)

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(
            {n: c.texts() if c.is_text else c.numbers for n, c in self.columns.items()},
            copy=False,
        )
        units = {name: column.unit for name, column in self.columns.items() if column.unit}
        frame.attrs = {"units": units, "symbols": dict(self.symbols)}
        return frame


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def row_list(rows: Integers) -> str:
    return f"{'row' if len(rows) == 1 else 'rows'} {listing(rows.tolist(), 5)}"
