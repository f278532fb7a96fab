"""The start screen: bring a table, open a saved formula, or go on with earlier work."""

import time
from functools import partial
from pathlib import Path

from nicegui import ui

from gaot.app.pages.parts import (
    Panel,
    alert,
    box,
    button,
    confirming,
    drop_zone,
    fold,
    heading,
    text,
)
from gaot.app.session import Session
from gaot.app.store import Kind, Work, home
from gaot.app.values import Problem

EXAMPLES = {
    "slump": "Concrete slump",
    "flow": "Concrete flow",
    "strength": "Concrete strength",
    "creep": "Concrete creep",
}
# Any other file is taken for a table, unless it is given as a saved formula or network.
_NOT_TABLES = (".json", ".mat", ".m", ".onnx")


def show() -> None:
    heading(
        "From your measurements to a formula",
        "Bring a table with one test on each row. Leave with a formula that you can read, and a "
        "workbook that you can hand on.",
    )
    drop_zone("table", "Drop a workbook or CSV file here", "large")
    with box("buttons"):
        text("Or try an example:", "soft", "span")
        for name, title in EXAMPLES.items():
            button(title, partial(_example, name), "quiet")
    with fold("Open a saved formula, a result folder or a trained network"):
        drop_zone(
            "open", "Drop formula.json, a result folder, or a .mat, .m, .onnx or weights file"
        )
    earlier = Panel()
    earlier.fill(partial(_earlier, earlier))
    text(f"Nothing leaves this computer. Your work is kept in {home()}", "hint place")


def _example(name: str) -> None:
    _enter(Work.new(f"{EXAMPLES[name]} (example)", example=name))


async def begin(upload: Path) -> None:
    if upload.is_dir() or upload.suffix.lower() in _NOT_TABLES:
        await open_saved(upload)
    else:
        _from_upload(upload, "table")


async def open_saved(upload: Path) -> None:
    is_formula = upload.is_dir() or upload.suffix.lower() == ".json"
    _from_upload(upload, "formula" if is_formula else "network")


def _from_upload(upload: Path, kind: Kind) -> None:
    work = Work.new(upload.name, kind)
    with work.changing():
        work.keep("source", upload)
    _enter(work)


def _enter(work: Work) -> None:
    ui.navigate.to(f"/?work={work.id}")


def _earlier(panel: Panel) -> None:
    if works := Work.all():
        text("Your work", tag="h2")
    for work in works:
        with box("work"):
            text(work.title, tag="a", href=f"?work={work.id}")
            when = time.strftime("%d %b %Y, %H:%M", time.localtime(work.changed))
            text(when + " · no formula yet" * (not work.history), "soft", "span")
            question = "Delete the app's copy and its results?"
            confirming(work.title, question, partial(_delete, work, panel))


def _delete(work: Work, panel: Panel) -> None:
    try:
        if session := Session.of(work.id):
            session.delete()
    except OSError as error:
        with panel.element:
            alert(f"Cannot delete {work.title}: {Problem.of(error).message}")
    else:
        panel.fill(partial(_earlier, panel))
