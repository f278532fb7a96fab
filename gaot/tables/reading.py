"""The one reader."""

from os import PathLike
from pathlib import Path

import pandas as pd

from gaot.tables.datasets import DATASETS, bundled_table
from gaot_formulas.errors import GaotError


def read_table(source: str | PathLike[str], sheet: str | int | None = None) -> pd.DataFrame:
    """Every column and row of a file or a bundled table, with numbers as numbers."""
    if source in DATASETS:
        return bundled_table(str(source))
    path = Path(source)
    if not path.is_file():
        raise GaotError(f"There is no file {path}.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        return pd.read_excel(path, sheet or 0, engine="calamine")
    return pd.read_csv(path)
