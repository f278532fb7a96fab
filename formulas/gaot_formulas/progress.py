"""What long work reports and asks. It prints nothing: a Watcher decides what is shown.

with progress.task("Fitting") as report:
    with progress.part(0.8):  # A task in here fills the first 80%.
        ...
    report(0.9, "rounding")  # Raises Stopped if the watcher asks for that.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from gaot_formulas.watchers import Formulas, Terminal, default_watcher
from gaot_formulas.watchers import Watcher as Watcher

Report = Callable[[float, str], None]


class Stopped(KeyboardInterrupt):
    """The watcher asked to stop. It comes once in a job, so that the work can tidy up."""


@dataclass
class _Job:
    """An outermost task."""

    watcher: Watcher
    fraction: float = 0.0
    is_stopped: bool = False
    offers: dict[object, Formulas] = field(default_factory=dict)


@dataclass(frozen=True)
class _Span:
    """The stretch of a job that a task or a part fills."""

    job: _Job
    stage: str = ""
    start: float = 0.0
    width: float = 1.0
    is_part: bool = True
    is_trial: bool = False
    is_stoppable: bool = True
    owner: object = None

    def report(self, fraction: float, detail: str) -> None:
        job = self.job
        job.fraction = max(job.fraction, min(self.start + self.width * min(fraction, 1.0), 1.0))
        job.watcher.advance(job.fraction, self.stage, "" if self.is_trial else detail)
        if self.is_stoppable and not job.is_stopped and job.watcher.should_stop():
            job.is_stopped = True
            raise Stopped


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_span: ContextVar[_Span | None] = ContextVar("span", default=None)


@contextmanager
def _setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """`watcher` hears of all the work that this thread does inside the block."""
    with _setting(_watcher, watcher), _setting(_span, None):
        yield


def showing(visible: bool) -> AbstractContextManager[None]:
    """Shows progress on standard error even in a log, or hides it even on a terminal."""
    return watching(Terminal() if visible else Watcher())


def _current_watcher() -> Watcher:
    span = _span.get()
    return span.job.watcher if span else _watcher.get() or default_watcher()


@contextmanager
def task(description: str, *, stoppable: bool = True) -> Iterator[Report]:
    """Yields `report(fraction_done, detail)`, which may raise Stopped if it is `stoppable`.

    Inside another task, it moves the overall fraction only across a `part` that it is given.
    """
    outer = _span.get()
    span = outer or _Span(_Job(_current_watcher()))
    start = max(span.start, span.job.fraction)
    span = replace(
        span,
        stage=span.stage if span.is_trial else description,
        start=start,
        width=max(span.start + span.width - start, 0.0) * span.is_part,
        is_part=False,
        is_stoppable=stoppable and span.is_stoppable,
    )
    try:
        with _setting(_span, span):
            yield span.report
    finally:
        if outer is None:
            span.job.watcher.end()


@contextmanager
def part(share: float, *, trial: bool = False) -> Iterator[None]:
    """Gives the next `share` of the enclosing task to the tasks in the block.

    A `trial`, such as a fold, keeps its stages and its formulas to itself.
    """
    if (outer := _span.get()) is None:
        yield
        return
    job, end = outer.job, outer.start + outer.width
    start = max(outer.start, job.fraction)
    width = max(min(share * outer.width, end - start), 0.0)
    span = replace(outer, start=start, width=width, is_part=True, is_trial=trial or outer.is_trial)
    with _setting(_span, replace(span, owner=outer.owner or object())):
        yield
    job.fraction = max(job.fraction, min(start + width, 1.0))


def offer(formulas: Formulas) -> None:
    """Says that there are better formulas. They replace those offered in the same outer `part`."""
    if (span := _span.get()) and not span.is_trial:
        offers = span.job.offers
        offers[span.owner] = formulas
        span.job.watcher.found(lambda: [each for make in offers.values() for each in make()])


def note(text: str) -> None:
    """Tells the user something about the result."""
    if not ((span := _span.get()) and span.is_trial):
        _current_watcher().note(text)


def announce(text: str) -> None:
    """Tells the user why a wait is coming."""
    _current_watcher().announce(text)
