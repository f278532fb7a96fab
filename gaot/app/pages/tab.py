"""What one browser tab is showing."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nicegui import background_tasks

from gaot.app.session import Session
from gaot.app.store import Work
from gaot.app.values import Json


@dataclass(eq=False)
class Tab:
    """`on` and `on_upload` are the present step's handlers, by event and by purpose.

    part: a tab of the step or, on Choose, the number of the entry that is being looked at.
    drawn: what the frame around the step was last drawn from.
    """

    session: Session
    step: str
    draw: Callable[["Tab", bool], None]
    part: str = ""
    result: int = 0
    is_editing: bool = False
    catalogue: Json = field(default_factory=dict)
    drawn: Json = field(default_factory=dict)
    on: dict[str, Callable[[], Any]] = field(default_factory=dict)
    on_upload: dict[str, Callable[[Path], Awaitable[None]]] = field(default_factory=dict)

    @property
    def work(self) -> Work:
        return self.session.work

    @property
    def viewed(self) -> int:
        """The number of the entry that Choose shows."""
        work, asked = self.work, int(self.part) if self.part.isdecimal() else 0
        return asked if work.entry(asked) else work.current or work.history[-1].number

    def go(self, step: str, part: str = "") -> None:
        is_move, self.step, self.part = step != self.step, step, part
        self.is_editing &= not is_move
        self.draw(self, is_move)

    def redraw(self) -> None:
        self.draw(self, False)

    def changing(self) -> AbstractContextManager[Work]:
        """Other tabs are drawn again afterwards."""
        return self.session.changing(self)

    def reread(self) -> None:
        background_tasks.create(self.session.read())

    def use(self, number: int) -> None:
        with self.changing() as work:
            work.use(number)
        self.go(self.step, "" if self.step == "choose" else self.part)

    def search(self, longer: int = 0) -> None:
        session = self.session
        problem = None if session.is_reading else (session.reading or {}).get("problem")
        if problem and not longer and (problem.answers or problem.setting == "target"):
            session.search_problem = problem
            self.go("goal")
            return
        session.start_search(longer)
        self.go("search")
