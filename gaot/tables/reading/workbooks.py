"""One sheet of an xlsx, xls or ods workbook as a Grid."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import python_calamine as calamine

from gaot.tables.reading.cells import Mark, spelled, text_of
from gaot.tables.reading.expansion import check_expansion
from gaot.tables.reading.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_size
from gaot_formulas.errors import GaotError
from gaot_formulas.names.naming import find_name, listing

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# A cover sheet has a date and a job number; a table has more numbers than that.
_NUMBERS_OF_A_TABLE = 10


def is_workbook(path: Path) -> bool:
    """By its content, since instruments often write text into a file called .xls."""
    with path.open("rb") as file:
        return file.read(4) in (_ZIP, _OLD_EXCEL)


class SheetGrid:
    delimiter = ""

    def __init__(self, path: Path, sheet: str | int | None) -> None:
        self._name = path.name
        self.notes: list[str] = []
        if path.stat().st_size > MAX_WORKBOOK_BYTES:
            raise GaotError(f"{path.name} is larger than the limit of 1 GB; save it as CSV.")
        try:
            self._is_ods = False
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    check_expansion(archive, path.name)
                    self._is_ods = "content.xml" in archive.namelist()
            with calamine.load_workbook(io.BytesIO(path.read_bytes())) as workbook:
                chosen = self._open(workbook, sheet)
        except calamine.PasswordError:
            raise GaotError(f"{path.name} has a password; save a copy without one.") from None
        except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise GaotError(
                f"Cannot read {path.name} as a workbook ({error}). Save it again as xlsx or CSV."
            ) from None
        self.description = f"{path.name} (sheet {chosen.name!r})"
        self._rows: list[list[Any]] = chosen.to_python(skip_empty_area=False, preserve_errors=True)
        for row in self._rows:
            if calamine.CellError in map(type, row):
                row[:] = (str(c) if isinstance(c, calamine.CellError) else c for c in row)
        self.width = len(self._rows[0]) if self._rows else 0
        self._merged = [] if self._is_ods else chosen.merged_cell_ranges

    def _open(
        self, workbook: calamine.CalamineWorkbook, wanted: str | int | None
    ) -> calamine.CalamineSheet:
        names = workbook.sheet_names
        if wanted is not None:
            text = str(wanted)
            by_number = text not in names and text.isdecimal() and 1 <= int(text) <= len(names)
            name = names[int(text) - 1] if by_number else find_name(text, names, "sheet")
            return self._sheet(workbook, name)
        visible = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        best, most = None, -1
        for name in visible:
            sheet = self._sheet(workbook, name)
            cells = (cell for row in sheet.to_python(nrows=100) for cell in row if cell != "")
            numbers = sum(spelled(text_of(cell)).is_number for cell in cells)
            if sheet.end is not None and numbers > most:
                best, most = sheet, numbers
            if most >= _NUMBERS_OF_A_TABLE:
                break
        if best is None:
            raise GaotError(f"{self._name} is empty.")
        if others := [name for name in visible if name != best.name]:
            self.notes.append(f"Other sheets, for --sheet: {listing(map(repr, others), 8)}.")
        return best

    def _sheet(self, workbook: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=not self._is_ods)
        last_row, last_column = sheet.end or (0, 0)
        where = f"Sheet {name!r} of {self._name}"
        check_size(where, last_row + 1, last_column + 1, MAX_WORKBOOK_CELLS)
        return sheet

    def rows(self) -> Iterator[list[Any]]:
        return iter(self._rows)

    def frame(self, first_row: int, last_row: int | None, decimal: Mark | None) -> pd.DataFrame:
        rows = self._rows[first_row - 1 : last_row]
        frame = pd.DataFrame(rows, pd.RangeIndex(first_row, first_row + len(rows)), dtype=object)
        # A value merged down over several rows belongs to each of them.
        for (top, left), (bottom, _) in self._merged:
            if top < bottom and top + 1 in frame.index and left in frame.columns:
                frame.loc[top + 1 : bottom + 1, left] = self._rows[top][left]
        return frame
