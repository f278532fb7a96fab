"""What a search hands back, and the record of how it got there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from deap import tools

from gaot.evolution.budget import Budget
from gaot_formulas.expression import Expr
from gaot_formulas.training import TrainingData


@dataclass(frozen=True)
class Outcome:
    """The evolved parts of the best formula of each size, the most favoured first.

    Their constants are to be refitted to `guide` where there is one, and not to the measurements.
    """

    candidates: Sequence[Expr]
    guide: TrainingData | None = None


class History:
    """DEAP's logbook, with a line for each generation, which also reports progress."""

    def __init__(self, budget: Budget) -> None:
        self.logbook: Any = tools.Logbook()
        self.logbook.header = ("generation", "trees", "size", "rmse")
        self._budget = budget

    def record(self, work: float, trees: int, size: int, rmse: float) -> None:
        """`trees` is how many have been scored so far; `size` and `rmse` are of the best."""
        self.logbook.record(generation=len(self.logbook), trees=trees, size=size, rmse=rmse)
        self._budget.spend(work, f"RMSE {rmse:.4g} at size {size}" if math.isfinite(rmse) else "")
