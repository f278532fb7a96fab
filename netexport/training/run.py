"""What a trainer is told, and where it leaves its results as it goes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.progress import Report
from netexport.training.problem import Problem


@dataclass(frozen=True)
class Plan:
    """The settings of NetRegressor that trainers read. None means the trainer's own default."""

    trainer: str
    population: int | None = None
    iterations: int | None = None
    polish: bool | str = True
    settings: Mapping[str, Any] = field(default_factory=dict)
    weight_limit: float = 2.0
    validation_fraction: float = 0.15


class Run:
    """Holds the best network so far, which is what Ctrl-C keeps.

    `curve` is its training RMSE after each iteration, and `rmse_unit` turns that into the user's
    units. `facts` go into the formula's `about`.
    """

    def __init__(
        self, random: np.random.Generator, report: Report | None = None, rmse_unit: float = 1.0
    ) -> None:
        self.random = random
        self.best: tuple[Problem, Floats] | None = None
        self.curve: list[float] = []
        self.facts: dict[str, Any] = {}
        self.rmse_unit = rmse_unit
        self._report = report

    def keep(self, problem: Problem, weights: Floats) -> None:
        self.best = problem, weights

    def record(self, rmse: float, fraction_done: float) -> None:
        self.curve.append(float(rmse) * self.rmse_unit)
        self.show(fraction_done)

    def show(self, fraction_done: float) -> None:
        if self._report:
            self._report(fraction_done, f"RMSE {self.curve[-1]:.4g}" if self.curve else "")
