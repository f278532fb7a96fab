"""Plain text, in the notation that `Formula.parse` reads."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from gaot_formulas.exports.identifiers import symbols_of
from gaot_formulas.exports.legend import remarks, table_lines
from gaot_formulas.exports.printer import FormulaPrinter
from gaot_formulas.formula import Formula
from gaot_formulas.operators import FUNCTIONS
from gaot_formulas.together import together


class TextPrinter(FormulaPrinter):
    functions: ClassVar[Mapping[str, str]] = {**FormulaPrinter.functions, **FUNCTIONS}

    def constant(self, name: str) -> str:
        # Brackets tell the constant from a column of the same name.
        return f"{name}()" if name in self.names else name


def equations(formula: Formula) -> list[str]:
    """A line for each step, and then the result."""
    printer = TextPrinter({symbol: symbol for symbol in symbols_of(formula)})
    lines = [f"{step.symbol} = {printer.expression(step.value)}" for step in formula.steps]
    return [*lines, f"{formula.output.symbol} = {printer.expression(formula.bounded_result)}"]


def render(formula: Formula) -> str:
    parts = ["\n".join(equations(formula)), "\n".join(table_lines(formula, {}))]
    return "\n\n".join([*parts, *remarks(formula)]) + "\n"


def render_several(formulas: Sequence[Formula]) -> str:
    return "\n\n".join(map(render, together(formulas)))
