"""From the text of an equation to a Formula."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from gaot_formulas.errors import GaotError, spell
from gaot_formulas.expression import Call, Expr, Number, Symbol
from gaot_formulas.formula import Formula, Step
from gaot_formulas.names.input_columns import find_input, label_text, name_columns
from gaot_formulas.names.naming import (
    SYMBOL,
    abbreviates,
    has_a_letter,
    matching_names,
    name_variables,
    names_meant,
    suggestion,
    unused_symbol,
)
from gaot_formulas.parsing.angles import Angles
from gaot_formulas.parsing.choices import flag_among, known_label, with_flag
from gaot_formulas.parsing.grammar import Reader
from gaot_formulas.parsing.tokens import Token, tokens_of
from gaot_formulas.tape import needed_steps
from gaot_formulas.variable import ANY_OTHER, Variable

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
    scope.texts = inputs
    target, result = scope.read_equations(text)
    if not isinstance(output, Variable):
        name = getattr(output, "name", output) or target
        name = name or ("result" if "y" in scope.symbols() else "y")
        known = getattr(output, "attrs", {})
        typed = {target: target} if output is None and target and SYMBOL.fullmatch(target) else {}
        (output,) = name_variables([str(name)], known.get("symbols", typed), known.get("units"))
    output = replace(output, symbol=unused_symbol(output.symbol, scope.symbols()))
    variables = [*scope.inputs, output]
    for key, unit in (units or {}).items():
        k = find_input(variables, key)
        variables[k] = replace(variables[k], unit=unit)
    for key, ends in (ranges or {}).items():
        is_pair = len(ends) == 2 and all(isinstance(end, Real) for end in ends)
        low, high = ends if is_pair else (math.nan, math.nan)
        if not -math.inf < low <= high < math.inf:
            raise GaotError(f"The range of {key!r} must be two numbers, the lower first.")
        k = find_input(variables, key)
        variables[k] = replace(variables[k], low=float(low), high=float(high))
    return build_formula(variables[:-1], variables[-1], result, scope.steps)


def equation_name(text: str) -> str | None:
    """The left side of the last equation: EC2 in "k = 1 + sqrt(200/d); EC2 = 0.18*k"."""
    scope = Scope([], unknown="input")
    try:
        return scope.read_equations(text)[0]
    except GaotError:  # Left for the reading that knows the columns.
        return None


def chosen_columns(text: str) -> list[str]:
    """The text columns that an equation chooses by, as it spells them."""
    tokens = tokens_of(text)
    return list(
        dict.fromkeys(
            column.text
            for name, bracket, column in zip(tokens, tokens[1:], tokens[2:], strict=False)
            if name.kind == "name" and name.text.lower() == "if" and bracket.text in ("(", "[")
        )
    )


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

    An unknown constant becomes a step with the value 1, and is listed in `free_constants`. `texts`
    may be a DataFrame, by whose text columns an equation can choose.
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
        self.texts: Any = None
        self._flags: dict[Expr, Expr] = {}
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

    def reader(self, text: str, may_add_steps: bool = False) -> Reader:
        if not isinstance(text, str):
            raise GaotError(f"A formula must be text, not {type(text).__name__}.")
        flag = self._named_flag if may_add_steps else self._flag
        return Reader(text, self._meaning, self._meanings.__contains__, flag)

    def read_expression(self, text: str) -> Expr:
        reader = self.reader(text)
        expression = reader.expression()
        if reader.peek().kind != "end":
            reader.fail_unexpected()
        return Angles(self.inputs, self.steps).converted(expression)

    def read_equations(self, text: str) -> tuple[str | None, Expr]:
        """The last equation's left side, if any, and right side. Earlier ones become steps."""
        reader = self.reader(text, may_add_steps=True)
        if self._unknown == "constant":
            self._free_letters(text)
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

    def _free_letters(self, text: str) -> None:
        """In a*Depth^d the column is spelled out, which leaves its letter for a constant."""
        typed = {token.text for token in tokens_of(text) if token.kind in ("name", "quoted")}
        for v in filter(has_a_letter, self.inputs):
            is_spelled = any(names_meant(each, [v.name]) for each in typed - {v.symbol})
            if is_spelled and self._meanings.get(v.symbol) == Symbol(v.symbol):
                del self._meanings[v.symbol]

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

    def _named_flag(self, name: str, label: str) -> Expr:
        """A step for a label that is told by the absence of several others."""
        flag = self._flag(name, label)
        if isinstance(flag, Call) and flag.operator == "mul" and flag not in self._flags:
            self.steps.append(Step(self._new_symbol(label), flag))
            self._flags[flag] = Symbol(self.steps[-1].symbol)
        return self._flags.get(flag, flag)

    def _flag(self, name: str, label: str) -> Expr:
        labels = {v.category.column: v.category.known for v in self.inputs if v.category}
        if hasattr(self.texts, "columns"):
            table = self.texts.select_dtypes(exclude=["number", "bool", "datetime"])
            for key in (key for key in table if matching_names(name, [str(key)])):
                texts = sorted(set(map(label_text, table[key].dropna())) - {""}, reverse=True)
                spellings = {text.casefold(): text for text in texts}
                labels.setdefault(str(key), tuple(sorted(spellings.values())))
        found = matching_names(name, list(labels))
        column, known = (found[0], labels[found[0]]) if len(found) == 1 else (name, None)
        if known is None:
            self._take_as_text(name)
        elif ANY_OTHER not in known or label.casefold() in map(str.casefold, known):
            label = known_label(column, label, known)
            if flag := flag_among(self.inputs, column, label):
                return flag
        symbol = self._new_symbol(label if re.search("[A-Za-z]", label) else f"{column} {label}")
        closed = None if known is None or ANY_OTHER in known else known
        self.inputs[:] = with_flag(self.inputs, column, label, symbol, closed)
        return Symbol(symbol)

    def _take_as_text(self, name: str) -> None:
        """A name that nothing is known of becomes a text column."""
        bare = [v for v in self.inputs if v.name == name and not v.pieces]
        if bare and self._unknown == "error" and self.texts is not None:
            self.inputs.remove(bare[0])
            for key in (name, bare[0].symbol):
                self._meanings.pop(key, None)
        elif self._unknown != "input" or name in self._meanings:
            advice = f"To use a column of labels or codes, add {spell('categorical', [name])}."
            raise GaotError(f"{name} is not a text column among the inputs. {advice}")

    def _meaning(self, token: Token) -> Expr:
        name = token.text
        if name in self._meanings:
            return self._meanings[name]
        if any(v.category and v.category.column == name for v in self.inputs):
            raise GaotError(f'{name} holds text. Choose by it, as in if({name} = "text", a, b).')
        if self._unknown == "input":
            variable = name_variables([name])[0]
            self.inputs.append(replace(variable, symbol=self._new_symbol(name)))
            return self._meanings.setdefault(name, Symbol(self.inputs[-1].symbol))
        names = [v.name for v in self.inputs]
        # Case matters in a short name: c is not the column C.
        is_short = token.kind == "name" and len(name) <= 2
        if not is_short and len(found := matching_names(name, names)) == 1:
            return self._meanings[found[0]]
        if len(found := [each for each in names if abbreviates(name, each)]) == 1:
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
