"""Test error against CatBoost's on the engineering tables, and on twenty splits of slump."""

import argparse
import time

import numpy as np
from threadpoolctl import threadpool_limits

from gaot import GAOTRegressor
from protocol import (
    TABLE_FILES,
    add_search_options,
    geometric_mean,
    load_table,
    print_table,
    rmse,
    search_settings,
    split,
)

# CatBoostRegressor's median test RMSE on these splits, for runs without it.
RECORDED = {
    "slump": 7.08,
    "flow": 13.5,
    "boxcrete": 2.40,
    "strength": 3.51,
    "airfoil": 1.44,
    "yacht": 1.06,
    "energy": 0.310,
    "punching": 0.109,
}
SLUMP_SPLITS = 20


def catboost_error(train, test) -> float:
    from catboost import CatBoostRegressor

    model = CatBoostRegressor(verbose=0, thread_count=1, allow_writing_files=False)
    model.fit(train[0].to_numpy(), train[1].to_numpy())
    return rmse(test[1], model.predict(test[0].to_numpy()))


def our_run(train, test, seed: int, settings: dict) -> tuple[float, int, float]:
    start = time.perf_counter()
    formula = GAOTRegressor(random_state=seed, **settings).fit(*train).formula_
    seconds = time.perf_counter() - start
    return rmse(test[1], formula.predict(test[0])), formula.size, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder of benchmark tables")
    parser.add_argument("--catboost", action="store_true", help="run it, side by side")
    add_search_options(parser)
    args = parser.parse_args()
    settings = search_settings(args)
    GAOTRegressor(effort=0.01).fit(*load_table("slump", args.folder))
    rows, slump = [], []
    for name in ("slump", "flow", *TABLE_FILES):
        table = load_table(name, args.folder)
        count = 10 if len(table[1]) < 200 else 4
        splits = [split(table, seed) for seed in range(SLUMP_SPLITS if name == "slump" else count)]
        runs = np.array([our_run(*pair, seed, settings) for seed, pair in enumerate(splits)])
        slump = runs[:, 0] if name == "slump" else slump
        errors, sizes, seconds = runs[:count].T
        theirs = RECORDED[name]
        if args.catboost:
            theirs = float(np.median([catboost_error(*pair) for pair in splits[:count]]))
        ours = float(np.median(errors))
        worst = errors.max() / ours
        rows.append([name, theirs, ours, ours / theirs, worst, np.median(sizes), seconds.max()])
    mean = ["Geometric mean", "", "", geometric_mean(row[3] for row in rows), "", "", ""]
    header = ["Table", "CatBoost", "gaot", "Ratio", "Worst ÷ median", "Nodes", "Longest fit, s"]
    print_table(header, [*rows, mean])
    print(f"Slump, median of {SLUMP_SPLITS} splits: {np.median(slump):.2f} cm")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
