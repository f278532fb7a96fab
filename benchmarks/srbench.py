"""Median test R² on SRBench's black-box tables, beside the results published in 2021."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from gaot import GAOTRegressor, load_dataset
from protocol import add_search_options, print_table, search_settings

SEEDS = (23654, 15795, 860)


def run(table: pd.DataFrame, seed: int, settings: dict) -> tuple[float, int, float]:
    X, X_test, y, y_test = train_test_split(
        table.drop(columns="target"),
        table.target,
        train_size=0.75,
        test_size=0.25,
        random_state=seed,
    )
    start = time.perf_counter()
    formula = GAOTRegressor(random_state=seed, **settings).fit(X, y).formula_
    seconds, predicted = time.perf_counter() - start, formula.predict(X_test)
    score = r2_score(y_test, predicted) if np.isfinite(predicted).all() else -np.inf
    return score, formula.size, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder with published.csv and tables/")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    add_search_options(parser)
    args = parser.parse_args()
    settings, folder = search_settings(args), Path(args.folder)
    GAOTRegressor(effort=0.01).fit(*load_dataset("slump"))
    results = pd.read_csv(folder / "published.csv", index_col="dataset").clip(lower=0)
    for name in results.index:
        table = pd.read_csv(folder / "tables" / f"{name}.tsv.gz", sep="\t")
        score, size, seconds = np.median(
            [run(table, seed, settings) for seed in args.seeds], axis=0
        )
        results.loc[name, ["gaot", "nodes", "seconds"]] = max(score, 0.0), size, seconds
    is_friedman = results.index.str.contains("_fri_")
    means = {
        "Mean, Friedman functions": results[is_friedman].mean(),
        "Mean, the others": results[~is_friedman].mean(),
        "Mean": results.mean(),
    }
    print_table(
        ["Table", *results], [[name, *row] for name, row in (*results.iterrows(), *means.items())]
    )
    print(f"At or above the best of 21 on {(results.gaot >= results.best_of_21).sum()} tables.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
