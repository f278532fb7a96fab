"""The chosen formulas at work."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from nicegui import events, ui

from gaot.app.pages import parts
from gaot.app.pages.form import Form
from gaot.app.pages.parts import Panel, box, button, download, drop_zone, heading, lines, text
from gaot.app.pages.tab import Tab
from gaot.app.store import Work
from gaot.app.values import MIX_BOXES, ON, Json

_DESIGN_JOBS = ("from", "vary", "trade-off", "trials")


def show(tab: Tab) -> None:
    with box("top"):
        with box():
            heading("Use it")
        button("Next: take it away", partial(tab.go, "take"), "primary")
    chosen = tab.part if tab.part in _PARTS else "try"
    with box("tabs"):
        for part, (title, _) in _PARTS.items():
            state = str(part == chosen).lower()
            button(title, partial(tab.go, "use", part), "tab", aria_pressed=state)
    _PARTS[chosen][1](tab)


def keep_case(tab: Tab, event: events.GenericEventArguments) -> None:
    tab.work.case = dict(event.args)
    tab.work.save()


def _try(tab: Tab) -> None:
    text("Type a value or drag a slider. Each curve shows what one input does on its own.", "soft")
    mount = partial(parts.mount, parts=["profiler", "contour"], values=tab.work.case)
    Panel().load("results.explorer", tab.work, show=mount)


def _outcome(form: Form, outcome: Json) -> None:
    form.show(None)
    if "problem" in outcome:
        form.state(outcome["problem"])
    lines(outcome["lines"])
    if "file" in outcome:
        download("Download as a workbook", outcome["file"])
    parts.html("outcome", headings=outcome["headings"], blocks=outcome["blocks"])
    if "picture" in outcome:
        box("picture", "img", src=outcome["picture"], alt="The least cost at each level of CO₂")


def _on_table(tab: Tab, command: str, prompt: str, draw: Callable[[Form, Json], None]) -> None:
    """A drop zone, and the outcome of the command's job on the table that was last dropped."""

    def load() -> None:
        if tab.work.file(command):
            job = f"using.{command}"
            panel.load(job, tab.work, show=partial(draw, form), on_problem=form.state)

    def receive(upload: Path) -> None:
        tab.work.keep(command, upload)
        tab.edited()
        load()

    drop_zone(command, prompt)
    form, panel = Form(tab, command, lambda row: load()), Panel()
    form.fold("Which column is which", ["target", "symbol", "unit"])
    form.fold("How the file is read", form.group("Reading the file"))
    tab.on_upload[command] = receive
    load()


def _predict(tab: Tab) -> None:
    text("Columns are found by their names, in any order, and units are converted.", "soft")
    _on_table(tab, "predict", "Drop a table of new rows here", _outcome)


def _check(tab: Tab) -> None:
    text("Does it still hold, with a new cement or a new season? Bring recent tests.", "soft")
    _on_table(tab, "check", "Drop a table of new tests here", _verdict)


def _verdict(form: Form, outcome: Json) -> None:
    def go_on() -> None:
        work = Work.new(f"{form.tab.work.title}, updated", "formula")
        work.keep("source", shutil.copytree(outcome["updated"], work.folder / "updated"))
        ui.navigate.to(f"/?work={work.id}")

    form.show(None)
    with box("buttons"):
        if outcome["updated"]:
            button("Go on with the updated formula", go_on, "primary")
        if "update" in form.texts:
            button("Check only", partial(form.set, "update", []))
        else:
            button("Update the formula", partial(form.set, "update", ON))
        download("Download this check", outcome["report"], "check.html", "quiet")
    ui.html(outcome["page"], sanitize=False)


def _design(tab: Tab) -> None:
    def run() -> None:
        draw, message = partial(_outcome, form), "Looking for mixes…"
        panel.load("using.design", tab.work, show=draw, message=message, on_problem=form.state)

    def enter(event: events.GenericEventArguments) -> None:
        key, start, typed = event.args
        others = [entry for entry in boxes.get(key, ()) if not entry.startswith(start)]
        boxes[key] = others + [start + typed.strip()] * bool(typed.strip())
        tab.edited()

    def typed_in(key: str, start: str) -> str:
        found = (entry for entry in boxes.get(key, ()) if entry.startswith(start))
        return next(found, "").removeprefix(start)

    def grid(symbols: Json) -> None:
        handler = "(e) => emit(e.target.dataset.key, e.target.dataset.start, e.target.value)"
        parts.html("mix", typed_in=typed_in, **symbols).on("change", enter, js_handler=handler)

    text("Find the cheapest mixes that meet your goals, close to those that were tested.", "soft")
    form, boxes = Form(tab, "design"), tab.work.texts(MIX_BOXES)
    Panel().load("using.symbols", tab.work, show=grid)
    messages = box()
    form.fold("Adjust a mix, weigh cost against CO₂, or plan trials", _DESIGN_JOBS)
    form.fold("More settings", [key for key in form.group("Mix design") if key != "near"])
    with messages:
        form.place("goal", "cost", "co2", "limit", "fix")
    with box("buttons"):
        button("Find mixes", run, "primary")
    panel = Panel()


_PARTS: dict[str, tuple[str, Callable[[Tab], None]]] = {
    "try": ("Try values", _try),
    "predict": ("Predict new rows", _predict),
    "check": ("Check with new tests", _check),
    "design": ("Design a mix", _design),
}
