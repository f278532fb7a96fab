"""Test error against Operon's, at Operon's size, on one thread."""

import argparse
import time
from functools import partial

import numpy as np
import pandas as pd
import sympy
from threadpoolctl import threadpool_limits

from gaot import GAOTRegressor
from more_tables import DEVELOPMENT, SET_ASIDE
from peers import run_operon
from protocol import Table, geometric_mean, load_table, print_table, rmse, split

PROTOCOL = {"slump": 10, "flow": 10, "strength": 5, "airfoil": 5, "yacht": 5, "energy": 5}
OPERON_LENGTHS = (15, 31)
REFERENCE = "Operon 3 s"


def runs_on(table: Table, length: int, seed: int, limits: list[float], more: list[int]):
    train, test = split(table, seed)
    operon = run_operon(train, test, length, 3, seed)
    yield "Operon", 3, operon.seconds, operon.size, operon.test_rmse
    for limit in more:
        run = run_operon(train, test, length, limit, seed)
        yield "Operon", limit, run.seconds, run.size, run.test_rmse
    for limit in limits:
        start = time.perf_counter()
        model = GAOTRegressor(
            max_size=operon.size, time_limit=limit, loss="squared", random_state=seed
        ).fit(*train)
        seconds = time.perf_counter() - start
        size = sum(1 for _ in sympy.preorder_traversal(model.formula_.to_sympy()))
        assert size <= operon.size
        yield "gaot", limit, seconds, size, rmse(test[1], model.formula_.predict(test[0]))


def ratios(runs: pd.DataFrame) -> pd.DataFrame:
    """By table, each method's median test RMSE over Operon's at 3 s."""
    medians = runs.pivot_table("rmse", "table", "method", "median", sort=False)
    return medians.div(medians[REFERENCE], axis=0)


def report(runs: pd.DataFrame) -> None:
    ours = ["gaot 0.3 s", "gaot 3 s"]
    for length, part in runs.groupby("length"):
        medians = part.pivot_table(["rmse", "size"], "table", "method", "median", sort=False)
        relative = ratios(part)
        rows = [
            [
                table,
                f"{row['size', REFERENCE]:.0f} / {row['size', ours[1]]:.0f}",
                *(row["rmse", method] for method in (REFERENCE, *ours)),
                *(f"{relative.loc[table, method]:.2f}" for method in ours),
            ]
            for table, row in medians.iterrows()
        ]
        means = (f"**{geometric_mean(relative[method]):.3f}**" for method in ours)
        print(f"Operon's max_length = {length}\n")
        header = ["Table", "Nodes, Operon / gaot", REFERENCE, *ours, "0.3 s ÷", "3 s ÷"]
        print_table(header, [*rows, ["Geometric mean", "", "", "", "", *means]])
    runs["excess"] = runs.rmse / runs.groupby(["table", "length", "method"]).rmse.transform(
        "median"
    )
    print_table(
        ["Method", "Fits", "Not finite", "Over 3 × the median", "Worst ÷ median", "Longest fit, s"],
        [
            [
                name,
                len(p),
                np.isinf(p.rmse).sum(),
                (p.excess > 3).sum(),
                p.excess.max(),
                p.seconds.max(),
            ]
            for name, p in runs.groupby("method")
        ],
    )


def plot(runs: pd.DataFrame, path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    for ax, (_, part) in zip(
        figure.subplots(1, 2, sharey=True), runs.groupby("length"), strict=True
    ):
        means = ratios(part).apply(geometric_mean)
        for tool, own in part.groupby("tool"):
            seconds = own.groupby("method").seconds.median().sort_values()
            ax.plot(seconds, means[seconds.index], "o-", label=tool)
        nodes = part[part.method == REFERENCE]["size"].median()
        ax.set(xscale="log", xlabel="Seconds for the whole fit", title=f"About {nodes:.0f} nodes")
        ax.set_xticks([0.03, 0.1, 0.3, 1, 3], labels=["0.03", "0.1", "0.3", "1", "3"])
        ax.grid(alpha=0.3)
    figure.axes[0].set_ylabel("Test RMSE ÷ Operon's at 3 s")
    figure.axes[0].legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder of benchmark tables")
    parser.add_argument("--set", choices=["protocol", "development", "aside"], default="protocol")
    parser.add_argument("--plot", help="also run other time limits, and draw them in this file")
    parser.add_argument("--quick", action="store_true", help="one split of each table")
    args = parser.parse_args()
    loaders = {
        "protocol": {name: partial(load_table, name, args.folder) for name in PROTOCOL},
        "development": {"punching": partial(load_table, "punching", args.folder), **DEVELOPMENT},
        "aside": {"boxcrete": partial(load_table, "boxcrete", args.folder), **SET_ASIDE},
    }[args.set]
    limits, more = ([0.05, 0.1, 0.3, 1, 3], [1]) if args.plot else ([0.3, 3], [])
    GAOTRegressor(effort=0.01).fit(*load_table("slump", args.folder))
    rows = []
    for name, load in loaders.items():
        table = load()
        for length in OPERON_LENGTHS:
            for seed in range(1 if args.quick else PROTOCOL.get(name, 5)):
                rows += [(name, length, *run) for run in runs_on(table, length, seed, limits, more)]
    columns = ["table", "length", "tool", "limit", "seconds", "size", "rmse"]
    runs = pd.DataFrame(rows, columns=columns)
    runs["method"] = runs.tool + runs.limit.map(" {:g} s".format)
    report(runs)
    if args.plot:
        plot(runs, args.plot)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
