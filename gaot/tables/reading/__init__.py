"""The one reader: from a file as it was saved to a Table."""

import sys
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from gaot.tables.options import ReadOptions
from gaot.tables.reading.cells import Mark, text_of
from gaot.tables.reading.columns import Column, read_columns
from gaot.tables.reading.datasets import DATASETS, bundled_table
from gaot.tables.reading.grid import Area, Grid, column_letters
from gaot.tables.reading.headers import name_columns, own_names
from gaot.tables.reading.layout import Layout, find_layout
from gaot.tables.reading.table import Table, row_list
from gaot.tables.reading.text_files import TextGrid
from gaot.tables.reading.trimming import note_rows, side_columns, total_rows
from gaot.tables.reading.workbooks import SheetGrid, is_workbook
from gaot.tables.selecting.roles import is_named_as_id
from gaot_formulas import progress
from gaot_formulas.arrays import Flags, Integers
from gaot_formulas.errors import GaotError
from gaot_formulas.names.naming import SYMBOL, listing

_MARKS: dict[str, Mark] = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}


def read_table(
    source: str | PathLike[str],
    sheet: str | int | None = None,
    *,
    header_row: int | None = None,
    cell_range: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    missing: Sequence[str | float] | str | float = (),
    as_text: Sequence[str] = (),
) -> pd.DataFrame:
    """Every column and row of a file or a bundled table, with numbers as numbers.

    `sheet` is a name or a number from 1. `header_row` counts from 1 as a spreadsheet does, and is 0
    for no header. `cell_range` is like "A1:E28", and `decimal` is "point" or "comma". `missing` has
    more marks for no value, such as -200. Text in a column of numbers is an error unless the column
    is in `as_text`. The frame's `attrs["units"]` has the units by column name.
    """
    marks = [missing] if isinstance(missing, str | int | float) else missing
    options = ReadOptions(sheet, header_row, cell_range, encoding, decimal, marks)
    table = open_table(source, options).with_text(as_text)
    table.check_numbers(table.columns)
    return table.to_frame()


def open_table(source: str | PathLike[str], options: ReadOptions) -> Table:
    """Text among numbers is kept here, since it matters only in the columns that get used."""
    path = Path(source)
    if source in DATASETS and not path.is_file():
        if options.missing or options.cell_range or options.header_row or options.sheet:
            raise GaotError(f"{source} is a bundled table; options on reading a file do not apply.")
        return _bundled(str(source))
    if not path.is_file():
        problem = f"{path} is a folder" if path.is_dir() else f"There is no file {path}"
        raise GaotError(f"{problem}. Give a table's file, or one of: {', '.join(DATASETS)}.")
    if options.decimal is not None and options.decimal.lower() not in _MARKS:
        raise GaotError(f"The decimal mark is point or comma, not {options.decimal!r}.")
    decimal = _MARKS.get((options.decimal or "").lower())
    try:
        is_sheet = is_workbook(path)
        if progress.is_watched() and path.stat().st_size > (5 if is_sheet else 100) * 10**6:
            print(f"Reading {path.name} ...", file=sys.stderr)
        if is_sheet:
            grid: Grid = SheetGrid(path, options.sheet)
        elif options.sheet is not None:
            raise GaotError(f"{path.name} is a text file, so it has no sheet {options.sheet!r}.")
        else:
            grid = TextGrid(path, options.encoding, decimal)
    except OSError as error:
        raise GaotError(f"Cannot read {path}: {error.strerror or error}.") from None
    return table_in(grid, options, decimal)


def _bundled(name: str) -> Table:
    frame = bundled_table(name)
    units = frame.attrs["units"]
    columns = {
        str(n): Column(cells.to_numpy(copy=True), unit=units[n]) for n, cells in frame.items()
    }
    positions = {column: position for position, column in enumerate(columns)}
    rows = np.arange(len(frame)) + 2
    description = f"the bundled table {name}"
    return Table(description, columns, positions, rows, 1, symbols=frame.attrs["symbols"])


