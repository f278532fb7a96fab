"""The statistics by which papers describe a table and screen its inputs."""

import math
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gaot.report.tables import UNDEFINED, TextTable, number
from gaot.report.write_up import Drawing, Section, WriteUp
from gaot_formulas import GaotError, Variable
from gaot_formulas.arrays import Floats
from gaot_formulas.exports.legend import one_line, titled
from gaot_formulas.names.input_columns import name_columns
from gaot_formulas.names.naming import listing

SIGNIFICANCE = 0.05
_TESTS = ("shapiro_w", "shapiro_p", "spearman", "spearman_p", "kendall", "kendall_p", "f", "f_p")
# Beyond this, scipy gives Shapiro and Wilk's W but cannot vouch for its p-value.
_SHAPIRO_ROWS = 5000
_CLOSE_PAIR = 0.9
_MOST_PANELS = 24
_MOST_POINTS = 1000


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
        row |= {"shapiro_w": w, "shapiro_p": p if len(values) <= _SHAPIRO_ROWS else np.nan}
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


def description(X: Any, y: Any) -> WriteUp:
    """The statistics with what they mean and scatter plots, to print or save."""
    table = describe(X, y)
    sections = [*sections_of(X, y, table)]
    title = f"Statistics for {titled(_columns(X, y)[0][-1])}"
    return WriteUp(title, sections, {"statistics": table.reset_index()})


def sections_of(X: Any, y: Any, table: pd.DataFrame) -> Iterator[Section]:
    variables, columns = _columns(X, y)
    inputs = table.iloc[:-1]
    names = [one_line(titled(variable), 34) for variable in variables]
    spread = [
        [
            name,
            *map(_plain, (row["min"], row["max"])),
            *map(_figures, (row["mean"], row["sd"])),
            _fixed(row["shapiro_w"]),
            p_value_text(row["shapiro_p"]),
        ]
        for name, row in zip(names, table.to_dict("records"), strict=True)
    ]
    headings = ["Column", "Min", "Max", "Mean", "Deviation", "Shapiro-Wilk W", "p"]
    yield Section("Range and spread", [TextTable(headings, spread, ["Column"]), _normality(table)])
    relation = [
        [
            name,
            _fixed(row["spearman"]),
            p_value_text(row["spearman_p"]),
            _fixed(row["kendall"]),
            p_value_text(row["kendall_p"]),
            number(row["f"]),
            p_value_text(row["f_p"]),
        ]
        for name, row in zip(names, inputs.to_dict("records"), strict=False)
    ]
    headings = ["Input", "Spearman", "p", "Kendall", "p", "F", "p"]
    shown = np.sort(np.argsort(-inputs["spearman"].abs().to_numpy())[:_MOST_PANELS])
    caption = "The target against each input."
    caption += f" The {len(shown)} most related are shown." * (len(shown) < len(inputs))
    caption += f" Each has a sample of {_MOST_POINTS:,} rows." * (len(columns[0]) > _MOST_POINTS)
    draw = partial(_scatter, [variables[k] for k in (*shown, -1)], columns[[*shown, -1]])
    yield Section(
        "Each input against the target",
        [
            TextTable(headings, relation, ["Input"]),
            *_screening(table),
            *_close_pairs(list(inputs.index), columns[:-1]),
            Drawing("scatter", caption, draw),
        ],
    )


def _plain(value: float) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:.7g}"


def _figures(value: float) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:#.5g}".removesuffix(".")


def _fixed(value: float) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:.3f}"


def p_value_text(value: float) -> str:
    return "<0.001" if value < 0.001 else _fixed(value)


def _normality(table: pd.DataFrame) -> str:
    tested = table["shapiro_p"].dropna()
    meaning = "W is near 1 for normally distributed values."
    if tested.empty:
        return f"{meaning} Its p-value needs 3 to {_SHAPIRO_ROWS:,} rows that are not all equal."
    rejected = int((tested < SIGNIFICANCE).sum())
    advice = " Rank correlations suit such data." * (rejected > 0)
    return f"{meaning} {rejected} of {len(tested)} columns are clearly not (p < 0.05).{advice}"


def _screening(table: pd.DataFrame) -> Iterator[str]:
    inputs, rows = table.iloc[:-1], int(table["rows"].iloc[-1])
    yield (
        "Spearman and Kendall run from -1 (the target falls as the input rises) to 1. F tests a "
        f"straight line; above {number(stats.f.ppf(1 - SIGNIFICANCE, 1, rows - 2))}, p < 0.05."
    )
    if weak := list(inputs.index[(inputs[["spearman_p", "f_p"]] >= SIGNIFICANCE).all(axis=1)]):
        yield (
            f"No clear trend alone: {listing(weak)}. Such an input may still matter along a curve "
            "or together with others, so this is no reason to drop it."
        )


def _close_pairs(names: Sequence[str], columns: Floats) -> Iterator[str]:
    complete = columns[:, np.isfinite(columns).all(axis=0)]
    if min(complete.shape) < 2:
        return
    with np.errstate(all="ignore"):
        rho = np.corrcoef(stats.rankdata(complete, axis=1))
    close = np.argwhere(np.triu(np.abs(rho) >= _CLOSE_PAIR, 1))
    if pairs := [f"{names[i]} and {names[j]} ({rho[i, j]:.2f})" for i, j in close]:
        yield (
            f"These move together, so a formula cannot tell their effects apart: {listing(pairs)}."
        )


def _scatter(variables: Sequence[Variable], columns: Floats) -> Any:
    from gaot.report.style import BLUE, new_panels

    rows = np.random.default_rng(0).permutation(columns.shape[1])[:_MOST_POINTS]
    figure, panels = new_panels(len(variables) - 1, titled(variables[-1]))
    size = 4.5 if len(rows) < 200 else 3
    for axes, variable, values in zip(panels, variables, columns, strict=False):
        style = {"color": BLUE, "alpha": 0.6, "markersize": size, "markeredgewidth": 0}
        axes.plot(values[rows], columns[-1][rows], "o", **style)
        axes.set_xlabel(one_line(titled(variable), 28))
        axes.locator_params(nbins=4)
    return figure
