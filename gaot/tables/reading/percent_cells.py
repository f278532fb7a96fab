"""Finds the cells that a workbook shows as percentages, of which calamine tells nothing.

In xlsx and ods such cells are turned into marked text before calamine reads them, so that it alone
works out where each cell is. A workbook without them costs one look at its styles.
"""

import io
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from gaot.tables.reading.cells import Percent

# A private character, which no text of a user's ends with.
MARK = "\uf8f0"
_BUILT_IN = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_XLSX_CELL = (
    rb"""(<(?:\w+:)?c)(\s[^>]*?\bs=["'](?:%s)["'][^>]*|\ss=["'](?:%s)["'][^>]*)(?<!/)>"""
    rb"(\s*(?:<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*)?<(?:\w+:)?v>[^<]+)"
)
_XLSX_TYPE = re.compile(rb"""\st=["'](\w+)["']""")
_ODS_TYPE = b'office:value-type="percentage"'
_ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell\b[^>]*%s[^>]*" % _ODS_TYPE)
_ODS_VALUE = re.compile(rb'office:value="([^"]+)"')


def scales(number_format: str) -> bool:
    """Whether the format multiplies by 100, as 0.0% does and 0.0"%" does not."""
    return "%" in _LITERAL.sub("", number_format)


def with_marked_cells(archive: ZipFile) -> bytes | None:
    """The workbook again, or None if it has no percentages."""
    names, marked = archive.namelist(), {}
    if "content.xml" in names:
        if _ODS_TYPE in (xml := archive.read("content.xml")):
            marked["content.xml"] = _ODS_CELL.sub(_marked_in_ods, xml)
    elif "xl/styles.xml" in names and (styles := _percent_styles(archive.read("xl/styles.xml"))):
        cell = re.compile(_XLSX_CELL % (styles, styles))
        sheets = (name for name in names if "worksheets/" in name and name.endswith(".xml"))
        marked = {name: cell.sub(_marked_in_xlsx, archive.read(name)) for name in sheets}
    if not marked:
        return None
    with ZipFile(copy := io.BytesIO(), "w") as rewritten:
        for name in dict.fromkeys(names):
            if name.endswith((".xml", ".rels", "mimetype")):
                rewritten.writestr(name, marked.pop(name, b"") or archive.read(name))
    return copy.getvalue()


def _percent_styles(xml: bytes) -> bytes:
    """Their numbers, as alternatives of a pattern."""
    root = ElementTree.fromstring(xml)
    own = {f.get("numFmtId", ""): f.get("formatCode", "") for f in root.iterfind("{*}numFmts/*")}
    codes = {**_BUILT_IN, **own}
    styles = enumerate(root.iterfind("{*}cellXfs/{*}xf"))
    return b"|".join(b"%d" % k for k, xf in styles if scales(codes.get(xf.get("numFmtId", ""), "")))


def _marked_in_xlsx(cell: re.Match[bytes]) -> bytes:
    tag, attributes, content = cell.groups()
    if kind := _XLSX_TYPE.search(attributes):
        if kind[1] != b"n":
            return cell[0]
        attributes = attributes.replace(kind[0], b"")
    return b'%s%s t="str">%s%s' % (tag, attributes, content, MARK.encode())


def _marked_in_ods(cell: re.Match[bytes]) -> bytes:
    text = _ODS_VALUE.sub(rb'office:string-value="\1%s"' % MARK.encode(), cell[0])
    return text.replace(_ODS_TYPE, b'office:value-type="string"')


def unmark(rows: list[list[Any]]) -> None:
    for row in rows:
        for k, cell in enumerate(row):
            if type(cell) is str and cell.endswith(MARK):
                row[k] = Percent.of_fraction(float(cell[:-1]))


def percent_cells_in_xls(data: bytes, sheet_name: str) -> Iterator[tuple[int, int]]:
    """The row and column of each, from 0."""
    import xlrd

    log = io.StringIO()
    with xlrd.open_workbook(
        None, log, 0, file_contents=data, formatting_info=True, on_demand=True
    ) as book:
        codes = {key: form.format_str or "" for key, form in book.format_map.items()}
        styles = {
            xf.xf_index
            for xf in book.xf_list
            if not xf.is_style and scales(codes.get(xf.format_key, ""))
        }
        if styles:
            sheet = book.sheet_by_name(sheet_name)
            for row in range(sheet.nrows):
                for column, kind in enumerate(sheet.row_types(row)):
                    if kind == xlrd.XL_CELL_NUMBER and sheet.cell_xf_index(row, column) in styles:
                        yield row, column
