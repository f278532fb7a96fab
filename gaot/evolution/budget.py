"""How long a search may go on: an amount of work, which repeats exactly, or a time."""

import time
from dataclasses import dataclass

from gaot_formulas.progress import Report


@dataclass
class Budget:
    """`deadline` is on `time.perf_counter`; where it is set, `work` does not count."""

    work: float
    deadline: float | None
    report: Report
    done: float = 0.0
    interrupted: bool = False

    def __post_init__(self) -> None:
        self._start = time.perf_counter()

    @property
    def spent(self) -> float:
        """The share that is used up."""
        if self.interrupted:
            return 1.0
        if self.deadline is None:
            return self.done / self.work
        return (time.perf_counter() - self._start) / max(self.deadline - self._start, 1e-9)

    @property
    def is_overdue(self) -> bool:
        """Whether to stop in the middle of a generation."""
        return self.interrupted or (self.deadline is not None and self.spent >= 1)

    def expected_work(self, per_second: float) -> float:
        return (
            self.work if self.deadline is None else per_second * max(self.deadline - self._start, 0)
        )

    def spend(self, work: float, note: str) -> None:
        self.done += work
        self.report(min(self.spent, 1.0), note)
