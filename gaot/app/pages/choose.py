"""The formulas that were found, and one of them in full."""

from functools import partial
from pathlib import Path

from nicegui import ui

from gaot.app.pages import parts
from gaot.app.pages.form import Form
from gaot.app.pages.front import ROLES, error_title, front_chart
from gaot.app.pages.parts import Panel, alert, box, button, drop_zone, fold, heading, lines, text
from gaot.app.pages.tab import Tab
from gaot.app.values import Json

# A network takes a while on more rows than this, so it is then trained only when asked for.
_ROWS_FOR_RIVALS = 5000


def show(tab: Tab) -> None:
    def load() -> None:
        panel.load(
            "results.view",
            tab.work,
            tab.result,
            show=partial(_view, tab, take),
            on_problem=form.state,
            message="Typesetting…",
        )

    def take(size: int) -> None:
        tab.work.taken[str(tab.result)] = str(int(size))
        tab.edited()
        load()

    def go_back() -> None:
        work.go_back()
        tab.edited()
        tab.redraw()

    work, form = tab.work, Form(tab, "import", lambda row: load())
    if work.run:
        tab.result = min(tab.result, work.run["results"] - 1)
    with box("top"):
        with box():
            heading("Choose a formula" if work.run else "Your formula")
        with box("buttons"):
            if work.earlier:
                button("Back to the previous formulas", go_back, "quiet")
            if work.run:
                button("Search longer", partial(tab.search, True))
            button("Next: use it", partial(tab.go, "use"), "primary")
    if work.run and (work.run["texts"], work.run["source"]) != (work.texts("fit"), work.source):
        lines(
            ["The table or the goal has changed since this search. Search again to use it."], "tip"
        )
    for target, reason in work.run.get("unfitted", {}).items():
        alert(f"No formula for {target}. {reason}")
    panel = Panel()
    if work.kind == "network":
        with fold("Name the network's inputs, or check it against its measurements"):
            drop_zone("import", "Drop the table that it was trained on")
            form.fields(["inputs", "target", "variable", "round", "show-scaling", "sheet"])
        tab.on_upload["import"] = partial(_with_table, tab)
    load()


def _with_table(tab: Tab, upload: Path) -> None:
    tab.work.keep("import", upload)
    tab.redraw()


def _view(tab: Tab, take: parts.Action, view: Json) -> None:
    def pick(position: int) -> None:
        tab.result = position
        tab.redraw()

    if len(view["names"]) > 1:
        with box("tabs"):
            for k, name in enumerate(view["names"]):
                button(name, partial(pick, k), "tab", aria_pressed=str(k == tab.result).lower())
    has_front = len(view["front"]) > 1
    # Above the formula, so that a longer one does not move the dots from under the pointer.
    with box("columns"):
        if has_front:
            with box("card"):
                text("Shorter or more accurate? Click any dot.", tag="h3")
                title = error_title("unseen rows" if view["own"] else "your rows", view["unit"])
                chart = ui.html(front_chart(view["front"], title, True), sanitize=False)
                chart.classes("front")
                chart.on("pick", lambda event: take(event.args), js_handler="(e) => emit(e.detail)")
        if view["own"]:
            with box("card"):
                text("Against the usual methods", tag="h3")
                _rivals(tab, view)
    if has_front:
        _roles(view["front"], take)
    ui.html(view["summary"], sanitize=False)
    if view["charts"]:
        parts.mount(view["charts"], ["accuracy"])
    ui.html(view["details"], sanitize=False)


def _roles(front: list[Json], take: parts.Action) -> None:
    with box("buttons"):
        for point in sorted(front, key=lambda point: not point["role"]):
            if point["role"] or point["is_taken"]:
                label = f"{ROLES.get(point['role'], 'Your choice')} · size {point['size']}"
                button(
                    f"{label} · {point['text']}",
                    partial(take, point["size"]),
                    "chip",
                    aria_pressed=str(point["is_taken"]).lower(),
                )


def _rivals(tab: Tab, view: Json) -> None:
    def draw(rivals: list[Json]) -> None:
        rows = [view["own"], *rivals]
        parts.html("rivals", rows=rows, worst=max(row["error"] for row in rows) or 1.0)

    def load() -> None:
        panel.element.clear()
        panel.wait(tab.session.rivals(tab.result), draw, "Training a network on the same rows…")

    panel = Panel()
    is_known = tab.session.comparison(tab.result) in tab.session.compared
    if view["rows"] > _ROWS_FOR_RIVALS and not is_known:
        panel.fill(lambda: button("Compare with regression and BPNN", load))
    else:
        load()
