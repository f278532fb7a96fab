"""The figures of a report."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gaot.report.sensitivity import Response
from gaot.report.style import BLUE, GREY, ORANGE, label_points, log_scale, new_figure, new_panels
from gaot.report.tables import number
from gaot_formulas import Formula, Variable
from gaot_formulas.arrays import Floats
from gaot_formulas.exports.legend import band_level, one_line, titled

Rows = Sequence[tuple[str, Floats, Floats]]

_MOST_POINTS = 1000
_MARKS: dict[str, dict[str, Any]] = {
    "All rows": {"color": BLUE, "marker": "o"},
    "Fitted rows": {"color": BLUE, "marker": "o", "markerfacecolor": "none"},
    "Held-out rows": {"color": ORANGE, "marker": "s", "markeredgewidth": 0},
    "Cross-validation": {"color": ORANGE, "marker": "^", "markeredgewidth": 0},
}


def _label(variable: Variable, longest: int = 36) -> str:
    return one_line(titled(variable), longest)


def _in_unit(text: str, unit: str) -> str:
    return f"{text} ({one_line(unit, 16)})" if unit else text


def _plot_rows(axes: Any, formula: Formula, rows: Rows, as_residuals: bool) -> None:
    for label, measured, predicted in reversed(rows):
        if len(measured) > _MOST_POINTS:
            shown = np.random.default_rng(0).choice(len(measured), _MOST_POINTS, replace=False)
            label += f" ({_MOST_POINTS:,} of {len(measured):,})"
            measured, predicted = measured[shown], predicted[shown]
        size = 5 if len(measured) < 200 else 3.5
        up = measured - predicted * as_residuals
        style = _MARKS[label.partition(" (")[0]]
        axes.plot(predicted, up, linestyle="", markersize=size, alpha=0.8, label=label, **style)
    ends = np.concatenate([p[np.isfinite(p)] for _, _, p in rows] + [m for _, m, _ in rows])
    line = np.linspace(ends.min(), ends.max(), 200)
    axes.plot(line, line - line * as_residuals, color=GREY, linewidth=1, zorder=1.5)
    if band := formula.band:
        low, high = (edge - line * as_residuals for edge in formula.band_around(line))
        label = f"{band_level(band)} error band"
        axes.fill_between(line, low, high, color=GREY, alpha=0.15, linewidth=0, label=label)
    axes.set_xlabel(f"Predicted {_label(formula.output)}")
    axes.legend(
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=3 if sum(len(m) for _, m, _ in rows) <= _MOST_POINTS else 2,
        fontsize=8.5,
        handletextpad=0.3,
        columnspacing=1,
    )


def measured_against_predicted(formula: Formula, rows: Rows) -> Figure:
    figure, axes = new_figure()
    _plot_rows(axes, formula, rows, as_residuals=False)
    axes.set_ylabel(f"Measured {_label(formula.output)}")
    figure.tight_layout()
    return figure


def residuals(formula: Formula, rows: Rows) -> Figure:
    figure, axes = new_figure()
    _plot_rows(axes, formula, rows, as_residuals=True)
    axes.set_ylabel(_in_unit("Measured − predicted", formula.output.unit))
    figure.tight_layout()
    return figure


def responses(formula: Formula, curves: Sequence[Response]) -> Figure:
    figure, grid = new_panels(len(curves), titled(formula.output))
    for axes, curve in zip(grid, curves, strict=False):
        is_label = curve.variable.category is not None
        axes.plot(curve.values, curve.outputs, "o:" if is_label else "-", color=BLUE, linewidth=2)
        axes.set_xlabel(_label(curve.variable, 28))
        axes.locator_params(nbins=4)
        if is_label:
            axes.set_xticks([0, 1], ["no", "yes"])
    return figure


def importance(changes: Mapping[Variable, float], unit: str) -> Figure:
    figure, axes = new_figure(6.5, 0.9 + 0.3 * len(changes))
    bars = axes.barh(range(len(changes)), list(changes.values()), color=BLUE, height=0.65)
    axes.bar_label(bars, [number(value) for value in changes.values()], padding=3)
    axes.set_yticks(range(len(changes)), [one_line(v.name, 30) for v in changes])
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.grid(False, axis="y")
    axes.set_xlabel(_in_unit("Typical change of the result", unit))
    figure.tight_layout()
    return figure


def _spans_magnitudes(values: Any) -> bool:
    finite = np.asarray(values, dtype=float)[np.isfinite(values)]
    return bool(len(finite) and finite.min() > 0 and finite.max() > 12 * finite.min())


def method_errors(scores: pd.DataFrame, summary: pd.DataFrame, unit: str) -> Figure:
    figure, axes = new_figure()
    for k, row in enumerate(summary.to_dict("records")):
        errors = scores.loc[scores["method"] == row["method"], "test_rmse"]
        colour = ORANGE if row["recommended"] else BLUE
        axes.plot(errors, [k] * len(errors), "o", color=colour, alpha=0.45, markeredgewidth=0)
        axes.plot(row["test_rmse"], k, "|", color="black", markersize=16, markeredgewidth=2)
    axes.set_yticks(range(len(summary)), [one_line(name, 22) for name in summary["method"]])
    axes.set_ylim(len(summary) - 0.5, -0.5)
    if _spans_magnitudes(scores["test_rmse"]):
        log_scale(axes, "x")
    axes.set_xlabel(_in_unit("RMSE on unseen rows", unit))
    figure.tight_layout()
    return figure


def error_against_size(
    front: pd.DataFrame | None, summary: pd.DataFrame | None, unit: str
) -> Figure:
    figure, axes = new_figure()
    labels = {}
    if front is not None:
        steps: dict[str, Any] = {"drawstyle": "steps-post", "marker": "."}
        for column, colour, rows in (
            ("fitted_rmse", GREY, "fitted"),
            ("test_rmse", BLUE, "unseen"),
        ):
            if front[column].notna().any():
                label = f"Tree formulas, {rows} rows"
                axes.plot(front["size"], front[column], color=colour, label=label, **steps)
    if summary is not None:
        sized = summary[np.isfinite(summary["size"] + summary["test_rmse"])]
        axes.plot(
            sized["size"], sized["test_rmse"], "D", color=ORANGE, label="Methods, unseen rows"
        )
        places = zip(sized["size"], sized["test_rmse"], strict=True)
        labels = {one_line(n, 18): place for n, place in zip(sized["method"], places, strict=True)}
    axes.margins(0.1)
    for which, data in (("x", "get_xdata"), ("y", "get_ydata")):
        if _spans_magnitudes(np.concatenate([getattr(line, data)() for line in axes.lines])):
            log_scale(axes, which)
    quantity = "RMSE on unseen rows" if front is None else "RMSE"
    axes.set(xlabel="Size of the formula", ylabel=_in_unit(quantity, unit))
    if front is not None:
        axes.legend(fontsize=8.5)
    figure.tight_layout()
    label_points(axes, labels)
    return figure


def convergence(curves: Mapping[str, Any], unit: str) -> Figure:
    figure, axes = new_figure()
    for name, curve in curves.items():
        axes.plot(np.arange(1, len(curve) + 1), curve, label=one_line(name, 30))
    if _spans_magnitudes(np.concatenate(list(curves.values()))):
        log_scale(axes, "y")
    if _spans_magnitudes([len(curve) for curve in curves.values()]):
        log_scale(axes, "x")
    else:
        axes.locator_params("x", integer=True)
    axes.set(xlabel="Generation or iteration", ylabel=_in_unit("RMSE on fitted rows", unit))
    axes.legend()
    figure.tight_layout()
    return figure
