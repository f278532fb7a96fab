"""Whether the trials that `design_mix` chooses lower a formula's error more than random mixes do.

A lab has tested 20 of the mixes of the slump table, with results from a made-up law plus noise. It
tests 8 more and fits again. Errors are against the law itself, without noise.
"""

import argparse

import numpy as np
import pandas as pd

from gaot import FormRegressor, GAOTRegressor, PolynomialRegressor, design_mix, load_dataset
from gaot_formulas import Formula
from gaot_formulas.region import Region
from protocol import print_table, rmse

TESTED, TRIALS = 20, 8
PLANE = "0.1*C + 0.03*S + 0.06*F - 0.2*W + 0.3*SP - 0.02*CA + 55"
POWER = "22*((C + 0.7*S + 0.4*F)/W)^1.2"
BEND = "15 + 9*tanh((W - 195)/25 + (SP - 8)/8 - (S - 80)/200)"
# Each has a law, the standard deviation of its noise, and the method that fits it.
CASES = {
    "A plane, by regression": (PLANE, 2.5, lambda: PolynomialRegressor(degree=1)),
    "A power, in its own form": (POWER, 2.5, lambda: FormRegressor("a*((C + b*S + c*F)/W)^n")),
    "A bend, by regression": (BEND, 2.0, lambda: PolynomialRegressor(degree=1)),
    "A power, by the search": (POWER, 2.5, lambda: GAOTRegressor(effort=0.05, random_state=0)),
    "A bend, by the search": (BEND, 2.0, lambda: GAOTRegressor(effort=0.05, random_state=0)),
}


def random_feasible(formula, count, rng):
    """Evenly from the mixes that a design may use, by rejection."""
    region, found = Region.in_formula(formula), []
    lows, highs = np.array([(v.low, v.high) for v in formula.inputs]).T
    while len(found) < count:
        scores = rng.uniform(region.lowest, region.highest, (5000, len(lows)))
        mixes = region.centre + scores @ region.spread.T
        is_near = np.linalg.norm(scores, axis=1) <= region.radius
        found += list(mixes[is_near & ((mixes >= lows) & (mixes <= highs)).all(axis=1)])
    return pd.DataFrame(found[:count], columns=[v.name for v in formula.inputs])


def errors(case, seed):
    """Before, and after chosen, random feasible and ordinary mixes; on feasible and other mixes."""
    (text, noise, method), rng = CASES[case], np.random.default_rng(seed)
    table = load_dataset("slump")[0]
    law, mixes = Formula.parse(text, table), table.sample(frac=1, random_state=seed)
    tested, ordinary, others = mixes[:TESTED], mixes[TESTED:][:TRIALS], mixes[TESTED + TRIALS :]
    # Every arm gets the same noise, so that only the mixes differ.
    noises = rng.normal(0, noise, TESTED + TRIALS)

    def fitted(*parts):
        X = pd.concat(parts, ignore_index=True)
        X.attrs = table.attrs
        return method().fit(X, pd.Series(law.predict(X) + noises[: len(X)], name="y")).formula_

    before = fitted(tested)
    chosen = design_mix(before, trials=TRIALS).mixes[table.columns]
    arms = (chosen, random_feasible(before, TRIALS, rng), ordinary)
    formulas = [before, *(fitted(tested, arm) for arm in arms)]
    return [
        [rmse(law.predict(X), formula.predict(X)) for formula in formulas]
        for X in (random_feasible(before, 1000, rng), others)
    ]


def rows(cases, repeats):
    for case in cases:
        found = np.array([errors(case, seed) for seed in range(repeats)])
        for place, runs in zip(("feasible", "the table's"), found.swapaxes(0, 1), strict=True):
            # A formula may have no value at a mix beyond its ranges.
            runs = runs[np.isfinite(runs).all(axis=1)]
            resampled = np.random.default_rng(0).choice(runs, (2000, len(runs))).mean(axis=1)
            low, high = np.quantile(resampled[:, 1] / resampled[:, 2], [0.025, 0.975])
            means = runs.mean(axis=0).tolist()
            yield (
                case,
                place,
                len(runs),
                *means,
                f"{means[1] / means[2]:.2f} ({low:.2f}–{high:.2f})",
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=60)
    parser.add_argument("--only", default="", help="the cases with this word")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    cases = [case for case in CASES if options.only in case]
    print_table(
        ["Law", "Mixes", "Runs", "Before", "Chosen", "Random", "Ordinary", "Chosen ÷ random (95%)"],
        rows(cases[:2] if options.quick else cases, 2 if options.quick else options.repeats),
    )


if __name__ == "__main__":
    main()
