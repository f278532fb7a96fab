"""Firefly against GA, ICA and PSO for training a network, by the protocol of the creep paper.

From "The Nature-Inspired Metaheuristic Method for Predicting the Creep Strain of Green Concrete
Containing Ground Granulated Blast Furnace Slag".
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gaot.report import figures
from gaot.report.tables import TextTable, number, quantity
from gaot.report.write_up import Drawing, Section, WriteUp
from gaot.studies.comparison import Comparison
from gaot.studies.description import describe, sections_of
from gaot.studies.papers import creep_law
from gaot.studies.papers.common import Request, claim, errors_drawing, fitted, network_result
from gaot.tables.selecting.measurements import Measurements, load_measurements
from gaot_formulas import GaotError
from gaot_formulas.learning.measures import error_measures
from gaot_formulas.learning.splits import Split
from netexport import NetRegressor
from netexport.topology import most_neurons

# Table 7: the population and settings of each optimiser.
TABLE_7: dict[str, tuple[int, dict[str, Any]]] = {
    "fa": (10, {"attraction": 0.5, "mutation": 0.9, "damping": 0.95}),
    "ga": (150, {"crossover": 0.5, "mutation": 0.15}),
    "ica": (500, {"imperialists": 50, "assimilation": 2.0}),
    "pso": (100, {"cognition": 2.0, "social": 2.0}),
}
_GENERATIONS = 50
_HIDDEN = (8, 4)
_SHARE = 0.15
_QUICK_SHAPES = [(2,), (4,), (8,), (4, 2), _HIDDEN]
_LEAST_ROWS = 30
_SHOWN_SHAPES = 5
_STAND_IN = (
    "The paper's 132 creep measurements are not published, so this run uses a stand-in: Yeh's "
    "1,030 tests of compressive strength, which also have eight inputs. It tests the paper's "
    "method, and says nothing about creep. For your own data: gaot reproduce creep TABLE."
)


def run(request: Request) -> WriteUp:
    data = request.data or load_measurements("strength")
    if len(data.y) < _LEAST_ROWS:
        raise GaotError(
            f"The creep study needs at least {_LEAST_ROWS} rows, and {data.name} has "
            f"{len(data.y)}. For one creep curve, use gaot fit with --form."
        )
    unit = data.y.attrs.get("units", {}).get(data.y.name, "")
    network = partial(_network, random_state=request.seed)
    methods = {name: network(name, polish=False) for name in TABLE_7}
    methods |= {f"{name}+lm": network(name, polish="lm") for name in TABLE_7}
    methods["lm"] = network("lm")
    splits = 2 if request.quick else 10
    comparison = request.compare(data, methods, add="linear", splits=splits, test_share=_SHARE)
    first = comparison.splits[0]
    shapes = _QUICK_SHAPES if request.quick else "search"
    searched = fitted(network("fa", polish="lm").set_params(hidden=shapes), data, first)
    topologies = pd.DataFrame(searched.topologies_).sort_values("validation_mae", ignore_index=True)
    topologies["hidden"] = ["-".join(map(str, shape)) for shape in topologies["hidden"]]
    statistics = describe(data.X, data.y)
    laws, law_section, law_result = creep_law.run(request)
    sections = [
        Section("", [f"The paper's protocol, on {data.name}." if request.data else _STAND_IN]),
        *sections_of(data.X, data.y, statistics),
        Section("Topology search", list(_search(searched, topologies, data, first, unit))),
        Section("Firefly against GA, ICA and PSO", list(_contest(comparison, data, unit))),
        Section("Is firefly the most accurate, as the paper concludes?", list(_claims(comparison))),
        law_section,
    ]
    tables = {"statistics": statistics.reset_index(), "topologies": topologies}
    return WriteUp(
        "The study of a firefly-trained network for creep",
        sections,
        tables | {"scores": comparison.scores, "creep-laws": laws},
        {"best-network": partial(network_result, searched, data, first), "creep-law": law_result},
    )


def _network(trainer: str, **settings: Any) -> NetRegressor:
    if trainer in TABLE_7:
        population, own = TABLE_7[trainer]
        settings |= {"population": population, "iterations": _GENERATIONS, "trainer_settings": own}
    share = _SHARE / (1 - _SHARE)
    return NetRegressor(
        _HIDDEN, trainer, validation_fraction=share, bounds=None, rounding=False, **settings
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
        if rank <= _SHOWN_SHAPES or row["hidden"] == "-".join(map(str, _HIDDEN))
    ]
    yield TextTable(["Rank", "Shape", "Weights", "Train RMSE", "Validation MAE"], rows, ["Shape"])
    test = error_measures(data.y.iloc[split[1]], model.predict(data.X.iloc[split[1]]))
    yield (
        f"On the test rows the winner has an RMSE of {quantity(test['rmse'], unit)} and R² = "
        f"{test['r2']:.3f}. The paper reports R² = 0.99 on its own data."
    )


def _contest(comparison: Comparison, data: Measurements, unit: str) -> Iterator[Any]:
    yield (
        f"Each trains the {data.X.shape[1]}-8-4-1 network for {_GENERATIONS} generations with the "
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
    if data.groups is None:
        yield (
            "As in the paper, one mix at several ages can fall on both sides of a split, so these "
            "errors flatter a new mix. With your own table, --group keeps each mix on one side."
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
