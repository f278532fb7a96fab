"""What a table cannot settle, and its owner should check."""

from collections.abc import Iterator, Sequence

import numpy as np

from gaot.tables.reading.table import Table
from gaot_formulas.names.naming import listing


def doubts(table: Table, inputs: Sequence[str], target: str) -> Iterator[str]:
    """Sentences on those columns of numbers."""
    numeric = {
        name: column
        for name, column in table.columns.items()
        if name in (*inputs, target) and not column.is_text and column.filled.any()
    }
    if gappy := [
        name
        for name, column in numeric.items()
        if name != target
        and 10 * np.count_nonzero(~column.filled) > len(table.rows)
        and np.nanmin(column.numbers) > 0
    ]:
        yield (
            f"Check: a blank or a dash in {listing(gappy, 8)} counts as not known. Where it means "
            "that none was used, type 0."
        )
    is_workbook = table.grid is not None and not table.grid.delimiter
    for name, column in numeric.items():
        if is_workbook and column.unit == "%" and np.nanmax(np.abs(column.numbers)) <= 1:
            yield (
                f"Check: {name} holds no number above 1. If its cells are formatted as "
                "percentages, 3% is stored as 0.03, and the formula takes 0.03."
            )
