"""report.html and calculator.html: each is one file that needs no network."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from gaot.report import tables
from gaot.report.calculator import page_data, page_script, without_tests
from gaot.report.effects import explain
from gaot.report.findings import Findings
from gaot.report.gallery import pictures
from gaot.report.images import save_images
from gaot.report.rows import PAGE_ROWS, suspect_lists
from gaot.studies.collinearity import column_names
from gaot_formulas import Formula, GaotError, Step
from gaot_formulas.exports import TARGETS, legend
from gaot_formulas.exports.spreadsheet import pasted
from gaot_formulas.exports.typeset.layout import PAGE_WIDTH
from gaot_formulas.exports.typeset.mathml import MathmlPrinter
from gaot_formulas.files import write_text
from gaot_formulas.together import together
from gaot_formulas.version import __version__

_MOST_LISTED_NEURONS = 5
# Equations are broken into lines twice, for these shares of a printed page's width.
_NARROW = 0.55
_WIDTHS = (("roomy", 1.35), ("narrow", _NARROW))


@cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gaot.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["one_line"] = lambda text: legend.one_line(str(text), 4000)
    environment.globals.update(version=__version__, meanings=tables.MEANINGS, script=page_script)
    return environment.get_template(name)


def write_report(
    folder: Path, formula: Formula | None, findings: Findings, report: Callable[[float], None]
) -> None:
    """Writes report.html, each of its figures into figures/, and any formula's calculator.html."""
    wanted = list(pictures(formula, findings))
    sections = defaultdict(list)
    images = save_images(folder / "figures", {each.stem: each.draw for each in wanted}, report)
    for picture in wanted:
        sections[picture.section].append(vars(picture) | images[picture.stem])
    page = template("report.html").render(
        title=findings.title or (formula and f"Formula for {legend.titled(formula.output)}"),
        findings=findings,
        pictures=sections,
        suspects=suspects_of(findings),
        methods=None if findings.summary is None else tables.method_table(findings.summary),
        front=None if findings.front is None else tables.front_table(findings.front),
        formula=formula and formula_parts(formula, findings),
        exports=formula and list(_exports(formula)),
        data=formula and _with_calculator(folder, [formula], [findings]),
    )
    write_text(folder / "report.html", page)


def write_joint_pages(folder: Path, results: Mapping[str, tuple[Formula, Findings]]) -> None:
    """Writes report.html and calculator.html for several results, given by their subfolders."""
    formulas = together([formula for formula, _ in results.values()])
    findings = [found for _, found in results.values()]
    page = template("joint.html").render(
        title=f"Formulas for {_names(formulas)}",
        results=[
            formula_parts(formula, found)
            | {"folder": name, "findings": found, "suspects": suspects_of(found)}
            for name, (formula, found) in results.items()
        ],
        data=_with_calculator(folder, formulas, findings),
    )
    write_text(folder / "report.html", page)


def alone(page: str) -> str:
    """A page without the parts that speak of other files in its folder."""
    return re.sub("<!--folder-->.*?<!--/folder-->", "", page, flags=re.DOTALL)


def _with_calculator(
    folder: Path, formulas: Sequence[Formula], findings: Sequence[Findings]
) -> dict[str, Any]:
    """Writes calculator.html, and gives the data for the report's own, which has the tests."""
    data = page_data(formulas, findings)
    notes = [
        f"{legend.plain_name(formula.output)}. " * (len(formulas) > 1) + line
        for formula, found in zip(formulas, findings, strict=True)
        for line in (
            tables.headline(formula, found, brief=True),
            *map(legend.record_sentence, formula.history[-1:]),
        )
        if line
    ]
    page = template("calculator.html").render(
        title=f"Calculator for {_names(formulas)}",
        data=without_tests(data),
        notes=notes,
        equations=[f.to_mathml(width=_NARROW * PAGE_WIDTH) for f in formulas if f.tables],
    )
    write_text(folder / "calculator.html", page)
    return data


def _names(formulas: Sequence[Formula]) -> str:
    *others, last = (legend.plain_name(formula.output) for formula in formulas)
    if len(others) > 4:
        return f"{len(formulas)} results"
    return f"{', '.join(others)} and {last}" if others else last


def suspects_of(findings: Findings) -> list[tuple[str, list[str]]]:
    return list(suspect_lists(findings.sample, PAGE_ROWS)) if findings.sample else []


def formula_parts(formula: Formula, findings: Findings) -> dict[str, Any]:
    printer, readable = MathmlPrinter(formula), _readable(formula)
    used = column_names(formula.used_inputs)
    return {
        "name": legend.titled(formula.output),
        "equations": {
            size: readable.to_mathml(width=share * PAGE_WIDTH) for size, share in _WIDTHS
        },
        "symbols": [(printer.symbol(e.symbol), *e[1:]) for e in legend.entries(formula)],
        "symbol_headings": legend.HEADINGS,
        "unused": [name for name in column_names(formula.inputs) if name not in used],
        "constants": tables.constant_table(formula),
        "remarks": [*legend.remarks(formula), *tables.guarantees(formula)],
        "effects": explain(formula, findings),
        "errors": tables.error_table(formula, findings),
        "headline": tables.headline(formula, findings),
        "about": {k: v for k, v in formula.about.items() if isinstance(v, str | int | float)},
    }


def _readable(formula: Formula) -> Formula:
    """A few neurons read better as a line each than as matrices."""
    if len(formula.steps) > _MOST_LISTED_NEURONS:
        return formula
    return replace(formula, steps=tuple(Step(step.symbol, step.value) for step in formula.steps))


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
