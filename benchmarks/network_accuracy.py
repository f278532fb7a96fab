"""Test error, size and time of the networks, by the protocol's splits.

    python benchmarks/network_accuracy.py TABLES_FOLDER

Every setting is the same for every table. Times are CPU seconds on one thread, with kernels
already compiled. The default's constants were chosen on splits 100 and up of most of these tables,
slump and flow among them: other splits, but the same rows. Ozone, quakes, glass, diamonds,
impedance and pipe friction had no part in that.
"""

import argparse
import os
import time
import warnings

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gaot_formulas.intervals import obeys_trends
from more_tables import DEVELOPMENT, SET_ASIDE
from netexport import NetRegressor
from protocol import TABLE_FILES, load_table, print_table, rmse, split

# By position. Water raises slump and flow and lowers strength; cement and age raise strength.
TRENDS = {"slump": {3: +1}, "flow": {3: +1}, "strength": {0: +1, 3: -1, 7: +1}}


def scikit_network():
    network = MLPRegressor(
        hidden_layer_sizes=(6,), activation="tanh", solver="lbfgs", alpha=1.0, random_state=0
    )
    return TransformedTargetRegressor(
        make_pipeline(StandardScaler(), network), transformer=StandardScaler()
    )


METHODS = {
    "Linear regression": LinearRegression,
    "scikit-learn, 6 tanh, decay 1": scikit_network,
    "`NetRegressor()`": NetRegressor,
    "`max_size=45`": lambda: NetRegressor(max_size=45),
    **{
        f'`trainer="{name}"`': lambda name=name: NetRegressor(trainer=name)
        for name in ("bpnn", "lm", "bayes", "alo")
    },
    '`trainer="alo", polish=False`': lambda: NetRegressor(trainer="alo", polish=False),
}


def measure(make, table, seeds):
    """Median test RMSE, size and seconds, and the fitted models."""
    rows, models = [], []
    for seed in seeds:
        train, (X, y) = split(table, seed)
        start = time.process_time()
        model = make().fit(*train)
        seconds = time.process_time() - start
        size = model.formula_.size if hasattr(model, "formula_") else np.nan
        rows.append((rmse(y, model.predict(X)), size, seconds))
        models.append(model)
    error, size, seconds = map(float, np.median(rows, axis=0))
    return error, "" if np.isnan(size) else round(size), seconds, models


def slump_and_flow(folder, seeds):
    tables = [load_table(name, folder) for name in ("slump", "flow")]
    print(f"Median over splits {seeds[0]}–{seeds[-1]}\n")
    print_table(
        ["Method", "Slump RMSE, cm", "Nodes", "Seconds", "Flow RMSE, cm", "Nodes", "Seconds"],
        [
            [name, *(cell for table in tables for cell in measure(make, table, seeds)[:3])]
            for name, make in METHODS.items()
        ],
    )


def other_tables(tables, seeds):
    rows = []
    for name, table in tables.items():
        linear, peer, ours = (measure(make, table, seeds) for make in list(METHODS.values())[:3])
        rows.append([name, linear[0], peer[0], peer[2], *ours[:3]])
    header = ["Table", "Linear RMSE", "scikit-learn", "Seconds", "Ours", "Nodes", "Seconds"]
    print_table(header, rows)


def broken_trends(formula, trends, points):
    """At how many random points a rise in an input moves the output against its trend."""
    random = np.random.default_rng(0)
    lows, highs = np.array([(v.low, v.high) for v in formula.inputs]).T
    X = random.uniform(lows, highs, (points, len(lows)))
    before, broken = formula.predict(X), 0
    for k, sign in trends.items():
        raised = X.copy()
        raised[:, k] = random.uniform(X[:, k], highs[k])
        broken += np.count_nonzero(sign * (formula.predict(raised) - before) < -1e-9)
    return broken


def trends(folder, seeds, points):
    rows = []
    for name, signs in TRENDS.items():
        table = load_table(name, folder)
        chosen = seeds[: 5 if name in TABLE_FILES else None]
        free = measure(NetRegressor, table, chosen)
        held = measure(lambda signs=signs: NetRegressor(monotonic=signs), table, chosen)
        proved = f"{sum(obeys_trends(model.formula_) for model in held[3])} of {len(chosen)}"
        broken = [broken_trends(run[3][0].formula_, signs, points) for run in (free, held)]
        rows.append([name, free[0], held[0], held[2] / free[2], proved, *broken])
    print(f"Trends, with breaches counted at {points:,} random points for the first split\n")
    header = ["Table", "RMSE, free", "With trends", "Time ratio", "Proved"]
    print_table([*header, "Breaches, free", "With trends"], rows)


def large_tables(shapes):
    rows = []
    for count, inputs in shapes:
        random = np.random.default_rng(0)
        X = pd.DataFrame(random.uniform(1, 5, (count, inputs))).add_prefix("x")
        y = X.x0 * X.x1 / X.x2 + np.sqrt(X.x3) + random.normal(0, 0.3, count)
        rows.append([f"{count:,} × {inputs}", *measure(NetRegressor, (X, y), [0])[:3]])
    print("Simulated: x0·x1/x2 + √x3, with noise of deviation 0.3; four fifths of the rows train\n")
    print_table(["Rows × inputs", "Test RMSE", "Nodes", "Seconds"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", help="the folder of tables")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--first-seed", type=int, default=0, help="development used 100 and up")
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    seeds = range(options.first_seed, options.first_seed + (3 if options.quick else 20))
    for make in METHODS.values():
        make().fit(*load_table("slump", options.tables))

    slump_and_flow(options.tables, seeds)
    tables = {name: load_table(name, options.tables) for name in TABLE_FILES}
    if not options.quick:
        tables |= {name: load() for name, load in (DEVELOPMENT | SET_ASIDE).items()}
    other_tables(tables, seeds[: 1 if options.quick else 5])
    trends(options.tables, seeds, 10_000 if options.quick else 1_000_000)
    shapes = [(10_000, 10), (100_000, 10), (1_000_000, 10), (10_000, 100)]
    large_tables(shapes[:1] if options.quick else shapes)


if __name__ == "__main__":
    main()
