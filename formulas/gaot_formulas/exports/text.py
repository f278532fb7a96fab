"""Plain text, in the notation that `Formula.parse` reads."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from gaot_formulas.exports.digits import digits
from gaot_formulas.exports.identifiers import symbols_of
from gaot_formulas.exports.legend import one_line, remarks, table_lines
from gaot_formulas.exports.printer import FormulaPrinter
from gaot_formulas.exports.text_inputs import with_text_inputs
from gaot_formulas.formula import Formula
from gaot_formulas.labels import LabelTable
from gaot_formulas.operators import FUNCTIONS
from gaot_formulas.together import together


class TextPrinter(FormulaPrinter):
    functions: ClassVar[Mapping[str, str]] = {**FormulaPrinter.functions, **FUNCTIONS}

    def choice(self, x: str, y: str, above: str, otherwise: str) -> str:
        return self.function("if", [f"{x} > {y}", above, otherwise])

    def constant(self, name: str) -> str:
        # Brackets tell the constant from a column of the same name.
        return f"{name}()" if name in self.names else name


def equations(formula: Formula, in_one_line: bool = False) -> list[str]:
    """Each step, and then the result. A table has a line for each label, unless `in_one_line`."""
    formula = with_text_inputs(formula)
    printer = TextPrinter({symbol: symbol for symbol in symbols_of(formula)})
    lines = [
        _table(formula.tables[step.symbol], in_one_line)
        if step.symbol in formula.tables
        else f"{step.symbol} = {printer.expression(step.value)}"
        for step in formula.steps
    ]
    return [*lines, f"{formula.output.symbol} = {printer.expression(formula.bounded_result)}"]


def _table(table: LabelTable, in_one_line: bool) -> str:
    is_bare = all(map(str.isidentifier, table.column.split(" ")))
    labels = [f"{quoted(label)}:" for label in table.constants]
    width, start = (0, " ") if in_one_line else (max(map(len, labels)), "\n  ")
    rows = zip(labels, table.constants.values(), strict=True)
    body = ",".join(f"{start}{label:{width}} {digits(value)}" for label, value in rows)
    return f"{table.symbol}[{table.column if is_bare else quoted(table.column)}] ={body}"


def quoted(text: str) -> str:
    return '"' + one_line(text).replace('"', '""') + '"'


def render(formula: Formula) -> str:
    parts = ["\n".join(equations(formula)), "\n".join(table_lines(formula, {}))]
    return "\n\n".join([*parts, *remarks(formula)]) + "\n"


def render_several(formulas: Sequence[Formula]) -> str:
    return "\n\n".join(map(render, together(formulas)))
