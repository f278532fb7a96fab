"""The write-up of the creep paper's study."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gaot.report import figures
from gaot.report.description import sections_of, suspect_sections
from gaot.report.findings import findings_on
from gaot.report.papers.common import claim, errors_drawing, network_result
from gaot.report.style import BLUE, new_figure
from gaot.report.tables import TextTable, number, quantity
from gaot.report.write_up import Drawing, Section, WriteUp
from gaot.studies.comparison import Comparison
from gaot.studies.papers.creep import GENERATIONS, HIDDEN, TABLE_7, Results
from gaot.studies.papers.creep_law import Laws
from gaot.tables.selecting.measurements import Measurements
from gaot_formulas import Formula
from gaot_formulas.errors import spell
from gaot_formulas.learning.measures import error_measures
from gaot_formulas.learning.splits import Split
from netexport.topology import most_neurons

_SHOWN_SHAPES = 5
_STAND_IN = (
    "The paper's 132 creep measurements are not published, so this run uses a stand-in: Yeh's "
    "1,030 tests of compressive strength, which also have eight inputs. It tests the paper's "
    "method, and says nothing about creep. For your own data: gaot reproduce creep TABLE."
)


def write_up(results: Results) -> WriteUp:
    comparison, laws, data = results.comparison, results.laws, results.comparison.sample.data
    unit = data.y.attrs.get("units", {}).get(data.y.name, "")
    search = _search(results.searched, results.topologies, data, comparison.splits[0], unit)
    setting = _STAND_IN if results.is_stand_in else f"The paper's protocol, on {data.name}."
    sections = [
        Section("", [setting]),
        *(() if results.is_stand_in else suspect_sections(comparison.sample)),
        *sections_of(results.description),
        Section("Topology search", list(search)),
        Section("Firefly against GA, ICA and PSO", list(_contest(comparison, data, unit))),
        Section("Is firefly the most accurate, as the paper concludes?", list(_claims(comparison))),
        _laws(laws),
    ]
    statistics = results.description.table.reset_index()
    tables = {"statistics": statistics, "topologies": results.topologies}
    findings = findings_on(laws.formula, laws.sample, np.arange(0), laws.unseen)
    return WriteUp(
        "reproduce",
        "The study of a firefly-trained network for creep",
        sections,
        tables | {"scores": comparison.scores, "creep-laws": laws.errors},
        {
            "best-network": partial(network_result, results.searched, comparison),
            "creep-law": lambda: (laws.formula, findings),
        },
    )


def _search(
    model: Any, topologies: pd.DataFrame, data: Measurements, split: Split, unit: str
) -> Iterator[str | TextTable]:
    inputs, validation = data.X.shape[1], round(model.validation_fraction * len(split[0]))
    train = len(split[0]) - validation
    yield (
        f"The first split has {train:,} rows to train, {validation:,} to validate and "
        f"{len(split[1]):,} to test, for which Eq. (6) allows {most_neurons(inputs, train)} hidden "
        f"neurons in a layer. Each of {len(topologies)} shapes was trained by firefly and then "
        "Levenberg-Marquardt, and ranked by its validation MAE. The paper tried 72 and chose "
        "8-8-4-1."
    )
    rows = [
        [
            str(rank),
            f"{inputs}-{row['hidden']}-1",
            str(row["weights"]),
            number(row["train_rmse"]),
            number(row["validation_mae"]),
        ]
        for rank, row in enumerate(topologies.to_dict("records"), start=1)
        if rank <= _SHOWN_SHAPES or row["hidden"] == "-".join(map(str, HIDDEN))
    ]
    yield TextTable(["Rank", "Shape", "Weights", "Train RMSE", "Validation MAE"], rows, ["Shape"])
    test = error_measures(data.y.iloc[split[1]], model.predict(data.X.iloc[split[1]]))
    yield (
        f"On the test rows the winner has an RMSE of {quantity(test['rmse'], unit)} and R² = "
        f"{test['r2']:.3f}. The paper reports R² = 0.99 on its own data."
    )


def _contest(comparison: Comparison, data: Measurements, unit: str) -> Iterator[Any]:
    yield (
        f"Each trains the {data.X.shape[1]}-8-4-1 network for {GENERATIONS} generations with the "
        "settings of Table 7. With +lm, Levenberg-Marquardt follows until six validation failures, "
        "as in the paper; without, the validation rows are trained on too. lm alone starts from "
        f"Nguyen-Widrow weights. Errors are on the test rows, over {len(comparison.splits)} splits."
    )
    rows = []
    for row in comparison.summary.to_dict("records"):
        formulas = [run.formula for run in comparison.outcomes[row["method"]] if run.formula]
        tried = np.mean([formula.about.get("evaluations", 0) for formula in formulas])
        error = f"{number(row['test_rmse'])} ± {number(row['test_rmse_sd'])}"
        measures = [number(row["test_mae"]), f"{row['test_r2']:.3f}", f"{row['test_r']:.3f}"]
        rows.append([row["method"], error, *measures, f"{tried:,.0f}" if tried else ""])
    yield TextTable(["Method", "RMSE", "MAE", "R²", "R", "Swarm's evaluations"], rows, ["Method"])
    if data.groups is None or data.groups.is_unique:
        yield (
            "As in the paper, one mix at several ages can fall on both sides of a split, so these "
            f"errors flatter a new mix. With your own table, {spell('group')} keeps each mix on "
            "one side."
        )
    yield errors_drawing(comparison, unit)
    curves = {name: comparison.outcomes[name][0].convergence for name in TABLE_7}
    draw = partial(figures.convergence, curves, unit)
    yield Drawing("convergence", "The optimisers alone, on the first split.", draw)


def _claims(comparison: Comparison) -> Iterator[str | TextTable]:
    rivals = [name for name in TABLE_7 if name != "fa"]
    yield "Followed by Levenberg-Marquardt, as in the paper:"
    yield from claim(comparison, "fa+lm", [f"{name}+lm" for name in rivals])
    yield "The optimisers alone:"
    yield from claim(comparison, "fa", rivals)


def _laws(laws: Laws) -> Section:
    text = (
        "The paper prints nine readings of one mix, from 0 to 90 days after loading. Each law has "
        "three constants; t is in days, and strains and errors are in µm/m. They describe this one "
        "mix and this span of time."
    )
    headings = ["Law", "Formula", "RMSE", "Leave-one-out RMSE"]
    cells = [[law, text, *map(number, errors)] for law, text, *errors in laws.errors.to_numpy()]
    draw = partial(_draw, laws.formula, *laws.sample.used_table)
    drawing = Drawing("creep-law", f"The {laws.errors['law'][0]} law.", draw)
    return Section("A creep law", [text, TextTable(headings, cells, headings[:2]), drawing])


def _draw(formula: Formula, X: pd.DataFrame, y: "pd.Series[float]") -> Any:
    figure, axes = new_figure()
    ages = np.linspace(0, X["Age"].max() ** 0.5, 200) ** 2
    axes.plot(ages, formula.predict(ages), color=BLUE, label=str(formula))
    axes.plot(X["Age"], y, "o", color="black", label="Measured")
    axes.set(xlabel="Time after loading (days)", ylabel="Creep strain (µm/m)")
    axes.legend(loc="lower right")
    figure.tight_layout()
    return figure
