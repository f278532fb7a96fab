"""A Fit or a Comparison as lines of plain text."""

import math
import textwrap
from collections.abc import Iterable, Iterator

from gaot.evolution.genes import CODES, CONSTANT, FIRST_INPUT
from gaot.report import explanations, tables
from gaot.report.effects import explain
from gaot.report.presenting import error_findings
from gaot.report.rows import TERMINAL_ROWS, suspect_lists
from gaot.studies.comparison import Comparison
from gaot.studies.fitting import Fit
from gaot.studies.front import ACCURATE, RECOMMENDED, SHORT, Candidate
from gaot.studies.sample import Sample
from gaot_formulas import Formula
from gaot_formulas.exports import legend
from gaot_formulas.exports.text import equations as equations_of
from gaot_formulas.learning.losses import PROPORTIONAL, loss_value
from gaot_formulas.plain import FREE, PLAIN

WIDTH = 100
_MOST_EQUATIONS = 40
_MOST_OTHER_LINES = 4
_ROLES = {SHORT: "Short", RECOMMENDED: "Recommended", ACCURATE: "Most accurate"}
_ROLES |= {PLAIN: "Plain", FREE: "Free"}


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
    equations = equations_of(formula)
    if len(equations) > _MOST_EQUATIONS:
        equations[:-1] = [f"({len(equations) - 1} steps, which the report shows)"]
    for equation in "\n".join(equations).splitlines():
        glued = equation.replace(" + ", " +\0").replace(" - ", " -\0")
        indent = " " * min(equation.find("=") + 2, 12)
        wrapper = textwrap.TextWrapper(
            width - 2, "", indent, break_on_hyphens=False, break_long_words=False
        )
        for line in wrapper.wrap(glued):
            yield line.replace("\0", " ")


def _particulars(fit: Fit, width: int) -> Iterator[str]:
    model = fit.models.get(fit.method)
    if model and fit.method == "gaot-paper" and fit.formula.used_inputs:
        _, [tree], inputs = model.trees_of(fit.formula)
        codes = ", ".join(f"{k} {name}" for k, name in enumerate(inputs, FIRST_INPUT))
        operators = ", ".join(
            f"{k} {name}" for name, k in CODES.items() if k > 0 or k in tree.genes
        )
        yield "The chromosome, layer by layer:"
        yield from _indented(str(tree).splitlines())
        yield from wrapped([f"Gene codes: {operators}, {CONSTANT} constant, {codes}."], width)
        yield ""
    if constants := tables.constant_table(fit.formula):
        yield "The fitted constants:"
        yield from _indented(constants.lines())


def _others(fit: Fit, width: int) -> Iterator[str]:
    """The alternatives and the plain methods, each beside its error."""
    named = {_ROLES[each.role]: each for each in fit.candidates if each.role}
    for name in ("linear", "mean"):
        if name in fit.methods and (each := fit.candidate(name)) not in named.values():
            named[fit.setup.methods[name].title.removeprefix("the ").capitalize()] = each
    if fit.base:
        named["The form alone"] = fit.base
    if fit.chosen not in named.values():
        named = {"This formula": fit.chosen, **named}
    if len(named) < 2 or not fit.folds:
        return
    rows = [(name, str(each.formula.size), error_of(fit, each)) for name, each in named.items()]
    yield "How it compares in cross-validation (size counts numbers, symbols and operations):"
    yield from _indented(tables.TextTable(("", "Size", "Error"), rows, words=[""]).lines())
    for role in fit.alternatives:
        if len(lines := list(_equations(fit.formula_of(role), width))) <= _MOST_OTHER_LINES:
            yield f"The {_ROLES[role].lower()} one:"
            yield from (*(f"  {line}" for line in lines), "")


def error_of(fit: Fit, candidate: Candidate) -> str:
    """A percentage where the headline gives one, and else in the result's unit."""
    loss = fit.setup.loss
    if loss in PROPORTIONAL:
        loss = "relative" if fit.unseen and tables.is_told_as_share(loss, fit.unseen) else "squared"
    error = (
        math.sqrt(loss_value(loss, *candidate.unseen.allowed())) if candidate.unseen else math.nan
    )
    if loss in PROPORTIONAL:
        return f"{tables.number(100 * error)}%"
    return tables.quantity(error, candidate.formula.output.unit)


def fit_lines(fit: Fit, width: int = WIDTH) -> Iterator[str]:
    formula, findings = fit.formula, error_findings(fit)
    yield from suspect_lines(fit.sample, width)
    title = fit.setup.methods[fit.method].title_of(formula)
    yield from wrapped([f"The formula ({title}; size {formula.size}):"], width)
    yield from _indented(_equations(formula, width))
    facts = [tables.headline(formula, findings), legend.band_sentence(formula)]
    yield from wrapped([*facts, *tables.guarantees(formula)], width)
    yield from wrapped(findings.warnings, width, "Warning: ")
    yield from _indented(legend.table_lines(formula, {}))
    yield from _particulars(fit, width)
    if effects := explain(formula, findings):
        yield from wrapped([f"What each input does ({effects.basis}):"], width)
        yield from _indented(effects.table.lines())
        yield from (*wrapped([effects.caution], width), "") if effects.caution else ()
    if errors := tables.error_table(formula, findings):
        yield "Its errors:"
        yield from _indented(errors.lines())
    yield from _others(fit, width)
    yield from wrapped([" ".join(findings.procedure)], width)


def comparison_lines(comparison: Comparison, width: int = WIDTH) -> Iterator[str]:
    yield from suspect_lines(comparison.sample, width)
    yield f"Methods compared for {explanations.target_of(comparison.setup)}:"
    yield from _indented(tables.method_table(comparison.summary, brief=True).lines())
    recommendation, *others = explanations.comparison_verdict(comparison)
    yield from wrapped(others, width)
    yield ""
    yield from wrapped([recommendation], width)
    yield from wrapped(explanations.comparison_warnings(comparison), width, "Warning: ")
