"""The largest tables that are read."""

from gaot_formulas.errors import GaotError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 250_000_000
MAX_TEXT_BYTES = 4 * 10**9
# A cell of a workbook takes about ten times the memory of a cell of a text file.
MAX_WORKBOOK_CELLS = 25_000_000
MAX_WORKBOOK_BYTES = 10**9


def check_size(name: str, rows: int, columns: int, most_cells: int = MAX_CELLS) -> None:
    """Refuses a table past a limit. Titles and headers get a few rows on top of the limit."""
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, most_cells, "cells"),
    ):
        if count > limit + (100 if what == "rows" else 0):
            raise GaotError(
                f"{name} spans {count:,} {what}, and the limit is {limit:,}. "
                "Save the part that you need as a CSV file of its own."
            )