def table_in(grid: Grid, options: ReadOptions, decimal: Mark | None) -> Table:
    area = Area.parse(options.cell_range) if options.cell_range else Area()
    missing = {text_of(mark).casefold() for mark in options.missing}
    layout = find_layout(grid, area, options.header_row, missing)
    rows, columns = _read_body(grid, area, layout, missing, decimal)
    own = own_names(layout)
    notes = [*grid.notes, *_header_notes(layout, area)]

    if not options.cell_range:
        _check_row_lengths(grid, layout, rows, columns)
        aside = side_columns(columns, own)
        columns = {k: column for k, column in columns.items() if k not in aside}
        if aside:
            letters = listing(map(column_letters, aside), 8)
            notes.append(f"Skipped the cells beside the table, in {letters} (--range reads them).")
    kept: Flags = np.logical_or.reduce([column.filled for column in columns.values()])
    remarks = kept & note_rows(columns, own)
    totals = total_rows(columns, kept & ~remarks)
    kept = kept & ~remarks & ~totals
    for what, skipped in (("text", remarks), ("totals", totals)):
        if skipped.any():
            notes.append(f"Skipped the {what} in {row_list(rows[skipped])}.")
    if not kept.any():
        raise GaotError(f"{grid.description} has no rows of data under its header.")
    if not kept.all():
        rows, columns = rows[kept], {k: column.rows(kept) for k, column in columns.items()}
    columns = {k: column for k, column in columns.items() if column.filled.any() or k in own}
    if own and not options.cell_range:
        _check_for_working_cells(grid, layout, rows, columns, own)

    names = {k: name for k, (name, _) in name_columns(layout, list(columns)).items()}
    symbols = layout.symbols.texts if layout.symbols else {}
    table = Table(
        grid.description,
        {names[k]: column for k, column in columns.items()},
        {names[k]: k for k in columns},
        rows,
        layout.names.number if layout.names else None,
        frozenset(names[k] for k in columns if own and k not in own),
        tuple(notes),
        {names[k]: text for k, text in symbols.items() if k in names and SYMBOL.fullmatch(text)},
        grid=grid,
        first_row=layout.first_row,
        decimal=decimal or ("," if _marks(layout) == {","} else "."),
    )
    # Specimens 1, 2, 3a and 3b are labels, not numbers with mistakes in them.
    labels = [name for name in table.columns if table.stray_text(name) and is_named_as_id(name)]
    return table.with_text(labels)


def _read_body(
    grid: Grid, area: Area, layout: Layout, missing: set[str], decimal: Mark | None
) -> tuple[Integers, dict[int, Column]]:
    """The row numbers, and each column that has a name or a value."""
    marks = _marks(layout) if grid.delimiter else set()
    if grid.delimiter == "," and "," not in marks:
        plain: Mark | None = "."
    else:
        plain = min(marks) if len(marks) == 1 else None
    frame = grid.frame(layout.first_row, area.last_row, decimal or plain)
    positions = [position for position in range(frame.shape[1]) if position in area.columns]
    units = {k: unit for k, (_, unit) in name_columns(layout, positions).items()}
    columns = read_columns(frame, units, missing, decimal, marks, grid.delimiter == ";")
    own = own_names(layout)
    columns = {k: column for k, column in columns.items() if k in own or column.filled.any()}
    if not columns or frame.empty:
        raise GaotError(f"{grid.description} has no rows of data under its header.")
    return frame.index.to_numpy(), columns


def _marks(layout: Layout) -> set[Mark]:
    return {mark for row in layout.head for mark in row.marks}


def _header_notes(layout: Layout, area: Area) -> list[str]:
    if layout.names is None:
        start = f"The numbers start in row {layout.first_row} with no header"
        return [f"{start}, so the columns are called x1, x2, ... (--header-row names one)."]
    if layout.first_row == area.first_row + 1:
        return []
    parts = {"symbols": layout.symbols, "units": layout.units}
    others = "".join(f", {what} in row {row.number}" for what, row in parts.items() if row)
    where = f"Names are in row {layout.names.number}{others}, and data from row {layout.first_row}"
    return [f"{where} (--header-row changes that)."]


def _check_row_lengths(
    grid: Grid, layout: Layout, rows: Integers, columns: Mapping[int, Column]
) -> None:
    """One separator too many moves every later cell of its row into the wrong column."""
    if not grid.delimiter or not layout.head:
        return
    lengths = [row.length for row in layout.head if row.numbers] or [grid.width]
    width = layout.names.length if layout.names else max(lengths, key=lengths.count)
    width = max(width, layout.groups.length if layout.groups else 0)
    if width in columns:
        row = rows[columns[width].filled][0]
        cells = f"A{layout.names.number if layout.names else layout.first_row}"
        raise GaotError(
            f"Row {row} of {grid.description} has more than the {width} cells of the first row. "
            "Look for a separator or a decimal comma too many, or a name too few; if the extra "
            f"cells are only notes, say --range {cells}:{column_letters(width - 1)}{rows[-1]}."
        )


def _check_for_working_cells(
    grid: Grid,
    layout: Layout,
    rows: Integers,
    columns: Mapping[int, Column],
    own: Mapping[int, str],
) -> None:
    """Calculations that touch the table give themselves away by copying one of its columns."""
    assert layout.names is not None
    body = {k for row in layout.head[:5] for k in row.numbers}
    if not any(k not in own and k > min(own) for k in body):
        return
    seen: set[bytes] = set()
    for position, column in columns.items():
        values = column.numbers[:1000]
        if values.tobytes() in seen and np.isfinite(values).any() and np.nanstd(values) > 0:
            first, last = column_letters(min(columns)), column_letters(position - 1)
            raise GaotError(
                f"{grid.description} has working cells beside its data, and column "
                f"{column_letters(position)} repeats an earlier one. Say which cells are the "
                f"table, probably with --range {first}{layout.names.number}:{last}{rows[-1]}."
            )
        seen.add(values.tobytes())
