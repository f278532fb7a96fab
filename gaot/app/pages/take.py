"""The files, the formula for a spreadsheet or a program, and the command that repeats the run."""

import json
from functools import partial
from pathlib import Path

from nicegui import ui

from gaot.app.pages.form import Form
from gaot.app.pages.parts import Panel, box, button, chips, copyable, download, heading, text
from gaot.app.pages.tab import Tab
from gaot.app.values import Json

_NOT_HERE = ("data", "target")


def show(tab: Tab) -> None:
    heading("Take it away")
    files = Panel("files")
    text("Paste it into your own work", tag="h2")
    _exports(tab)
    Panel().load("saving.commands", tab.work, show=partial(_commands, tab))
    message = "Writing the workbook and the report…"
    files.load("saving.folder", tab.work, show=partial(_files, tab), message=message)


def _files(tab: Tab, links: Json) -> None:
    stem = f"{Path(tab.work.source).stem}-{tab.work.current}"
    tests = " It holds your measurements." * links["has_tests"]
    for title, use, name in (
        ("Workbook", f"A calculator, and a sheet for many rows.{tests}", "formula.xlsx"),
        ("Report", f"The formula, its errors and its charts.{tests}", "report.html"),
        ("Calculator", "One page for a phone. It works offline.", "calculator.html"),
        (
            "Everything",
            f"A zip of the result folder, with the saved formula.{tests}",
            "results.zip",
        ),
    ):
        with box("card"):
            text(title, tag="h3")
            text(use, "hint")
            with box("buttons"):
                address, style = links[title], "primary" * (title == "Workbook")
                download(
                    "Download", address, f"{stem}-{name}", style, aria_label=f"Download {title}"
                )
                if name.endswith(".html"):
                    label = f"Open {title}"
                    text(
                        "Open", "button quiet", "a", href=address, target="_blank", aria_label=label
                    )
    if links["reports"]:
        with box("buttons own"):
            text("The full report of each result:", "soft", "span")
            for name, address in links["reports"]:
                download(name, address, f"{stem}-{name}-report.html", "quiet")


def _exports(tab: Tab) -> None:
    def load() -> None:
        panel.load("saving.export", tab.work, kind, show=draw, on_problem=form.state)

    def draw(export: Json) -> None:
        form.show(None)
        if export["text"]:
            text(export["text"], "code", "pre", tabindex=0, aria_label=titles[kind])
        if export["lines"]:
            text("\n".join(export["lines"]), "instructions", "pre")

    # These two wait for the panel, so that they give what was typed just before the click.
    async def copy() -> None:
        if export := await panel.outcome():
            ui.run_javascript(f"gaotApp.copy({json.dumps([copier.html_id, export['text']])})")

    async def save() -> None:
        if export := await panel.outcome():
            ui.download.from_url(export["file"])

    titles = {"excel": ""} | tab.catalogue["exports"]
    del titles["workbook"]
    kind = tab.part if tab.part in titles else "excel"
    chips(((t, name == kind, partial(tab.go, "take", name)) for name, t in titles.items()), "tab")
    form = Form(tab, "export", lambda row: load())
    keys = [key for key, takers in tab.catalogue["takers"].items() if kind in takers]
    if kind == "excel":
        with box("fields"):
            sheet = entry.sheet if (entry := tab.work.entry()) else {}
            hint = "In the order of the table's inputs."
            hint += " If empty, those of the first test in your file." * bool(sheet)
            form.field("cells", "Your input cells", hint)
            form.field("locale", "Language of your Excel", "", "English")
            if sheet.get("percents"):
                form.field("percent-cells")
    with box("buttons"):
        if kind in tab.catalogue["texts"]:
            copier = button("Copy", copy, aria_label=f"Copy {titles[kind]}")
        if kind != "excel":
            button(f"Download for {titles[kind]}", save)
    panel = Panel()
    form.fold("More settings", [key for key in keys if key not in _NOT_HERE])
    load()


def _commands(tab: Tab, commands: list[str]) -> None:
    if commands and (entry := tab.work.entry()):
        text("Repeat this run", tag="h2")
        note = "In a terminal, in the folder that holds your table."
        if entry.origin == "update":
            note += f" Unpack “Everything” of no. {entry.parent} there first, as results."
        if not entry.is_repeatable:
            note += " This search was stopped, timed or made longer, so the formula may differ."
        text(note, "soft")
        copyable("\n".join(commands), "the command")
    text(f"This work, with a copy of what you brought, is kept in {tab.work.folder}", "hint place")
