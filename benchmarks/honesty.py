"""Whether what `fit`, `check` and `safety` say holds on new tests, for each kind of table.

    python benchmarks/honesty.py                              the default fit, 2 tables of each size
    python benchmarks/honesty.py --method form --tables 20    the true law's constants alone

Every table has its own law and column names (`known_truths.py`).
"""

import argparse
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import gaot
from gaot.assessment.checking import drift_in
from gaot.assessment.fractiles import DESIGN_SHARE
from known_truths import DESIGNS, KINDS, Truth
from protocol import print_table, rmse

SIZES = (15, 40, 150)
NEW_TESTS, MONTH, WEAK, LOSS = 3000, 45, 8, 0.15
# Each figure's heading and its aim. Small designs may state up to 1.6, as PRESS does.
AIMS = {
    "stated": ("Stated ÷ true RMSE", 0.8, 1.3),
    "inside": ("In the 90% band, %", 85, 96),
    "alarms": ("No, with no change, %", 0, 6),
    "caught": ("No, with a weak family, %", 95, 100),
    "characteristic": ("Below characteristic, %", 2, 7),
    "design": ("Below design, %", 0, 0.3),
    "set aside": ("Rows set aside, %", 0, 0.05),
}
# Those that have no aim. The second is well under 1 where a design value is needlessly low.
OTHERS = {
    "in range": "Below design, in valid ranges, %",
    "economy": "Design ÷ true fractile",
    "drift": "Drift reported, %",
}
MEDIANS = ("stated", "economy")
SMALL_DESIGN, MOST_FOR_SMALL_DESIGNS = 30, 1.6


def trial(kind: str, size: int, seed: int, method: str = "form", months: int = 4) -> dict:
    """The figures for one table, and for `months` checks of its formula with and without a loss."""
    truth = Truth(kind, 1000 * seed + size)
    table, new = truth.table(size), truth.new_tests(NEW_TESTS)
    how = {"form": truth.form} if method == "form" else {"method": method}
    inputs = [name for name in (*truth.inputs, truth.family) if name in table]
    result = gaot.fit(table, target=truth.target, include=inputs, n_jobs=1, **how)
    formula, measured = result.formula, new[truth.target]
    low, high = formula.predict_interval(new)
    # Where `safety` asks about a low result, the answer is that it is true, as every one here is.
    safe = gaot.safety(formula, table, gaot.TableOptions(keep_suspects=True))
    sound = (truth.month(*((MONTH, WEAK), (15, 3))[k % 2]) for k in range(months))
    weak = (truth.month(MONTH, WEAK, LOSS) for _ in range(months))
    drift = drift_in(formula, result.sample)
    ratios = measured.to_numpy() / safe.design.predict(new)
    is_outside = np.any([measured.isna(), *safe.design.outside_range(new).values()], axis=0)
    return {
        "kind": kind,
        "size": size,
        "rows": len(table),
        "stated": formula.about["cross_validation"]["rmse"] / rmse(measured, formula.predict(new)),
        "inside": 100 * np.mean((low <= measured) & (measured <= high)),
        "alarms": 100 * np.mean([gaot.check(formula, m).verdict == "no" for m in sound]),
        "caught": 100 * np.mean([gaot.check(formula, m).verdict == "no" for m in weak]),
        "characteristic": 100 * np.mean(measured < safe.characteristic.predict(new)),
        "design": 100 * np.mean(measured < safe.design.predict(new)),
        "in range": 100 * np.mean((ratios < 1)[~is_outside]),
        "economy": 1 / np.nanquantile(ratios, DESIGN_SHARE),
        "set aside": 100 * len(result.suspects) / len(table),
        "drift": 100.0 * bool(drift[1]) if drift else np.nan,
    }


def figures(trials: pd.DataFrame) -> dict[str, float]:
    found = {n: trials[n].agg("median" if n in MEDIANS else "mean") for n in (*AIMS, *OTHERS)}
    return found | {"set aside": np.average(trials["set aside"], weights=trials["rows"])}


def missed(trials: pd.DataFrame, standard_errors: float = 0) -> list[str]:
    """The aims that are missed by more than so many standard errors of the tables' mean."""
    aims, found = {name: ends for name, (_, *ends) in AIMS.items()}, figures(trials)
    if trials["kind"].isin(DESIGNS).all() and trials["rows"].min() < SMALL_DESIGN:
        aims["stated"][1] = MOST_FOR_SMALL_DESIGNS
    slack = standard_errors * trials[list(AIMS)].sem().fillna(0)
    return [
        n for n, (low, high) in aims.items() if not low - slack[n] <= found[n] <= high + slack[n]
    ]


def lines(parts: Iterable[tuple[object, pd.DataFrame]]) -> Iterator[list[str]]:
    digits = {"inside": 1, "alarms": 1, "caught": 1, "characteristic": 1, "drift": 0}
    for title, trials in parts:
        marks = dict.fromkeys(missed(trials), "*") | dict.fromkeys(missed(trials, 1), "**")
        found = ((marks.get(n, ""), x, digits.get(n, 2)) for n, x in figures(trials).items())
        yield [str(title), *("" if np.isnan(x) else f"{m}{x:.{d}f}{m}" for m, x, d in found)]


def report(trials: pd.DataFrame) -> None:
    sizes = ((f"All, {size} tests", part) for size, part in trials.groupby("size"))
    print_table(
        ["Kind", *(heading for heading, *_ in AIMS.values()), *OTHERS.values()],
        [
            [
                "Aim",
                *(f"{low:g} to {high:g}" for _, low, high in AIMS.values()),
                *[""] * len(OTHERS),
            ],
            *lines([*trials.groupby("kind", sort=False), *sizes]),
        ],
    )
    print("Ratios are medians and shares are means. A figure in bold misses its aim by more than")
    print("its standard error, and one in italics by less.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--method", default="auto", help="form, or any method of gaot fit")
    parser.add_argument("--tables", type=int, default=2, help="of each kind and size")
    parser.add_argument("--months", type=int, default=10, help="checks of each formula")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--save", help="a CSV file for every table's figures")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.tables)
    run = partial(trial, method=args.method, months=args.months)
    with ProcessPoolExecutor(args.jobs) as pool:
        trials = pd.DataFrame(
            pool.map(run, *zip(*product(args.kinds, args.sizes, seeds), strict=True))
        )
    if args.save:
        trials.to_csv(args.save, index=False)
    report(trials)


if __name__ == "__main__":
    main()
