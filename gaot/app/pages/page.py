"""The one page: the start screen, or a piece of work with its steps along the top."""

import asyncio
import json
import shutil
from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from nicegui import Client, background_tasks, events, ui

from gaot.app.pages import choose, data, goal, home, search, status, take, use
from gaot.app.pages.parts import Panel, alert, box, button, html, on_entry, text, waiting
from gaot.app.pages.tab import Tab
from gaot.app.session import Session
from gaot.app.transfers import batch_folder
from gaot.app.values import Json, Problem
from gaot.app.workers import DESK, SEARCHES

_STEPS: dict[str, tuple[str, Callable[[Tab], None]]] = {
    "data": ("Data", data.show),
    "goal": ("Goal", goal.show),
    "search": ("Search", search.show),
    "choose": ("Choose", choose.show),
    "use": ("Use", use.show),
    "take": ("Take away", take.show),
}
_CATALOGUE: Json = {}
# How often a page looks for what another launch of the app has saved.
_LOOK_SECONDS = 1.5


@cache
def _head() -> str:
    style, script = (
        (files("gaot.app") / "static" / name).read_text("utf-8") for name in ("app.css", "app.js")
    )
    return f"<style>{style}</style><script>{script}</script>"


def page(work: str = "", step: str = "", part: str = "") -> None:
    ui.add_head_html(_head())
    ui.colors(primary="#1a62a0")
    ui.context.client.on_connect(_prepare)
    session = Session.of(work)
    with box("bar", "header"):
        text("gaot", "brand", "a", href="./", title="Start, and your earlier work")
        if session:
            title, nav = Panel("title"), Panel()
    notices, body = Panel("standing"), Panel("screen")
    if not session:
        _receive({"table": home.begin, "open": home.open_saved})
        body.fill(home.show)
        return
    ui.page_title(f"{session.work.title} · gaot")
    frame = partial(_draw_frame, title, nav, notices)
    tab = Tab(session, step, partial(_draw, frame, body), part, catalogue=_CATALOGUE)
    ui.timer(_LOOK_SECONDS, partial(_look_again, tab, frame))
    _receive(tab.on_upload)
    ui.on("case", partial(use.keep_case, tab), throttle=0.2)
    _follow(tab, frame, ui.context.client)
    if _CATALOGUE:
        tab.redraw()
    else:
        body.fill(lambda: waiting("Opening…"))
        background_tasks.create(_open(tab, body))


async def _open(tab: Tab, body: Panel) -> None:
    try:
        _CATALOGUE.update(await DESK.run("reading.catalogue"))
    except Problem as problem:
        body.fill(partial(alert, problem.message))
    else:
        tab.redraw()


def _look_again(tab: Tab, frame: Callable[[Tab], None]) -> None:
    tab.session.catch_up()
    if tab.catalogue:
        frame(tab)


def _rename(session: Session, value: str) -> None:
    with session.changing(event="status") as work:
        work.title = value.strip() or work.title
    ui.page_title(f"{work.title} · gaot")


def _prepare() -> None:
    """Once a page is up, so that loading the library does not hold it back."""
    DESK.prepare()
    asyncio.get_running_loop().call_later(0.5, SEARCHES.prepare)


def _receive(handlers: dict[str, Callable[[Path], Any]]) -> None:
    async def arrived(event: events.GenericEventArguments) -> None:
        folder, purpose = batch_folder(event.args["batch"]), event.args["purpose"]
        try:
            if (handler := handlers.get(purpose)) and folder.is_dir():
                await handler(min(folder.iterdir()))
        except Problem as problem:
            client.run_javascript(f"gaotApp.refuse(...{json.dumps([purpose, problem.message])})")
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    client = ui.context.client
    ui.on("files", arrived)


def _follow(tab: Tab, frame: Callable[[Tab], None], client: Client) -> None:
    """A tab that was closed or reloaded lingers for a while, and must start no more jobs."""

    def come() -> None:
        if listener not in listeners:
            listeners.append(listener)
            listener("edited", None)

    def leave() -> None:
        if listener in listeners:
            listeners.remove(listener)

    listeners, listener = tab.session.listeners, partial(_hear, tab, frame, client)
    listeners.append(listener)
    client.on_connect(come)
    client.on_disconnect(leave)
    client.on_delete(leave)


def _hear(
    tab: Tab, frame: Callable[[Tab], None], client: Client, event: str, source: object
) -> None:
    if event == "deleted":
        client.open("/")
    elif not tab.catalogue:
        return
    elif event == "edited" and source is not tab:
        tab.redraw()
    else:
        frame(tab)
        tab.on.get(event, lambda: None)()


def _open_steps(tab: Tab) -> dict[str, bool]:
    """Whether each of this work's steps can be gone to."""
    work = tab.work
    ready = {"choose": bool(work.history), "use": bool(work.current), "take": bool(work.current)}
    return dict.fromkeys(_STEPS, True) | ready if work.kind == "table" else ready


def _draw(frame: Callable[[Tab], None], body: Panel, tab: Tab, is_move: bool) -> None:
    if body.element.is_deleted:
        return
    if not _open_steps(tab).get(tab.step):
        tab.step, tab.part = "choose" if tab.work.history else "data", ""
    if tab.step in ("data", "goal") and not tab.session.reading:
        tab.reread()
    tab.on.clear()
    tab.on_upload.clear()
    body.fill(partial(_STEPS[tab.step][1], tab))
    frame(tab)
    place = urlencode({"work": tab.work.id, "step": tab.step, "part": tab.part}).removesuffix(
        "&part="
    )
    body.element.client.run_javascript(f"gaotApp.arrive('?{place}', {int(is_move)})")


def _draw_frame(title: Panel, nav: Panel, standing: Panel, tab: Tab) -> None:
    """Only what has changed, so that no click falls on a button that is being replaced."""
    steps, notices = (tab.step, _open_steps(tab)), status.notices_of(tab)
    if tab.drawn.get("title") != (name := tab.work.title):
        title.fill(lambda: on_entry(html("title", title=name), partial(_rename, tab.session)))
    if tab.drawn.get("steps") != steps:
        nav.fill(partial(_steps, tab))
    if tab.drawn.get("notices") != notices:
        standing.fill(partial(status.show, tab, notices))
    tab.drawn |= {"title": name, "steps": steps, "notices": notices}


def _steps(tab: Tab) -> None:
    with box("steps", "nav", aria_label="Steps"):
        for step, is_open in _open_steps(tab).items():
            state: Json = {} if is_open else {"disabled": True}
            state |= {"aria_current": "step"} if step == tab.step else {}
            button(_STEPS[step][0], partial(tab.go, step), "step", **state)
