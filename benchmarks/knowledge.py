"""What engineering knowledge costs and gains: declared trends, and a correction to a known form."""

import argparse
import time

import numpy as np

from gaot import FormRegressor, GAOTRegressor
from network_accuracy import broken_trends
from protocol import load_table, print_table, rmse, split

# Table → trends by column position.
TRENDS = {
    "slump": {3: 1},  # Water.
    "strength": {0: 1, 3: -1, 7: 1},  # Cement, water and age.
    "punching": {0: 1, 1: 1, 2: 1, 3: 1},  # Depth, column, reinforcement and concrete.
}
# The control perimeter at 2d from a square column of the same area.
PUNCHING_FORM = "u = 4*sqrt(column_area_mm2) + 4*pi*d_mm; k*u*d_mm*(rho_l_pct*fc_MPa)^(1/3)"


def trend_row(name, table, splits, effort):
    errors, seconds, wrong = np.zeros((2, splits)), np.zeros(2), np.zeros(2, dtype=int)
    for seed in range(splits):
        train, (X, y) = split(table, seed)
        for k, trends in enumerate((None, TRENDS[name])):
            model = GAOTRegressor(effort=effort, monotonic=trends, random_state=seed)
            start = time.process_time()
            model.fit(*train)
            seconds[k] += time.process_time() - start
            errors[k, seed] = rmse(y, model.predict(X))
            wrong[k] += broken_trends(model.formula_, TRENDS[name], 1_000_000) > 0
    return (
        name,
        *np.median(errors, axis=1),
        seconds[1] / seconds[0],
        *(f"{n} of {splits}" for n in wrong),
    )


def correction_row(table, seed, effort):
    train, (X, y) = split(table, seed)
    form = FormRegressor(PUNCHING_FORM, loss="log").fit(*train).formula_
    formulas = [form]
    for max_size in (None, form.size + 30):
        model = GAOTRegressor(base=form, loss="log", max_size=max_size, effort=effort)
        formulas.append(model.set_params(random_state=seed).fit(*train).formula_)
    ratios = (y / formula.predict(X) for formula in formulas)
    before, *after = (100 * float(ratio.std() / ratio.mean()) for ratio in ratios)
    return before, *after, *(100 * (1 - scatter / before) for scatter in after)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", help="the folder of tables")
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    splits = 1 if options.quick else 5
    tables = {name: load_table(name, options.tables) for name in TRENDS}
    GAOTRegressor(effort=0.01, monotonic=TRENDS["slump"]).fit(*tables["slump"])
    print_table(
        [
            "Table",
            "Test RMSE, free",
            "With trends",
            "Time ratio",
            "Free formulas that break a trend",
            "With trends",
        ],
        (trend_row(name, table, splits, options.effort) for name, table in tables.items()),
    )
    rows = [correction_row(tables["punching"], seed, options.effort) for seed in range(2 * splits)]
    print("Held-out coefficient of variation of measured ÷ predicted, %\n")
    print_table(
        ["Split", "Form", "Corrected", "With 30 nodes more", "Lower by, %", "With 30 more, %"],
        [*((seed, *row) for seed, row in enumerate(rows)), ("Median", *np.median(rows, axis=0))],
    )


if __name__ == "__main__":
    main()
