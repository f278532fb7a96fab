"""What a worker process does. A job is a function here, named as in "reading.read"."""

import os
import queue
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from gaot.app.values import Json, Problem, spelled_for
from gaot_formulas import progress
from gaot_formulas.errors import GaotError
from gaot_formulas.watchers import Formulas

STOP = "stop"
_NEWS_SECONDS = 0.1


class Line(progress.Watcher):
    """Passes a job's progress to the server."""

    def __init__(self) -> None:
        self.send: Callable[[Json], None] = lambda news: None
        self.on_found: Callable[[Formulas], None] = lambda formulas: None
        self.stop = threading.Event()
        self._due = 0.0

    def advance(self, fraction: float, stage: str, detail: str) -> None:
        if time.monotonic() > self._due:
            self._due = time.monotonic() + _NEWS_SECONDS
            self.send({"fraction": fraction, "stage": stage})

    def announce(self, text: str) -> None:
        self.send({"announcement": text})

    def found(self, formulas: Formulas) -> None:
        self.on_found(formulas)

    def should_stop(self) -> bool:
        return self.stop.is_set()


LINE = Line()


def work(pipe: Any) -> None:
    """Runs jobs until the server is gone, and then ends at once."""
    jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                if (message := pipe.recv()) == STOP:
                    LINE.stop.set()
                else:
                    LINE.stop.clear()
                    jobs.put(message)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server.
    threading.Thread(target=listen, daemon=True).start()
    LINE.send = lambda news: pipe.send(("news", news))
    while True:
        pipe.send(_outcome(*jobs.get()))


@cache
def _module(name: str) -> ModuleType:
    from gaot.runs.processes import loading

    with loading():
        return import_module(f"{__name__}.{name}")


def _outcome(job: str, arguments: tuple[Any, ...]) -> tuple[str, Any]:
    module, function = job.split(".")
    try:
        with spelled_for("fit"), progress.watching(LINE):
            return "value", getattr(_module(module), function)(*arguments)
    except (Exception, KeyboardInterrupt) as error:
        if not isinstance(error, GaotError | Problem | KeyboardInterrupt):
            traceback.print_exc()
        return "problem", Problem.of(error)
