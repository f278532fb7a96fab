"""From a table and the user's options to the inputs and target that a method fits."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from gaot.tables.options import TableOptions
from gaot.tables.reading import read_table


@dataclass(frozen=True)
class Measurements:
    """Complete rows of float columns, with "symbols", "units" and "categories" in `attrs`.

    `groups` is the column named by `group`. `summary` says what was read, used and left out, and
    `name` is the file's name or the bundled name.
    """

    X: pd.DataFrame
    y: "pd.Series[float]"
    groups: "pd.Series[int] | None"
    summary: tuple[str, ...]
    name: str


def load_measurements(
    source: str | PathLike[str], options: TableOptions | None = None, min_rows: int = 5
) -> Measurements:
    """Reads a file or a bundled table and chooses its target, inputs and rows."""
    options = options or TableOptions()
    table = read_table(source, options.sheet)
    target = options.target or table.columns[-1]
    apart = (target, options.group, *options.ignore)
    inputs = list(options.inputs) or [c for c in table.select_dtypes("number") if c not in apart]
    table = table.dropna(subset=[*inputs, target]).reset_index(drop=True)
    groups = table[options.group] if options.group else None
    summary = (f"Target: {target}", f"Inputs: {', '.join(inputs)}")
    X, y = table[inputs].astype(float), table[target].astype(float)
    return Measurements(X, y, groups, summary, Path(source).name)
