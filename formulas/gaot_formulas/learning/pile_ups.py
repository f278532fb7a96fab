"""A floor or ceiling where measurements pile up, as slumps do at 0 and flows at the cone's base."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.formula import Formula
from gaot_formulas.intervals import obeys_trends
from gaot_formulas.limits import Limits

# The share of the loss that a bound must save.
_LEAST_GAIN = 0.002


def pile_ups(X: Floats, y: Floats) -> Limits:
    """The lowest and highest value, each where far more rows share it than ties explain."""
    values, counts = np.unique(y, return_counts=True)
    if len(values) < 8:
        return None, None
    enough = max(4.0, 0.04 * len(y), 2.0 * float(np.median(counts)))
    floor, ceiling = (
        float(values[end])
        if counts[end] >= enough and not _are_controls(X, y == values[end])
        else None
        for end in (0, -1)
    )
    return floor, ceiling


def _are_controls(X: Floats, piled: Flags) -> bool:
    """Whether they are just the rows of one setting, as control mixes that are 100% by design."""
    members = X[piled]
    shared = np.ptp(members, axis=0) == 0
    return bool(np.count_nonzero((X[:, shared] == members[0, shared]).all(axis=1)) == len(members))


def without_idle(formula: Formula, piled: Limits, loss_of: Callable[[Formula], float]) -> Formula:
    """Less each of the `piled` bounds that does not lower its loss."""
    floor, ceiling = (bound is not None for bound in piled)
    if not (floor or ceiling):
        return formula
    for freed in [{"floor": None}] * floor + [{"ceiling": None}] * ceiling:
        free = replace(formula, **freed)  # type: ignore[arg-type]
        bounded, unbounded = loss_of(formula), loss_of(free)
        # A trend need not have been proved where the bound held the result.
        if unbounded <= (1 + _LEAST_GAIN) * bounded and (not free.trends or obeys_trends(free)):
            formula = free
    return formula
