"""Writes CSV files and workbooks whole or not at all, with text that stays text."""

import codecs
import csv
import datetime
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaot.tables.reading.cells import Percent, is_blank, spelled
from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.files import whole_file

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_SHEET_ROWS = 1_048_576
_BLOCK_ROWS = 200
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    pd.Timestamp: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write_table(frame: pd.DataFrame, path: str | PathLike[str], results: int = 0) -> None:
    """Writes a .csv, .tsv, .txt or .xlsx file without the index, in place of any that is there.

    A workbook shows few of the digits of the last `results` columns.
    """
    cells = frame.astype(object).where(frame.notna(), "")
    rows = chain([[str(name) for name in frame.columns]], cells.itertuples(index=False, name=None))
    if writable_suffix(path) == ".xlsx":
        last = range(frame.shape[1] - results, frame.shape[1])
        decimals = {k: shown_decimals(frame.iloc[:, k].to_numpy()) for k in last}
        write_sheet(rows, path, decimals=decimals)
    else:
        texts = ([str(cell) for cell in row] for row in rows)
        write_text_rows(texts, path, "," if writable_suffix(path) == ".csv" else "\t")


def shown_decimals(values: Floats) -> int:
    """The cells hold every digit, and show four of a typical value."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return min(30, max(0, 3 - math.floor(math.log10(np.median(sizes))))) if len(sizes) else 0


def writable_suffix(path: str | PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (*TEXT_SUFFIXES, ".xlsx"):
        raise GaotError(f"Cannot write {path}: end its name with .csv, .tsv, .txt or .xlsx.")
    return suffix


def write_text_rows(
    rows: Iterable[Sequence[str]], path: str | PathLike[str], delimiter: str
) -> None:
    with whole_file(path) as scratch:
        is_ascii = True
        with scratch.open("w", encoding="utf-8", newline="") as file:
            for block in text_blocks(rows, delimiter):
                is_ascii &= block.isascii()
                file.write(block)
        # Without the mark Excel shows kg/m³ as kg/mÂ³; with it, some scripts stumble.
        if not is_ascii:
            scratch.write_bytes(codecs.BOM_UTF8 + scratch.read_bytes())


def text_blocks(rows: Iterable[Sequence[str]], delimiter: str) -> Iterator[str]:
    """Delimited text, with an apostrophe before each text that a spreadsheet would calculate."""
    # Most blocks need no quotes and have no sign but those of numbers. They are only joined.
    live_sign = re.compile(
        rf"[-+](?<![^{delimiter}\s].)(?!\d*(?:[.,]\d+)?(?:e-\d+)?[{delimiter}\n])"
    )
    remaining = iter(rows)
    while block := list(islice(remaining, _BLOCK_ROWS)):
        text = "\n".join(map(delimiter.join, block)) + "\n"
        cells = text.count(delimiter) + text.count("\n")
        is_plain = cells == sum(map(len, block)) and not any(c in text for c in '"=@\r')
        if not is_plain or (("-" in text or "+" in text) and live_sign.search(text)):
            quoted = io.StringIO()
            writer = csv.writer(quoted, delimiter=delimiter, lineterminator="\n")
            writer.writerows([_inert(cell) for cell in row] for row in block)
            text = quoted.getvalue()
        yield text


def _inert(cell: str) -> str:
    text = cell.strip()
    if text.startswith(("=", "+", "-", "@")) and not (spelled(text).is_number or is_blank(text)):
        cell = f"'{cell}"
    # With Unix line ends the csv module may leave a carriage return unquoted.
    return cell.replace("\r\n", "\n").replace("\r", "\n") if "\r" in cell else cell


def check_sheet_rows(count: int) -> None:
    if count > _SHEET_ROWS:
        raise GaotError(f"A sheet holds {_SHEET_ROWS:,} rows; write a .csv file instead.")


def write_sheet(
    rows: Iterable[Sequence[Any]],
    path: str | PathLike[str],
    header_row: int = 1,
    decimals: Mapping[int, int] | None = None,
) -> None:
    """A workbook of one sheet, with the header kept in view. `decimals` to show are by column."""
    import xlsxwriter

    with whole_file(path) as scratch, scratch.open("wb") as file:
        options = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
        with xlsxwriter.Workbook(file, options) as workbook:
            sheet = workbook.add_worksheet()
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
            bold = workbook.add_format({"bold": True, "align": "right"})
            fixed = {
                k: workbook.add_format({"num_format": f"{0:.{count}f}"})
                for k, count in (decimals or {}).items()
            }
            by_type = {t: workbook.add_format({"num_format": f}) for t, f in _TIME_FORMATS.items()}
            by_type[Percent] = workbook.add_format({"num_format": "0.0###%"})
            for number, row in enumerate(rows, 1):
                check_sheet_rows(number)
                if number == header_row:
                    sheet.freeze_panes(number, 0)
                    sheet.repeat_rows(number - 1)
                    for position, name in enumerate(row):
                        sheet.set_column(position, position, min(40, max(11, len(str(name)) + 3)))
                for position, cell in enumerate(row):
                    style = (
                        bold
                        if number == header_row
                        else by_type.get(type(cell), fixed.get(position))
                    )
                    if _write_cell(sheet, number - 1, position, cell, style):
                        raise GaotError(f"A text in row {number} is too long for a sheet's cell.")


def _write_cell(sheet: Any, row: int, column: int, cell: Any, style: Any) -> int:
    """XlsxWriter's status. Its `write` would make formulas and links of texts."""
    if isinstance(cell, float) and not math.isnan(cell):
        stored = float(f"{cell / 100:.15g}") if isinstance(cell, Percent) else cell
        return int(sheet.write_number(row, column, stored, style))
    if isinstance(cell, int | datetime.date | datetime.time | datetime.timedelta):
        return int(sheet.write(row, column, cell, style))
    text = "" if isinstance(cell, float) else str(cell)
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, unless it comes in pieces.
        return int(sheet.write_rich_string(row, column, text[0], text[1], text[2:]))
    return int(sheet.write_string(row, column, text, style)) if text else 0
