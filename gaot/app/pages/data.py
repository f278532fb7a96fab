"""The table as it was understood, where its sheet, rows, roles and units can be changed."""

from functools import partial
from pathlib import Path

from nicegui import ui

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
    on_entry,
    text,
    waiting,
)
from gaot.app.pages.tab import Tab
from gaot.app.rendering import render
from gaot.app.values import ROLES, Json, pairs_in
from gaot.app.workers import DESK

_SUSPECTS = {
    "aside": "Set aside as likely mistakes",
    "wild": "Far from the others, so counted in the errors but not fitted",
    "unusual": "Unusual, but kept",
}


def show(tab: Tab) -> None:
    form = Form(tab, "fit", lambda row: tab.reread())
    with box("top"):
        with box():
            heading(
                "Is this your table?",
                "Change a column's role or unit under its name. Untick a row to set it aside.",
            )
        button("Next: the goal", partial(tab.go, "goal"), "primary")
    notices = Panel()
    table = ui.html("", sanitize=False).classes("sheet")
    table.props.update({"tabindex": 0, "role": "region", "aria-label": "Your table"})
    on_entry(table, partial(_enter, form))
    notes = Panel()
    form.fold("How the file is read", [k for k in form.group("Reading the file") if k != "sheet"])
    form.fold("More on columns and rows", ["symbol", "inputs", "where", "keep-suspects"])
    with fold("Replace the table, and keep the roles and the goal") as replacing:
        drop_zone("source", "Drop the corrected or longer table here")

    def draw() -> None:
        reading = tab.session.reading or {}
        table.classes(remove="busy").set_visibility("rows" in reading)
        if "rows" in reading:
            table.content = render("table", roles=ROLES, role_of=partial(_role, form), **reading)
        elif reading:
            replacing.props("open")
        notices.fill(partial(_notices, form, reading))
        notes.fill(partial(_notes, form, reading))

    tab.on |= {"read": draw, "reading": lambda: table.classes("busy")}
    tab.on_upload["source"] = partial(_replace, form)
    draw()


async def _replace(form: Form, upload: Path) -> None:
    tab, sheets = form.tab, await DESK.run("reading.accept", upload)
    with tab.changing() as work:
        if work.example or work.title == Path(work.source).name:
            work.title = upload.name
        work.example, texts = "", work.texts("fit")
        work.keep("source", upload)
        work.forms["fit"] = {key: texts[key] for key in texts if key not in form.positional}
        # A wish for a unit stays where the heading says what the numbers are in.
        pairs = pairs_in(texts, "convert").items()
        stated = pairs_in(texts, "unit")
        work.forms["fit"]["convert"] = [f"{n}={unit}" for n, unit in pairs if n not in stated]
        work.forms["fit"]["sheet"] = [name for name in texts.get("sheet", ()) if name in sheets]
    tab.session.reading, tab.session.first_row = None, 0
    tab.reread()
    ui.navigate.reload()


def _role(form: Form, column: Json) -> str:
    texts = form.texts
    if told := next((key for key in ROLES if column["name"] in texts.get(key, ())), None):
        return told
    if column["role"] == "input":
        return "categorical" if column["is_text"] else "include"
    is_ours = column["role"] in ("target", "group")
    return str(column["role"]) if is_ours else "ignore"


def targets_of(form: Form, reading: Json) -> list[str]:
    """Those that were picked, or else the one that the library took."""
    names = [column["name"] for column in reading.get("columns", ())]
    picked = [name for name in form.texts.get("target", ()) if name in names]
    return picked or list(reading.get("targets", ()))


def give_role(form: Form, column: Json, role: str) -> None:
    """In place of any that it had. With "", the library decides."""
    role = "categorical" if role == "include" and column["is_text"] else role
    targets = targets_of(form, form.tab.session.reading or {})
    if (role == "target") != (column["name"] in targets):
        form.set("target", targets)
    if role == "group":
        form.toggle("group", "none", False)
    for key in ROLES:
        if key == role and not form.rows[key].kind.gathered:
            form.set(key, [column["name"]])
        else:
            form.toggle(key, column["name"], key == role)


