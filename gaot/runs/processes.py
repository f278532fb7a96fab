"""Worker processes that end with this one, however it ends."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.util import Finalize
from queue import Empty
from typing import Any

from joblib import effective_n_jobs
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

_IDLE_SECONDS = 300
# One for each of a fit's folds.
_MOST_HELPERS = 10
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Pools:
    """Idle pools by size, and a pipe that stays silent until this process is gone."""

    def __init__(self) -> None:
        self.idle: dict[int, Any] = {}
        self.lifeline, self._held_end = multiprocessing.Pipe(duplex=False)
        # A process that multiprocessing started waits for its children before it exits.
        Finalize(None, self._close, exitpriority=100)

    def _close(self) -> None:
        for pool in self.idle.values():
            _kill(pool)


@cache
def _pools_of(process_id: int) -> _Pools:
    """By process, since a forked child cannot use its parent's."""
    return _Pools()


@contextmanager
def local_pool(count: int) -> Iterator[Any]:
    """An executor of the block's own. It is kept for the next, or killed if the block fails."""
    pools = _pools_of(os.getpid())
    pool = _if_working(pools.idle.pop(count, None)) or ProcessPoolExecutor(
        count,
        timeout=_IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(pools.lifeline,),
        env=_ONE_THREAD,
    )
    is_kept = False
    try:
        yield pool
        is_kept = pools.idle.setdefault(count, pool) is pool
    finally:
        if not is_kept:
            _kill(pool)


def _kill(pool: Any) -> None:
    # loky's thread dies with a traceback if work is still queued, and has no call to withdraw it.
    with suppress(Empty):
        while True:
            if waiting := pool._pending_work_items.pop(pool._work_ids.get_nowait(), None):
                waiting.future.cancel()
    pool.shutdown(kill_workers=True)


def _if_working(pool: Any) -> Any:
    with suppress(BrokenProcessPool):
        return pool and pool.submit(int) and pool
    return None


def helper_count(n_jobs: int) -> int:
    """The processes that a fit uses besides its own."""
    return min(int(effective_n_jobs(n_jobs)) - 1, _MOST_HELPERS) if n_jobs else 0


def start_helpers(n_jobs: int) -> None:
    """Has them load their libraries now, while this process loads its own."""
    if count := helper_count(n_jobs):
        with local_pool(count) as pool:
            for _ in range(count):
                pool.submit(get_ready)


def get_ready() -> None:
    with loading():
        from gaot.evolution.regressor import GAOTRegressor
        from gaot.evolution.warm_up import warm_up
        from gaot.runs.store import is_compiled

        if is_compiled(search := GAOTRegressor()):
            warm_up(search.mode)


@contextmanager
def loading() -> Iterator[None]:
    """For importing libraries, whose million objects the collector would visit over and over."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _start_worker(lifeline: Any) -> None:
    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent.
    threading.Thread(target=end_with_parent, daemon=True).start()
