"""The current formulas at work."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

from nicegui import events, ui

from gaot.app.pages import design, parts
from gaot.app.pages.form import Form
from gaot.app.pages.parts import Panel, box, button, chips, download, fold, heading, text
from gaot.app.pages.tab import Tab
from gaot.app.pages.uploads import table_place
from gaot.app.values import COLUMNS_FOLD, Json, pairs_in
from gaot.app.workers import DESK


def show(tab: Tab) -> None:
    with box("top"):
        with box():
            heading("Use it")
        button("Next: take it away", partial(tab.go, "take"), "primary")
    chosen = tab.part if tab.part in _PARTS else "try"
    chips(((t, p == chosen, partial(tab.go, "use", p)) for p, (t, _) in _PARTS.items()), "tab")
    _PARTS[chosen][1](tab)


def keep_case(tab: Tab, event: events.GenericEventArguments) -> None:
    with tab.session.changing(event="status") as work:
        work.case = dict(event.args)


def _try(tab: Tab) -> None:
    text("Type a value or drag a slider. Each curve shows what one input does on its own.", "soft")
    mount = partial(parts.mount, parts=["profiler", "contour"], values=tab.work.case)
    Panel().load("showing.explorer", tab.work, show=mount)


def _on_table(tab: Tab, command: str, prompt: str, draw: parts.Action) -> None:
    """A place for a table, and the outcome of the command's job on it."""

    def load() -> None:
        sheets.load("using.columns", tab.work, command, show=described, message="")
        show = partial(draw, form, panel)
        panel.load(f"using.{command}", tab.work, show=show, on_problem=form.state)

    def described(found: Json) -> None:
        form.sheets(found["sheets"], found["sheet"], tab.redraw)
        columns.fill(partial(_columns, form, found))

    table_place(tab, command, prompt)
    if not tab.work.file(command):
        return
    form, sheets, panel = Form(tab, command, lambda row: load()), Panel(), Panel()
    with fold(COLUMNS_FOLD, bool(form.texts.keys() & {"symbol", "unit"})):
        form.place("symbol", "unit")
        columns = Panel()
    form.fold("Which tests count", ["keep-suspects", "keep-rows", "drop-rows", "where", "group"])
    form.fold("How the file is read", [k for k in form.group("Reading the file") if k != "sheet"])
    form.fold("What an update may change", ["refit"])
    load()


def _columns(form: Form, found: Json) -> None:
    told = {key: pairs_in(form.texts, key) for key in ("symbol", "unit")}
    table = parts.html("columns", told=told, **found)
    parts.on_entry(table, lambda key, name, value: form.pair(key, name, value.strip() or None))


def _predict(tab: Tab) -> None:
    text("Columns are found by their names, in any order, and units are converted.", "soft")
    prompt = "Drop a table of new rows here"
    _on_table(tab, "predict", prompt, lambda form, _, found: design.outcome(form, found))


def _check(tab: Tab) -> None:
    text("Does it still hold, with a new cement or a new season? Bring recent tests.", "soft")
    _on_table(tab, "check", "Drop a table of new tests here", _verdict)


def _verdict(form: Form, panel: Panel, outcome: Json) -> None:
    async def updated() -> Json:
        found: Json = await DESK.run("using.check", deepcopy(tab.work), True)
        with tab.changing() as work:
            work.use(found["added"])
        if panel.element.is_deleted:  # The user has gone on to another step.
            tab.redraw()
        return found

    def update() -> None:
        panel.element.clear()
        panel.wait(updated(), partial(_verdict, form, panel), "Updating…", form.state)

    form.show(None)
    tab = form.tab
    with box("buttons" + " tip" * bool(added := outcome["added"])):
        if added:
            before = outcome["before"]
            text(f"The updated formula, no. {added}, is now the current one.", tag="b")
            text(f"Below is the check of no. {before}, and then the change.", tag="span")
            button(f"Go back to no. {before}", partial(tab.use, before), "quiet")
        elif outcome["can_update"]:
            button("Update the formula", update, "" if outcome["holds"] else "primary")
        download("Download this check", outcome["report"], "check.html", "quiet")
    ui.html(outcome["page"], sanitize=False)


_PARTS: dict[str, tuple[str, Callable[[Tab], None]]] = {
    "try": ("Try values", _try),
    "predict": ("Predict new rows", _predict),
    "check": ("Check with new tests", _check),
    "design": ("Design a mix", design.show),
}
