"""Plain text, in the notation that `Formula.parse` reads."""

from collections.abc import Mapping
from typing import ClassVar

from gaot_formulas.exports.legend import band_sentence, table_lines
from gaot_formulas.exports.printer import FormulaPrinter
from gaot_formulas.formula import Formula


class TextPrinter(FormulaPrinter):
    functions: ClassVar[Mapping[str, str]] = {**FormulaPrinter.functions, "log": "ln"}


def equations(formula: Formula) -> list[str]:
    """A line for each step, and then the result."""
    printer = TextPrinter()
    lines = [f"{step.symbol} = {printer.expression(step.value)}" for step in formula.steps]
    return [*lines, f"{formula.output.symbol} = {printer.expression(formula.bounded_result)}"]


def render(formula: Formula) -> str:
    parts = ["\n".join(equations(formula)), "\n".join(table_lines(formula, {}))]
    return "\n\n".join(filter(None, [*parts, band_sentence(formula)])) + "\n"
