"""What both kinds of search are given, what they hand back, and the record of their progress."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from deap import tools

from gaot.evolution.budget import Budget
from gaot.evolution.frame import Frame
from gaot.evolution.grammar import Grammar
from gaot.evolution.workers import Workers
from gaot_formulas.expression import Expr
from gaot_formulas.learning.training import TrainingData


@dataclass(frozen=True)
class Run:
    """`room` is the most nodes that the evolved part may print.

    `publish` is given a way to make the outcome so far. `memory` is from an earlier outcome.
    With `is_sound`, formulas are also judged by how they behave a little beyond the ranges.
    """

    frame: Frame
    grammar: Grammar
    room: float
    workers: Workers
    budget: Budget
    seeds: random.Random
    publish: Callable[[Callable[[], "Outcome"]], None]
    is_sound: bool = False
    memory: object = None
    logbook: Any = field(default_factory=tools.Logbook)

    def __post_init__(self) -> None:
        self.logbook.header = ("generation", "trees", "size", "rmse")

    def next_seed(self) -> int:
        return self.seeds.getrandbits(63)

    def record(self, work: float, trees: int, size: int, rmse: float) -> None:
        """Ends a generation. `trees` have been scored so far; `size` and `rmse` are of the best."""
        self.logbook.record(generation=len(self.logbook), trees=trees, size=size, rmse=rmse)
        self.budget.spend(work, f"RMSE {rmse:.4g} at size {size}" if math.isfinite(rmse) else "")


@dataclass(frozen=True)
class Outcome:
    """The evolved parts of the best formula of each size, the most favoured first.

    Their constants are to be refitted under `loss`, and to `guide` where there is one. The first
    `exact` of them may be exact laws, which only float64 can tell apart.
    """

    candidates: Sequence[Expr]
    loss: str
    guide: TrainingData | None = None
    exact: int = 0
    memory: object = None
