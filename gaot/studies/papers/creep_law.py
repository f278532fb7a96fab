"""Creep laws fitted to the nine readings of one mix that the creep paper prints."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gaot.methods.forms import FormRegressor
from gaot.report.findings import Findings
from gaot.report.style import BLUE, new_figure
from gaot.report.tables import TextTable, number
from gaot.report.write_up import Drawing, Section
from gaot.studies.papers.common import Request
from gaot.tables.options import TableOptions
from gaot.tables.selecting.measurements import Measurements, load_measurements
from gaot_formulas import Formula
from gaot_formulas.exports import Validation
from gaot_formulas.learning.measures import error_measures

LAWS = {
    "power": "a + b*t^c",
    "hyperbolic power": "a + b*t^0.6/(c + t^0.6)",
    "logarithmic": "a + b*ln(1 + t/c)",
}
_READINGS = 9


def run(request: Request) -> tuple[pd.DataFrame, Section, Callable[[], tuple[Formula, Findings]]]:
    """The laws' errors, their section of the study, and the best one's result."""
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
    text = (
        "The paper prints nine readings of one mix, from 0 to 90 days after loading. Each law has "
        "three constants; t is in days, and strains and errors are in µm/m. They describe this one "
        "mix and this span of time."
    )
    headings = ["Law", "Formula", "RMSE", "Leave-one-out RMSE"]
    cells = [[law, formula, *map(number, errors)] for law, formula, *errors in laws.to_numpy()]
    drawing = Drawing("creep-law", f"The {best} law.", partial(_draw, formulas[best], X, y))
    findings = Findings(Validation(X, y, np.zeros(_READINGS, bool)), (y.to_numpy(), unseen[best]))
    section = Section("A creep law", [text, TextTable(headings, cells, headings[:2]), drawing])
    return laws, section, lambda: (formulas[best], findings)


def _draw(formula: Formula, X: pd.DataFrame, y: "pd.Series[float]") -> Any:
    figure, axes = new_figure()
    ages = np.linspace(0, X["Age"].max() ** 0.5, 200) ** 2
    axes.plot(ages, formula.predict(ages), color=BLUE, label=str(formula))
    axes.plot(X["Age"], y, "o", color="black", label="Measured")
    axes.set(xlabel="Time after loading (days)", ylabel="Creep strain (µm/m)")
    axes.legend(loc="lower right")
    figure.tight_layout()
    return figure
