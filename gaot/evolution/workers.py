"""Threads that each own a workspace. The kernels release the GIL, so they run side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

from gaot.evolution.budget import Budget
from gaot.evolution.kernels.workspace import Workspace, new_workspace

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


class Workers:
    def __init__(self, count: int) -> None:
        self.spaces = [new_workspace() for _ in range(count)]
        # Whoever last wrote a problem into the workspaces.
        self.user: object = None
        self._pool = ThreadPoolExecutor(count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._pool.shutdown()

    def map(
        self, run: Callable[[Workspace, Job], Outcome], jobs: Sequence[Job], budget: Budget
    ) -> list[Outcome]:
        """Outcomes in the order of the jobs. Once time is up or Ctrl-C is pressed, those so far."""
        waiting = iter(list(enumerate(jobs)))
        outcomes: dict[int, Outcome] = {}

        def work(w: Workspace) -> None:
            for number, job in waiting:
                outcomes[number] = run(w, job)
                if budget.is_overdue:
                    return

        others = [self._pool.submit(work, w) for w in self.spaces[1:]]
        try:
            work(self.spaces[0])
            wait(others)
        except KeyboardInterrupt:
            budget.interrupted = True
        for other in others:
            other.result()
        return [outcomes[number] for number in sorted(outcomes)]
