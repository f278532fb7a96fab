"""The search as it runs."""

import time
from functools import partial

from nicegui import ui

from gaot.app.pages.front import error_title, front_chart
from gaot.app.pages.parts import box, button, heading, text
from gaot.app.pages.tab import Tab
from gaot.app.workers import Control

_STAGES = {"Evolving": "Trying formulas", "Cross-validating": "Testing them on unseen rows"}
_LOADING = "Getting ready. The first time, this takes up to a minute"
# A search that has not stopped after so long may be ended by force.
_STOP_SECONDS = 10


def show(tab: Tab) -> None:
    def move_on() -> None:
        work = tab.work
        if tab.session.search or work.failure:
            tab.redraw()
        elif tab.session.search_problem:
            tab.go("goal")
        else:
            tab.go("choose", str(work.added))

    tab.on["searched"] = move_on
    if control := tab.session.search:
        _running(tab, control)
        return
    heading(
        "Search",
        "Formulas of every size are tried, and then tested on rows that they have not seen.",
    )
    with box("buttons"):
        button("Find a formula", tab.search, "primary")
        if searches := [e.number for e in tab.work.history if e.is_search and e.can_go_on]:
            button("Search longer", partial(tab.search, searches[-1]))


def _running(tab: Tab, control: Control) -> None:
    def stop() -> None:
        tab.session.stop_search()
        update()

    def update() -> None:
        news = control.news
        stage = _STAGES.get(news.get("stage", ""), news.get("stage", _LOADING))
        stage = "Stopping, and keeping what was found" if control.is_stopping else stage
        status.text = f"{stage}… {time.monotonic() - control.began:.0f} s"
        is_stuck = control.is_stopping and time.monotonic() > control.stopped + _STOP_SECONDS
        ender.set_visibility(is_stuck)
        bar.value = news.get("fraction", 0.0)
        chart.content = front_chart(
            news.get("front", ()), error_title("your rows", news.get("unit"))
        )
        best.content = news.get("best", "")
        caption.text = f"The best so far for {news['result']}" if "best" in news else ""
        best.set_visibility("best" in news)

    with box("top"):
        with box():
            heading("Searching")
            status = ui.label().classes("lead")
        with box("buttons"):
            ender = button("End it now, and keep nothing of it", control.kill, "quiet")
            button("Stop", stop)
    bar = ui.linear_progress(0, show_value=False, size="6px").props('rounded aria-label="Progress"')
    with box("card"):
        chart = ui.html("", sanitize=False).classes("front live")
        text("Each dot is a formula. Lower is more accurate, and further left is shorter.", "hint")
    caption = ui.label().classes("soft caption")
    best = ui.html("", sanitize=False).classes("equations scroll")
    update()
    ui.timer(0.15, update)
