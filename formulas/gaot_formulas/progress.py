"""Progress of long work, on standard error. Only the outermost task shows."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

Report = Callable[[float, str], None]

_QUIET_SECONDS = 1.0
_LINE_SECONDS = 5.0
# None means: on a terminal or in a notebook, but not in a log.
_visible: ContextVar[bool | None] = ContextVar("visible", default=None)
_in_task: ContextVar[bool] = ContextVar("in_task", default=False)


@contextmanager
def showing(visible: bool) -> Iterator[None]:
    """Shows or hides the progress of all work inside the block."""
    token = _visible.set(visible)
    try:
        yield
    finally:
        _visible.reset(token)


def is_watched() -> bool:
    """Whether someone is there to see progress."""
    visible = _visible.get()
    return (sys.stderr.isatty() or "ipykernel" in sys.modules) if visible is None else visible


@contextmanager
def task(description: str) -> Iterator[Report]:
    """Yields `report(fraction_done, note)`. Work that ends within a second shows nothing."""
    if _in_task.get() or not is_watched():
        yield lambda fraction, note: None
        return
    with ExitStack() as stack:
        stack.callback(_in_task.reset, _in_task.set(True))
        yield _Display(description, stack).report


class _Display:
    """A bar on a terminal, and a line now and then elsewhere."""

    def __init__(self, description: str, stack: ExitStack) -> None:
        self._description = description
        self._stack = stack
        self._due = time.monotonic() + _QUIET_SECONDS
        self._bar: Any = None

    def report(self, fraction: float, note: str) -> None:
        if time.monotonic() < self._due:
            return
        if not sys.stderr.isatty():
            print(f"{self._description}: {fraction:.0%} {note}".rstrip(), file=sys.stderr)
            self._due = time.monotonic() + _LINE_SECONDS
            return
        if self._bar is None:
            self._bar = self._stack.enter_context(_bar())
            self._bar.add_task(self._description, total=1.0, note=note)
        self._bar.update(self._bar.task_ids[0], completed=fraction, note=note)


def _bar() -> Any:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
    )
