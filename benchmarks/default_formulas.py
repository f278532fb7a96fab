"""How plain, sound and accurate the formulas are that `gaot.fit` recommends for real tables.

Run it with another checkout on PYTHONPATH and `--save`, and then here with `--beside` that file.
"""

import argparse
import time
from functools import partial

import numpy as np
import pandas as pd

import gaot
from more_tables import DEVELOPMENT, SET_ASIDE, r_dataset
from protocol import TABLE_FILES, Table, geometric_mean, load_table, print_table, rmse, split
from readability import fails_outside, phi, turning_sweeps

# The plain search was developed on these and on the engineering tables.
TUNED = {name: DEVELOPMENT[name] for name in ("cars", "housing", "ethanol")} | {
    "ozone": SET_ASIDE["ozone"],
    "processors": SET_ASIDE["processors"],
    "timber": partial(r_dataset, "datasets", "trees", "Girth Height", "Volume"),
    "rubber": partial(r_dataset, "MASS", "Rubber", "hard tens", "loss"),
    "petrol": partial(r_dataset, "MASS", "petrol", "SG VP V10 EP", "Y"),
}
# These were chosen before it was written, and run only once it was finished.
UNTUNED = {
    "shaking": partial(r_dataset, "datasets", "attenu", "mag dist", "accel"),
    "dialyser": partial(r_dataset, "nlme", "Dialyzer", "QB pressure", "rate"),
    "perch": partial(r_dataset, "Stat2Data", "Perch", "Length Width", "Weight"),
    "rock": partial(r_dataset, "datasets", "rock", "area peri shape", "perm"),
    "hill races": partial(r_dataset, "MASS", "hills", "dist climb", "time"),
    "power cost": partial(r_dataset, "AER", "Electricity1970", "output labor capital fuel", "cost"),
    "biomass": partial(
        r_dataset, "modeldata", "biomass", "carbon hydrogen oxygen nitrogen sulfur", "HHV"
    ),
    "gas use": partial(r_dataset, "mosaicData", "Utilities", "temp kwh billingDays", "ccf"),
    "drug level": partial(r_dataset, "datasets", "Theoph", "Wt Dose Time", "conc"),
    "fuel use": partial(
        r_dataset, "MASS", "Cars93", "EngineSize Horsepower RPM Length Width Weight", "MPG.city"
    ),
}
# Rows that agree in these columns are one mix, hull, set-up, building, crude oil or patient.
GROUPS = {
    "strength": slice(0, 7),
    "yacht": slice(0, 5),
    "airfoil": slice(1, 5),
    "energy": slice(0, 5),
    "petrol": slice(0, 3),
    "drug level": slice(0, 2),
}


def split_by_group(table: Table, columns: slice, seed: int) -> tuple[Table, Table]:
    X, y = table
    labels = X.groupby(list(X.columns[columns])).ngroup().to_numpy()
    order = np.random.default_rng(seed).permutation(labels.max() + 1)
    is_train = np.isin(labels, order[: int(0.8 * len(order))])
    return (X[is_train], y[is_train]), (X[~is_train], y[~is_train])


def trial(train: Table, test: Table, seed: int, jobs: int) -> dict[str, object]:
    start = time.perf_counter()
    formula = gaot.fit(*train, seed=seed, n_jobs=jobs).formula
    return {
        "seconds": time.perf_counter() - start,
        "rmse": rmse(test[1], formula.predict(test[0])),
        "plain": formula.about.get("style") == "plain",
        "nodes": formula.size,
        "phi": phi(formula),
        "turning": turning_sweeps(formula, train[0]),
        "fails": fails_outside(formula, *train),
        "formula": str(formula).replace("\n", "; "),
    }


def run(args: argparse.Namespace) -> pd.DataFrame:
    engineering = {n: partial(load_table, n, args.folder) for n in ("slump", "flow", *TABLE_FILES)}
    tables, lines = engineering | TUNED | UNTUNED, []
    sets = {"tuned": [*engineering, *TUNED], "untuned": UNTUNED, "all": tables}
    for name in sets.get(args.tables[0], args.tables):
        table = tables[name]()
        for seed in args.seeds:
            splits = {"random": split(table, seed)}
            if name in GROUPS:
                splits["groups"] = split_by_group(table, GROUPS[name], seed)
            for kind, pair in splits.items():
                found = trial(*pair, seed, args.jobs)
                lines.append({"table": name, "split": kind, "seed": seed, **found})
                print(f"{name}, {kind} {seed}: {found['formula']}", flush=True)
    return pd.DataFrame(lines)


def summarise(ours: pd.DataFrame, theirs: pd.DataFrame | None) -> None:
    for kind, runs in ours.groupby("split", sort=False):
        tables = runs.groupby("table", sort=False)
        table = tables[["rmse", "nodes", "phi", "seconds"]].median()
        table[["plain", "turning", "fails"]] = tables[["plain", "turning", "fails"]].mean()
        if theirs is not None:
            same = theirs.merge(runs[["table", "split", "seed"]])
            table["ratio"] = table.rmse / same.groupby("table").rmse.median()
        print_table([f"{kind} splits", *table], [[name, *row] for name, row in table.iterrows()])
        print(
            f"Plain {runs.plain.mean():.0%}; median PHI {table.phi.median():.1f}; sweeps that turn "
            f"twice {runs.turning.mean():.2%}; fail just outside {runs.fails.sum()} of {len(runs)}"
        )
        if theirs is not None:
            print(f"Test error ÷ the other's: {geometric_mean(table.ratio):.3f}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder of benchmark tables")
    parser.add_argument("--tables", nargs="+", default=["all"], help="tuned, untuned, or names")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(3))
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--save", help="a CSV file for every run")
    parser.add_argument("--beside", help="such a file from another checkout")
    args = parser.parse_args()
    ours = run(args)
    if args.save:
        ours.to_csv(args.save, index=False)
    summarise(ours, pd.read_csv(args.beside) if args.beside else None)


if __name__ == "__main__":
    main()
