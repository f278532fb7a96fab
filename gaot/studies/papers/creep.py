"""Firefly against GA, ICA and PSO for training a network, by the protocol of the creep paper.

From "The Nature-Inspired Metaheuristic Method for Predicting the Creep Strain of Green Concrete
Containing Ground Granulated Blast Furnace Slag".
"""

from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from gaot.studies.comparison import Comparison
from gaot.studies.description import Description, described
from gaot.studies.papers import creep_law
from gaot.studies.papers.common import Request, fitted
from gaot.tables.selecting.measurements import load_measurements
from gaot_formulas import GaotError
from gaot_formulas.errors import spell
from netexport import NetRegressor

# Table 7: the population and settings of each optimiser.
TABLE_7: dict[str, tuple[int, dict[str, Any]]] = {
    "fa": (10, {"attraction": 0.5, "mutation": 0.9, "damping": 0.95}),
    "ga": (150, {"crossover": 0.5, "mutation": 0.15}),
    "ica": (500, {"imperialists": 50, "assimilation": 2.0}),
    "pso": (100, {"cognition": 2.0, "social": 2.0}),
}
GENERATIONS = 50
HIDDEN = (8, 4)
_SHARE = 0.15
_QUICK_SHAPES = [(2,), (4,), (8,), (4, 2), HIDDEN]
_LEAST_ROWS = 30


class Results(NamedTuple):
    """`searched` is the network that won the search of the `topologies`."""

    is_stand_in: bool
    description: Description
    comparison: Comparison
    searched: Any
    topologies: pd.DataFrame
    laws: creep_law.Laws


def run(request: Request) -> Results:
    data = request.data or load_measurements("strength")
    if len(data.y) < _LEAST_ROWS:
        raise GaotError(
            f"The creep study needs at least {_LEAST_ROWS} rows, and {data.name} has "
            f"{len(data.y)}. For one creep curve, use gaot fit with {spell('form')}."
        )
    network = partial(_network, random_state=request.seed)
    methods = {name: network(name, polish=False) for name in TABLE_7}
    methods |= {f"{name}+lm": network(name, polish="lm") for name in TABLE_7}
    methods["lm"] = network("lm")
    splits = 2 if request.quick else 10
    comparison = request.compare(data, methods, add="linear", splits=splits, test_share=_SHARE)
    shapes = _QUICK_SHAPES if request.quick else "search"
    searched = fitted(network("fa", polish="lm").set_params(hidden=shapes), comparison)
    topologies = pd.DataFrame(searched.topologies_).sort_values("validation_mae", ignore_index=True)
    topologies["hidden"] = ["-".join(map(str, shape)) for shape in topologies["hidden"]]
    description, laws = described(*comparison.sample.used_table), creep_law.run(request)
    return Results(request.data is None, description, comparison, searched, topologies, laws)


def _network(trainer: str, **settings: Any) -> NetRegressor:
    if trainer in TABLE_7:
        population, own = TABLE_7[trainer]
        settings |= {"population": population, "iterations": GENERATIONS, "trainer_settings": own}
    share = _SHARE / (1 - _SHARE)
    return NetRegressor(
        HIDDEN, trainer, validation_fraction=share, bounds=None, rounding=False, **settings
    )
