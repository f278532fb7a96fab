"""The bundled tables. data/README.md has their credits."""

from dataclasses import dataclass
from importlib.resources import files

import pandas as pd

from gaot_formulas.errors import GaotError


@dataclass(frozen=True)
class Dataset:
    """A file, and the symbol of each column that is used. The last of them is the target."""

    file: str
    symbols: dict[str, str]


_MIX = {
    "Cement": "C",
    "Slag": "S",
    "Fly ash": "F",
    "Water": "W",
    "SP": "SP",
    "Coarse Aggr.": "CA",
    "Fine Aggr.": "FA",
}
_CREEP = {
    "Age": "t",
    "Cement": "C",
    "GGBFS": "G",
    "w/b": "wb",
    "Fine Aggr.": "Fa",
    "Coarse Aggr.": "Ca",
    "Slump": "S",
    "Compaction factor": "CF",
    "Creep strain": "ecr",
}
DATASETS = {
    "slump": Dataset("slump.csv", {**_MIX, "Slump": "Slump"}),
    "flow": Dataset("slump.csv", {**_MIX, "Flow": "Flow"}),
    "strength": Dataset("strength.csv", {**_MIX, "Age": "t", "Strength": "fc"}),
    "creep": Dataset("creep.csv", _CREEP),
}


def bundled_table(name: str) -> pd.DataFrame:
    """The inputs and then the target, with symbols and units in `attrs`."""
    if not isinstance(name, str) or name not in DATASETS:
        raise GaotError(f"There is no bundled table {name!r}; there are: {', '.join(DATASETS)}.")
    dataset = DATASETS[name]
    with (files("gaot_data") / dataset.file).open("rb") as file:
        table = pd.read_csv(file, dtype=float)
    units = dict(header.removesuffix(")").split(" (") for header in table.columns)
    table = table.set_axis(list(units), axis="columns")[list(dataset.symbols)]
    table.attrs = {
        "symbols": dict(dataset.symbols),
        "units": {column: units[column].strip("-") for column in dataset.symbols},
    }
    return table


def load_dataset(name: str) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    """The inputs and target of "slump", "flow", "strength" or "creep"."""
    table = bundled_table(name)
    return table.iloc[:, :-1], table.iloc[:, -1]
