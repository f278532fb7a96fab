"""Small pieces of a screen. Text is set as text, and never parsed as HTML or as props."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable
from copy import deepcopy
from functools import partial
from typing import Any

from nicegui import background_tasks, ui

from gaot.app.rendering import render
from gaot.app.values import Json, Problem
from gaot.app.workers import DESK

Action = Callable[..., Any]


def box(classes: str = "", tag: str = "div", **attributes: Any) -> ui.element:
    element = ui.element(tag).classes(classes)
    element.props.update({name.replace("_", "-"): value for name, value in attributes.items()})
    return element


def text(content: str, classes: str = "", tag: str = "p", **attributes: Any) -> ui.element:
    with box(classes, tag, **attributes) as element:
        ui.label(content).classes("text")
    return element


def heading(title: str, lead: str = "") -> None:
    text(title, tag="h1", tabindex=-1)
    if lead:
        text(lead, "lead")


def lines(items: Iterable[str], classes: str = "notes") -> None:
    with box(classes, "ul"):
        for item in filter(None, items):
            text(item, tag="li")


def button(label: str, action: Callable[[], Any] | None, classes: str = "", **more: Any) -> Any:
    element = text(label, f"button {classes}", "button", type="button", **more)
    return element.on("click", action, []) if action else element


def download(label: str, link: str, name: str = "", classes: str = "", **more: Any) -> None:
    text(label, f"button {classes}", "a", href=link, download=name, **more)


def fold(title: str, is_open: bool = False, classes: str = "") -> ui.element:
    with box(f"fold {classes}", "details", **({"open": True} if is_open else {})) as details:
        text(title, tag="summary")
    return details


def html(template: str, /, **values: Any) -> ui.html:
    return ui.html(render(template, **values), sanitize=False)


def on_entry(element: ui.element, action: Action) -> None:
    """For a template's own controls: `action` gets the data attributes and the `value` of one."""
    element.on("entered", lambda e: action(**e.args), js_handler="(e) => emit(e.detail)")


def chips(options: Iterable[tuple[str, bool, Callable[[], Any]]], kind: str = "chip") -> None:
    """A button for each label, whether it is pressed, and its action."""
    with box("tabs" if kind == "tab" else "buttons"):
        for label, is_pressed, action in options:
            button(label, action, kind, aria_pressed=str(is_pressed).lower())


def confirming(name: str, question: str, delete: Callable[[], Any]) -> None:
    """A button that deletes something, after asking."""

    def ask() -> None:
        text(question, tag="span")
        button("Yes, delete", delete, "danger")
        button("Keep", partial(panel.fill, offer), "quiet", data_focus=name)

    def offer() -> None:
        label = f"Delete {name}"
        button("Delete", partial(panel.fill, ask), "quiet", aria_label=label, data_focus=name)

    panel = Panel("buttons")
    panel.fill(offer)


def alert(message: str) -> None:
    text(message, "problem", role="alert")


def waiting(message: str) -> None:
    text(message, "waiting", role="status")


def copyable(content: str, label: str) -> None:
    with box("copyable"):
        text(content, "code", "pre", tabindex=0, aria_label=label)
        button("Copy", None, "copy", aria_label=f"Copy {label}")


def drop_zone(purpose: str, prompt: str, classes: str = "") -> None:
    """app.js uploads what is dropped, chosen or pasted here, and then sends the event "files"."""
    html("drop", purpose=purpose, prompt=prompt, classes=classes)


def mount(data: Json, parts: list[str], values: Json | None = None) -> None:
    """The report's own calculator and charts."""
    arguments = json.dumps([box("mounted").html_id, data, parts, values])
    ui.run_javascript(f"void gaotApp.mount(...JSON.parse({json.dumps(arguments)}))")


class Panel:
    """A place that shows the outcome of a job. What it held stays, dimmed, until then."""

    def __init__(self, classes: str = "") -> None:
        self.element, self._asked = box(f"panel {classes}"), 0
        self._outcome: asyncio.Future[Any] | None = None

    async def outcome(self) -> Any:
        """Of the job that was last asked for, once that is known; None if it failed."""
        while awaited := self._outcome:
            await asyncio.wait([awaited])
            if awaited is self._outcome:
                return None if awaited.exception() else awaited.result()
        return None

    def withdraw(self, message: str = "") -> None:
        """What it shows, or waits for, no longer matches the entries."""
        self._asked, self._outcome = self._asked + 1, None
        if self.element.default_slot.children:
            self.fill(lambda: message and text(message, "tip outdated", role="status"))

    def fill(self, draw: Callable[[], Any]) -> None:
        if not self.element.is_deleted:
            self.element.classes(remove="busy").clear()
            with self.element:
                draw()

    def load(self, job: str, *arguments: Any, show: Action, **how: Any) -> None:
        self.wait(DESK.run(job, *deepcopy(arguments)), show, **how)

    def wait(
        self,
        outcome: Awaitable[Any],
        show: Action,
        message: str = "Working…",
        on_problem: Action = lambda problem: alert(problem.message),
    ) -> None:
        async def run(asked: int) -> None:
            try:
                draw = partial(show, await future)
            except Problem as problem:
                draw = partial(on_problem, problem)
            if asked == self._asked:
                self.fill(draw)

        self._asked += 1
        self._outcome = future = asyncio.ensure_future(outcome)
        if self.element.default_slot.children:
            self.element.classes("busy")
        elif message:
            self.fill(lambda: waiting(message))
        background_tasks.create(run(self._asked))
