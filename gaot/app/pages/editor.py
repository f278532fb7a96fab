"""Changing a formula by hand. Each change is refitted, tested, and added to the history."""

from functools import partial

from nicegui import ui

from gaot.app.pages.parts import Action, Panel, alert, box, button, html, on_entry, text, waiting
from gaot.app.pages.tab import Tab
from gaot.app.values import Json, Problem
from gaot.app.workers import SEARCHES


def editor(tab: Tab, number: int, position: int) -> Action:
    """Makes its place, and gives what opens it."""

    def turn(is_editing: bool) -> None:
        tab.is_editing = is_editing
        if is_editing:
            draw = partial(_form, tab, number, position, partial(turn, False))
            panel.load("editing.form", tab.work, number, position, show=draw)
        else:
            panel.withdraw()

    panel = Panel("editor")
    turn(tab.is_editing)
    return partial(turn, True)


def _form(tab: Tab, number: int, position: int, close: Action, form: Json) -> None:
    async def refit(equations: str | None = None) -> None:
        if busy:
            return
        busy.append(True)
        message.fill(partial(waiting, "Refitting and testing…"))
        typed = lines.value if equations is None else equations
        try:
            new = await SEARCHES.run("editing.edit", tab.work, number, position, typed, fixed)
        except Problem as problem:
            message.fill(partial(alert, problem.message))
        else:
            tab.session.catch_up()
            if not message.element.is_deleted:
                tab.go("choose", str(new))
        finally:
            busy.clear()

    async def fix(name: str, value: str, submits: str) -> None:
        fixed[name] = value.strip()
        if submits:
            await refit()

    busy: list[bool] = []
    fixed: dict[str, str] = {}
    with box("card"):
        with box("top"):
            text("Edit this formula", tag="h3")
            button("Close", close, "quiet", aria_label="Close the editor")
        with box("columns"):
            with box():
                lines = ui.textarea("Equations", value=form["text"]).classes("code")
                lines.props("outlined dense autogrow stack-label spellcheck=false")
                text("Letters that are not inputs are fitted. Numbers stay as typed.", "hint")
                text(f"Inputs: {form['inputs']}", "hint")
                with box("buttons"):
                    button("Refit and test", partial(refit, None), "primary")
            constants = html("constants", constants=form["constants"])
            on_entry(constants, fix)
        if form["parts"]:
            with box("buttons"):
                text("Drop:", "soft", "span")
                for line, part, without in form["parts"]:
                    label = f"Drop {part} from {line}"
                    button(part, partial(refit, without), "chip", aria_label=label, title=label)
        message = Panel()
