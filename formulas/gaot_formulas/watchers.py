"""Who hears of long work: the interface that a front end fills in, and the terminal's version."""

import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

# Gives Formulas. Making them takes time, so a watcher calls it only when it wants them.
Formulas = Callable[[], Sequence[Any]]

_QUIET_SECONDS = 1.0
_LINE_SECONDS = 5.0


class Watcher:
    """Hears everything and does nothing. Override what you need, and use `progress.watching`.

    Its methods are called often, in the thread that does the work, so they should be quick.
    """

    def advance(self, fraction: float, stage: str, detail: str) -> None:
        """`fraction` is of the whole job, and never falls."""

    def found(self, formulas: Formulas) -> None:
        """`formulas()` makes the best formulas so far. Call it here or not at all."""

    def note(self, text: str) -> None:
        """Something to know about the result."""

    def announce(self, text: str) -> None:
        """Why nothing will be heard for a while."""

    def should_stop(self) -> bool:
        """Whether to end the work, keeping what it has found."""
        return False

    def end(self) -> None:
        """The job is over, however it ended."""


def _to_stderr(text: str) -> None:
    print(text, file=sys.stderr)


class Terminal(Watcher):
    """A bar on a terminal, and a line now and then elsewhere; nothing for a job of under a second.

    It writes to standard error, apart from notes, which go to `say`.
    """

    def __init__(self, say: Callable[[str], None] = _to_stderr) -> None:
        self._say = say
        self._due: float | None = None
        self._bar: Any = None
        self._is_stopping = False

    def advance(self, fraction: float, stage: str, detail: str) -> None:
        self._due = self._due or time.monotonic() + _QUIET_SECONDS
        if time.monotonic() < self._due:
            return
        if not sys.stderr.isatty():
            _to_stderr(f"{stage}: {fraction:.0%} {detail}".rstrip())
            self._due = time.monotonic() + _LINE_SECONDS
            return
        self._bar = self._bar or _started_bar()
        self._bar.update(self._bar.task_ids[0], description=stage, completed=fraction, note=detail)

    def note(self, text: str) -> None:
        self.end()
        self._say(text)

    def announce(self, text: str) -> None:
        _to_stderr(text)

    def should_stop(self) -> bool:
        return self._is_stopping

    def end(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = self._due = None

    @contextmanager
    def stopping_on_ctrl_c(self) -> Iterator[None]:
        """Inside it, the first Ctrl-C asks the work to stop, and only the second interrupts."""

        def ask(*_: object) -> None:
            signal.signal(signal.SIGINT, previous)
            self._is_stopping = True
            self.announce("Stopping, to save the best formula so far. Ctrl-C again will not wait.")

        previous = signal.signal(signal.SIGINT, ask)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)


def default_watcher() -> Watcher:
    """Progress shows on a terminal and in a notebook, but not in a log."""
    is_seen = (sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules
    return Terminal() if is_seen else Watcher()


def _started_bar() -> Any:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
    )
    bar.add_task("", total=1.0, note="")
    bar.start()
    return bar
