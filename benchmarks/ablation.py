"""Switches off each mechanism of the search in turn. One that makes nothing worse should go.

Figures are test errors over those with everything on, as geometric means over tables and splits.
"""

import argparse
from contextlib import nullcontext
from unittest.mock import patch

from threadpoolctl import threadpool_limits

from gaot import GAOTRegressor
from gaot.evolution import search
from gaot.evolution.links import SUM
from gaot.evolution.problem import Problem
from protocol import TABLE_FILES, geometric_mean, load_table, print_table, rmse, split

SWITCHES = {
    "Nothing": nullcontext(),
    "Stacked ensemble": patch.object(search._Search, "_needs_the_ensemble", False),
    "Output transforms": patch.object(search._Search, "_links", lambda self: [SUM]),
    "Seeding with networks": patch.object(search._Search, "_seed", lambda *arguments: None),
    "Seeding with regressions": patch.object(search, "guesses", lambda *arguments: []),
    "Extrapolation penalty": patch.object(Problem, "with_probes", lambda self: self),
}
STYLES = {"free": {"max_size": 60, "loss": "squared"}, "plain": {}}


def error(folder: str, style: str, effort: float, seeds: list[int]) -> float:
    errors = []
    for name in ("slump", "flow", *TABLE_FILES):
        for seed in seeds:
            train, test = split(load_table(name, folder), seed)
            model = GAOTRegressor(style=style, effort=effort, random_state=seed, **STYLES[style])
            errors.append(rmse(test[1], model.fit(*train).predict(test[0])))
    return geometric_mean(errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder of benchmark tables")
    parser.add_argument("--effort", type=float, default=0.4)
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101])
    args = parser.parse_args()
    errors = {}
    for name, switch in SWITCHES.items():
        with switch:
            errors[name] = [error(args.folder, style, args.effort, args.seeds) for style in STYLES]
    whole = errors.pop("Nothing")
    rows = [
        [name, *(a / b for a, b in zip(own, whole, strict=True))] for name, own in errors.items()
    ]
    print_table(["Switched off", *STYLES], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
