"""The files, the formula for a spreadsheet or a program, and the command that repeats the run."""

from functools import partial
from pathlib import Path

from gaot.app.pages.form import Form
from gaot.app.pages.parts import Panel, box, button, copyable, download, heading, text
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


def _files(tab: Tab, folder: Json) -> None:
    link, stem = folder["link"], Path(tab.work.source).stem
    tests = " It holds your measurements." * folder["has_tests"]
    for title, use, name in (
        ("Workbook", f"A calculator, and a sheet for many rows.{tests}", "formula.xlsx"),
        ("Report", f"The formula, its errors and its charts.{tests}", "report.html"),
        ("Calculator", "One page for a phone. It works offline.", "calculator.html"),
        ("Everything", "A zip of the result folder, with the saved formula.", ""),
    ):
        with box("card"):
            text(title, tag="h3")
            text(use, "hint")
            with box("buttons"):
                address = f"{link}/{name}" if name else f"{link}.zip"
                style = "primary" * (title == "Workbook")
                saved_as = f"{stem}-{name or 'results.zip'}"
                download("Download", address, saved_as, style, aria_label=f"Download {title}")
                if name.endswith(".html"):
                    label = f"Open {title}"
                    text(
                        "Open", "button quiet", "a", href=address, target="_blank", aria_label=label
                    )


def _exports(tab: Tab) -> None:
    def load() -> None:
        panel.load("saving.export", tab.work, kind, show=draw, on_problem=form.state)

    def draw(export: Json) -> None:
        form.show(None)
        if export["text"]:
            copyable(export["text"], titles[kind])
        if export["lines"]:
            text("\n".join(export["lines"]), "instructions", "pre")
        if kind != "excel":
            download(f"Download for {titles[kind]}", export["file"])

    titles = {"excel": ""} | tab.catalogue["exports"]
    del titles["workbook"]
    kind = tab.part if tab.part in titles else "excel"
    with box("tabs"):
        for name, title in titles.items():
            button(
                title, partial(tab.go, "take", name), "tab", aria_pressed=str(name == kind).lower()
            )
    form = Form(tab, "export", lambda row: load())
    keys = [key for key, takers in tab.catalogue["takers"].items() if kind in takers]
    if kind == "excel":
        with box("fields"):
            sheet = tab.work.run.get("sheet", {})
            hint = "In the order of the table's inputs."
            hint += " If empty, those of the first test in your file." * bool(sheet)
            form.field("cells", "Your input cells", hint)
            form.field("locale", "Language of your Excel", "", "English")
            if sheet.get("percents"):
                form.field("percent-cells")
    panel = Panel()
    form.fold("More settings", [key for key in keys if key not in _NOT_HERE])
    load()


def _commands(tab: Tab, commands: list[str]) -> None:
    if commands:
        text("Repeat this run", tag="h2")
        note = "In a terminal, in the folder that holds your table."
        if not tab.work.run.get("is_repeatable", True):
            note += " This search was stopped, timed or made longer, so the formula may differ."
        text(note, "soft")
        copyable("\n".join(commands), "the command")
    text(f"This work, with a copy of what you brought, is kept in {tab.work.folder}", "hint place")
