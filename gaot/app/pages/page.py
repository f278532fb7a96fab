"""The one page: the start screen, or a piece of work with its steps along the top."""

import asyncio
import shutil
from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from nicegui import Client, background_tasks, events, ui

from gaot.app.pages import choose, data, goal, home, search, take, use
from gaot.app.pages.parts import Panel, alert, box, button, text, waiting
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
_WITH_FORMULAS = ("choose", "use", "take")
_CATALOGUE: Json = {}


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
            text(session.work.title, "title", "span")
            nav = Panel()
    body = Panel("screen")
    if not session:
        _receive({"table": home.begin, "open": home.open_saved})
        body.fill(home.show)
        return
    ui.page_title(f"{session.work.title} · gaot")
    tab = Tab(session, step, partial(_draw, nav, body), part, catalogue=_CATALOGUE)
    _receive(tab.on_upload)
    ui.on("case", partial(use.keep_case, tab), throttle=0.5)
    _follow(tab, ui.context.client)
    if session.work.kind == "table" and not session.reading:
        tab.reread()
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


def _prepare() -> None:
    """Once a page is up, so that loading the library does not hold it back."""
    DESK.prepare()
    asyncio.get_running_loop().call_later(0.5, SEARCHES.prepare)


def _receive(handlers: dict[str, Callable[[Path], Any]]) -> None:
    def arrived(event: events.GenericEventArguments) -> None:
        folder = batch_folder(event.args["batch"])
        if (handler := handlers.get(event.args["purpose"])) and folder.is_dir():
            handler(min(folder.iterdir()))
        shutil.rmtree(folder, ignore_errors=True)

    ui.on("files", arrived)


def _follow(tab: Tab, client: Client) -> None:
    """A tab that was closed or reloaded lingers for a while, and must start no more jobs."""

    def come() -> None:
        if listener not in listeners:
            listeners.append(listener)
            listener("edited", None)

    def leave() -> None:
        if listener in listeners:
            listeners.remove(listener)

    listeners, listener = tab.session.listeners, partial(_hear, tab, client)
    listeners.append(listener)
    client.on_connect(come)
    client.on_disconnect(leave)
    client.on_delete(leave)


def _hear(tab: Tab, client: Client, event: str, source: object) -> None:
    problem = tab.session.search_problem
    if event == "deleted":
        client.open("/")
    elif not tab.catalogue or source is tab:
        return
    elif event == "searched" and tab.step == "search":
        tab.go("choose" if not problem else "goal" if problem.is_bad_input else "search")
    elif event == "edited" or (event == "searched" and tab.step not in ("data", "goal")):
        tab.redraw()
    elif handler := tab.on.get(event):
        handler()


def _draw(nav: Panel, body: Panel, tab: Tab, is_move: bool) -> None:
    if body.element.is_deleted:
        return
    steps = list(_STEPS if tab.work.kind == "table" else _WITH_FORMULAS)
    if tab.step not in steps or (tab.step in _WITH_FORMULAS and not tab.work.has_formulas):
        tab.step = "choose" if tab.work.has_formulas else "data"
    tab.on.clear()
    tab.on_upload.clear()
    tab.on["searched"] = partial(nav.fill, partial(_steps, tab, steps))
    tab.on["searched"]()
    body.fill(partial(_STEPS[tab.step][1], tab))
    place = urlencode({"work": tab.work.id, "step": tab.step, "part": tab.part}).removesuffix(
        "&part="
    )
    body.element.client.run_javascript(f"gaotApp.arrive('?{place}', {int(is_move)})")


def _steps(tab: Tab, steps: list[str]) -> None:
    with box("steps", "nav", aria_label="Steps"):
        for step in steps:
            is_open = tab.work.has_formulas or step not in _WITH_FORMULAS
            state: Json = {} if is_open else {"disabled": True}
            state |= {"aria_current": "step"} if step == tab.step else {}
            button(_STEPS[step][0], partial(tab.go, step), "step", **state)
