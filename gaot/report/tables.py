"""Findings as rows of text, the same on the terminal and on the page."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from gaot.report.findings import Findings
from gaot.studies.sample import Scored
from gaot.tables.reading.table import counted
from gaot_formulas import Formula
from gaot_formulas.exports.digits import digits
from gaot_formulas.exports.legend import one_line
from gaot_formulas.exports.lookup import Lookup
from gaot_formulas.exports.text import equations as equations_of
from gaot_formulas.learning.losses import loss_value
from gaot_formulas.learning.measures import MEASURES

UNDEFINED = "-"
_HEADINGS = {
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "r": "R",
    "ratio_mean": "Ratio",
    "ratio_cov": "CoV",
    "a20": "a20",
}
MEANINGS = {
    "RMSE": "the typical error (root mean square)",
    "MAE": "the average error",
    "R²": "1 is perfect, and 0 is no better than the average",
    "R": "the correlation of measured and predicted",
    "Ratio": "the mean of measured ÷ predicted",
    "CoV": "the scatter of measured ÷ predicted",
    "a20": "the share of rows with measured ÷ predicted from 0.8 to 1.2",
    "+ set aside": "the RMSE with the rows set aside counted in, in their share of the table",
    "Loss": "the error on unseen rows, by the measure that ranks the methods",
    "Size": "the count of numbers, symbols and operations in the formula",
}


@dataclass(frozen=True)
class TextTable:
    """`marked` is the position of a row to stress. Columns not in `words` hold numbers."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Collection[str] = ()
    marked: int | None = None

    def lines(self) -> list[str]:
        rows = [self.headings, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        pads = [str.ljust if heading in self.words else str.rjust for heading in self.headings]
        return [
            "  ".join(pad(cell, n) for pad, cell, n in zip(pads, row, widths, strict=True)).rstrip()
            for row in rows
        ]


def number(value: float) -> str:
    """Three significant digits, with no exponent for everyday sizes."""
    if not math.isfinite(value):
        return UNDEFINED if math.isnan(value) else "infinite"
    if value == 0:
        return "0"
    rounded = float(f"{value:.3g}")
    if not 1e-4 <= abs(rounded) < 1e7:
        return f"{value:.2e}"
    return f"{rounded:.{max(0, 2 - math.floor(math.log10(abs(rounded))))}f}"


def quantity(value: float, unit: str) -> str:
    return f"{number(value)} {one_line(unit)}".strip()


def _measure(name: str, value: float) -> str:
    if name in ("rmse", "mae", "loss") or not abs(value) < 100:
        return number(value)
    return f"{value:.0%}" if name in ("ratio_cov", "a20") else f"{round(value, 3) + 0.0:.3f}"


def without_blank_columns(columns: dict[str, list[str]], **style: Any) -> TextTable:
    kept = {name: cells for name, cells in columns.items() if set(cells) - {UNDEFINED, ""}}
    return TextTable(list(kept), list(zip(*kept.values(), strict=True)), **style)


def error_table(formula: Formula, findings: Findings) -> TextTable | None:
    if not (kinds := list(findings.scored.items())):
        return None
    if everything := findings.with_set_aside(formula):
        kinds.insert(1, (f"{kinds[0][0]} + set aside", everything))
    measures = [scored.errors() for _, scored in kinds]
    columns = {
        "Error on": [label for label, _ in kinds],
        "Rows": [f"{len(scored.measured):,}" for _, scored in kinds],
    }
    for name in MEASURES:
        values = [row[name] for row in measures]
        # A ratio that only some rows allow would invite a false comparison.
        if (name != "a20" and not name.startswith("ratio")) or not math.isnan(sum(values)):
            columns[_HEADINGS[name]] = [_measure(name, value) for value in values]
    return without_blank_columns(columns, words=["Error on"], marked=0)


def method_table(summary: pd.DataFrame, brief: bool = False) -> TextTable:
    """Means over the splits, each with its standard deviation unless `brief`."""

    def cells(name: str, column: str, spread: bool) -> list[str]:
        texts = []
        for mean, deviation in zip(summary[column], summary[f"{column}_sd"], strict=True):
            text = _measure(name, mean)
            if spread and math.isfinite(mean + deviation):
                style = f".{len(text.partition('.')[2])}{'%' if '%' in text else 'f'}"
                text += f" ± {deviation:{'.1e' if 'e' in text else style}}"
            texts.append(text)
        return texts

    columns = {"Method": [one_line(name, 40) for name in summary["method"]]}
    if "test_loss" in summary:
        columns["Loss"] = cells("loss", "test_loss", True)
    for name in ("rmse", "mae", "r2", "ratio_mean", "ratio_cov") if brief else MEASURES:
        columns[_HEADINGS[name]] = cells(name, f"test_{name}", name == "rmse" or not brief)
    if "test_rmse_with_set_aside" in summary:
        columns["+ set aside"] = cells("rmse", "test_rmse_with_set_aside", False)
    columns["Size"] = [
        UNDEFINED if math.isnan(size) else f"{size:.0f}" + f" ± {sd:.0f}" * (not brief and sd >= 1)
        for size, sd in zip(summary["size"], summary["size_sd"], strict=True)
    ]
    columns["Seconds"] = [
        UNDEFINED if math.isnan(time) else f"{time:.2f}" + f" ± {sd:.2f}" * (not brief and sd > 0)
        for time, sd in zip(summary["seconds"], summary["seconds_sd"], strict=True)
    ]
    columns["Verdict"] = list(summary["verdict"])
    marked = next((k for k, flag in enumerate(summary["recommended"]) if flag), None)
    return without_blank_columns(columns, words=["Method", "Verdict"], marked=marked)


def front_table(front: pd.DataFrame, width: int | None = None) -> TextTable:
    """Given the `width` of a terminal, it has shorter headings and cuts the formulas to fit."""
    equations = [equations_of(formula, in_one_line=True) for formula in front["formula"]]
    # Lines that every size has, such as the base of a correction, stand with the main formula.
    shared = set(equations[0]).intersection(*equations)
    texts = ["; ".join(line for line in lines if line not in shared) for lines in equations]
    fitted, unseen = (list(map(number, front[name])) for name in ("fitted_rmse", "test_rmse"))
    columns = {"Size": [str(size) for size in front["size"]]}
    if width is None:
        texts = [one_line(text, 400) for text in texts]
        columns |= {
            "Fitted RMSE": fitted,
            "Cross-validated RMSE": unseen,
            "Loss": list(map(number, front.get("test_loss", []))),
            "Method": [one_line(name, 40) for name in front["method"]],
            "Choice": list(front["role"]),
        }
    else:
        columns |= {"Fitted": fitted, "Unseen": unseen}
        texts = [one_line(text, width - 28) for text in texts]
    marked = next((k for k, role in enumerate(front["role"]) if role == "recommended"), None)
    words = ["Method", "Choice", "Formula"]
    return without_blank_columns(columns | {"Formula": texts}, words=words, marked=marked)


def constant_table(formula: Formula) -> TextTable | None:
    """The estimates of a fitted form's constants, before rounding."""
    constants = formula.about.get("constants")
    if not isinstance(constants, dict) or not constants:
        return None
    headings = ("Constant", "Estimate before rounding")
    rows = [(one_line(name), one_line(str(estimate))) for name, estimate in constants.items()]
    return TextTable(headings, rows, words=headings)


def lookup_table(factor: Lookup) -> TextTable:
    style = ".3e" if factor.decimals is None else f".{factor.decimals}f"
    pairs = zip(factor.arguments.tolist(), factor(factor.arguments).tolist(), strict=True)
    rows = [(digits(x), f"{y:{style}}" if math.isfinite(y) else UNDEFINED) for x, y in pairs]
    return TextTable((factor.quantity, factor.name), rows)


def guarantees(formula: Formula) -> list[str]:
    """Sentences on the floor, the ceiling and the trends."""
    output, lines = formula.output, []
    limits = [
        f"{side} {limit:g} {one_line(output.unit)}".strip()
        for side, limit in (("below", formula.floor), ("above", formula.ceiling))
        if limit is not None
    ]
    if limits:
        lines.append(f"The result is never {' or '.join(limits)}.")
    for variable in formula.inputs:
        if sign := formula.trends.get(variable.symbol):
            lines.append(
                f"Within the valid ranges, the result never {'falls' if sign > 0 else 'rises'} "
                f"as {one_line(variable.name)} rises."
            )
    return lines


def is_told_as_share(loss: object, scored: Scored) -> bool:
    """Whether errors are given in percent. A share over 100% is worse than predicting 0: it
    measures a reading near 0, and not the formula."""
    is_sized = scored.measured != 0
    has_shares = (loss == "relative" and is_sized.any()) or (loss == "log" and is_sized.all())
    return bool(has_shares and loss_value("relative", *scored.allowed()) <= 1)


def headline(formula: Formula, findings: Findings, brief: bool = False) -> str:
    """The one error to remember, and where it comes from. `brief` omits the rows set aside."""
    unit = formula.output.unit
    for label, scored in findings.scored.items():
        error = quantity(scored.errors()["rmse"], unit)
        source = {
            "Held-out rows": "on {} rows that it was not fitted to",
            "Cross-validation": "by cross-validation on {} rows",
            "Fitted rows": "on the {} rows that it was fitted to; expect more on new rows",
            "All rows": "on {} rows of the table",
        }[label]
        name = "RMSE" if scored.weights is None else "weighted RMSE"
        rows, subject = source.format(f"{len(scored.measured):,}"), "it"
        text = f"Typical error ({name}): {error} {rows}."
        if is_told_as_share(formula.about.get("loss"), scored):
            share = number(100 * math.sqrt(loss_value("relative", *scored.allowed())))
            text = f"Typical error: {share}% of the measured value ({name} {error}) {rows}."
            subject = "the RMSE"
        if formula.about.get("structure"):
            text += " Its structure was chosen after seeing these rows, so expect somewhat more."
        if not brief and (everything := findings.with_set_aside(formula)):
            aside = counted(len(everything.measured) - len(scored.measured), "row")
            error = quantity(everything.errors()["rmse"], unit)
            text += f" With the {aside} set aside counted in, {subject} is {error}."
        return text
    return ""
