"""Each metaheuristic against mealpy's, training a 7-6-1 network for slump on one thread.

    python benchmarks/optimisers.py PATH_TO_A_PYTHON_WITH_MEALPY

mealpy pins old libraries, so it needs an environment of its own. Both sides get the training rows
of split 0, scaled to [−1, 1], weights within ±2, and the same population, iterations and seeds.
Our time is the whole of `NetRegressor.fit`; mealpy's is its `solve` alone. Errors are those of the
bare network, with no floor at zero. Times are CPU seconds.
"""

import argparse
import json
import os
import subprocess
import sys
import time

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np

POPULATION = 50
HIDDEN = 6
# Name → mealpy's module and class, and iterations that keep its three runs near half a minute.
CONTESTS = {
    "alo": ("ALO", "OriginalALO", 200),
    "bbo": ("BBO", "OriginalBBO", 300),
    "goa": ("GOA", "OriginalGOA", 200),
    "fa": ("FFA", "OriginalFFA", 40),
    "ga": ("GA", "BaseGA", 500),
    "ica": ("ICA", "OriginalICA", 200),
    "pso": ("PSO", "OriginalPSO", 1000),
}


def serve_mealpy() -> None:
    """Runs in mealpy's environment: a job on standard input, its runs on standard output."""
    import mealpy

    job = json.load(sys.stdin)
    X, y = np.array(job["X"]), np.array(job["y"])
    unit = np.ptp(y) / 2
    X, y = (2 * (v - v.min(axis=0)) / np.ptp(v, axis=0) - 1 for v in (X, y))
    first = X.shape[1] * HIDDEN
    size = first + 2 * HIDDEN + 1
    calls = 0

    def rmse(w):
        nonlocal calls
        calls += 1
        hidden = np.tanh(X @ w[:first].reshape(-1, HIDDEN) + w[first : first + HIDDEN])
        errors = hidden @ w[first + HIDDEN : -1] + w[-1] - y
        return (errors @ errors / len(y)) ** 0.5

    module, name, _ = CONTESTS[job["method"]]
    runs = []
    for seed in job["seeds"]:
        bounds = mealpy.FloatVar(lb=[-2.0] * size, ub=[2.0] * size)
        problem = {"obj_func": rmse, "bounds": bounds, "minmax": "min", "log_to": None}
        model = getattr(getattr(mealpy, module), name)(epoch=job["iterations"], pop_size=POPULATION)
        calls, started = 0, time.process_time()
        best = model.solve(problem, seed=seed)
        runs.append((time.process_time() - started, best.target.fitness * unit, calls))
    json.dump(runs, sys.stdout)


def run_mealpy(python, train, method, iterations, seeds):
    X, y = (part.to_numpy().tolist() for part in train)
    job = {"X": X, "y": y, "method": method, "iterations": iterations, "seeds": list(seeds)}
    command = [python, __file__, "--serve"]
    return json.loads(subprocess.check_output(command, input=json.dumps(job), text=True))


def run_ours(train, method, population, iterations, seed):
    from netexport import NetRegressor
    from protocol import rmse

    model = NetRegressor(
        hidden=(HIDDEN,),
        trainer=method,
        population=population,
        iterations=iterations,
        polish=False,
        bounds=None,
        random_state=seed,
    )
    started = time.process_time()
    model.fit(*train)
    seconds = time.process_time() - started
    return seconds, rmse(train[1], model.predict(train[0])), model.formula_.about["evaluations"]


def main() -> None:
    from protocol import load_table, print_table, split

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("mealpy_python", help="a Python that can import mealpy")
    parser.add_argument("--quick", action="store_true", help="one seed, a fifth of the iterations")
    parser.add_argument("--methods", nargs="+", choices=CONTESTS, default=list(CONTESTS))
    arguments = parser.parse_args()
    train, _ = split(load_table("slump", ""), 0)
    seeds = range(1 if arguments.quick else 3)
    rows = []
    for method in arguments.methods:
        iterations = CONTESTS[method][2] // (5 if arguments.quick else 1)
        run_ours(train, method, POPULATION, 2, 0)
        ours = np.median([run_ours(train, method, POPULATION, iterations, s) for s in seeds], 0)
        peer = np.median(run_mealpy(arguments.mealpy_python, train, method, iterations, seeds), 0)
        size = f"{POPULATION} × {iterations}"
        counts = f"{peer[2]:,.0f} / {ours[2]:,.0f}"
        rows.append((method, size, peer[0], ours[0], peer[0] / ours[0], peer[1], ours[1], counts))
    header = ["Optimiser", "Population × iterations", "mealpy, s", "Ours, s", "Times faster"]
    print_table([*header, "mealpy's RMSE, cm", "Our RMSE, cm", "Evaluations, mealpy / ours"], rows)
    seconds, error, _ = run_ours(train, "alo", 400, 1000, 0)
    print(f"The slump paper's ALO run, 400 × 1000: {seconds:.2f} s, training RMSE {error:.2f} cm.")


if __name__ == "__main__":
    serve_mealpy() if sys.argv[1:] == ["--serve"] else main()
