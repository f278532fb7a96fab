"""Stores a column's formula once for all its rows, as Excel does when it is filled down.

XlsxWriter has no call for such shared formulas, so cells get marks that are then replaced.
"""

import re
import zipfile
from io import BytesIO

_MARK = re.compile(rb"<f>#(\d+)(?:#([A-Z0-9:]+)#([^<]*))?</f>")
_BLOCK_BYTES = 1 << 18


def first_mark(group: int, area: str, formula: str) -> str:
    """For the first cell of `area`. `group` must be the only one of its number on the sheet."""
    return f"=#{group}#{area}#{formula.removeprefix('=')}"


def later_mark(group: int) -> str:
    return f"=#{group}"


def with_shared_formulas(marked: BytesIO) -> bytes:
    """The finished xlsx file."""
    finished = BytesIO()
    with (
        zipfile.ZipFile(marked) as source,
        zipfile.ZipFile(finished, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            with source.open(name) as reader, target.open(name, "w") as writer:
                rest = b""
                while block := reader.read(_BLOCK_BYTES):
                    rows, end, rest = (rest + block).rpartition(b"</row>")
                    writer.write(_MARK.sub(_element, rows) + end)
                writer.write(rest)
    return finished.getvalue()


def _element(mark: re.Match[bytes]) -> bytes:
    group, area, formula = mark.groups()
    if area is None:
        return b'<f t="shared" si="%s"/>' % group
    return b'<f t="shared" ref="%s" si="%s">%s</f>' % (area, group, formula)
