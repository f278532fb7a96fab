"""The table as it was understood, where each column's role and unit can be changed."""

from functools import partial
from pathlib import Path

from nicegui import events, ui

from gaot.app.pages.form import Form
from gaot.app.pages.parts import (
    Panel,
    alert,
    box,
    button,
    drop_zone,
    fold,
    heading,
    html,
    lines,
    waiting,
)
from gaot.app.pages.tab import Tab
from gaot.app.rendering import render
from gaot.app.values import ON, ROLES, Json

_WITH_UNITS = ("target", "include")
_OF_COLUMNS = (*ROLES, "unit", "symbol")


def show(tab: Tab) -> None:
    form = Form(tab, "fit", lambda row: tab.reread())
    with box("top"):
        with box():
            heading(
                "Is this your table?", "Change what a column is for, or its unit, under its name."
            )
        button("Next: the goal", partial(tab.go, "goal"), "primary")
    notices = Panel()
    table = ui.html("", sanitize=False).classes("sheet")
    table.props.update({"tabindex": 0, "role": "region", "aria-label": "Your table"})
    table.on(
        "change",
        partial(_change, form),
        js_handler="(e) => emit({...e.target.dataset, value: e.target.value})",
    )
    notes = Panel()
    form.fold("How the file is read", form.group("Reading the file"))
    form.fold("Symbols in the formula", ["symbol"])
    with fold("Replace the table, and keep these choices") as replacing:
        drop_zone("source", "Drop the corrected or longer table here")

    def draw() -> None:
        reading = tab.session.reading or {}
        table.classes(remove="busy").set_visibility("rows" in reading)
        if "rows" in reading:
            table.content = render("table", roles=ROLES, role_of=partial(_role, form), **reading)
        elif reading:
            replacing.props("open")
        notices.fill(partial(_notices, form, reading))
        notes.fill(partial(_notes, reading))

    tab.on |= {"read": draw, "reading": lambda: table.classes("busy")}
    tab.on_upload["source"] = partial(_replace, tab)
    draw()


def _replace(tab: Tab, upload: Path) -> None:
    tab.work.example, tab.work.title = "", upload.name
    tab.work.keep("source", upload)
    tab.session.reading = None
    tab.reread()
    ui.navigate.reload()


def _role(form: Form, column: Json) -> str:
    if told := next((key for key in ROLES if column["name"] in form.texts.get(key, ())), None):
        return told
    if column["role"] == "input":
        return "categorical" if column["is_text"] else "include"
    is_ours = column["role"] in ("target", "group")
    return str(column["role"]) if is_ours else "ignore"


def give_role(form: Form, column: Json, role: str) -> None:
    """In place of any that it had. With "", the library decides."""
    role = "categorical" if role == "include" and column["is_text"] else role
    if role not in ("", *_WITH_UNITS):
        form.set("unit", _other_units(form, column))
    for key in ROLES:
        if key == role and not form.rows[key].kind.gathered:
            form.set(key, [column["name"]])
        elif key == role or column["name"] in form.texts.get(key, ()):
            form.toggle(key, column["name"], key == role)


def _change(form: Form, event: events.GenericEventArguments) -> None:
    column = (form.tab.session.reading or {})["columns"][int(event.args["column"])]
    if event.args["what"] == "role":
        give_role(form, column, event.args["value"])
        return
    unit = f"{column['name']}={event.args['value'].replace('=', '')}"
    form.set("unit", [*_other_units(form, column), unit])


def _other_units(form: Form, column: Json) -> list[str]:
    pairs = form.texts.get("unit", ())
    return [pair for pair in pairs if pair.rpartition("=")[0] != column["name"]]


def _forget_columns(form: Form) -> None:
    """The way out when a choice names a column that the table no longer has."""
    for key in _OF_COLUMNS:
        form.set(key, [])
    form.tab.redraw()


def is_goal_missing(form: Form, reading: Json) -> bool:
    problem = reading.get("problem")
    return bool(problem and problem.setting == "target" and "target" not in form.texts)


def _is_unreadable(form: Form, reading: Json) -> bool:
    """The file is at fault, and not something that was entered."""
    problem, entered = reading["problem"], {form.rows[key].name for key in form.texts}
    return "rows" not in reading and not problem.answers and problem.setting not in entered


def _notices(form: Form, reading: Json) -> None:
    form.show(None)
    if not reading:
        waiting("Reading your table…")
    elif is_goal_missing(form, reading):
        lines(
            ["Set the column that you want to predict to “Result”, here or in the next step."],
            "tip",
        )
    elif _is_unreadable(form, reading):
        alert(reading["problem"].message)
    elif reading["problem"]:
        form.state(reading["problem"])
        if not reading["problem"].answers and form.texts.keys() & set(_OF_COLUMNS):
            button("Undo my choices of roles and units", partial(_forget_columns, form), "quiet")
    if reading.get("targets"):
        inputs = [column["title"] for column in reading["columns"] if column["role"] == "input"]
        results = [column["title"] for column in reading["columns"] if column["role"] == "target"]
        html("plan", results=results, inputs=inputs)
    for title, listed in reading.get("suspects", ()):
        is_aside = "Set aside" in title
        with fold(title.partition(". To use")[0], is_aside and len(listed) < 5, "caution"):
            lines(listed)
            if is_aside:
                button("They are right: use them", partial(form.set, "keep-suspects", ON))
    if "keep-suspects" in form.texts:
        button("Set likely mistakes aside again", partial(form.set, "keep-suspects", []), "quiet")


def _notes(reading: Json) -> None:
    if "rows" in reading:
        marks = {cell[1] for row in reading["rows"] for cell in row["cells"]}
        html("legend", marks=marks, **reading)
        lines(reading["lines"])
