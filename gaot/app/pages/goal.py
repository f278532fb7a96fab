"""What is to be predicted, and what is known about it already."""

from functools import partial

from nicegui import ui

from gaot.app.pages.data import give_role, is_goal_missing, targets_of
from gaot.app.pages.form import STYLE, Form
from gaot.app.pages.parts import (
    Panel,
    box,
    button,
    chips,
    fold,
    heading,
    html,
    on_entry,
    text,
    waiting,
)
from gaot.app.pages.tab import Tab
from gaot.app.pages.uploads import table_place
from gaot.app.values import BOUNDS_FOR, TRENDS, Json, Problem, bounds_in
from gaot.options import Setting
from gaot.options.table import TABLE_SETTINGS

_NOT_HERE = ("out", "overwrite", "test")
_NO_RESULTS = ("date", "identifier")
_IN_SIGHT = ("bounds", "form", "correction", *TRENDS)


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
        limits.fill(partial(_limits, form, reading.get("results", [])))
        notices.fill(partial(_notices, form, reading))

    form = Form(tab, "fit", changed)
    with box("top"):
        with box():
            heading("What should the formula predict?", "Pick one result, or several.")
        button("Find a formula", tab.search, "primary")
    results = Panel()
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
                limits = Panel()
            with box("card"):
                text("An equation to start from", tag="h3")
                symbols = Panel()
                form.field("form", hint="Any letter that is not an input is a constant to fit.")
                form.field(
                    "correction", "Improve it with", "A factor or term to search for.", "nothing"
                )
    elsewhere = [*_NOT_HERE, *_IN_SIGHT, *form.group("Columns"), *form.group("Reading the file")]
    has_test = "test" in tab.work.files
    with fold("More settings", has_test or bool({*form.entered} - {*elsewhere})):
        form.folds(elsewhere)
        with fold("Test on a second table", has_test):
            table_place(tab, "test", "Drop tests that the search must not see")
    tab.on["read"] = tab.on["searched"] = draw
    Panel().load("showing.prepare", show=lambda nothing: None, message="")
    draw()


def _results(form: Form, reading: Json) -> None:
    def pick(column: Json) -> None:
        give_role(form, column, "" if column["name"] in targets_of(form, reading) else "target")

    picked = targets_of(form, reading)
    chips(
        (column["name"], column["name"] in picked, partial(pick, column))
        for column in reading.get("columns", ())
        if column["name"] in picked or not (column["is_text"] or column["role"] in _NO_RESULTS)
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
    elif any(found["kind"] == "aside" for found in reading["suspects"]):
        with box("buttons"):
            text("Some rows look like mistakes, and are set aside.", "soft", "span")
            button("See which", partial(form.tab.go, "data"), "quiet")


def _trends(form: Form, reading: Json) -> None:
    """A trend is entered as "Result: Input". One with no result holds for each."""

    def change(result: str, name: str, value: str) -> None:
        for key in TRENDS:
            if name in form.texts.get(key, ()):
                others = [entry for entry in form.texts[key] if entry != name]
                form.set(key, [*others, *(f"{target}: {name}" for target in targets)])
            form.toggle(key, f"{result}: {name}", key == value)

    now = {entry: key for key in TRENDS for entry in form.texts.get(key, ())}
    inputs = [c["name"] for c in reading.get("columns", ()) if c["role"] == "input" and c["symbol"]]
    targets, choices = reading.get("targets", ()), {"": "Don't know"} | TRENDS
    on_entry(html("trends", results=targets, inputs=inputs, now=now, trends=choices), change)
    if not targets:
        text("The inputs are listed here once the table is read and has a result.", "soft")


def _limits(form: Form, results: list[str]) -> None:
    """Either of the two boxes may be left automatic."""

    def typed() -> list[str]:
        return [*bounds_in(form.texts, results).partition(":")[::2]]

    def change(end: str, value: str) -> None:
        ends = typed()
        ends[int(end)] = value.strip()
        with form.tab.changing() as work:
            bounds = {"bounds": [":".join(ends)] * any(ends), BOUNDS_FOR: results * any(ends)}
            work.forms["fit"] = work.texts("fit") | bounds
        form.check("bounds")

    with box("pair") as pair:
        for end, label in enumerate(("Never below", "Never above")):
            entry = ui.input(label, value=typed()[end], placeholder="automatic")
            entry.props(f"{STYLE} inputmode=decimal data-end={end}")
    on_entry(pair, change)
    form.place("bounds")
    if any(typed()):
        form.check("bounds")


def _symbols(reading: Json) -> None:
    named = [c for c in reading.get("columns", ()) if c["role"] == "input" and c["symbol"]]
    said = (c["symbol"] + f" = {c['title']}" * (c["symbol"] != c["title"]) for c in named[:30])
    if named:
        ui.label(f"Inputs: {', '.join(said)}").classes("hint symbols")
