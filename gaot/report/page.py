"""report.html: one file that needs no network."""

import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2

from gaot.report import sensitivity, tables
from gaot.report.findings import Findings
from gaot.report.gallery import pictures
from gaot.report.rows import PAGE_ROWS, suspect_lists
from gaot.report.style import save_figure, styled
from gaot_formulas import Formula, GaotError, Step, Variable
from gaot_formulas.arrays import Floats
from gaot_formulas.exports import TARGETS, legend
from gaot_formulas.exports.spreadsheet import pasted
from gaot_formulas.exports.typeset.layout import PAGE_WIDTH
from gaot_formulas.exports.typeset.mathml import MathmlPrinter
from gaot_formulas.files import write_text
from gaot_formulas.version import __version__

_MOST_LISTED_NEURONS = 5


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gaot.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["one_line"] = lambda text: legend.one_line(str(text), 4000)
    return environment.get_template(name)


def write_report(
    folder: Path, formula: Formula | None, findings: Findings, report: Callable[[float], None]
) -> None:
    """Writes report.html, and each of its figures into figures/."""
    X = findings.sample.used_table[0] if findings.sample else None
    points = sensitivity.sample_points(formula, X) if formula else None
    wanted = list(pictures(formula, findings, points))
    sections = defaultdict(list)
    with styled():
        for done, picture in enumerate(wanted):
            report(done / len(wanted))
            figure = picture.draw()
            svg = save_figure(figure, folder / "figures", picture.stem)
            image = {"svg": b64encode(svg).decode(), "inches": figure.get_figwidth()}
            sections[picture.section].append(vars(picture) | image)
    page = template("report.html").render(
        title=findings.title or (formula and f"Formula for {legend.titled(formula.output)}"),
        findings=findings,
        pictures=sections,
        suspects=list(suspect_lists(findings.sample, PAGE_ROWS)) if findings.sample else [],
        methods=None if findings.summary is None else tables.method_table(findings.summary),
        front=None if findings.front is None else tables.front_table(findings.front),
        meanings=tables.MEANINGS,
        version=__version__,
        formula=formula and _formula_parts(formula, findings, points),
    )
    write_text(folder / "report.html", page)


def _formula_parts(
    formula: Formula, findings: Findings, points: dict[str, Floats] | None
) -> dict[str, Any]:
    printer = MathmlPrinter(formula)
    return {
        "equations": _readable(formula).to_mathml(width=1.35 * PAGE_WIDTH),
        "symbols": [(printer.symbol(e.symbol), *e[1:]) for e in legend.entries(formula)],
        "symbol_headings": legend.HEADINGS,
        "unused": [v.name for v in formula.inputs if v not in formula.used_inputs],
        "constants": tables.constant_table(formula),
        "guarantees": tables.guarantees(formula),
        "band": legend.band_sentence(formula),
        "band_level": formula.band and legend.band_level(formula.band),
        "output": formula.output,
        "errors": tables.error_table(formula, findings),
        "headline": tables.headline(formula, findings),
        "about": {k: v for k, v in formula.about.items() if isinstance(v, str | int | float)},
        "fields": _fields(formula, sensitivity.typical_values(points or {})),
        "arguments": _arguments(formula),
        "exports": list(_exports(formula)),
        # Its comments hold the user's names, which must not be able to end the script element.
        "script": re.sub(r"<(?=[/!])", r"<\\", formula.to_javascript()),
    }


def _readable(formula: Formula) -> Formula:
    """A few neurons read better as a line each than as matrices."""
    if len(formula.steps) > _MOST_LISTED_NEURONS:
        return formula
    return replace(formula, steps=tuple(Step(step.symbol, step.value) for step in formula.steps))


def _field_name(variable: Variable) -> str:
    return variable.category.column if variable.category else variable.name


def _fields(formula: Formula, typical: dict[str, float]) -> list[dict[str, Any]]:
    """A box for each used input, and one list for the 0/1 inputs of a text column."""
    fields: dict[str, dict[str, Any]] = {}
    for v in formula.used_inputs:
        if v.category is None:
            start = f"{typical[v.name]:.10g}" if v.name in typical else ""
            label, span = legend.plain_name(v), legend.valid_range(v)
            fields[v.name] = {"label": label, "variable": v, "range": span, "start": start}
        else:
            fields[v.category.column] = {"label": v.category.column, "choices": v.category.known}
    return list(fields.values())


def _arguments(formula: Formula) -> list[dict[str, int | None] | None]:
    """For each argument of `predict`: its field, and the choice that makes a 0/1 input 1."""
    names = list(dict.fromkeys(map(_field_name, formula.used_inputs)))
    return [
        {
            "field": names.index(_field_name(v)),
            "choice": v.category.known.index(v.category.value) if v.category else None,
        }
        if v in formula.used_inputs
        else None
        for v in formula.inputs
    ]


def _exports(formula: Formula) -> Iterator[dict[str, str]]:
    for name, target in TARGETS.items():
        if not target.is_text:
            continue
        try:
            text, note = _excel(formula) if name == "excel" else (target.render(formula), "")
        except GaotError as error:
            text, note = "", str(error)
        yield {"name": name, "title": target.title, "text": text, "note": note}


def _excel(formula: Formula, form: str = "cell") -> tuple[str, str]:
    """One cell or, if that is too long, one for each step; and which cells hold the inputs."""
    try:
        return pasted.render(formula, form=form), "\n".join(pasted.instructions(formula, form=form))
    except GaotError:
        if form == "steps":
            raise
        return _excel(formula, "steps")
