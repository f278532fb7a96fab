"""How a formula's output depends on each input."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaot_formulas import Formula, Variable
from gaot_formulas.arrays import Floats
from gaot_formulas.names.input_columns import input_columns

_SAMPLE_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Response:
    """The output along one input's range, with the other inputs at their typical values."""

    variable: Variable
    values: Floats
    outputs: Floats


def sample_points(formula: Formula, X: Any = None) -> dict[str, Floats] | None:
    """The used inputs, by name, at rows drawn from `X` or else from their ranges, if known."""
    used, random = formula.used_inputs, np.random.default_rng(0)
    if X is not None:
        columns = input_columns(formula.inputs, X, {v.symbol for v in used})
        count = max(map(len, columns.values()), default=1)
        rows = np.resize(random.permutation(count), _SAMPLE_ROWS // count * count or _SAMPLE_ROWS)
        return {v.name: columns[v.symbol][rows] for v in used}
    points = {}
    for v in used:
        if v.low is None or v.high is None:
            return None
        evenly = random.permutation(np.linspace(v.low, v.high, _SAMPLE_ROWS + 1))
        points[v.name] = np.zeros_like(evenly) if v.category else evenly
    return points


def typical_values(points: dict[str, Floats]) -> dict[str, float]:
    """Medians that are themselves values in the data, so that a 0/1 input stays 0 or 1."""
    return {name: float(np.nanquantile(v, 0.5, method="lower")) for name, v in points.items()}


def importance(formula: Formula, points: dict[str, Floats]) -> dict[Variable, float]:
    """The typical change of the output when one input is shuffled among the rows; largest first."""
    if not points:
        return {}
    before, changes = formula.predict(points), {}
    order = np.random.default_rng(1).permutation(len(before))
    for v in formula.used_inputs:
        change = formula.predict(points | {v.name: points[v.name][order]}) - before
        defined = change[np.isfinite(change)]
        changes[v] = float(np.sqrt(np.mean(defined**2))) if len(defined) else 0.0
    return dict(sorted(changes.items(), key=lambda item: -item[1]))


def response(formula: Formula, points: dict[str, Floats], variable: Variable) -> Response:
    seen = points[variable.name]
    low = np.nanmin(seen) if variable.low is None else variable.low
    high = np.nanmax(seen) if variable.high is None else variable.high
    values = np.array([0.0, 1.0]) if variable.category else np.linspace(low, high, 120)
    fixed: dict[str, Any] = typical_values(points)
    if category := variable.category:
        siblings = (v for v in formula.used_inputs if v.category and v != variable)
        fixed |= {
            v.name: 0.0 for v in siblings if v.category and v.category.column == category.column
        }
    return Response(variable, values, formula.predict(fixed | {variable.name: values}))
