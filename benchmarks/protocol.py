"""The splits, scores and tables that all benchmarks share."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

Table = tuple[pd.DataFrame, pd.Series]

# Short name → file in the folder of tables. The target is the last column.
TABLE_FILES = {
    "strength": "concrete_strength.csv",
    "airfoil": "airfoil.csv",
    "yacht": "yacht.csv",
    "energy": "energy_heating.csv",
    "punching": "punching_shear.csv",
    "boxcrete": "boxcrete_slump.csv",
}


def load_table(name: str, folder: str | Path) -> Table:
    """`slump`, `flow` or a name in TABLE_FILES."""
    if name not in TABLE_FILES:
        from gaot import load_dataset

        return load_dataset(name)
    table = pd.read_csv(Path(folder) / TABLE_FILES[name])
    return table.iloc[:, :-1], table.iloc[:, -1]


def split(table: Table, seed: int) -> tuple[Table, Table]:
    """The training and test rows of split `seed`."""
    X, y = table
    order = np.random.default_rng(seed).permutation(len(y))
    train, test = np.split(order, [int(0.8 * len(y))])
    return (X.iloc[train], y.iloc[train]), (X.iloc[test], y.iloc[test])


def add_search_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-size", type=int, default=60)
    parser.add_argument("--time-limit", type=float, default=3.0)
    parser.add_argument("--effort", type=float, help="in place of the time limit; repeats exactly")
    parser.add_argument("--loss", default="squared", help="the peers minimise squared error")
    parser.add_argument("--operators", nargs="+", default=())


def search_settings(args: argparse.Namespace) -> dict[str, object]:
    budget = {"effort": args.effort} if args.effort else {"time_limit": args.time_limit}
    return {"max_size": args.max_size, "loss": args.loss, "operators": args.operators, **budget}


def rmse(measured: Iterable[float], predicted: Iterable[float]) -> float:
    """Infinite if any prediction is not finite."""
    errors = np.asarray(predicted, dtype=float) - np.asarray(measured, dtype=float)
    return float(np.sqrt(np.mean(errors**2))) if np.isfinite(errors).all() else np.inf


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, with three significant digits."""
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{float(f'{c:.3g}'):g}" if isinstance(c, float) else str(c) for c in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
