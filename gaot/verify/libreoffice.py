"""Calculates spreadsheets in headless LibreOffice, with its own profile in a scratch folder."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from python_calamine import CalamineWorkbook

from gaot.verify.jobs import RunFailed, find_program, run

# The rows of each sheet, by the sheet's name.
Sheets = dict[str, list[list[Any]]]

_PLACES = (
    "soffice",
    "libreoffice",
    r"C:\Program Files\LibreOffice\program\soffice.exe",
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
)
_SETTINGS = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item>
<item oor:path="/org.openoffice.Setup/Office">
<prop oor:name="ooSetupInstCompleted" oor:op="fuse"><value>true</value></prop></item>
</oor:items>
"""
_LIBRARY = 'xmlns:library="http://openoffice.org/2000/library"'
WRONG_VALUE = -987654.321


def find_libreoffice() -> str:
    return find_program(*_PLACES)


def install_basic(folder: Path, modules: Sequence[str]) -> None:
    """Puts VBA modules in the scratch profile, where the cells of any spreadsheet can call them."""
    library = folder / "profile" / "user" / "basic" / "Standard"
    library.mkdir(parents=True, exist_ok=True)
    (library.parent / "script.xlc").write_text(
        f'<library:libraries {_LIBRARY} xmlns:xlink="http://www.w3.org/1999/xlink">'
        '<library:library library:name="Standard" library:link="false" xlink:type="simple"'
        ' xlink:href="$(USER)/basic/Standard/script.xlb/"/></library:libraries>'
    )
    elements = "".join(f'<library:element library:name="M{k}"/>' for k in range(len(modules)))
    (library / "script.xlb").write_text(
        f'<library:library {_LIBRARY} library:name="Standard">{elements}</library:library>'
    )
    for k, source in enumerate(modules):
        (library / f"M{k}.xba").write_text(
            f'<script:module xmlns:script="http://openoffice.org/2000/script" script:name="M{k}"'
            f' script:language="StarBasic">Option VBASupport 1\n{escape(source)}</script:module>',
            encoding="utf-8",
        )


def recalculate(paths: Sequence[Path], folder: Path) -> list[Sheets]:
    """The values of each file. The results stored in an xlsx file are first made wrong, in place,
    so that they cannot pass for calculated ones."""
    soffice = find_libreoffice()
    user = folder / "profile" / "user"
    user.mkdir(parents=True, exist_ok=True)
    if not (settings := user / "registrymodifications.xcu").exists():
        settings.write_text(_SETTINGS)
    for path in paths:
        if path.suffix == ".xlsx":
            _spoil_stored_values(path)
    profile = f"-env:UserInstallation={user.parent.resolve().as_uri()}"
    convert = ["--headless", "--norestore", "--convert-to", "xlsx", "--outdir", "calculated"]
    run([soffice, profile, *convert, *map(str, paths)], folder)
    return [_values(folder / "calculated" / f"{path.stem}.xlsx") for path in paths]


def _spoil_stored_values(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, re.sub(rb"(?<=</f><v>)[-\d][^<]*", b"%r" % WRONG_VALUE, data))


def _values(path: Path) -> Sheets:
    if not path.exists():
        raise RunFailed("LibreOffice could not open the file; is its Calc part installed?")
    with CalamineWorkbook.from_path(path) as book:
        return {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
