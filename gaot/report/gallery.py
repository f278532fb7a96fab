"""Which figures a report has, and what is said under each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from gaot.report import figures, sensitivity
from gaot.report.findings import Findings
from gaot.report.tables import TextTable, lookup_table
from gaot.studies.collinearity import column_names
from gaot_formulas import Formula
from gaot_formulas.arrays import Floats
from gaot_formulas.exports.lookup import lookups_of

_MOST_CURVES = 12


@dataclass(frozen=True)
class Picture:
    """`section` is where the page shows it, and `stem` names its files.

    The page draws those of the section "files" itself, so that their points can name their rows.
    `draw` gives a Sketch, or a matplotlib Figure if it is decorated with `@styled()`.
    """

    section: str
    stem: str
    title: str
    caption: str
    draw: Callable[[], Any]
    table: TextTable | None = None


def pictures(formula: Formula | None, findings: Findings) -> Iterator[Picture]:
    if formula is not None:
        yield from _accuracy(formula, findings)
        if formula.used_inputs and (points := findings.points(formula)):
            yield _responses(formula, findings, points)
            yield from factor_pictures(formula, points if findings.sample else {})
    yield from _search(findings, formula.output.unit if formula else "")
    yield from findings.pictures
    for stem, draw in findings.drawings.items():
        yield Picture("search", stem, stem.replace("-", " ").capitalize(), "", draw)


def _accuracy(formula: Formula, findings: Findings) -> Iterator[Picture]:
    rows = [(label, *scored[:2]) for label, scored in findings.scored.items()]
    if rows and rows[0][0] == "Held-out rows":
        rows = [kind for kind in rows if kind[0] != "Cross-validation"]
    if not rows:
        return
    yield Picture(
        "files",
        "measured-predicted",
        "Measured against predicted",
        "A perfect formula would put every point on the line.",
        partial(figures.measured_against_predicted, formula, rows),
    )
    yield Picture(
        "files",
        "residuals",
        "Residuals",
        "The points should scatter evenly about zero; a curve means that a pattern is missed.",
        partial(figures.residuals, formula, rows),
    )


def _responses(formula: Formula, findings: Findings, points: dict[str, Floats]) -> Picture:
    ranked = [*column_names([each.variable for each in findings.effects_of(formula)]).values()]
    curves = [sensitivity.response(formula, points, v) for v in ranked[:_MOST_CURVES]]
    only = f" The {len(curves)} most important of {len(ranked)} are shown."
    held_at = "its median" if findings.sample else "the middle of its range"
    return Picture(
        "files",
        "responses",
        "Response to each input",
        f"One input moves across its range, and each other stays at {held_at}. Check that the "
        f"directions agree with what you know.{only * (len(ranked) > len(curves))}",
        partial(figures.responses, formula, curves),
    )


def factor_pictures(formula: Formula, rows: dict[str, Floats]) -> Iterator[Picture]:
    columns = {v.symbol: rows[v.name] for v in formula.inputs if v.name in rows}
    for k, factor in enumerate(lookups_of(formula, columns), start=1):
        draw = partial(figures.factor_curve, factor)
        yield Picture("factors", f"factor-{k}", factor.definition, "", draw, lookup_table(factor))


def _search(findings: Findings, unit: str) -> Iterator[Picture]:
    scores, summary, front = findings.scores, findings.summary, findings.front
    if scores is not None and summary is not None:
        yield Picture(
            "methods",
            "methods",
            "Error of each method",
            "A dot for each split of the rows, and a bar at the mean.",
            partial(figures.method_errors, scores, summary, unit),
        )
    if front is not None or (summary is not None and summary["size"].notna().any()):
        yield Picture(
            "front" if summary is None else "methods",
            "error-size",
            "Error against size",
            "Lower is more accurate, and further left is shorter.",
            partial(figures.error_against_size, front, summary, unit),
        )
    curves = {name: np.asarray(c, dtype=float) for name, c in findings.convergence.items()}
    if curves := {name: curve for name, curve in curves.items() if len(curve) > 1}:
        yield Picture(
            "search",
            "convergence",
            "Convergence",
            "The error while the search ran. If it still falls at the end, a longer one may help.",
            partial(figures.convergence, curves, unit),
        )
