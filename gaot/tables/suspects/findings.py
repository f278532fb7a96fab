"""What the search for suspect rows returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from gaot_formulas.arrays import Integers

Kind = Literal["placeholder", "decimal point", "gross error", "outlier"]


@dataclass(frozen=True, slots=True)
class Suspect:
    """One cell. `row` is its position in X, and `reason` names the column and the value."""

    row: int
    column: str
    value: float
    kind: Kind
    reason: str


@dataclass(frozen=True)
class Suspects:
    """The cells whose rows should be set aside, and the milder outliers, in the order of the rows.

    A row may have several cells in `set_aside`, and then has none in `outliers`.
    """

    set_aside: tuple[Suspect, ...] = ()
    outliers: tuple[Suspect, ...] = ()

    @cached_property
    def rows(self) -> Integers:
        """The positions of the rows to set aside, each once."""
        return np.unique(np.array([cell.row for cell in self.set_aside], dtype=np.int64))

    def to_frame(self, index: "pd.Index[int]") -> pd.DataFrame:
        """A line for each row to set aside, under its label in `index`, with all its reasons."""
        by_row: dict[int, list[Suspect]] = {}
        for cell in self.set_aside:
            by_row.setdefault(cell.row, []).append(cell)
        lines = [
            (cells[0].column, cells[0].value, cells[0].kind, ". ".join(c.reason for c in cells))
            for cells in by_row.values()
        ]
        return pd.DataFrame(lines, index[self.rows], ["column", "value", "kind", "reason"])
