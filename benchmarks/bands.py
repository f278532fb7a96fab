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
    """Percentages covered: of all rows, and of the lower and upper half by prediction."""
    inside, is_upper, growing = [], [], 0
    for seed in range(splits):
        (X, y), (X_test, y_test) = split(table, seed)
        formula = METHODS[method](seed).fit(X, y).calibrate(X, y).formula_
        low, high = formula.predict_interval(X_test)
        predicted = formula.predict(X_test)
        inside += list((low <= y_test) & (y_test <= high))
        is_upper += list(predicted > np.nanmedian(predicted))
        growing += formula.band.slope > 0
    inside, is_upper = np.array(inside), np.array(is_upper)
    shares = (100 * float(inside[rows].mean()) for rows in (slice(None), ~is_upper, is_upper))
    return len(inside), *shares, f"{growing} of {splits}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", help="the folder of tables")
    parser.add_argument("--method", choices=METHODS, default="gaot")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    splits = {"slump": 20, "flow": 20} | dict.fromkeys(TABLE_FILES, 5)
    print_table(
        ["Table", "Test rows", "Covered, %", "Lower half, %", "Upper half, %", "Bands that grow"],
        (
            (
                name,
                *coverage(
                    load_table(name, options.tables), options.method, 1 if options.quick else count
                ),
            )
            for name, count in splits.items()
        ),
    )


if __name__ == "__main__":
    main()
