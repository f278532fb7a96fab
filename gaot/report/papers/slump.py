"""The write-up of the slump paper's study."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gaot.report import figures
from gaot.report.papers.common import claim, network_result
from gaot.report.style import new_panels
from gaot.report.tables import TextTable
from gaot.report.write_up import Drawing, Section, WriteUp
from gaot.studies.comparison import Comparison
from gaot.studies.papers.common import held_out_rmse
from gaot.studies.papers.slump import PAPER, Results, Sweep

_ERRORS = ["train_rmse", "train_mae", "test_rmse", "test_mae"]


def write_up(results: Results) -> WriteUp:
    comparison, sweep, swept = results.comparison, results.sweep, results.swept
    populations, iterations = sorted(set(swept["population"])), results.best.iterations
    setting = (
        f"Each optimiser sets the 55 weights of a 7-6-1 tansig network over {iterations} "
        "iterations, with RMSE as its cost and no polish. The paper used one split of Yeh's 103 "
        "tests into 82 and 21, and does not give it. Nor does it give its scaling or bounds: we "
        "scale the data to [-1, 1] and keep weights within ±2. Errors are in cm."
    )
    sections = [
        Section("", [setting]),
        _populations(sweep, swept, populations),
        _beside_the_paper(results),
        _among_our_splits(comparison),
        Section(
            "Does ALO generalise best, as the paper concludes?",
            list(claim(comparison, "alo", ["bbo", "goa"])),
        ),
        _equations(results),
    ]
    return WriteUp(
        "reproduce",
        "The study of three metaheuristics for concrete slump",
        sections,
        {"populations": swept, "scores": comparison.scores, "convergence": _curves(sweep)},
        {"best-network": partial(network_result, results.best, comparison)},
    )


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


def _beside_the_paper(results: Results) -> Section:
    comparison, rows, lowest = results.comparison, [], []
    for name in comparison.outcomes:
        scores = results.scores[results.scores["method"] == name]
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
    caption = "A dot for each of our splits, a bar at their mean, and a square for the paper's."
    drawing = Drawing("splits", caption, partial(_draw_splits, comparison))
    return Section(
        "Where the paper's split falls", [TextTable(headings, rows, headings[:1]), drawing]
    )


def _draw_splits(comparison: Comparison) -> Any:
    summary = comparison.summary.assign(recommended=False)
    theirs = {name: paper.test_rmse for name, paper in PAPER.items()}
    return figures.method_errors(comparison.scores, summary, "cm", theirs)


def _equations(results: Results) -> Section:
    key, errors, (raw, scaled) = results.winner, results.best_errors, results.published
    ours = (
        f"{key[0].upper()} with {key[1]} agents had the lowest training error on the first split. "
        f"Its equations take raw kg/m³; as printed here, their RMSE is {errors['train_rmse']:.2f} "
        f"cm on the training rows and {errors['test_rmse']:.2f} cm on the test rows."
    )
    theirs = (
        f"The paper's own Eq. (12)-(14) have an RMSE on all rows of {raw:.2f} cm as printed and "
        f"{scaled:.2f} cm with the usual scaling; guessing the mean has "
        f"{results.comparison.sample.measured.std():.2f} cm."
    )
    return Section("The best network, as Eq. (12)-(14)", [ours, results.best.formula_, theirs])
