"""How many of the SRSD-Feynman laws come back from 500 exact rows, at the default size and effort.

A law is recovered if 95% of 500 new rows are within a relative 1e-6, and the formula has at most
six nodes more than the law.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from threadpoolctl import threadpool_limits

from gaot import GAOTRegressor
from protocol import print_table

ROWS = 500
OPERATORS = ("sqrt", "exp", "sin", "cos")


def draw(text: str, rows: int, random: np.random.Generator) -> tuple[str, np.ndarray]:
    name, low, high, kind, *signed = text.split()
    low, high = float(low), float(high)
    if kind == "log":
        values = np.exp(random.uniform(np.log(low), np.log(high), rows))
    elif kind == "int":
        values = random.integers(low, high, rows, endpoint=True).astype(float)
    else:
        values = random.uniform(low, high, rows)
    return name, values * (random.choice([-1, 1], rows) if signed else 1)


def trial(text: str, inputs: str, seed: int, **settings: object) -> dict[str, object]:
    law, random = sympy.sympify(text), np.random.default_rng(seed)
    X = pd.DataFrame(dict(draw(each, 40 * ROWS, random) for each in inputs.split(";")))
    with np.errstate(all="ignore"):
        y = sympy.lambdify(sympy.symbols(list(X)), law)(*X.to_numpy().T)
    train, test = np.split(np.flatnonzero(np.isfinite(y) & (y != 0))[: 2 * ROWS], 2)
    start = time.process_time()
    model = GAOTRegressor(operators=OPERATORS, random_state=seed, **settings)
    formula = model.fit(X.iloc[train], y[train]).formula_
    close = np.mean(np.abs(formula.predict(X.iloc[test]) / y[test] - 1) <= 1e-6)
    spare = formula.size - sum(1 for _ in sympy.preorder_traversal(law))
    return {
        "recovered": close >= 0.95 and spare <= 6,
        "constant": not formula.used_inputs,
        "seconds": time.process_time() - start,
        "note": f"{close:.0%} close, {spare:+} nodes, {model.loss_} loss: {formula!r}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder with laws.csv")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--loss", default="auto")
    parser.add_argument("--only", nargs="+", help="the names of some laws")
    args = parser.parse_args()
    laws = pd.read_csv(Path(args.folder) / "laws.csv")
    trials = []
    for law in laws[laws.name.isin(args.only or laws.name)].itertuples():
        result = trial(law.law, law.inputs, args.seed, loss=args.loss)
        trials.append({"difficulty": law.difficulty, **result})
        if not result["recovered"]:
            print(f"Missed {law.name}, {law.law}\n  {result['note']}", flush=True)
    table = pd.DataFrame(trials)
    print()
    print_table(
        ["Laws", "Recovered", "Answered with a constant", "Median seconds"],
        [
            [name, f"{p.recovered.sum()} of {len(p)}", p.constant.sum(), p.seconds.median()]
            for name, p in [*table.groupby("difficulty", sort=False), ("all", table)]
        ],
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
