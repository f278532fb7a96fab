"""The server's side of the processes that run jobs. One that dies takes only its job with it."""

import asyncio
import multiprocessing
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from gaot.app.jobs import STOP, work
from gaot.app.values import Json, Problem

_DIED = "The calculation ended unexpectedly, perhaps for lack of memory. Your work is kept."


class Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self.process = context.Process(target=work, args=[theirs])
        self.process.start()
        theirs.close()
        self.was_ready = False
        self._messages: asyncio.Queue[tuple[str, Any]] = asyncio.Queue()
        threading.Thread(
            target=self._listen, args=[asyncio.get_running_loop()], daemon=True
        ).start()

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The server has closed its loop.
            with suppress(EOFError, OSError):
                while True:
                    loop.call_soon_threadsafe(self._messages.put_nowait, self._pipe.recv())
            self.process.join()
            loop.call_soon_threadsafe(self._messages.put_nowait, ("problem", Problem(_DIED)))

    def send(self, message: Any) -> None:
        with suppress(OSError):  # Its death is reported by `_listen`.
            self._pipe.send(message)

    async def run(self, job: str, arguments: tuple[Any, ...], hear: Callable[[Json], None]) -> Any:
        self.send((job, arguments))
        while (message := await self._messages.get())[0] == "news":
            hear(message[1])
        if message[0] == "problem":
            raise message[1]
        return message[1]


@dataclass
class Control:
    """Holds the latest news of a job, and stops it."""

    news: Json = field(default_factory=dict)
    stopped: float = 0.0
    worker: Worker | None = None
    began: float = field(default_factory=time.monotonic)

    @property
    def is_stopping(self) -> bool:
        return bool(self.stopped)

    def stop(self) -> None:
        """Asks the job to end with what it has found. Asking again changes nothing."""
        if self.worker:
            self.worker.send(STOP)
        self.stopped = self.stopped or time.monotonic()

    def kill(self) -> None:
        self.stop()
        if self.worker:
            self.worker.process.kill()


class Pool:
    """Up to `most` workers, started as they are needed. Each first runs the job `preparation`."""

    def __init__(self, preparation: str, most: int) -> None:
        self._preparation, self._most = preparation, most
        self._workers: list[Worker] = []
        self._idle: asyncio.Queue[Worker] = asyncio.Queue()
        self._starting: set[asyncio.Task[None]] = set()

    def prepare(self) -> None:
        if not self._workers:
            self._start()

    def close(self) -> None:
        self._most = 0
        for worker in self._workers:
            worker.process.kill()

    async def run(self, job: str, *arguments: Any, control: Control | None = None) -> Any:
        """The job's value. Whatever goes wrong is raised as a Problem."""
        control = control or Control()
        control.worker = worker = await self._take(control)
        try:
            if control.is_stopping:
                raise Problem.of(KeyboardInterrupt())
            return await worker.run(job, arguments, control.news.update)
        except Problem:
            if control.is_stopping and not worker.process.is_alive():
                raise Problem.of(KeyboardInterrupt()) from None
            raise
        except asyncio.CancelledError:
            worker.process.kill()  # Its answer would be taken for the next job's.
            worker.process.join()
            raise
        finally:
            control.worker = None
            self._idle.put_nowait(worker)

    async def _take(self, control: Control) -> Worker:
        while not control.is_stopping:
            self.prepare()
            try:
                # A short job is over sooner than another process could start.
                worker = await asyncio.wait_for(self._idle.get(), 1.5)
            except TimeoutError:
                if not self._starting:
                    self._start()
                continue
            if worker.process.is_alive():
                return worker
            self._workers.remove(worker)
            if not worker.was_ready:
                raise Problem(_DIED)
        raise Problem.of(KeyboardInterrupt())

    def _start(self) -> None:
        async def prepared(worker: Worker) -> None:
            with suppress(Problem):  # The job that follows meets the same, and reports it.
                await worker.run(self._preparation, (), lambda news: None)
                worker.was_ready = True
            self._idle.put_nowait(worker)

        if len(self._workers) < self._most:
            self._workers.append(Worker())
            task = asyncio.create_task(prepared(self._workers[-1]))
            self._starting.add(task)
            task.add_done_callback(self._starting.discard)


# Searches have workers of their own, so that nothing on a page waits for one.
DESK = Pool("reading.prepare", 3)
SEARCHES = Pool("searching.prepare", 4)
