"""A piece of work while the app runs: how its table was read, its search, and who is looking."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from filelock import BaseFileLock, Timeout

from gaot.app.history import Request
from gaot.app.store import Work, lock_of
from gaot.app.values import Json, Problem
from gaot.app.workers import DESK, SEARCHES, Control

_CLOSED = "The last search did not finish, since the app was closed. Nothing else was lost."
# Another launch holds the lock for a moment when it only looks whether it is free.
_LOCK_SECONDS = 0.1


@dataclass(eq=False)
class Session:
    """Listeners hear "reading", "read", "searched", "deleted", "edited" with its tab, and "status"
    for a change that alters no entry and no current formula.

    first_row: the number in the file from which the preview starts.
    """

    work: Work
    reading: Json | None = None
    is_reading: bool = False
    first_row: int = 0
    search: Control | None = None
    search_problem: Problem | None = None
    compared: dict[tuple[int, int], asyncio.Task[Any]] = field(default_factory=dict)
    listeners: list[Callable[[str, object], None]] = field(default_factory=list)
    _running: tuple[Request, int] | None = None
    _next: int | None = None
    _task: asyncio.Task[None] | None = None

    _open: ClassVar[dict[str, Any]] = {}

    @classmethod
    def of(cls, id: str) -> Self | None:
        if not (work := Work.load(id)):
            return None
        session: Self = cls._open.setdefault(id, cls(work))
        session.catch_up()
        return session

    def tell(self, event: str, tab: object = None) -> None:
        for listener in list(self.listeners):
            listener(event, tab)

    def catch_up(self) -> None:
        """With what a worker, or another launch of the app, has saved."""
        old, new = self.work, Work.load(self.work.id)
        if not old.folder.is_dir():
            self.tell("deleted")
        elif new and new != old:
            self.work = new
            if new.request != old.request:
                self.reading = None
            is_same = (old.forms, old.files) == (new.forms, new.files)
            is_same &= not old.current or old.entry() == new.entry()
            self.tell("status" if is_same else "edited")

    @contextmanager
    def changing(self, tab: object = None, event: str = "edited") -> Iterator[Work]:
        self.catch_up()
        before = self.work.request
        with self.work.changing():
            yield self.work
        if self.work.request != before:
            self.search_problem = None
        self.tell(event, tab)

    async def read(self) -> None:
        """Reads the table again, and once more if the settings were changed meanwhile."""
        if self.is_reading:
            return
        self.is_reading, asked = True, None
        self.tell("reading")
        while asked != (now := (self.work.source, self.work.request.texts, self.first_row)):
            asked = now
            try:
                self.reading = await DESK.run("reading.read", *asked)
            except Problem as problem:
                self.reading = {"problem": problem}
        self.is_reading = False
        self.tell("read")

    @property
    def is_searched_elsewhere(self) -> bool:
        """By another launch of the app."""
        if self.search or not self.work.failure:
            return False
        try:
            with lock_of(self.work.id, "search").acquire(blocking=False):
                return False
        except Timeout:
            return True

    def start_search(self, longer: int = 0) -> None:
        """`longer` is the entry to go on from. A search that is running for anything else is
        stopped, and this one follows it."""
        wanted = self.work.request, longer
        if self.search:
            if self.search.is_stopping or wanted != self._running:
                self.search.stop()
                self._next = longer
            return
        with suppress(Timeout):  # Another launch is searching.
            (lock := lock_of(self.work.id, "search")).acquire(timeout=_LOCK_SECONDS)
            self.search, self._running, self.search_problem = Control(), wanted, None
            with self.changing(event="status") as work:
                work.failure = _CLOSED
            job = self._search(self.search, deepcopy(work), longer, lock)
            self._task = asyncio.create_task(job)

    def stop_search(self) -> None:
        self._next = None
        if self.search:
            self.search.stop()

    async def _search(self, control: Control, work: Work, longer: int, lock: BaseFileLock) -> None:
        failure = ""
        try:
            await SEARCHES.run("searching.search", work, longer, control=control)
        except Exception as error:
            problem = Problem.of(error)
            self.search_problem = problem if problem.is_bad_input and not longer else None
            failure = "" if self.search_problem else problem.message
        try:
            with self.changing(event="status") as work:
                work.failure = failure
        finally:
            lock.release()
            self.search, following, self._next = None, self._next, None
        if following is not None:
            self.start_search(following)
        self.tell("searched")

    async def rivals(self, number: int, position: int) -> Any:
        """How the usual methods do on one result. It is found once for each entry."""
        if (key := (number, position)) not in self.compared:
            job = SEARCHES.run("searching.rivals", self.work, *key)
            self.compared[key] = asyncio.create_task(job)
        try:
            return await self.compared[key]
        except Problem:
            self.compared.pop(key, None)
            raise

    def delete(self) -> None:
        self._next = None
        if self.search:
            self.search.kill()
        self.work.delete()
        del self._open[self.work.id]
        self.tell("deleted")
