"""A table's statistics with what they mean, and its scatter plots."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gaot.report.rows import PAGE_ROWS, suspect_lists
from gaot.report.style import BLUE, new_panels
from gaot.report.tables import UNDEFINED, TextTable, number
from gaot.report.write_up import Drawing, Section, WriteUp
from gaot.studies.description import SHAPIRO_ROWS, Description, described
from gaot.studies.noise import SIGNIFICANCE
from gaot.studies.sample import Sample
from gaot_formulas import Variable
from gaot_formulas.arrays import Floats
from gaot_formulas.exports.legend import one_line, titled
from gaot_formulas.names.naming import listing

_MOST_PANELS = 24
_MOST_POINTS = 1000


def description(sample: Sample) -> WriteUp:
    """Of the rows that a fit would use, to print or save."""
    found = described(*sample.used_table)
    sections = [*suspect_sections(sample), *sections_of(found)]
    title = f"Statistics for {titled(found.variables[-1])}"
    return WriteUp("describe", title, sections, {"statistics": found.table.reset_index()})


def suspect_sections(sample: Sample) -> Iterator[Section]:
    for heading, lines in suspect_lists(sample, PAGE_ROWS // 5):
        yield Section("", [TextTable([heading], [[line] for line in lines], [heading])])


def sections_of(found: Description) -> Iterator[Section]:
    table, variables, columns = found.table, found.variables, found.columns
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
            *_close_pairs(found),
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
        return f"{meaning} Its p-value needs 3 to {SHAPIRO_ROWS:,} rows that are not all equal."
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


def _close_pairs(found: Description) -> Iterator[str]:
    if pairs := [f"{one} and {other} ({rho:.2f})" for one, other, rho in found.close_pairs]:
        yield (
            f"These move together, so a formula cannot tell their effects apart: {listing(pairs)}."
        )


def _scatter(variables: Sequence[Variable], columns: Floats) -> Any:
    rows = np.random.default_rng(0).permutation(columns.shape[1])[:_MOST_POINTS]
    figure, panels = new_panels(len(variables) - 1, titled(variables[-1]))
    size = 4.5 if len(rows) < 200 else 3
    for axes, variable, values in zip(panels, variables, columns, strict=False):
        style = {"color": BLUE, "alpha": 0.6, "markersize": size, "markeredgewidth": 0}
        axes.plot(values[rows], columns[-1][rows], "o", **style)
        axes.set_xlabel(one_line(titled(variable), 28))
        axes.locator_params(nbins=4)
    return figure
