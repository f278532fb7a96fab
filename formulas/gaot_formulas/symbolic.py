"""Converts expressions to sympy objects. No text is ever parsed."""

from collections.abc import Mapping
from typing import Any

import sympy

from gaot_formulas.expression import Call, Expr, Number, Symbol
from gaot_formulas.operators import OPERATORS

SYMPY_CLASSES: dict[str, Any] = {name: getattr(sympy, row.sympy) for name, row in OPERATORS.items()}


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
    kind, args = SYMPY_CLASSES[expression.operator], [to_sympy(a, steps) for a in expression.args]
    return kind(*args, evaluate=False) if args else kind
