"""Numbers such as -200 and -9999 that a logger writes throughout a file where it has no reading.

They are read as missing, so that a column full of them can be left out instead of its rows.
Other placeholders are found later, with the suspect rows.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np

from gaot.tables.reading.columns import Column, without
from gaot.tables.reading.table import Table, counted
from gaot.tables.suspects.codes import looks_like_code
from gaot_formulas.errors import spell

_FEWEST_COLUMNS = 3


def without_placeholders(table: Table) -> Table:
    """Takes a lone low value as missing if it is a known code, or marks unrelated columns alike."""
    holders: dict[float, list[Column]] = {}
    for column in table.columns.values():
        if (low := _lone_low_value(column)) is not None:
            holders.setdefault(low, []).append(column)
    marks = [value for value, columns in holders.items() if _is_mark(value, columns)]
    if not marks:
        return table
    notes = [
        f"Took {mark:g} as missing, since it lies far below all else in "
        f"{counted(len(holders[mark]), 'column')} ({spell('missing', 'none')} keeps it)."
        for mark in marks
    ]
    columns = {name: without(column, marks) for name, column in table.columns.items()}
    return replace(table, columns=columns, notes=(*table.notes, *notes))


def _lone_low_value(column: Column) -> float | None:
    low = float(np.fmin.reduce(column.numbers, initial=np.inf))
    if column.is_text or not low <= -99:
        return None
    others = np.unique(column.numbers[column.numbers > low])
    # The levels of a designed experiment, such as -100, 0 and 100, are evenly apart.
    is_lone = len(others) >= 10 and (others[0] - low) / 20 > (others[9] - others[0]) / 9
    return low if is_lone else None


def _is_mark(value: float, columns: list[Column]) -> bool:
    """A true -196 °C is shared too, but by like quantities, and in the same rows."""
    if value <= -999 and looks_like_code(np.array([value]))[0]:
        return True
    if len(columns) < _FEWEST_COLUMNS:
        return False
    marked = [column.numbers == value for column in columns]
    if not all(np.array_equal(marked[0], rows) for rows in marked):
        return value % 50 == 0 or bool(looks_like_code(np.array([value]))[0])
    others = [column.numbers[column.numbers > value] for column in columns]
    ranges = [(numbers.min(), numbers.max()) for numbers in others]
    return any(a[1] < b[0] or b[1] < a[0] for a, b in combinations(ranges, 2))
