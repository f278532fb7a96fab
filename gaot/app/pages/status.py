"""What every step says first: which formula is current, and how the searches stand."""

from functools import partial
from typing import NamedTuple

from gaot.app.pages.parts import Action, box, button, text
from gaot.app.pages.tab import Tab


class Notice(NamedTuple):
    """`number` is that of the entry that it is about."""

    kind: str
    message: str
    number: int = 0


def notices_of(tab: Tab) -> list[Notice]:
    session, work, notices = tab.session, tab.work, []
    if current := work.entry():
        label = f"Current formula: {current.title}" + f". {current.label}" * bool(current.label)
        notices.append(Notice("current", label, current.number))
        if work.is_outdated(current) and not session.search:
            notices.append(Notice("outdated", "The table or a setting has changed since."))
    if session.search:
        notices += [Notice("running", "A search is running.")] * (tab.step != "search")
    elif session.is_searched_elsewhere:
        notices.append(Notice("elsewhere", "Another window of the app is searching."))
    elif work.failure:
        notices.append(Notice("failed", work.failure))
    elif session.search_problem and tab.step != "goal":
        notices.append(Notice("refused", f"No search was made. {session.search_problem.message}"))
    offered = work.entry(work.offered)
    if offered and not (tab.step == "choose" and tab.viewed == offered.number):
        notices.append(Notice("offered", f"{offered.title} is new.", offered.number))
    return notices


def show(tab: Tab, notices: list[Notice]) -> None:
    for kind, message, number in notices:
        with box(f"notice {kind}"):
            text(message, tag="span", title=message, role="alert" if kind == "failed" else "status")
            offers: dict[str, dict[str, Action]] = {
                "outdated": {"Search again": partial(tab.search, 0)},
                "running": {"Watch": partial(tab.go, "search"), "Stop it": tab.session.stop_search},
                "failed": {"Dismiss": partial(_dismiss, tab)},
                "refused": {"See the goal": partial(tab.go, "goal")},
                "offered": {"Look at it": partial(tab.go, "choose", str(number))},
            }
            actions = offers.get(kind, {})
            if kind == "offered" and tab.work.current:
                actions["Keep the current one"] = partial(decline, tab, number)
            for label, action in actions.items():
                button(label, action, "quiet")


def _dismiss(tab: Tab) -> None:
    with tab.session.changing(event="status") as work:
        work.failure = ""


def decline(tab: Tab, number: int) -> None:
    """The offered entry stays in the history."""
    with tab.session.changing(event="status") as work:
        work.offered *= work.offered != number
    if tab.step == "choose":
        tab.go("choose")
