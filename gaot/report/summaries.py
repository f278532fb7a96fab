"""A Fit or a Comparison as lines of plain text."""

import textwrap
from collections.abc import Iterable, Iterator

from gaot.evolution.genes import CODES, CONSTANT, FIRST_INPUT
from gaot.report import explanations, tables
from gaot.report.presenting import error_findings
from gaot.report.rows import TERMINAL_ROWS, suspect_lists
from gaot.studies.comparison import Comparison
from gaot.studies.fitting import Fit
from gaot.studies.sample import Sample
from gaot_formulas import Formula
from gaot_formulas.exports import legend

WIDTH = 100
_MOST_EQUATIONS = 40


def wrapped(sentences: Iterable[str], width: int, prefix: str = "") -> Iterator[str]:
    for sentence in sentences:
        text = prefix + legend.one_line(sentence, 4000)
        yield from textwrap.wrap(text, width, break_on_hyphens=False, break_long_words=False)


def _indented(lines: Iterable[str]) -> Iterator[str]:
    yield ""
    yield from (f"  {line}" for line in lines)
    yield ""


def suspect_lines(sample: Sample, width: int) -> Iterator[str]:
    for heading, lines in suspect_lists(sample, TERMINAL_ROWS):
        yield from wrapped([heading], width)
        yield from (*(f"  {line}" for line in wrapped(lines, width - 2)), "")


def _equations(formula: Formula, width: int) -> Iterator[str]:
    """Broken before a sign, so that each line starts with a whole term."""
    equations = str(formula).splitlines()
    if len(equations) > _MOST_EQUATIONS:
        equations[:-1] = [f"({len(equations) - 1} steps, which the report shows)"]
    for equation in equations:
        glued = equation.replace(" + ", " +\0").replace(" - ", " -\0")
        indent = " " * min(equation.find("=") + 2, 12)
        wrapper = textwrap.TextWrapper(
            width - 2, "", indent, break_on_hyphens=False, break_long_words=False
        )
        for line in wrapper.wrap(glued):
            yield line.replace("\0", " ")


def _particulars(fit: Fit, width: int) -> Iterator[str]:
    model = fit.models[fit.method]
    if fit.method == "gaot-paper" and fit.chosen.is_own and model.trees_:
        codes = ", ".join(f"{k} {name}" for k, name in enumerate(model.tree_inputs_, FIRST_INPUT))
        genes = model.trees_[0].genes
        operators = ", ".join(f"{k} {name}" for name, k in CODES.items() if k > 0 or k in genes)
        yield "The chromosome, layer by layer:"
        yield from _indented(str(model.trees_[0]).splitlines())
        yield from wrapped([f"Gene codes: {operators}, {CONSTANT} constant, {codes}."], width)
        yield ""
    if len(fit.front) > 1:
        yield "The RMSE at other sizes, which are saved as sizes/SIZE.json:"
        yield from _indented(tables.front_table(fit.front, width).lines())
    if constants := tables.constant_table(fit.formula):
        yield "The fitted constants:"
        yield from _indented(constants.lines())


def fit_lines(fit: Fit, width: int = WIDTH) -> Iterator[str]:
    formula, findings = fit.formula, error_findings(fit)
    yield from suspect_lines(fit.sample, width)
    if findings.summary is not None:
        yield "Methods tried:"
        yield from _indented(tables.method_table(findings.summary, brief=True).lines())
        yield from wrapped(findings.verdict, width)
        yield ""
    title = fit.lineup.contenders[fit.method].title
    yield from wrapped([f"The formula ({title}; size {formula.size}):"], width)
    yield from _indented(_equations(formula, width))
    yield from (f"  {line}" for line in legend.table_lines(formula, {}))
    yield ""
    yield from _particulars(fit, width)
    facts = [tables.headline(formula, findings), legend.band_sentence(formula)]
    yield from wrapped([*facts, *tables.guarantees(formula)], width)
    if errors := tables.error_table(formula, findings):
        yield from _indented(errors.lines())
    yield from wrapped(findings.procedure, width)
    yield from wrapped(findings.warnings, width, "Warning: ")


def comparison_lines(comparison: Comparison, width: int = WIDTH) -> Iterator[str]:
    yield from suspect_lines(comparison.sample, width)
    yield f"Methods compared for {explanations.target_of(comparison.lineup)}:"
    yield from _indented(tables.method_table(comparison.summary, brief=True).lines())
    recommendation, *others = explanations.comparison_verdict(comparison)
    yield from wrapped(others, width)
    yield ""
    yield from wrapped([recommendation], width)
    yield from wrapped(explanations.comparison_warnings(comparison), width, "Warning: ")
