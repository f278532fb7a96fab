"""Creep laws fitted to the nine readings of one mix that the creep paper prints."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gaot.methods.forms import FormRegressor
from gaot.studies.papers.common import Request
from gaot.studies.sample import Sample, Scored
from gaot.tables.options import TableOptions
from gaot.tables.selecting.measurements import Measurements, load_measurements
from gaot_formulas import Formula
from gaot_formulas.learning.measures import error_measures

LAWS = {
    "power": "a + b*t^c",
    "hyperbolic power": "a + b*t^0.6/(c + t^0.6)",
    "logarithmic": "a + b*ln(1 + t/c)",
}
_READINGS = 9


class Laws(NamedTuple):
    """A row for each law, the best first; its `formula`; and its predictions of unseen readings."""

    errors: pd.DataFrame
    formula: Formula
    sample: Sample
    unseen: Scored


def run(request: Request) -> Laws:
    table = load_measurements("creep", TableOptions(inputs=["Age"]))
    X, y = table.X.iloc[:_READINGS], table.y.iloc[:_READINGS]
    rows = np.arange(_READINGS)
    comparison = request.compare(
        Measurements(X, y, None, (), table.name),
        {name: FormRegressor(form) for name, form in LAWS.items()},
        splits=[(np.delete(rows, k), rows[[k]]) for k in rows],
    )
    unseen = {
        n: np.concatenate([o.predicted for o in runs]) for n, runs in comparison.outcomes.items()
    }
    formulas = {name: FormRegressor(form).fit(X, y).formula_ for name, form in LAWS.items()}
    laws = pd.DataFrame(
        {
            "law": name,
            "formula": str(formula),
            "rmse": error_measures(y, formula.predict(X))["rmse"],
            "leave_one_out_rmse": error_measures(y, unseen[name])["rmse"],
        }
        for name, formula in formulas.items()
    ).sort_values("rmse", ignore_index=True)
    best = laws["law"][0]
    sample = comparison.sample
    return Laws(laws, formulas[best], sample, sample.scored(rows, unseen[best]))