def _enter(form: Form, what: str, value: str, column: str = "", row: str = "") -> None:
    """The column goes by its name, since the page may be older than the last reading."""
    columns = (form.tab.session.reading or {}).get("columns", ())
    if what == "row":
        _use_row(form, row, bool(value))
    elif not (found := next((each for each in columns if each["name"] == column), None)):
        return
    elif what == "role":
        give_role(form, found, value)
    else:
        _give_unit(form, found, value.strip(), bool(value.strip() and found["stated_unit"]))


def _use_row(form: Form, number: str, is_used: bool) -> None:
    """A click that undoes the user's own leaves the row to the library again."""
    undone, told = ("drop-rows", "keep-rows") if is_used else ("keep-rows", "drop-rows")
    is_undoing = is_used and number in form.texts.get(undone, ())
    form.toggle(undone, number, False)
    form.toggle(told, number, not is_undoing)


def _give_unit(form: Form, column: Json, unit: str, is_converted: bool) -> None:
    name, is_converted = column["name"], is_converted and unit != column["own_unit"]
    form.pair("convert", name, unit if is_converted and unit != column["stated_unit"] else None)
    if not is_converted:
        form.pair("unit", name, None if unit == column["own_unit"] else unit)


def _convert_instead(form: Form, column: Json) -> None:
    form.pair("unit", column["name"], None)
    _give_unit(form, column | {"stated_unit": column["own_unit"]}, column["unit"], True)


def is_goal_missing(form: Form, reading: Json) -> bool:
    problem = reading.get("problem")
    return bool(problem and problem.setting == "target" and not targets_of(form, reading))


def _notices(form: Form, reading: Json) -> None:
    form.show(None)
    if not reading:
        waiting("Reading your table…")
        return
    form.sheets(reading.get("sheets", ()), reading.get("sheet", ""), partial(_turn_to, form, 0))
    problem, entered = reading["problem"], {form.rows[key].name for key in form.entered}
    if is_goal_missing(form, reading):
        tip = "Set the column that you want to predict to “Result”, here or in the next step."
        lines([tip], "tip")
    elif "rows" not in reading and not problem.answers and problem.setting not in entered:
        alert(problem.message)  # The file is at fault, and not something that was entered.
    elif problem:
        form.state(problem)
    if reading.get("targets"):
        inputs = [column["title"] for column in reading["columns"] if column["role"] == "input"]
        results = [column["title"] for column in reading["columns"] if column["role"] == "target"]
        html("plan", results=results, inputs=inputs)
    for column in reading.get("columns", ()):
        _unit_notice(form, column)


def _unit_notice(form: Form, column: Json) -> None:
    title, own, stated, unit = (column[k] for k in ("title", "own_unit", "stated_unit", "unit"))
    if unit != stated:
        with box("buttons tip"):
            text(f"{title} is converted from {stated} to {unit}.", tag="span")
            correct = partial(_give_unit, form, column, unit, False)
            button(f"No, its numbers are in {unit} already", correct, "quiet")
    elif own and unit and unit != own:
        with box("buttons tip"):
            text(f"The numbers of {title} are taken to be in {unit}, not {own}.", tag="span")
            button(f"No, convert them from {own}", partial(_convert_instead, form, column), "quiet")


def _turn_to(form: Form, row: int | str) -> None:
    form.tab.session.first_row = int(row) if str(row).strip().isdecimal() else 0
    form.tab.reread()


def _notes(form: Form, reading: Json) -> None:
    if "rows" not in reading:
        return
    marks = {cell[1] for row in reading["rows"] for cell in row["cells"]}
    on_entry(html("legend", marks=marks, **reading), lambda value: _turn_to(form, value))
    for found in reading["suspects"]:
        title = f"{found['result']}{_SUSPECTS[found['kind']]}: {found['count']:,}"
        is_kept = found["kind"] == "unusual"
        label = "Set it aside" if is_kept else "It is right: use it"
        with fold(title, found["kind"] == "aside", "caution"):
            for number, reason in found["rows"]:
                with box("buttons suspect"):
                    text(reason, tag="span")
                    use = partial(_use_row, form, str(number), not is_kept)
                    button(label, use, "quiet", aria_label=f"{label}, row {number}")
    html("labels", **reading)
    lines(reading["lines"])
    is_apart = form.texts.get("group") == ["none"]
    ui.checkbox("Count every row as a separate test", value=is_apart).props(
        "dense"
    ).on_value_change(lambda event: form.set("group", ["none"] * event.value))
