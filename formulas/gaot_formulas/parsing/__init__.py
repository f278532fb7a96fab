"""From the text of an equation to a Formula."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaot_formulas.errors import GaotError
from gaot_formulas.expression import Call, Expr, Number, Symbol
from gaot_formulas.formula import Formula, Step
from gaot_formulas.names.input_columns import find_input, name_columns
from gaot_formulas.names.naming import matching_names, name_variables, suggestion, unused_symbol
from gaot_formulas.parsing.angles import Angles
from gaot_formulas.parsing.grammar import Reader
from gaot_formulas.parsing.tokens import Token
from gaot_formulas.tape import needed_steps
from gaot_formulas.variable import Variable

_MAX_NAMES = 500
# Longer unknown names are taken for misspelt columns.
_LIKE_A_CONSTANT = re.compile(r"[^\W\d]{1,2}\d*|[^\W\d]_\w+|(alpha|beta|gamma|lambda|tau|phi)\d*")


def parse(
    text: str,
    inputs: Any = None,
    constants: Mapping[str, float] | None = None,
    *,
    output: Any = None,
    units: Mapping[str, str] | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
) -> Formula:
    """See `Formula.parse`."""
    scope = Scope(_variables(inputs), constants, "input" if inputs is None else "error")
    target, result = scope.read_equations(text)
    if not isinstance(output, Variable):
        name = getattr(output, "name", output) or target
        name = name or ("result" if "y" in scope.symbols() else "y")
        known = getattr(output, "attrs", {})
        (output,) = name_variables([str(name)], known.get("symbols"), known.get("units"))
    output = replace(output, symbol=unused_symbol(output.symbol, scope.symbols()))
    variables = [*scope.inputs, output]
    for key, unit in (units or {}).items():
        k = find_input(variables, key)
        variables[k] = replace(variables[k], unit=unit)
    for key, (low, high) in (ranges or {}).items():
        if not -math.inf < low <= high < math.inf:
            raise GaotError(f"The range of {key!r} must be two numbers, the lower first.")
        k = find_input(variables, key)
        variables[k] = replace(variables[k], low=float(low), high=float(high))
    return build_formula(variables[:-1], variables[-1], result, scope.steps)


def build_formula(
    inputs: Sequence[Variable], output: Variable, result: Expr, steps: Sequence[Step]
) -> Formula:
    """A Formula in which an outer max(floor, min(ceiling, …)) has become its bounds, and whose
    trigonometric functions are given radians."""
    angles = Angles(inputs, steps)
    steps, result = angles.steps, angles.converted(result)
    floor, inner = _bound(result, "max")
    ceiling, inner = _bound(inner, "min")
    if floor is None:
        floor, inner = _bound(inner, "max")
    if floor is not None and ceiling is not None and floor >= ceiling:
        floor, ceiling, inner = None, None, result
    return Formula(tuple(inputs), output, inner, needed_steps(steps, [inner]), floor, ceiling)


class Scope:
    """What each name means. `unknown` says what any other name is: "input", "constant" or "error".

    An unknown constant becomes a step with the value 1, and is listed in `free_constants`.
    """

    def __init__(
        self,
        inputs: Sequence[Variable],
        constants: Mapping[str, float] | None = None,
        unknown: str = "error",
        reserved: Sequence[str] = (),
    ) -> None:
        self.inputs = list(inputs)
        self.steps: list[Step] = []
        self.free_constants: dict[str, str] = {}  # Name → symbol.
        self._unknown, self._reserved = unknown, reserved
        self._meanings: dict[str, Expr] = {v.symbol: Symbol(v.symbol) for v in inputs}
        self._meanings |= {v.name: Symbol(v.symbol) for v in inputs}
        for name, value in (constants or {}).items():
            if not math.isfinite(value):
                raise GaotError(f"The constant {name} must be a finite number.")
            self._meanings[name] = Number(float(value))

    def symbols(self) -> list[str]:
        return [*self._reserved, *(v.symbol for v in self.inputs), *(s.symbol for s in self.steps)]

    def reader(self, text: str) -> Reader:
        if not isinstance(text, str):
            raise GaotError(f"A formula must be text, not {type(text).__name__}.")
        return Reader(text, self._meaning, self._meanings.__contains__)

    def read_expression(self, text: str) -> Expr:
        reader = self.reader(text)
        expression = reader.expression()
        if reader.peek().kind != "end":
            reader.fail_unexpected()
        return Angles(self.inputs, self.steps).converted(expression)

    def read_equations(self, text: str) -> tuple[str | None, Expr]:
        """The last equation's left side, if any, and right side. Earlier ones become steps."""
        reader = self.reader(text)
        while reader.accept(";"):
            pass
        while True:
            named = reader.peek().kind in ("name", "quoted") and reader.is_sign("=", ahead=1)
            left = reader.take() if named else None
            reader.accept("=")
            start, expression = reader.peek(), reader.expression()
            if not (reader.is_sign(";") or reader.peek().kind == "end"):
                reader.fail_unexpected()
            while reader.accept(";"):
                pass
            if reader.peek().kind == "end":
                return (left.text if left else None), expression
            if left is None:
                reader.fail("Name this step, as in wc = W/C", start)
            if left.text in self._meanings:
                reader.fail(f"{left.text} already has a meaning", left)
            self.define(left.text, expression)

    def define(self, name: str, expression: Expr) -> Step:
        self.steps.append(Step(self._new_symbol(name), expression))
        self._meanings[name] = Symbol(self.steps[-1].symbol)
        return self.steps[-1]

    def define_constant(self, name: str) -> None:
        self.free_constants[name] = self.define(name, Number(1.0)).symbol

    def _new_symbol(self, name: str) -> str:
        if len(self.inputs) + len(self.steps) >= _MAX_NAMES:
            raise GaotError(f"A formula may have at most {_MAX_NAMES} names.")
        is_plain = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)
        return unused_symbol(name if is_plain else name_variables([name])[0].symbol, self.symbols())

    def _meaning(self, token: Token) -> Expr:
        name = token.text
        if name in self._meanings:
            return self._meanings[name]
        if self._unknown == "input":
            variable = name_variables([name])[0]
            self.inputs.append(replace(variable, symbol=self._new_symbol(name)))
            return self._meanings.setdefault(name, Symbol(self.inputs[-1].symbol))
        names = [v.name for v in self.inputs]
        # Case matters in a short name: c is not the column C.
        is_short = token.kind == "name" and len(name) <= 2
        if not is_short and len(found := matching_names(name, names)) == 1:
            return self._meanings[found[0]]
        spelled = name_variables([name])[0].symbol
        if not name.isascii() and spelled in self._meanings:
            return self._meanings[spelled]
        # ρ beside a column rho_l is more likely that column than a constant.
        near = [v.name for v in self.inputs if v.symbol.startswith(f"{spelled}_")]
        if near and len(spelled) > 1:
            raise GaotError(f"There is no input {name!r}. Did you mean {near[0]!r}?")
        if (
            self._unknown == "constant"
            and token.kind == "name"
            and _LIKE_A_CONSTANT.fullmatch(name)
        ):
            self.define_constant(name)
            return self._meanings[name]
        raise GaotError(f"There is no input {name!r}. {suggestion(name, names)}")


def _variables(inputs: Any) -> list[Variable]:
    if inputs is None:
        return []
    if hasattr(inputs, "columns"):
        table = inputs.select_dtypes(["number", "bool"])
        variables = name_columns(table, None, table.shape[1])[0]
        ends = zip(variables, table.min().tolist(), table.max().tolist(), strict=True)
        return [
            replace(v, low=float(low), high=float(high)) if np.isfinite([low, high]).all() else v
            for v, low, high in ends
        ]
    items: list[Any] = [inputs] if isinstance(inputs, str) else list(inputs)
    if all(isinstance(item, Variable) for item in items):
        return items
    return name_variables([str(item) for item in items])


def _bound(node: Expr, operator: str) -> tuple[float | None, Expr]:
    if isinstance(node, Call) and node.operator == operator and len(node.args) == 2:
        for number, rest in (node.args, node.args[::-1]):
            if isinstance(number, Number):
                return number.value, rest
    return None, node
