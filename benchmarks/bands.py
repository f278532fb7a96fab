"""How many test rows a 90% error band covers, pooled over the protocol's splits."""

import argparse

import numpy as np

from gaot import GAOTRegressor
from netexport import NetRegressor
from protocol import TABLE_FILES, load_table, print_table, split

# A short search keeps the six fits of each split quick; the band is made the same way for any.
METHODS = {
    "gaot": lambda seed: GAOTRegressor(effort=0.05, random_state=seed),
    "net": lambda seed: NetRegressor(hidden=(3,), random_state=seed),
}


def coverage(table, method, splits):
    """For each test row, whether the band holds it, and its third by prediction."""
    inside, predictions = [], []
    for seed in splits:
        (X, y), (X_test, y_test) = split(table, seed)
        formula = METHODS[method](seed).fit(X, y).calibrate(X, y).formula_
        low, high = formula.predict_interval(X_test)
        inside += list((low <= y_test) & (y_test <= high))
        predictions += list(formula.predict(X_test))
    ranks = np.argsort(np.argsort(predictions, kind="stable"))
    return np.array(inside), 3 * ranks // len(ranks)


def row(name, inside, thirds):
    parts = (inside, *(inside[thirds == k] for k in range(3)))
    return name, len(inside), *(100 * float(part.mean()) for part in parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", help="the folder of tables")
    parser.add_argument("--method", choices=METHODS, default="gaot")
    parser.add_argument("--first-split", type=int, default=0)
    options = parser.parse_args()
    results = {}
    for name, count in ({"slump": 10, "flow": 10} | dict.fromkeys(TABLE_FILES, 4)).items():
        splits = range(options.first_split, options.first_split + count)
        results[name] = coverage(load_table(name, options.tables), options.method, splits)
    results["Pooled"] = tuple(map(np.concatenate, zip(*results.values(), strict=True)))
    print_table(
        ["Table", "Test rows", "Covered, %", "Lowest third", "Middle third", "Highest third"],
        (row(name, *result) for name, result in results.items()),
    )


if __name__ == "__main__":
    main()
