"""ALO, BBO and GOA train a 7-6-1 network for slump.

From "Application of Three Metaheuristic Techniques in Simulation of Concrete Slump".
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaot.report import figures
from gaot.report.style import ORANGE, new_panels
from gaot.report.tables import TextTable
from gaot.report.write_up import Drawing, Section, WriteUp
from gaot.runs.run import Outcome, Run
from gaot.runs.scheduling import run_all
from gaot.studies.comparison import Comparison
from gaot.studies.papers.common import Request, claim, fitted, held_out_rmse, network_result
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
_ERRORS = ["train_rmse", "train_mae", "test_rmse", "test_mae"]
Sweep = Mapping[tuple[str, int], Outcome]


def run(request: Request) -> WriteUp:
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
    best = fitted(network(*winner).set_params(rounding=True), data, first)
    setting = (
        f"Each optimiser sets the 55 weights of a 7-6-1 tansig network over {iterations} "
        "iterations, with RMSE as its cost and no polish. The paper used one split of Yeh's 103 "
        "tests into 82 and 21, and does not give it. Nor does it give its scaling or bounds: we "
        "scale the data to [-1, 1] and keep weights within ±2. Errors are in cm."
    )
    sections = [
        Section("", [setting]),
        _populations(sweep, swept, populations),
        _beside_the_paper(comparison, data),
        _among_our_splits(comparison),
        Section(
            "Does ALO generalise best, as the paper concludes?",
            list(claim(comparison, "alo", ["bbo", "goa"])),
        ),
        _equations(best.formula_, winner, data, first),
    ]
    return WriteUp(
        "The study of three metaheuristics for concrete slump",
        sections,
        {"populations": swept, "scores": comparison.scores, "convergence": _curves(sweep)},
        {"best-network": partial(network_result, best, data, first)},
    )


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


def _curves(sweep: Sweep) -> pd.DataFrame:
    curves = pd.DataFrame(
        {f"{name} {size}": run.convergence for (name, size), run in sweep.items()}
    )
    curves.insert(0, "iteration", curves.index + 1)
    return curves


def _populations(sweep: Sweep, swept: pd.DataFrame, populations: Sequence[int]) -> Section:
    errors = swept.pivot(index="method", columns="population", values="train_rmse")
    rows = [
        [
            name,
            *(f"{error:.2f}" for error in errors.loc[name]),
            str(errors.loc[name].idxmin()),
            str(paper.population),
        ]
        for name, paper in PAPER.items()
    ]
    headings = ["Population", *map(str, populations), "Our best", "Paper's best"]
    text = (
        "Training RMSE on our first split. Each is one run, as in the paper, so luck plays a part."
    )
    caption = "The best training RMSE so far, for each population."
    drawing = Drawing("convergence", caption, partial(_draw_convergence, sweep, populations))
    return Section("Population sizes", [text, TextTable(headings, rows, headings[:1]), drawing])


def _draw_convergence(sweep: Sweep, populations: Sequence[int]) -> Any:
    from matplotlib import colormaps

    figure, panels = new_panels(len(PAPER), "Training RMSE (cm)", (3.3, 3.4))
    colours = colormaps["viridis"](np.linspace(0.9, 0, len(populations)))
    for axes, name in zip(panels, PAPER, strict=True):
        for size, colour in zip(populations, colours, strict=True):
            curve = sweep[name, size].convergence
            axes.plot(np.arange(1, len(curve) + 1), curve, color=colour, lw=1.2, label=str(size))
        axes.set_xlabel(f"Iteration of {name.upper()}")
    ends = [outcome.convergence[-1] for outcome in sweep.values()]
    panels[0].set_ylim(0.85 * min(ends), max(12, 1.2 * max(ends)))
    panels[1].legend(title="Population", ncols=3, fontsize=8, columnspacing=1, loc="upper right")
    return figure


def _beside_the_paper(comparison: Comparison, data: Measurements) -> Section:
    rows, lowest = [], []
    for name, outcomes in comparison.outcomes.items():
        pairs = zip(outcomes, comparison.splits, strict=True)
        scores = pd.DataFrame([_scores(outcome, data, split) for outcome, split in pairs])
        size = ""
        if paper := PAPER.get(name):
            size = str(paper.population)
            errors = (f"{getattr(paper, column):.2f}" for column in _ERRORS)
            rows.append([name, "paper", size, *errors, f"{paper.seconds:,.0f}"])
            lowest += list(scores["lowest"])
        medians = scores[[*_ERRORS, "seconds"]].median()
        rows.append([name, "ours", size, *(f"{value:.2f}" for value in medians)])
    headings = ["Method", "Source", "Population", "Train RMSE", "Train MAE", "Test RMSE"]
    table = TextTable([*headings, "Test MAE", "Seconds"], rows, headings[:2])
    text = (
        f"Ours are medians over {len(comparison.splits)} splits, at the paper's populations. "
        "Linear regression and this toolkit's default network, net, are there for scale. The "
        "paper's seconds are from its own computer."
    )
    negative = (
        f"{sum(low < 0 for low in lowest)} of our {len(lowest)} bare networks predict a negative "
        f"slump for some mix; the lowest prediction is {min(lowest):.1f} cm, and the paper's -5.3."
    )
    return Section("Training and test errors", [text, table, negative])


def _among_our_splits(comparison: Comparison) -> Section:
    errors = held_out_rmse(comparison)
    rows = [
        [
            name,
            f"{paper.test_rmse:.2f}",
            *(f"{e:.2f}" for e in errors[name].quantile([0, 0.5, 1])),
            f"{(errors[name] <= paper.test_rmse).sum()} of {len(errors)}",
        ]
        for name, paper in PAPER.items()
    ]
    headings = ["Test RMSE", "Paper", "Our lowest", "Median", "Highest", "Splits as low as paper's"]
    caption = "A dot for each of our splits, a bar at their mean, and a star for the paper's split."
    drawing = Drawing("splits", caption, partial(_draw_splits, comparison))
    return Section(
        "Where the paper's split falls", [TextTable(headings, rows, headings[:1]), drawing]
    )


def _draw_splits(comparison: Comparison) -> Any:
    summary = comparison.summary.assign(recommended=False)
    figure = figures.method_errors(comparison.scores, summary, "cm")
    places = [list(summary["method"]).index(name) for name in PAPER]
    theirs = [paper.test_rmse for paper in PAPER.values()]
    figure.axes[0].plot(theirs, places, "*", color=ORANGE, markersize=14)
    return figure


def _equations(formula: Formula, key: tuple[str, int], data: Measurements, split: Split) -> Section:
    errors = _errors(formula, data, split)
    ours = (
        f"{key[0].upper()} with {key[1]} agents had the lowest training error on the first split. "
        f"Its equations take raw kg/m³; as printed here, their RMSE is {errors['train_rmse']:.2f} "
        f"cm on the training rows and {errors['test_rmse']:.2f} cm on the test rows."
    )
    raw, scaled = (
        error_measures(data.y, published_slump_network(flag).predict(data.X))["rmse"]
        for flag in (False, True)
    )
    theirs = (
        f"The paper's own Eq. (12)-(14) have an RMSE on all rows of {raw:.2f} cm as printed and "
        f"{scaled:.2f} cm with the usual scaling; guessing the mean has "
        f"{data.y.std(ddof=0):.2f} cm."
    )
    return Section("The best network, as Eq. (12)-(14)", [ours, formula, theirs])
