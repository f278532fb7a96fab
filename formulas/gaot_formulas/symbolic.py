"""Converts expressions to sympy objects. No text is ever parsed."""

from collections.abc import Mapping
from typing import Any

import sympy

from gaot_formulas.expression import Call, Expr, Number, Symbol

SYMPY_CLASSES: dict[str, Any] = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "pow": sympy.Pow,
    "log": sympy.log,
    "exp": sympy.exp,
    "tanh": sympy.tanh,
    "abs": sympy.Abs,
    "min": sympy.Min,
    "max": sympy.Max,
}


def to_sympy(expression: Expr, steps: Mapping[str, Any] | None = None) -> Any:
    """The same tree, node for node, with the symbols in `steps` replaced.

    It is left unevaluated, or sympy would multiply out short constants into long ones.
    """
    if isinstance(expression, Number):
        value = expression.value
        whole = value.is_integer() and abs(value) < 1e15
        return sympy.Integer(int(value)) if whole else sympy.Float(value)
    if isinstance(expression, Symbol):
        if steps and expression.name in steps:
            return steps[expression.name]
        return sympy.Symbol(expression.name)
    assert isinstance(expression, Call)
    args = (to_sympy(arg, steps) for arg in expression.args)
    return SYMPY_CLASSES[expression.operator](*args, evaluate=False)
