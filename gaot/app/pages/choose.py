"""The formulas of one entry, side by side and on their front; and the work's history."""

import time
from functools import partial

from nicegui import ui

from gaot.app.history import Entry
from gaot.app.pages import parts, status
from gaot.app.pages.editor import editor
from gaot.app.pages.form import Form
from gaot.app.pages.front import error_title, front_chart
from gaot.app.pages.parts import Panel, alert, box, button, chips, confirming, fold, heading, text
from gaot.app.pages.tab import Tab
from gaot.app.pages.uploads import table_place
from gaot.app.values import Json

# A network takes a while on more rows than this, so it is then trained only when asked for.
_ROWS_FOR_RIVALS = 5000


def show(tab: Tab) -> None:
    def load() -> None:
        draw = partial(_view, tab, number, take)
        how: Json = {"on_problem": form.state, "message": "Typesetting…"}
        panel.load("showing.view", tab.work, number, tab.result, show=draw, **how)

    def take(position: int, formula: Json) -> None:
        with tab.changing() as work:
            if entry := work.entry(number):
                entry.taken[str(position)] = formula["which"]
                entry.labels[str(position)] = formula["label"]
                work.use(number)
        frame()
        load()

    def frame() -> None:
        if entry := tab.work.entry(number):
            top.fill(partial(_top, tab, entry))
        history.fill(partial(_history, tab, number))

    def follow() -> None:
        if tab.drawn.get("added") != (state := (tab.work.added, bool(tab.session.search))):
            tab.drawn["added"] = state
            frame()

    number, form = tab.viewed, Form(tab, "import", lambda row: load())
    top, history, panel = Panel(), Panel(), Panel()
    if tab.work.kind == "network":
        title = "Name the network's inputs, or check it against its measurements"
        with fold(title, "import" in tab.work.files or bool(form.texts)):
            table_place(tab, "import", "Drop the table that it was trained on")
            form.fields(["inputs", "target", "variable", "round", "show-scaling", "sheet"])
    tab.drawn.pop("added", None)
    tab.on["status"] = tab.on["searched"] = follow
    follow()
    load()


def _top(tab: Tab, entry: Entry) -> None:
    work = tab.work
    is_current = entry.number == work.current
    with box("top"):
        with box():
            if is_current:
                heading("Choose a formula" if entry.is_search else "Your formula")
            else:
                still = f" No. {work.current} still is." * bool(work.current)
                heading(entry.title, f"This is not the current formula.{still}")
        with box("buttons"):
            if not is_current and work.current:
                button(
                    f"Keep no. {work.current}", partial(status.decline, tab, entry.number), "quiet"
                )
            if entry.is_search and entry.can_go_on and not tab.session.search:
                button("Search longer", partial(tab.search, entry.number))
            if is_current:
                button("Next: use it", partial(tab.go, "use"), "primary")
            else:
                button(f"Use no. {entry.number}", partial(tab.use, entry.number), "primary")
    if not is_current and work.is_outdated(entry):
        text("It is for another table or goal than the present one.", "tip")
    for target, reason in entry.unfitted.items():
        alert(f"No formula for {target}. {reason} “Search longer” tries it again.")


def _history(tab: Tab, viewed: int) -> None:
    def delete(number: int) -> None:
        with tab.changing() as work:
            work.forget(number)
        tab.redraw()

    work = tab.work
    if not work.history[1:]:
        return
    with fold(f"History: {len(work.history)} formulas", classes="history"):
        for entry in reversed(work.history):
            with box("work"):
                look = partial(tab.go, "choose", str(entry.number))
                button(entry.title, look, "quiet", aria_current=str(entry.number == viewed).lower())
                when = time.strftime("%d %b %Y, %H:%M", time.localtime(entry.time))
                text(" · ".join(filter(None, [entry.label, when])), "soft grow", "span")
                if entry.number == work.current:
                    text("Current", tag="b")
                elif entry.folder:
                    question = "Delete it for good?"
                    confirming(f"no. {entry.number}", question, partial(delete, entry.number))


def _view(tab: Tab, number: int, take_at: parts.Action, view: Json) -> None:
    def pick(position: int) -> None:
        tab.result = position
        tab.redraw()

    position = view["position"]
    take = partial(take_at, position)
    if view["names"][1:]:
        chips(((n, k == position, partial(pick, k)) for k, n in enumerate(view["names"])), "tab")
    for warning in view["warnings"]:
        text(warning, "warning")
    edit = editor(tab, number, position) if view["rows"] else None
    with box("columns formulas"):
        for card in view["cards"]:
            _card(card, number == tab.work.current, take, edit)
    with box("columns"):
        if view["front"][1:]:
            with box("card"):
                _front(view, number == tab.work.current, take)
        if view["own"]:
            with box("card"):
                text("Against the usual methods", tag="h3")
                _rivals(tab, number, view)
    if view["charts"]:
        parts.mount(view["charts"], ["accuracy"])
    ui.html(view["details"], sanitize=False)


def _front(view: Json, is_current: bool, take: parts.Action) -> None:
    """Only the current entry's dots can be clicked, so that looking at another changes nothing."""
    points = {point["which"]: point for point in view["front"]}
    advice = "Click a dot to use it." if is_current else "Use this entry, and then click a dot."
    text(f"Shorter or more accurate? {advice}", tag="h3")
    chart = front_chart(view["front"], error_title(view["measure"], view["unit"]), is_current)
    ui.html(chart, sanitize=False).classes("front").on(
        "pick", lambda event: take(points[str(event.args)]), js_handler="(e) => emit(e.detail)"
    )


def _card(card: Json, is_current: bool, take: parts.Action, edit: parts.Action | None) -> None:
    with box("card formula" + " taken" * card["is_taken"]):
        with box("top"):
            text(" · ".join(filter(None, [card["title"], f"size {card['size']}"])), tag="h3")
            if card["is_taken"] and edit:
                button("Edit", edit, "quiet", aria_label="Edit this formula")
            if card["is_taken"] and is_current:
                text("In use", "badge", "span")
            elif "which" in card:
                label = f"Use this one: {card['title']}"
                button("Use this one", partial(take, card), aria_label=label)
        ui.html(card["html"], sanitize=False)


def _rivals(tab: Tab, number: int, view: Json) -> None:
    def draw(rivals: list[Json]) -> None:
        rows = [view["own"], *rivals]
        parts.html("rivals", rows=rows, worst=max(row["error"] for row in rows) or 1.0)

    def load() -> None:
        panel.element.clear()
        panel.wait(tab.session.rivals(*key), draw, "Training a network on the same rows…")

    panel, key = Panel(), (number, view["position"])
    if view["rows"] > _ROWS_FOR_RIVALS and key not in tab.session.compared:
        panel.fill(lambda: button("Compare with regression and BPNN", load))
    else:
        load()
