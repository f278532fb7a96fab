"""The statistics by which papers describe a table and screen its inputs."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gaot_formulas import GaotError, Variable
from gaot_formulas.arrays import Floats
from gaot_formulas.names.input_columns import name_columns

_TESTS = ("shapiro_w", "shapiro_p", "spearman", "spearman_p", "kendall", "kendall_p", "f", "f_p")
# Beyond this, scipy gives Shapiro and Wilk's W but cannot vouch for its p-value.
SHAPIRO_ROWS = 5000
_CLOSE_PAIR = 0.9


@dataclass(frozen=True, eq=False)
class Description:
    """`table` is as from `describe`. `variables` and `columns` have the inputs, then the target.

    `close_pairs` are the inputs that move together, with their rank correlation.
    """

    table: pd.DataFrame
    variables: Sequence[Variable]
    columns: Floats
    close_pairs: Sequence[tuple[str, str, float]]


def described(X: Any, y: Any) -> Description:
    table, (variables, columns) = describe(X, y), _columns(X, y)
    return Description(table, variables, columns, _close_pairs(list(table.index), columns[:-1]))


def describe(X: Any, y: Any) -> pd.DataFrame:
    """A row for each input and then the target, indexed by name.

    `sd` is the sample deviation. `spearman`, `kendall` (tau-b) and `f` relate an input to the
    target; `f` tests a straight line. Each test has its p-value beside it. Missing values are left
    out column by column, and a statistic that is not defined is NaN.
    """
    variables, columns = _columns(X, y)
    rows = [_summary(column) | _relation(column, columns[-1]) for column in columns[:-1]]
    table = pd.DataFrame([*rows, _summary(columns[-1])])
    table = table.reindex(columns=["rows", "min", "max", "mean", "sd", *_TESTS])
    table.insert(0, "unit", [variable.unit for variable in variables])
    return table.set_axis(pd.Index([variable.name for variable in variables], name="column"))


def _columns(X: Any, y: Any) -> tuple[list[Variable], Floats]:
    try:
        values = np.column_stack([pd.DataFrame(X).astype(float), pd.Series(y).astype(float)])
    except (TypeError, ValueError):
        raise GaotError("X must be a table of numbers, and y one number for each row.") from None
    inputs, target = name_columns(X, y, values.shape[1] - 1)
    return [*inputs, target], np.ascontiguousarray(values.T)


def _summary(column: Floats) -> dict[str, float]:
    values = pd.Series(column[np.isfinite(column)])
    row = {"rows": len(values), "min": values.min(), "max": values.max()}
    row |= {"mean": values.mean(), "sd": values.std()}
    if len(values) >= 3 and row["max"] > row["min"]:
        with warnings.catch_warnings(action="ignore"):
            w, p = stats.shapiro((values - row["mean"]) / (row["max"] - row["min"]))
        row |= {"shapiro_w": w, "shapiro_p": p if len(values) <= SHAPIRO_ROWS else np.nan}
    return row


def _relation(column: Floats, target: Floats) -> dict[str, float]:
    both = np.isfinite(column) & np.isfinite(target)
    x, y = column[both], target[both]
    if len(x) < 3 or not np.ptp(x) or not np.ptp(y):
        return {}
    r2 = np.corrcoef(x / np.ptp(x), y / np.ptp(y))[0, 1] ** 2
    f = (len(x) - 2) * r2 / (1 - r2) if 1 - r2 > 1e-14 else np.inf
    results = (*stats.spearmanr(x, y), *stats.kendalltau(x, y), f, stats.f.sf(f, 1, len(x) - 2))
    return dict(zip(_TESTS[2:], results, strict=True))


def _close_pairs(names: Sequence[str], columns: Floats) -> list[tuple[str, str, float]]:
    complete = columns[:, np.isfinite(columns).all(axis=0)]
    if min(complete.shape) < 2:
        return []
    with np.errstate(all="ignore"):
        rho = np.corrcoef(stats.rankdata(complete, axis=1))
    close = np.argwhere(np.triu(np.abs(rho) >= _CLOSE_PAIR, 1))
    return [(names[i], names[j], rho[i, j]) for i, j in close]
