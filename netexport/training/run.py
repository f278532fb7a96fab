"""What a trainer is told, and where it leaves its results as it goes."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gaot_formulas import progress
from gaot_formulas.arrays import Floats
from netexport.training.problem import Problem
from netexport.training.rows import Rows


@dataclass(frozen=True)
class Plan:
    """NetRegressor's settings, as trainers read them. None means the trainer's own default.

    `held_back` is the rows to validate on. `max_size` is for the network's equations alone.
    """

    trainer: str
    held_back: Rows
    max_size: float = np.inf
    population: int | None = None
    iterations: int | None = None
    polish: bool | str = True
    settings: Mapping[str, Any] = field(default_factory=dict)
    weight_limit: float = 2.0


class Run:
    """Holds the best network so far, which is what Ctrl-C keeps and `publish` is told of.

    `curve` is the training RMSE after each iteration, which `rmse_unit` has turned into the user's
    units. `facts` go into the formula's `about`.
    """

    def __init__(self, random: np.random.Generator, rmse_unit: float = 1.0) -> None:
        self.publish: Callable[[Problem, Floats], None] = lambda problem, weights: None
        self.random = random
        self.rmse_unit = rmse_unit
        self.best: tuple[Problem, Floats] | None = None
        self.curve: list[float] = []
        self.facts: dict[str, Any] = {}
        self._report: progress.Report = lambda fraction, note: None

    @contextmanager
    def stage(self, description: str, share: float = 1.0) -> Iterator[None]:
        """Inside it, `record` and `show` move that share of a progress bar."""
        with progress.part(share), progress.task(description) as self._report:
            yield

    def keep(self, problem: Problem, weights: Floats) -> None:
        self.best = problem, weights
        self.publish(problem, weights)

    def record(self, rmse: float, fraction_done: float) -> None:
        self.curve.append(float(rmse) * self.rmse_unit)
        self.show(fraction_done)

    def show(self, fraction_done: float) -> None:
        self._report(fraction_done, f"RMSE {self.curve[-1]:.4g}" if self.curve else "")
