"""Runs that other processes start on while this one is busy, and that it then helps to finish."""

from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from typing import Any

from joblib.externals.loky.process_executor import TerminatedWorkerError

from gaot.runs.processes import get_ready, helper_count, local_pool
from gaot.runs.run import Outcome, Run, carry_out
from gaot.runs.scheduling import WAIT_SECONDS, Workers, carry_out_quietly, run_all
from gaot_formulas import progress
from gaot_formulas.errors import current_speller


class Crew:
    """This process and a `pool` of others, `count` in all."""

    def __init__(self, pool: Any, count: int) -> None:
        self._pool, self.count = pool, count
        self._ready = pool.submit(get_ready) if pool else None
        self._started: list[Any] = []

    def prepare(self, trials: Sequence[Run]) -> None:
        """Has runs carried out only for the kernels that they compile."""
        self._submit(trials)

    def start(self, runs: Sequence[Run]) -> None:
        self._started = self._submit(runs)

    def finish(self, runs: Sequence[Run], description: str) -> list[Outcome]:
        """Of the runs that were started, if any were. Others take them first to last, and this
        process last to first."""
        futures, self._started = dict(enumerate(self._started or self._submit(runs))), []
        outcomes: dict[int, Outcome] = {}
        with progress.task(description) as report:

            def tick() -> None:
                done = len(outcomes) + sum(future.done() for future in futures.values())
                report(done / len(runs), f"{done} of {len(runs)} fits")

            for k in reversed(range(len(runs))):
                tick()
                if k in futures and not (futures[k].cancel() or self._is_starting):
                    continue
                futures.pop(k, None)
                with progress.part(1 / len(runs), trial=True):
                    outcomes[k] = carry_out(runs[k])
            while wait(futures.values(), WAIT_SECONDS).not_done:
                tick()
            for k, future in futures.items():
                with suppress(TerminatedWorkerError):
                    outcomes[k] = future.result()
            # One of these took its process down, and run_all finds out which.
            if lost := [k for k in futures if k not in outcomes]:
                again = run_all([runs[k] for k in lost], Workers(2, cache=False), description)
                outcomes |= zip(lost, again, strict=True)
            report(1.0, "")
        return [outcomes[k] for k in range(len(runs))]

    @property
    def _is_starting(self) -> bool:
        return self._ready is not None and not self._ready.done()

    def _submit(self, runs: Sequence[Run]) -> list[Any]:
        with suppress(TerminatedWorkerError):
            speller = current_speller()
            return [self._pool.submit(carry_out_quietly, r, speller) for r in runs if self._pool]
        return []


@contextmanager
def crew_of(jobs: int) -> Iterator[Crew]:
    if not (helpers := helper_count(jobs)):
        yield Crew(None, 1)
        return
    with local_pool(helpers) as pool:
        yield Crew(pool, helpers + 1)
