"""What is to be predicted, and what is known about it already."""

from functools import partial
from pathlib import Path

from nicegui import events, ui

from gaot.app.pages.data import give_role, is_goal_missing
from gaot.app.pages.form import Form
from gaot.app.pages.parts import Panel, box, button, drop_zone, fold, heading, html, text, waiting
from gaot.app.pages.tab import Tab
from gaot.app.values import Json, Problem
from gaot.options import Setting
from gaot.options.table import TABLE_SETTINGS

_TRENDS = {"": "Don't know", "increasing": "Rises", "decreasing": "Falls"}
_NOT_HERE = ("out", "overwrite", "test")


def show(tab: Tab) -> None:
    def changed(row: Setting) -> None:
        if row is TABLE_SETTINGS.get(row.name):
            tab.reread()
        else:
            notices.fill(partial(_notices, form, tab.session.reading or {}))

    def draw() -> None:
        reading = tab.session.reading or {}
        results.fill(partial(_results, form, reading))
        trends.fill(partial(_trends, form, reading))
        symbols.fill(partial(_symbols, reading))
        notices.fill(partial(_notices, form, reading))

    def test_on(upload: Path) -> None:
        tab.work.keep("test", upload)
        form.set("test", [tab.work.file("test") or ""])
        tab.redraw()

    form = Form(tab, "fit", changed)
    with box("top"):
        with box():
            heading("What should the formula predict?", "Pick one result, or several.")
        button("Find a formula", tab.search, "primary")
    results = Panel("buttons")
    form.place("target")
    notices = Panel()
    text("What do you know already?", tag="h2")
    text("All of this is optional. The formula is made to obey whatever you say here.", "soft")
    with box("columns"):
        with box("card"):
            trends = Panel()
            form.place("increasing", "decreasing")
        with box("stack"):
            with box("card"):
                text("Limits of the result", tag="h3")
                form.ends("bounds", ("Never below", "Never above"))
            with box("card"):
                text("An equation to start from", tag="h3")
                symbols = Panel()
                form.field("form", hint="Any letter that is not an input is a constant to fit.")
                form.field(
                    "correction", "Improve it with", "A factor or term to search for.", "nothing"
                )
    with fold("More settings", "test" in form.texts):
        form.folds([*_NOT_HERE, *form.group("Columns"), *form.group("Reading the file")])
        with fold("Test on a second table", "test" in form.texts):
            drop_zone("test", "Drop tests that the search must not see")
            form.field("test", hint="Clear this to test on the first table again.")
    tab.on_upload["test"] = test_on
    tab.on["read"] = draw
    draw()


def _targets(form: Form, reading: Json) -> list[str]:
    return list(form.texts.get("target") or reading.get("targets", ()))


def _results(form: Form, reading: Json) -> None:
    def pick(column: Json) -> None:
        is_picked = column["name"] in _targets(form, reading)
        give_role(form, column, "" if is_picked else "target")

    for column in reading.get("columns", ()):
        is_picked = column["name"] in _targets(form, reading)
        if is_picked or not (column["is_text"] or column["role"] == "bookkeeping"):
            button(
                column["name"], partial(pick, column), "chip", aria_pressed=str(is_picked).lower()
            )


def _notices(form: Form, reading: Json) -> None:
    form.show(None)
    searched = form.tab.session.search_problem
    if not reading:
        waiting("Reading your table…")
    elif is_goal_missing(form, reading):
        form.show(searched and Problem("First pick the result to predict.", "target"))
    elif problem := reading["problem"] or searched:
        form.state(problem)
    elif any("Set aside" in title for title, _ in reading["suspects"]):
        with box("buttons"):
            text("Some rows look like mistakes, and are set aside.", "soft", "span")
            button("See which", partial(form.tab.go, "data"), "quiet")


def _trends(form: Form, reading: Json) -> None:
    def change(event: events.GenericEventArguments) -> None:
        for key in filter(None, _TRENDS):
            form.toggle(key, names[int(event.args[0])], key == event.args[1])

    now = {name: key for key in _TRENDS for name in form.texts.get(key, ())}
    inputs = [c["name"] for c in reading.get("columns", ()) if c["role"] == "input" and c["symbol"]]
    targets = reading.get("targets", ())
    groups = [(t, [(f"{t}: {name}", name) for name in inputs]) for t in targets if targets[1:]]
    groups = groups or [("the result", [(name, name) for name in inputs])]
    asked = [key for _, rows in groups for key, _ in rows]
    # A trend from other choices of columns stays in sight, so that it can be taken back.
    names = list(dict.fromkeys([*asked, *now]))
    left = [(name, name) for name in names[len(asked) :]]
    if left:
        groups.append(("every result" if groups[1:] else "as said earlier", left))
    html("trends", groups=groups, names=names, now=now, trends=_TRENDS).on(
        "change", change, js_handler="(e) => emit(e.target.dataset.row, e.target.value)"
    )
    if not names:
        text("The inputs are listed here once the table is read and has a result.", "soft")


def _symbols(reading: Json) -> None:
    named = [c for c in reading.get("columns", ()) if c["role"] == "input" and c["symbol"]]
    said = (c["symbol"] + f" = {c['title']}" * (c["symbol"] != c["title"]) for c in named[:30])
    if named:
        ui.label(f"Inputs: {', '.join(said)}").classes("hint symbols")
