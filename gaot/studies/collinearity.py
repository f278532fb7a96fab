"""Sets of inputs that nearly follow from one another, so that their effects can be swapped."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaot.studies.effects import Points
from gaot_formulas import Formula, Variable
from gaot_formulas.arrays import Floats

# The usual limit of the variance inflation factor: others explain 90% of an input's variance.
_MOST_INFLATION = 10.0
# Keeps the correlations invertible where a relation is exact.
_RIDGE = 1e-6
# Each costs a cube of the count of inputs.
_MOST_SEARCHES = 10


class Collinear(NamedTuple):
    """`is_total` if they are like the parts of a mix: more of one means less of the others."""

    inputs: list[Variable]
    is_total: bool


def collinear_sets(formula: Formula, points: Points) -> list[Collinear]:
    """Those with an input that the formula uses come first."""
    points = _without_far_rows(points)
    inputs = [v for v in formula.inputs if len(np.unique(points.get(v.name, ()))) > 1]
    rows = len(points[inputs[0].name]) if inputs else 0
    if not 1 < len(inputs) < rows - 1:
        return []
    scaled = [points[v.name] / np.abs(points[v.name]).max() for v in inputs]
    precision = np.linalg.inv(np.corrcoef(scaled) + _RIDGE * np.eye(len(inputs)))
    # As for an adjusted R², since few rows are explained by chance.
    limit = _MOST_INFLATION * (rows - 1) / (rows - len(inputs))
    inflated = np.flatnonzero(precision.diagonal() > limit).tolist()
    inflated.sort(key=lambda k: (inputs[k] not in formula.used_inputs, -precision[k, k]))
    sets: list[set[int]] = []
    for k in inflated[:_MOST_SEARCHES]:
        found = _explaining(precision, k, limit)
        joined = found.union(*(each for each in sets if each & found))
        place = next((n for n, each in enumerate(sets) if each & found), len(sets))
        sets = [*sets[:place], joined, *(each for each in sets[place:] if not each & found)]
    described = (_described(inputs, precision, sorted(each)) for each in sets)
    return [each for each in described if len(column_names(each.inputs)) > 1]


def _without_far_rows(points: Points) -> Points:
    """One giant specimen would make all of its dimensions correlate."""
    is_near = []
    for column in points.values():
        low, high = np.quantile(column, (0.1, 0.9))
        is_near.append((low == high) | ((2 * low - high <= column) & (column <= 2 * high - low)))
    kept = np.all(is_near, axis=0)
    return {name: column[kept] for name, column in points.items()}


def column_names(inputs: Sequence[Variable]) -> dict[str, Variable]:
    """The 0/1 inputs of one text column count as one."""
    return {v.category.column if v.category else v.name: v for v in inputs}


def _explaining(precision: Floats, k: int, limit: float) -> set[int]:
    """Input k, and the fewest others that explain it, by backward elimination."""
    others = [j for j in range(len(precision)) if j != k]
    while True:
        losses = precision[k, others] ** 2 / precision.diagonal()[others]
        if len(others) == 1 or precision[k, k] - losses.min() <= limit:
            return {k, *others}
        j = others.pop(int(losses.argmin()))
        precision = precision - np.outer(precision[j], precision[j]) / precision[j, j]


def _described(inputs: Sequence[Variable], precision: Floats, members: list[int]) -> Collinear:
    own = [inputs[k] for k in members]
    is_opposed = (precision[np.ix_(members, members)] > 0).all()
    return Collinear(own, bool(is_opposed and len(own) > 2 and len({v.unit for v in own}) == 1))
