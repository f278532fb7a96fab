"""A Python module that needs only numpy."""

import keyword
from collections.abc import Mapping, Sequence
from typing import ClassVar

from gaot_formulas.exports.code.program import Program
from gaot_formulas.exports.lines import broken
from gaot_formulas.exports.printer import Binding, FormulaPrinter, Node
from gaot_formulas.expression import symbols_in
from gaot_formulas.formula import Formula

_RESERVED = {*keyword.kwlist, "np", "predict", "predict_interval"}
_INDENT = "    "
_HELPERS = """
def _arrays(*inputs):
    return np.broadcast_arrays(*(np.asarray(x, dtype=float) for x in inputs))


def _answer(value, *inputs):
    \"\"\"NaN for infinity, with a value for each row of the inputs.\"\"\"
    value = np.broadcast_arrays(value, *inputs)[0]
    return np.where(np.isfinite(value), value, np.nan)[()]
"""


class PythonPrinter(FormulaPrinter):
    functions: ClassVar[Mapping[str, str]] = {
        **{name: f"np.{name}" for name in FormulaPrinter.functions},
        "min": "np.minimum",
        "max": "np.maximum",
    }
    raised = "**"
    pairwise = True

    # Between plain Python numbers, powers turn complex and a division by zero raises.
    def power(self, base: Node, exponent: Node) -> str:
        if base.free_symbols or exponent.free_symbols:
            return super().power(base, exponent)
        return f"np.float64({self.show(base)})**{self.operand(exponent, Binding.ATOM)}"

    def quotient(self, above: Sequence[Node], below: Sequence[Node]) -> str:
        if any(factor.free_symbols for factor in below):
            return super().quotient(above, below)
        if len(below) == 1 and below[0].is_Number and float(below[0]):
            return super().quotient(above, below)
        return f"{self.product(above)}/np.float64({self.product(below)})"


def render(formula: Formula) -> str:
    program = Program(formula, PythonPrinter, _RESERVED.__contains__)
    inputs, output = ", ".join(program.inputs), program.output
    description = program.description(
        "Inputs are numbers or arrays. The result is NaN where an input is missing or the",
        "formula has no value.",
    )
    docstring = "\n".join(description).replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    lines = [f'"""{docstring}\n"""', "", "import numpy as np", "", ""]
    lines += ['@np.errstate(all="ignore")', broken(f"def predict({inputs}):", "")]
    if program.inputs:
        lines.append(broken(f"[{inputs}] = _arrays({inputs})", _INDENT))
    constants = {program.names[s.symbol] for s in formula.steps if not symbols_in(s.expression)}
    for name, value in program.assignments:
        lines.append(
            _statement(f"{name} = ", f"np.float64({value})" if name in constants else value)
        )
    answer = f"_answer({', '.join([output, *program.inputs[:1]])})"
    if program.bounded == output:
        lines.append(_statement("return ", answer))
    else:
        lines += [_statement(f"{output} = ", answer), _statement("return ", program.bounded)]
    if program.edges:
        lines += ["", "", broken(f"def predict_interval({inputs}):", "")]
        lines.append(f'{_INDENT}"""The lower and upper edge of the error band."""')
        lines.append(broken(f"{output} = predict({inputs})", _INDENT))
        lines.append(_statement("return ", ", ".join(program.edges)))
    return "\n".join([*lines, "", _HELPERS])


def _statement(start: str, value: str) -> str:
    line = broken(start + value, _INDENT)
    return broken(f"{start}({value})", _INDENT) if "\n" in line else line
