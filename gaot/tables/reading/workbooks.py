"""One sheet of an xlsx, xls or ods workbook as a Grid."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import python_calamine as calamine

from gaot.tables.reading.cells import Mark, Percent, is_date, spelled, text_of
from gaot.tables.reading.expansion import check_expansion
from gaot.tables.reading.grid import Body, body_of
from gaot.tables.reading.limits import MAX_WORKBOOK_CELLS, check_size
from gaot.tables.reading.percent_cells import MARK, percent_cells_in_xls, unmark, with_marked_cells
from gaot_formulas.errors import GaotError, spell
from gaot_formulas.names.naming import find_name, listing, matching_names

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# A sheet with this many numbers near its top is a table, whatever the others hold.
_NUMBERS_OF_A_TABLE = 100


def is_workbook(data: bytes) -> bool:
    """By its content, since instruments often write text into a file called .xls."""
    return data.startswith((_ZIP, _OLD_EXCEL))


def sheets_in(path: Path) -> list[str]:
    """Those that a user sees, whatever they hold. Any other file, or a damaged one, has none."""
    with suppress(OSError, calamine.CalamineError), path.open("rb") as file:
        if is_workbook(file.read(len(_OLD_EXCEL))):
            file.seek(0)
            with calamine.load_workbook(file) as workbook:
                return _visible(workbook)
    return []


def _visible(workbook: calamine.CalamineWorkbook) -> list[str]:
    return [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == calamine.SheetVisibleEnum.Visible
        and sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ]


class SheetGrid:
    delimiter = encoding_note = ""

    def __init__(
        self, data: bytes, name: str, sheet: str | int | None, columns: Sequence[str] = ()
    ) -> None:
        """Where no `sheet` is named, one that has one of those `columns` is preferred."""
        self._name, self._columns = name, columns
        self.notes: list[str] = []
        self._is_ods, marked = False, None
        try:
            if data.startswith(_ZIP):
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    check_expansion(archive, name)
                    self._is_ods = "content.xml" in archive.namelist()
                    marked = with_marked_cells(archive)
            with calamine.load_workbook(io.BytesIO(marked or data)) as workbook:
                chosen = self._open(workbook, sheet)
        except calamine.PasswordError:
            raise GaotError(f"{name} has a password; save a copy without one.") from None
        except (
            calamine.CalamineError,
            zipfile.BadZipFile,
            zlib.error,
            ParseError,
            RuntimeError,
        ) as error:
            raise self._damaged(error) from None
        self.sheet, self.description = chosen.name, f"{name} (sheet {chosen.name!r})"
        self._rows: list[list[Any]] = chosen.to_python(skip_empty_area=False, preserve_errors=True)
        for row in self._rows:
            if calamine.CellError in map(type, row):
                row[:] = (str(c) if isinstance(c, calamine.CellError) else c for c in row)
        try:
            if marked:
                unmark(self._rows)
            elif data.startswith(_OLD_EXCEL):
                for number, k in percent_cells_in_xls(data, chosen.name):
                    self._rows[number][k] = Percent.of_fraction(self._rows[number][k])
        except Exception as error:  # xlrd raises many kinds of error on a damaged file.
            raise self._damaged(error) from None
        self.width = len(self._rows[0]) if self._rows else 0
        self._merged = [] if self._is_ods else chosen.merged_cell_ranges

    def _damaged(self, error: Exception) -> GaotError:
        return GaotError(
            f"Cannot read {self._name} as a workbook ({error}). Save it again as xlsx or CSV."
        )

    def _open(
        self, workbook: calamine.CalamineWorkbook, wanted: str | int | None
    ) -> calamine.CalamineSheet:
        names = workbook.sheet_names
        if wanted is not None:
            text = str(wanted)
            by_number = text not in names and text.isdecimal() and 1 <= int(text) <= len(names)
            name = names[int(text) - 1] if by_number else find_name(text, names, "sheet")
            return self._sheet(workbook, name)
        visible, sheets = _visible(workbook), []
        for name in visible:
            if (sheet := self._sheet(workbook, name)).end is not None:
                sheets.append((sheet, *self._merits(sheet)))
                if sheets[-1][1] and sheets[-1][2] >= _NUMBERS_OF_A_TABLE:
                    break
        if not sheets:
            raise GaotError(f"{self._name} is empty.")
        most = max(numbers for _, _, numbers in sheets)
        # The first that has the columns, unless it is small beside another, as notes and sums are.
        best = max(sheets, key=lambda each: (each[1] and each[2] > 0, 4 * each[2] >= most))[0]
        if others := [name for name in visible if name != best.name]:
            self.notes.append(
                f"Other sheets, for {spell('sheet')}: {listing(map(repr, others), 8)}."
            )
        return best

    def _merits(self, sheet: calamine.CalamineSheet) -> tuple[bool, float]:
        """Whether it has a wanted column, and how many numbers it has near its top."""
        rows = [[text_of(cell) for cell in row if cell != ""] for row in sheet.to_python(nrows=100)]
        counts = [sum(spelled(text.removesuffix(MARK)).is_number for text in row) for row in rows]
        texts = [text for row, count in zip(rows, counts, strict=True) for text in row if not count]
        has_column = not self._columns or any(matching_names(n, texts) for n in self._columns)
        dates = (sum(map(is_date, row)) for row in rows)
        # A lone number, as of a note in a list, counts for little.
        return has_column, sum(
            n if n + d > 1 else n / 10 for n, d in zip(counts, dates, strict=True)
        )

    def _sheet(self, workbook: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=not self._is_ods)
        last_row, last_column = sheet.end or (0, 0)
        where = f"Sheet {name!r} of {self._name}"
        check_size(where, last_row + 1, last_column + 1, MAX_WORKBOOK_CELLS)
        return sheet

    def rows(self) -> Iterator[list[Any]]:
        return iter(self._rows)

    def body(self, first_row: int, last_row: int | None, decimal: Mark | None) -> Body:
        frame = body_of(self._rows, first_row, last_row).cells
        # A value merged down over several rows belongs to each of them.
        for (top, left), (bottom, _) in self._merged:
            if top < bottom and top + 1 in frame.index and left in frame.columns:
                frame.loc[top + 1 : bottom + 1, left] = self._rows[top][left]
        return Body(frame, {})
