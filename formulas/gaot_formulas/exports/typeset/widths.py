"""Estimates of typeset width, in digits, for deciding where to break an equation."""

from gaot_formulas.exports.digits import digits
from gaot_formulas.exports.typeset.symbols import symbol_parts
from gaot_formulas.expression import Call, Expr, Number, Symbol

OPERATOR = 2.5
BRACKETS = 2.4
_DOT = 1.5
_SCRIPT = 0.8


def text_width(text: str) -> float:
    return sum(2.1 if x in "MW" else 1.7 if x.isupper() or x in "mw" else 1.1 for x in text)


def number_width(value: float) -> float:
    text = digits(abs(value))
    return len(text) - 0.4 * ("." in text) + 3.5 * ("e" in text) + 1.6 * (value < 0)


def width_of(expression: Expr) -> float:
    """Without any leading minus, which takes the place of the plus before a term."""
    if isinstance(expression, Number):
        return number_width(abs(expression.value))
    if isinstance(expression, Symbol):
        letters, index = symbol_parts(expression.name)
        return text_width(letters) + _SCRIPT * text_width(index)
    assert isinstance(expression, Call)
    operator, args = expression.operator, expression.args
    if operator == "add":
        return sum(width_of(arg) + OPERATOR for arg in args) - 1
    if operator == "mul":
        sides = {False: 0.0, True: 0.0}
        for arg in args:
            sides[_is_divisor(arg)] += width_of(arg) + _DOT + BRACKETS * _is_call(arg, "add")
        return max(sides.values()) - (0 if sides[True] else _DOT)
    if operator == "pow":
        base, exponent = args
        raised = 0 if exponent == Number(-1.0) else _SCRIPT * (width_of(exponent) + 1)
        return width_of(base) + BRACKETS * (not isinstance(base, Symbol)) + raised
    return len(operator) + BRACKETS + sum(width_of(arg) + 1.5 for arg in args)


def _is_call(expression: Expr, operator: str) -> bool:
    return isinstance(expression, Call) and expression.operator == operator


def _is_divisor(expression: Expr) -> bool:
    if not isinstance(expression, Call) or expression.operator != "pow":
        return False
    return isinstance(expression.args[1], Number) and expression.args[1].value < 0
