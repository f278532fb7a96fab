"""Carries out independent runs on this computer's cores or on a Dask cluster."""

import signal
import sys
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError

from gaot.runs.run import Outcome, Run, carry_out
from gaot.runs.store import (
    Store,
    cache_folder,
    code_version,
    load_outcome,
    save_outcome,
    source_version,
)
from gaot_formulas import GaotError, progress

Finished = Iterator[tuple[int, Outcome]]

_CONNECT_SECONDS = 10
# Up to this many cells, a regression takes less time than starting a process does.
_QUICK_CELLS = 100_000


@dataclass(frozen=True)
class Workers:
    """Where runs go. `cache` is a folder for finished runs, True for the user's own, or False."""

    n_jobs: int = -1
    scheduler: str | None = None
    cache: bool | str | PathLike[str] = True

    def __post_init__(self) -> None:
        if self.n_jobs == 0:
            raise GaotError("The number of jobs cannot be 0; leave it out to use every core.")

    @property
    def count(self) -> int:
        return int(joblib.effective_n_jobs(self.n_jobs))


def run_all(
    runs: Sequence[Run],
    workers: Workers | None = None,
    description: str = "Fitting",
) -> list[Outcome]:
    """An outcome for each run, in order, and the same ones wherever they are carried out.

    Each is kept on disk as it finishes, so a study that was stopped goes on from there.
    """
    workers = workers or Workers()
    paths: list[Path | None] = [None] * len(runs)
    if workers.cache:
        store = Store(None if workers.cache is True else workers.cache)
        paths = [store.path_of(run) for run in runs]
    outcomes = {k: kept for k, path in enumerate(paths) if path and (kept := load_outcome(path))}
    pending = {k: run for k, run in enumerate(runs) if k not in outcomes}
    with progress.task(description) as report, closing(_finish(pending, workers)) as finished:
        for k, outcome in finished:
            outcomes[k] = outcome
            if (path := paths[k]) and not outcome.failure:
                save_outcome(path, outcome)
            report(len(outcomes) / len(runs), f"{len(outcomes)} of {len(runs)} fits")
    return [outcomes[k] for k in range(len(runs))]


def _finish(pending: dict[int, Run], workers: Workers) -> Generator[tuple[int, Outcome]]:
    if workers.scheduler and pending:
        yield from _on_cluster(pending, workers.scheduler)
        return
    is_quick = all(
        getattr(run.estimator, "is_quick", False) and run.X.size <= _QUICK_CELLS
        for run in pending.values()
    )
    for k, run in list(pending.items()):
        # Kernels are compiled here, once, and the workers then load them.
        if workers.count == 1 or is_quick or not is_compiled(run.estimator):
            yield k, carry_out(pending.pop(k))
            note_compiled(run.estimator)
    while pending:
        try:
            yield from _on_processes(pending, list(pending), workers.count)
        except TerminatedWorkerError:
            # One of the runs under way took its process down. Alone, it shows which.
            for k in list(pending)[: 2 * workers.count]:
                try:
                    yield from _on_processes(pending, [k], workers.count)
                except TerminatedWorkerError:
                    del pending[k]
                    yield k, Outcome(failure="Its process died, perhaps for lack of memory.")


def _task(k: int, run: Run) -> tuple[int, Outcome]:
    with progress.showing(False):
        return k, carry_out(run)


def _leave_ctrl_c_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _pool(count: int, **options: Any) -> Any:
    return joblib.Parallel(count, return_as="generator_unordered", batch_size=1, **options)


def _local_pool(count: int) -> Any:
    return _pool(count, backend="loky", initializer=_leave_ctrl_c_to_the_parent)


@contextmanager
def _started(pool: Any, runs: Mapping[int, Run]) -> Iterator[Finished]:
    """Results as they come. Leaving the block abandons the runs that are not finished."""
    results = pool(joblib.delayed(_task)(k, run) for k, run in runs.items())
    try:
        # Wrapped, so that nothing closes it before the warning is silenced.
        yield iter(partial(next, results, None), None)
    finally:
        with warnings.catch_warnings(action="ignore"):
            results.close()


def _on_processes(pending: dict[int, Run], keys: list[int], count: int) -> Finished:
    with _started(_local_pool(count), {k: pending[k] for k in keys}) as results:
        for k, outcome in results:
            del pending[k]
            yield k, outcome


@contextmanager
def head_start(trials: Sequence[Run], count: int) -> Iterator[None]:
    """While the block runs, workers start and compile the kernels that the `trials` need."""
    if count == 1:
        yield
        return
    with _started(_local_pool(count), dict(enumerate(trials))) as results:
        try:
            yield
        finally:
            # Stopping workers that are still starting upsets loky, so only Ctrl-C does that.
            if not isinstance(sys.exception(), KeyboardInterrupt):
                with suppress(TerminatedWorkerError):
                    list(results)


def _marker(estimator: Any) -> Path | None:
    """A file that is there once this kind of learner has run with this version of the code."""
    if not type(estimator).__module__.startswith(("gaot.", "netexport.")):
        return None
    kind = [type(estimator).__name__, *(getattr(estimator, n, "") for n in ("mode", "trainer"))]
    return cache_folder() / "kernels" / "ready" / code_version() / "-".join(kind)


def is_compiled(estimator: Any) -> bool:
    marker = _marker(estimator)
    if marker is None:
        return True
    try:
        marker.parent.mkdir(parents=True, exist_ok=True)
        return marker.exists()
    except OSError:
        return True  # With nowhere to keep kernels, compiling here first would not help.


def note_compiled(estimator: Any) -> None:
    with suppress(OSError):
        if not is_compiled(estimator) and (marker := _marker(estimator)):
            marker.touch()


def _on_cluster(pending: dict[int, Run], address: str) -> Finished:
    with _cluster(address) as client:
        from distributed import KilledWorker

        with joblib.parallel_config(backend="dask", client=client):
            try:
                with _started(_pool(-1, pre_dispatch="all"), pending) as results:
                    yield from results
            except KilledWorker:
                raise GaotError(
                    "One run killed several Dask workers, perhaps for lack of memory. The finished "
                    "runs are kept; give the workers more memory and run the command again."
                ) from None


@contextmanager
def _cluster(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise GaotError("--scheduler needs Dask: install gaot with its extra, [dask].") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError):
        raise GaotError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
        except TimeoutError:
            raise GaotError(f"There is no worker; start one: dask worker {address}") from None
        for worker, found in client.run(_their_version(), on_error="return").items():
            if found != source_version():
                raise GaotError(f"Install this same version of gaot on the Dask worker {worker}.")
        yield client


def _their_version() -> Callable[[], str]:
    # A nested function travels whole, so a worker without gaot can still answer.
    def version() -> str:
        from gaot.runs import store

        return store.source_version()

    return version
