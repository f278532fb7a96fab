"""Numbers such as -200 and -9999 that loggers write where they have no reading."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from gaot.tables.reading.columns import Column, without
from gaot.tables.reading.table import Table, counted


def without_placeholders(table: Table) -> Table:
    """Takes a lone low value as missing if it is all nines, or the same in three columns."""
    counts = Counter(_lone_low_value(column) for column in table.columns.values())
    marks = [
        value
        for value, count in counts.items()
        if value is not None and (count >= 3 or re.fullmatch(r"-9{3,}(\.9*|\.0)", str(value)))
    ]
    if not marks:
        return table
    notes = [
        f"Took {mark:g} as missing, since it lies far below all else in "
        f"{counted(counts[mark], 'column')} (--missing none keeps it)."
        for mark in marks
    ]
    columns = {name: without(column, marks) for name, column in table.columns.items()}
    return replace(table, columns=columns, notes=(*table.notes, *notes))


def _lone_low_value(column: Column) -> float | None:
    low = float(np.fmin.reduce(column.numbers))
    if column.is_text or not low <= -99:
        return None
    others = np.unique(column.numbers[column.numbers > low])
    # The levels of a designed experiment, such as -100, 0 and 100, are evenly apart.
    is_lone = len(others) >= 10 and (others[0] - low) / 20 > (others[9] - others[0]) / 9
    return low if is_lone else None
