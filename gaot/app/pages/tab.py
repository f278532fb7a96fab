"""What one browser tab is showing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nicegui import background_tasks

from gaot.app.session import Session
from gaot.app.store import Work
from gaot.app.values import Json


@dataclass(eq=False)
class Tab:
    """`on` and `on_upload` are the present step's handlers, by event and by purpose."""

    session: Session
    step: str
    draw: Callable[["Tab", bool], None]
    part: str = ""
    result: int = 0
    catalogue: Json = field(default_factory=dict)
    on: dict[str, Callable[[], Any]] = field(default_factory=dict)
    on_upload: dict[str, Callable[[Path], Any]] = field(default_factory=dict)

    @property
    def work(self) -> Work:
        return self.session.work

    def go(self, step: str, part: str = "") -> None:
        is_move, self.step, self.part = step != self.step, step, part
        self.draw(self, is_move)

    def redraw(self) -> None:
        self.draw(self, False)

    def edited(self) -> None:
        self.session.edited(self)

    def reread(self) -> None:
        background_tasks.create(self.session.read())

    def search(self, longer: bool = False) -> None:
        session = self.session
        problem = None if session.is_reading else (session.reading or {}).get("problem")
        if problem and not longer and (problem.answers or problem.setting == "target"):
            session.search_problem = problem
            self.go("goal")
            return
        if control := self.session.begin_search():
            background_tasks.create(self.session.run_search(control, longer))
        self.edited()
        self.go("search")
