"""A finished formula as a form again, with a letter for each constant that the rows can settle."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from gaot.assessment.constants import tape_of, with_named_constants
from gaot_formulas import Formula, Step
from gaot_formulas.arrays import Floats
from gaot_formulas.constants import divisor_for
from gaot_formulas.exports.digits import digits
from gaot_formulas.exports.identifiers import symbols_of
from gaot_formulas.exports.text import TextPrinter, quoted
from gaot_formulas.expression import (
    Call,
    Expr,
    Number,
    Symbol,
    led_by_number,
    mul,
    symbols_in,
    walk,
    with_args,
    with_parts,
)
from gaot_formulas.parsing.tokens import tokens_of
from gaot_formulas.shapes import weighted
from gaot_formulas.tape import Tape, needed_steps

# Where two numbers do one job, as the 28 and the 32 in 32*(t/28)^0.2, the earlier role is refitted.
_ROLES = ("named", "exponent", "weight", "base", "factor", "offset", "other")
# The step of a central difference, and the share of a slope that is then beyond rounding error.
_STEP, _OWN_SHARE = 1e-5, 1e-5
_ROWS = 400


class Editable(NamedTuple):
    """`formula` has a step for each of the `constants`. Its `tables` are to be refitted too."""

    formula: Formula
    constants: Mapping[str, float]
    tables: frozenset[str]

    @property
    def text(self) -> str:
        """As `fit` takes a form."""
        formula, printer = self.formula, self._printer
        lines = [
            f"{step.symbol} = {printer.expression(step.value)}"
            for step in needed_steps(formula.steps, [formula.result])
            if step.symbol not in (*self.constants, *self.tables)
        ]
        result = printer.expression(formula.bounded_result)
        return "\n".join([*lines, f"{formula.output.symbol} = {result}"])

    @property
    def _printer(self) -> TextPrinter:
        tables = self.formula.tables
        names = {s: f"{s}[{quoted(tables[s].column)}]" for s in self.tables if s in tables}
        return TextPrinter({symbol: symbol for symbol in symbols_of(self.formula)} | names)

    def omissions(self) -> Iterator[tuple[str, str, str]]:
        """Each factor of the result and each term of a sum that can go: its line's symbol, its own
        text, and the text of the form without it."""
        formula = self.formula
        lines = {s.symbol: s.expression for s in formula.steps if s.symbol not in formula.tables}
        for line, whole in [(formula.output.symbol, formula.result), *lines.items()]:
            kinds = ("add", "mul") if whole is formula.result else ("add",)
            for node in (x for x in walk(whole) if isinstance(x, Call) and x.operator in kinds):
                parts = [arg for arg in node.args if symbols_in(arg) - self.constants.keys()]
                for part in parts if parts[1:] else ():
                    rest = with_args(node, *(arg for arg in node.args if arg is not part))
                    shown = weighted(part)[1] if weighted(part)[0] == -1 else part
                    without = _with_line(formula, line, with_parts(whole, {node: rest}))
                    yield line, self._printer.expression(shown), self._replace(formula=without).text


def _with_line(formula: Formula, symbol: str, expression: Expr) -> Formula:
    if symbol == formula.output.symbol:
        return replace(formula, result=expression)
    steps = (replace(s, expression=expression) if s.symbol == symbol else s for s in formula.steps)
    return replace(formula, steps=tuple(steps))


def editable(formula: Formula, X: pd.DataFrame) -> Editable:
    """Numbers that were typed stay numbers, as do reference values and simple exponents."""
    X = X.iloc[:: 1 + len(X) // _ROWS]
    named, fitted = with_named_constants(formula, X)
    tables = frozenset(fitted & named.tables.keys())
    steps = {s.symbol: s.expression for s in named.steps if s.symbol in fitted}
    constants = {symbol: x.value for symbol, x in steps.items() if isinstance(x, Number)}
    lines = fitted - tables - constants.keys()
    # Once through the tape, in which a typed x/100 becomes one number.
    tape = tape_of(named, lines)
    tape = tape_of(tape.to_formula(_values(tape)), lines)
    known = list(_slopes(tape_of(named, {*tables, *constants}), X).values())
    slopes, taken = _slopes(tape, X), symbols_of(named)
    letters = (f"a{k}" for k in count(1) if f"a{k}" not in taken)
    free = []
    for k in sorted(
        slopes,
        key=lambda k: (not tape.constants[k].linear, _ROLES.index(tape.constants[k].role), -k),
    ):
        if _is_independent(slopes[k], known):
            known.append(slopes[k])
            free.append(k)
    # Each free number is given a value of its own, by which it is then found in the formula.
    values, stand_ins, new = _values(tape), dict[Expr, Expr](), {}
    for k, letter in zip(sorted(free), letters, strict=False):
        value, symbol = values[k], Symbol(letter)
        divisor = divisor_for(value) if tape.constants[k].role in ("weight", "factor") else None
        values[k] = value * (1 + (k + 1) * 1e-9)
        stand_ins[Number(values[k])] = mul(np.sign(value), symbol**-1 if divisor else symbol)
        new[letter] = divisor or abs(value)
    marked = tape.to_formula(values)

    def lettered(expression: Expr) -> Expr:
        if not isinstance(expression, Call):
            return stand_ins.get(expression, expression)
        new = with_args(expression, *map(lettered, expression.args))
        # As codes write it: 1 + a*x.
        return led_by_number(new) if Number(1.0) in expression.args else new

    parts = [Step(letter, Number(value)) for letter, value in new.items()]
    parts += [replace(step, expression=lettered(step.expression)) for step in marked.steps]
    form = replace(marked, steps=tuple(parts), result=lettered(marked.result))
    return Editable(form, constants | new, tables)


def _values(tape: Tape) -> list[float]:
    return [tape.numbers[constant.slot] for constant in tape.constants]


def _slopes(tape: Tape, X: pd.DataFrame) -> dict[int, Floats]:
    """Of the predictions, by the position of each constant but the thresholds."""
    values, slopes = np.array(_values(tape)), {}
    for k in (k for k, constant in enumerate(tape.constants) if constant.role != "threshold"):
        step = _STEP * values * (np.arange(len(values)) == k)
        above, below = (tape.to_formula(list(values + by)).predict(X) for by in (step, -step))
        slopes[k] = np.nan_to_num(above - below)
    return slopes


def _is_independent(slope: Floats, others: list[Floats]) -> bool:
    basis = np.array([each / np.linalg.norm(each) for each in others if each.any()]).T
    own = slope - basis @ np.linalg.lstsq(basis, slope, _OWN_SHARE)[0] if basis.size else slope
    return bool(np.linalg.norm(own) > _OWN_SHARE * np.linalg.norm(slope))


def with_fixed(text: str, name: str, value: float) -> str:
    """The form with a number in place of that constant."""
    number = digits(value) if value >= 0 else f"({digits(value)})"
    for token in reversed(tokens_of(text)):
        if token[:2] == ("name", name):
            text = text[: token.position] + number + text[token.position + len(name) :]
    return text


def names_in(text: str) -> set[str]:
    return {token.text for token in tokens_of(text) if token.kind == "name"}
