"""The tree search against gplearn, on two threads, over longer runs and on large tables."""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from threadpoolctl import threadpool_limits

from gaot import GAOTRegressor
from protocol import load_table, print_table, rmse, split


def timed_fit(model, *table) -> float:
    start = time.perf_counter()
    model.fit(*table)
    return time.perf_counter() - start


def against_gplearn(folder: str, quick: bool) -> None:
    from gplearn.genetic import SymbolicRegressor

    rows = []
    for name in ("slump", "strength", "airfoil"):
        (X, y), _ = split(load_table(name, folder), 0)
        functions = ("add", "sub", "mul", "div", "log")
        peer = SymbolicRegressor(
            population_size=500, generations=10, function_set=functions, random_state=0
        )
        seconds = timed_fit(peer, X.to_numpy(), y.to_numpy())
        theirs = 500 * len(peer.run_details_["generation"]) / seconds
        model = GAOTRegressor("paper")
        seconds = timed_fit(model, X, y)
        ours = model.logbook_[-1]["trees"] / seconds
        rows.append([name, len(y), f"{theirs:,.0f}", f"{ours:,.0f}", ours / theirs])
    print_table(["Table", "Rows", "gplearn, trees/s", "Paper's mode, trees/s", "Ratio"], rows)


def two_threads(folder: str, quick: bool) -> None:
    rows = []
    for name in ("slump", "strength", "airfoil"):
        train, _ = split(load_table(name, folder), 0)
        work = np.zeros(2)
        for seed in range(1 if quick else 3):
            for threads in (1, 2):
                model = GAOTRegressor(time_limit=3, n_jobs=threads, random_state=seed).fit(*train)
                work[threads - 1] += model.logbook_[-1]["trees"] / 3 / (1 if quick else 3)
        rows.append([name, *(f"{rate:,.0f}" for rate in work), work[1] / work[0]])
    print_table(["Table", "One thread, trees/s", "Two threads", "Ratio"], rows)


def longer_search(folder: str, quick: bool) -> None:
    efforts, rows = (0.1, 1, 4), []
    for name in ("slump", "flow"):
        splits = [split(load_table(name, folder), seed) for seed in range(2 if quick else 20)]
        medians = []
        for effort in efforts:
            model = GAOTRegressor(effort=effort, n_jobs=-1)
            errors = [rmse(y, model.fit(*train).predict(X)) for train, (X, y) in splits]
            medians.append(float(np.median(errors)))
        rows.append([name, *medians])
    print_table(["Median test RMSE", *(f"effort = {effort}" for effort in efforts)], rows)


def large_fit(rows: int, inputs: int) -> list:
    """Runs in a process of its own, whose peak memory includes Python and the table."""
    random = np.random.default_rng(0)
    X = random.uniform(1, 3, (rows, inputs))
    truth = X[:, 0] * X[:, 1] / X[:, 2] + 2 * np.log(X[:, 3]) + X[:, 4] ** 2
    y = truth + random.normal(size=rows)
    GAOTRegressor(effort=0.01).fit(X[:100], y[:100])
    model = GAOTRegressor()
    seconds = timed_fit(model, X, y)
    limited = timed_fit(GAOTRegressor(time_limit=3), X, y)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    error = rmse(truth[:10_000], model.predict(X[:10_000]))
    return [f"{rows:,}", inputs, seconds, limited, megabytes, error]


def large_tables(folder: str, quick: bool) -> None:
    shapes = [(10_000, 10), (100_000, 10), (1_000_000, 10), (10_000, 100), (100_000, 100)]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = [pool.submit(large_fit, *shape).result() for shape in shapes[: 2 if quick else None]]
    header = ["Rows", "Inputs", "Default fit, s", "time_limit=3, s", "Peak MB", "RMSE from the law"]
    print_table(header, rows)


PARTS = {
    "gplearn": against_gplearn,
    "threads": two_threads,
    "longer": longer_search,
    "large": large_tables,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder of benchmark tables")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    parser.add_argument("--quick", action="store_true")
    args = parser.parse_args()
    for mode in ("sum", "paper"):
        GAOTRegressor(mode, effort=0.01).fit(*load_table("slump", args.folder))
    for part in args.only:
        PARTS[part](args.folder, args.quick)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
