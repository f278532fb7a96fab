"""A piece of work while the app runs: how its table was read, its search, and who is looking."""

import asyncio
import copy
import secrets
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from gaot.app.store import Work
from gaot.app.values import Json, Problem
from gaot.app.workers import DESK, SEARCHES, Control


@dataclass(eq=False)
class Session:
    """Listeners hear "reading", "read", "searched", "deleted", and "edited" with its tab."""

    work: Work
    reading: Json | None = None
    is_reading: bool = False
    search: Control | None = None
    search_problem: Problem | None = None
    compared: dict[tuple[str, int], asyncio.Task[Any]] = field(default_factory=dict)
    listeners: list[Callable[[str, object], None]] = field(default_factory=list)

    _open: ClassVar[dict[str, Any]] = {}

    @classmethod
    def of(cls, id: str) -> Self | None:
        session: Self | None = cls._open.get(id)
        if work := Work.load(id):
            # Another launch of the app may have saved it since.
            is_stale = session and session.work.changed != work.changed and not session.search
            if not session or is_stale:
                session = cls._open[id] = cls(work)
        return session

    def tell(self, event: str, tab: object = None) -> None:
        for listener in list(self.listeners):
            listener(event, tab)

    def edited(self, tab: object) -> None:
        self.search_problem = None
        self.work.save()
        self.tell("edited", tab)

    async def read(self) -> None:
        """Reads the table again, and once more if the settings were changed meanwhile."""
        if self.is_reading:
            return
        self.is_reading, asked = True, None
        self.tell("reading")
        while asked != (now := (self.work.source, self.work.texts("fit"))):
            asked = copy.deepcopy(now)
            try:
                self.reading = await DESK.run("reading.read", *asked)
            except Problem as problem:
                self.reading = {"problem": problem}
        self.is_reading = False
        self.tell("read")

    def begin_search(self) -> Control | None:
        """None if one is running already."""
        if self.search:
            return None
        self.search, self.search_problem = Control(), None
        return self.search

    async def run_search(self, control: Control, longer: bool) -> None:
        """The present formulas stay until there are new ones."""
        work, name = self.work, f"run-{secrets.token_hex(4)}"
        snapshot = copy.deepcopy(work)
        try:
            run = await SEARCHES.run("searching.search", snapshot, name, longer, control=control)
        except Problem as problem:
            self.search_problem = problem
            shutil.rmtree(work.folder / name, ignore_errors=True)
        else:
            work.take_run(run)
        self.search = None
        self.tell("searched")

    def comparison(self, position: int) -> tuple[str, int]:
        return self.work.run.get("folder", ""), position

    async def rivals(self, position: int) -> Any:
        """How the usual methods do on one result. It is found once for each search."""
        if (key := self.comparison(position)) not in self.compared:
            job = SEARCHES.run("searching.rivals", self.work, position)
            self.compared[key] = asyncio.create_task(job)
        try:
            return await self.compared[key]
        except Problem:
            self.compared.pop(key, None)
            raise

    def delete(self) -> None:
        if self.search:
            self.search.is_stopping = True
            self.search.stop()
        self.work.delete()
        del self._open[self.work.id]
        self.tell("deleted")
