"""Writes the conversion to radians into a typed formula whose inputs are in degrees."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from gaot_formulas.evaluation import evaluate
from gaot_formulas.expression import PI, Call, Expr, Number, Symbol, add, call, mul, walk
from gaot_formulas.formula import Step
from gaot_formulas.variable import Variable

_TAKE_ANGLES = ("sin", "cos", "tan")
_DEGREES = re.compile(r"[°º˚]|deg(?:rees?|s)?\.?", re.IGNORECASE)
# A typed factor this near π/180, such as 0.0175 or 1/57.3, is the user's own conversion.
_NEAR = 0.01
_MULTIPLES = (1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1, 3 / 2, 2, 3, 4)


def is_in_degrees(variable: Variable) -> bool:
    return bool(_DEGREES.fullmatch(variable.unit.strip()))


class Angles:
    """Follows degrees through the `steps`, which it holds with their own angles converted."""

    def __init__(self, inputs: Sequence[Variable], steps: Sequence[Step]) -> None:
        self._powers = {v.symbol: 1.0 for v in inputs if is_in_degrees(v)}
        self._constants: dict[str, float] = {}
        self._with_pi: set[Expr] = {PI}
        self.steps = [replace(step, expression=self._followed(step)) for step in steps]

    def marked(self, variable: Variable) -> Variable:
        """With the unit of an input that one of the steps derives, if that is the degree."""
        return replace(variable, unit="deg") if self._powers.get(variable.symbol) == 1 else variable

    def converted(self, node: Expr) -> Expr:
        """With ·π/180 wherever sin, cos or tan would be given degrees."""
        if not isinstance(node, Call) or not self._powers:
            return node
        args = [self.converted(arg) for arg in node.args]
        if node.operator in _TAKE_ANGLES:
            args = [self._in_radians(args[0])]
        return call(node.operator, *args)

    def _followed(self, step: Step) -> Expr:
        expression = self.converted(step.expression)
        if power := self._power(expression):
            self._powers[step.symbol] = power
        if self._is_constant(expression):
            self._constants[step.symbol] = self._value(expression)
            if self._has_pi(expression):
                self._with_pi.add(Symbol(step.symbol))
        return expression

    def _in_radians(self, angle: Expr) -> Expr:
        """In 45 + φ/2 the 45 is in degrees too, but in π/4 + φ/2 and ω·t + φ only φ is."""
        if self._power(angle) != 1:
            return angle
        terms = angle.args if isinstance(angle, Call) and angle.operator == "add" else [angle]
        others = [term for term in terms if self._power(term) != 1]
        if not all(self._is_constant(term) and not self._has_pi(term) for term in others):
            return add(*map(self._in_radians, terms))
        if isinstance(angle, Call) and self._has_pi(angle):  # Mixed further in: 2·(π/4 + φ).
            return call(angle.operator, *map(self._in_radians, angle.args))
        return angle * PI / 180

    def _power(self, node: Expr) -> float:
        """The power of the degree in its unit."""
        if not isinstance(node, Call):
            return self._powers.get(node.name, 0.0) if isinstance(node, Symbol) else 0.0
        powers = [self._power(arg) for arg in node.args]
        if not any(powers):
            return 0.0
        if node.operator == "mul":
            return 0.0 if self._converts(node.args) else sum(powers)
        if node.operator == "pow" and isinstance(exponent := node.args[1], Number):
            return powers[0] * exponent.value
        return max(powers) if node.operator in ("add", "min", "max", "abs") else 0.0

    def _converts(self, factors: Sequence[Expr]) -> bool:
        factor = mul(*filter(self._is_constant, factors))
        size = abs(self._value(factor)) / math.radians(1)
        return self._has_pi(factor) or any(abs(size / k - 1) < _NEAR for k in _MULTIPLES)

    def _is_constant(self, node: Expr) -> bool:
        return all(n.name in self._constants for n in walk(node) if isinstance(n, Symbol))

    def _value(self, node: Expr) -> float:
        return float(evaluate(node, self._constants))

    def _has_pi(self, node: Expr) -> bool:
        return not self._with_pi.isdisjoint(walk(node))
