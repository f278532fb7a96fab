"""ALO, BBO and GOA train a 7-6-1 network for slump.

From "Application of Three Metaheuristic Techniques in Simulation of Concrete Slump".
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from gaot.runs.run import Outcome, Run
from gaot.runs.scheduling import run_all
from gaot.studies.comparison import Comparison
from gaot.studies.papers.common import Request, fitted
from gaot.tables.selecting.measurements import Measurements, load_measurements
from gaot_formulas import Formula, GaotError
from gaot_formulas.learning.measures import error_measures
from gaot_formulas.learning.splits import Split
from netexport import NetRegressor, published_slump_network


class Published(NamedTuple):
    population: int
    train_rmse: float
    train_mae: float
    test_rmse: float
    test_mae: float
    seconds: float


PAPER = {
    "alo": Published(400, 4.8051, 3.8055, 3.7788, 3.0286, 32_785),
    "bbo": Published(50, 4.4509, 3.5513, 4.1859, 3.3465, 645),
    "goa": Published(300, 4.9553, 3.8576, 4.0171, 3.2013, 4_273),
}
POPULATIONS = (10, 25, 50, 75, 100, 200, 300, 400, 500)
Sweep = Mapping[tuple[str, int], Outcome]


class Results(NamedTuple):
    """`sweep` has a run for each optimiser and population, and `best` is the `winner`'s model.

    `swept` has the errors of the sweep, and `scores` those of the comparison, a row for each run.
    `published` has the RMSE of the paper's equations, as printed and with the usual scaling.
    """

    comparison: Comparison
    scores: pd.DataFrame
    sweep: Sweep
    swept: pd.DataFrame
    winner: tuple[str, int]
    best: Any
    best_errors: Mapping[str, float]
    published: Sequence[float]


def run(request: Request) -> Results:
    data = load_measurements("slump")
    splits, iterations = (3, 50) if request.quick else (20, 1000)
    populations = (10, 50, 300, 400) if request.quick else POPULATIONS
    network = partial(_network, iterations=iterations, random_state=request.seed)
    methods = {name: network(name, paper.population) for name, paper in PAPER.items()}
    comparison = request.compare(data, methods, add=["linear", "net"], splits=splits)
    first = comparison.splits[0]
    keys = [(name, population) for name in PAPER for population in populations]
    runs = [Run(network(*key), data.X, data.y, *first) for key in keys]
    sweep = dict(zip(keys, run_all(runs, request.workers, "Trying populations"), strict=True))
    swept = pd.DataFrame(
        {"method": name, "population": population, **_scores(outcome, data, first)}
        for (name, population), outcome in sweep.items()
    )
    winner = keys[int(swept["train_rmse"].argmin())]
    best = fitted(network(*winner).set_params(rounding=True), comparison)
    scores = pd.DataFrame(
        {"method": name, **_scores(outcome, data, split)}
        for name, outcomes in comparison.outcomes.items()
        for outcome, split in zip(outcomes, comparison.splits, strict=True)
    )
    published = [
        error_measures(data.y, published_slump_network(is_scaled).predict(data.X))["rmse"]
        for is_scaled in (False, True)
    ]
    errors = _errors(best.formula_, data, first)
    return Results(comparison, scores, sweep, swept, winner, best, errors, published)


def _network(trainer: str, population: int, **settings: Any) -> NetRegressor:
    bare: dict[str, Any] = {"polish": False, "bounds": None, "rounding": False}
    return NetRegressor((6,), trainer, population=population, **bare, **settings)


def _errors(formula: Formula, data: Measurements, split: Split) -> dict[str, float]:
    measured, predicted = data.y.to_numpy(), formula.predict(data.X)
    scores = {"lowest": float(predicted.min())}
    for side, rows in zip(("train", "test"), split, strict=True):
        measures = error_measures(measured[rows], predicted[rows])
        scores |= {f"{side}_{name}": measures[name] for name in ("rmse", "mae")}
    return scores


def _scores(outcome: Outcome, data: Measurements, split: Split) -> dict[str, float]:
    if outcome.formula is None:
        raise GaotError(f"A run failed: {outcome.failure} The finished runs are kept.")
    return {**_errors(outcome.formula, data, split), "seconds": outcome.seconds}
