"""Refuses a small workbook that would fill the memory, before the workbook library opens it.

The library holds a sheet as a full rectangle, with a copy of its text in every cell.
"""

import re
from collections import Counter
from zipfile import ZipFile, ZipInfo

from gaot.tables.reading.grid import column_position
from gaot.tables.reading.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_size
from gaot_formulas.errors import GaotError

# Real sheets shrink to between a third and a hundredth.
_MOST_COMPRESSION = 300
_SMALL_BYTES = 20_000_000
_FILLED_CELL = re.compile(rb'\sr="([A-Z]{1,7})(\d{1,10})"[^<>/]*>')
_SHARED_CELL = re.compile(rb't="s"[^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<')
_END_OF_SHARED_TEXT = re.compile(rb"</(?:\w+:)?si>")
_ODS_ROW = re.compile(rb"<table:table-row\b")
_ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell\b")
_ODS_SPACES = re.compile(rb'text:c="(\d{1,18})"')


def check_expansion(archive: ZipFile, name: str) -> None:
    parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".bin"))]
    _check_bytes(name, sum(part.file_size for part in parts))
    for part in parts:
        if part.file_size > max(_SMALL_BYTES, _MOST_COMPRESSION * part.compress_size):
            raise GaotError(
                f"{name} is small but expands to {part.file_size // 10**6:,} MB, far more than "
                "a table does. Save the table as CSV."
            )
    if "content.xml" in archive.namelist():
        _check_ods(archive.read("content.xml"), name)
    else:
        _check_xlsx(archive, parts, name)


def _check_bytes(name: str, size: int) -> None:
    if size > MAX_WORKBOOK_BYTES:
        raise GaotError(
            f"{name} expands to {size / 10**9:,.1f} GB, past the limit of 1 GB. Save it as CSV."
        )


def _check_xlsx(archive: ZipFile, parts: list[ZipInfo], name: str) -> None:
    shared = b"".join(archive.read(p) for p in parts if p.filename.endswith("sharedStrings.xml"))
    lengths = [len(text) for text in _END_OF_SHARED_TEXT.split(shared)]
    for part in parts:
        # Reading a part also checks that the size it declares is true.
        xml = archive.read(part)
        if "worksheets/" not in part.filename:
            continue
        # A larger sheet is no small file, and the library's own limit on cells is enough.
        if len(xml) < _SMALL_BYTES and (cells := _FILLED_CELL.findall(xml)):
            rows = max(int(row) for _, row in cells)
            columns = max(column_position(letters.decode()) for letters in dict(cells)) + 1
            check_size(name, rows, columns, MAX_WORKBOOK_CELLS)
        if max(lengths) * xml.count(b't="s"') > MAX_WORKBOOK_BYTES:
            uses = Counter(map(int, _SHARED_CELL.findall(xml)))
            _check_bytes(name, sum(length * uses[k] for k, length in enumerate(lengths)))


def _check_ods(xml: bytes, name: str) -> None:
    """A cell or row may stand for any number of equal ones, and empty ones pad a sheet's end."""
    size = 0
    for sheet in xml.split(b"<table:table "):
        rows = height = width = 0
        for row in _ODS_ROW.split(sheet)[1:]:
            repeats = _repeats(row, b"rows")
            rows += repeats
            if b"office:value-type" not in row:
                continue
            height, columns = rows, 0
            if b"-repeated" not in row and b"text:c=" not in row:
                width = max(width, row.count(b"office:value-type"))
                continue
            for cell in _ODS_CELL.split(row)[1:]:
                count = _repeats(cell, b"columns")
                columns += count
                if b"office:value-type" in cell:
                    width = max(width, columns)
                    spaces = sum(map(int, _ODS_SPACES.findall(cell)))
                    size += (len(cell) + spaces) * count * repeats
        check_size(name, height, width, MAX_WORKBOOK_CELLS)
    _check_bytes(name, size)


def _repeats(element: bytes, of: bytes) -> int:
    match = re.match(rb"[^>]*number-%s-repeated=[\"'](\d{1,18})" % of, element)
    return int(match[1]) if match else 1
