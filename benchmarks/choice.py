"""Whether the error that `fit` states is the error of its formula on new rows, by simulation."""

import argparse

import numpy as np
import pandas as pd

import gaot
from protocol import print_table

# Rows, the noise's deviation, and the law over five inputs from 1 to 3.
TABLES = {
    "Pure noise": (30, 1.0, lambda x: 0 * x.a),
    "A weak line": (40, 1.0, lambda x: 0.8 * x.a - 0.5 * x.b),
    "A ratio": (40, 0.3, lambda x: 2 * x.a / x.b),
    "Bends and a product": (80, 0.5, lambda x: np.tanh(2 * (x.a - x.b)) + x.c * x.d / 2 + x.e**0.5),
}
NEW_ROWS = 5000


def trial(name: str, seed: int) -> dict[str, float]:
    rows, noise, law = TABLES[name]
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(1, 3, (rows + NEW_ROWS, 5)), columns=list("abcde"))
    y = (law(X) + random.normal(0, noise, len(X))).rename("y")
    result = gaot.fit(X[:rows], y[:rows], seed=seed, n_jobs=1)
    errors = result.formula.predict(X[rows:]) - y[rows:]
    low, high = result.formula.predict_interval(X[rows:])
    return {
        "true": np.sqrt(np.mean(errors**2)),
        "stated": result.formula.about["cross_validation"]["rmse"],
        "plain": np.sqrt(np.mean((result.unseen.predicted - result.unseen.measured) ** 2)),
        "inside": np.mean((low <= y[rows:]) & (y[rows:] <= high)),
        "is_constant": not result.formula.used_inputs,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=20, help="of each kind")
    count, rows = parser.parse_args().tables, []
    for name in TABLES:
        found = pd.DataFrame(trial(name, seed) for seed in range(count))
        ratios = [found[key] / found["true"] for key in ("plain", "stated")]
        cells = [f"{ratio.mean():.2f} ± {ratio.sem():.2f}" for ratio in ratios]
        shares = [f"{found[key].mean():.0%}" for key in ("inside", "is_constant")]
        rows.append([name, str(TABLES[name][0]), *cells, *shares])
    headings = [
        "Table",
        "Rows",
        "Without the allowance",
        "As stated",
        "In the 90% band",
        "Constant",
    ]
    print_table(headings, rows)


if __name__ == "__main__":
    main()
