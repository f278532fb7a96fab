"""Columns that give the scatter of another column, and so are no inputs."""

from collections.abc import Sequence

import numpy as np

from gaot.tables import words
from gaot.tables.reading.table import Table
from gaot.tables.selecting.evidence import explains, likeness, nearest, sample, unexplained
from gaot_formulas.arrays import Floats


def uncertainties(table: Table, target: str, names: Sequence[str]) -> dict[str, str]:
    """The column whose uncertainty each one is, for those of `names` that are one."""
    found = {}
    for name in names:
        text, column = words.plain(name), table.columns[name]
        owners = [target, *nearest(name, names)] if words.SCATTER.search(text) else []
        owner = next((o for o in owners if words.SCATTER.fullmatch(words.beside(text, o))), "")
        if not owner and _is_hinted(table, name, target, nearest(name, names)):
            owner = target
        if owner and _could_be_scatter(column.numbers, table.columns[owner].numbers, column.unit):
            found[name] = owner
    return found


def _is_hinted(table: Table, name: str, target: str, others: Sequence[str]) -> bool:
    """SD, dy and sigma may be anything, so their place and their values must agree."""
    text, place = words.plain(name), table.positions
    short = words.beside(text, target) or (text if place[name] == place[target] + 1 else "")
    is_named = words.SCATTER.fullmatch(text) or words.SHORT_SCATTER.fullmatch(short)
    if not is_named or place[name] < place[target] or text in ("d", "e", "s"):
        return False
    if not words.SCATTER.fullmatch(text) and all(place[other] > place[target] for other in others):
        return False
    values, y = table.columns[name].numbers, table.columns[target].numbers
    inputs = [table.columns[other].numbers for other in others]
    is_a_cause = explains(values, y, inputs) and unexplained(values, inputs) > 0.85
    return not is_a_cause or likeness(values, y) > 0.98


def _could_be_scatter(values: Floats, of: Floats, unit: str) -> bool:
    rows = sample(values + of)
    if not len(rows) or values[rows].min() < 0:
        return False
    size = max(np.median(np.abs(of[rows])), np.ptp(of[rows]))
    return bool(np.median(values[rows]) < (100 if unit == "%" else 0.5 * size))
