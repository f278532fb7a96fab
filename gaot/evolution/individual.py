"""A member of the population, and its way into and out of a workspace."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from deap import base

from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.improvement import EXACT
from gaot.evolution.programs import Program


class ErrorAndSize(base.Fitness):
    weights = (-1.0, -1.0)


@dataclass(eq=False)
class Individual:
    """A sum of trees, which is never changed once made.

    `size` is the printed size of its terms. `error` is the log of its leave-one-out error as a
    share of the variance, with its penalties, and `misfit` that of its fitted error alone. `merit`,
    which selection maximises, counts its size too. A child is of its first parent's `family`.
    """

    program: Program
    intercept: float
    size: int
    error: float
    merit: float
    family: int
    misfit: float
    fitness: ErrorAndSize = field(init=False)

    def __post_init__(self) -> None:
        self.fitness = ErrorAndSize((self.error, self.size))

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    @classmethod
    def archived(cls, w: k.Workspace, size: int, merit: float, family: int) -> Self:
        slot = k.ARCHIVE + size
        length = w["length"][slot]
        program = w["ops"][slot, :length].copy(), w["constants"][slot, :length].copy()
        intercept, error = float(w["archive_intercept"][size]), float(w["archive_error"][size])
        return cls(program, intercept, size, error, merit, family, float(w["archive_misfit"][size]))

    @cached_property
    def trees(self) -> list[Program]:
        ops, constants = self.program
        ends = (np.flatnonzero(ops == k.TERM) + 1).tolist()
        return [(ops[a:b], constants[a:b]) for a, b in pairwise([0, *ends])]

    @property
    def constants(self) -> int:
        """Those that are fitted, with the weights and the intercept."""
        ops = self.program[0]
        return 1 + int(np.count_nonzero((ops <= k.CONSTANT) | (ops == k.TERM)))

    @property
    def is_exact(self) -> bool:
        return self.misfit < math.log(3 * EXACT)

    @property
    def is_clean(self) -> bool:
        return self.misfit < math.log(1e-4)

    @property
    def is_nearly_exact(self) -> bool:
        return self.misfit < math.log(1e-8)


def write_trees(w: k.Workspace, slot: int, trees: Sequence[Program]) -> None:
    """Writes as many of the trees into a slot as the largest formula could hold."""
    ops, constants, at = w["ops"][slot], w["constants"][slot], 0
    for tree_ops, tree_constants in trees:
        end = at + len(tree_ops)
        if end > k.MAX_SIZE:
            break
        ops[at:end], constants[at:end], at = tree_ops, tree_constants, end
    w["length"][slot] = at
