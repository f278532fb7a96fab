"""The factors of a formula that reads like a clause of a design code, found from its structure.

Such a result is a sum of a few products, in which each factor is a function of one quantity.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.evaluation import evaluate
from gaot_formulas.exports.legend import plain_name, titled
from gaot_formulas.exports.text import TextPrinter
from gaot_formulas.expression import Call, Expr, Number, Symbol, mul, substitute, symbols_in, walk
from gaot_formulas.formula import Formula
from gaot_formulas.intervals import enclosure
from gaot_formulas.round_values import is_wide, round_values
from gaot_formulas.shapes import is_call, operands, weighted

# Stands for the quantity in a factor's shape. No input or step can have this name.
ARGUMENT = Symbol("#")
_BARE = (ARGUMENT, ARGUMENT**-1)
_MOST_PRODUCTS = 3
_MOST_DIGITS = 8
# A step of a table with over this share of the factor's whole change is cut in up to so many.
_STEEP, _FINER = 0.4, 5


@dataclass(frozen=True, eq=False)
class Factor:
    """`shape` is a function of ARGUMENT, and `arguments` are round values for a look-up table.

    name: the factor's symbol or, if it has none, its expression.
    quantity: the heading of the arguments.
    definition: the factor and its quantity in full.
    """

    name: str
    quantity: str
    definition: str
    shape: Expr
    arguments: Floats

    def __call__(self, arguments: Floats) -> Floats:
        return evaluate(self.shape, {ARGUMENT.name: arguments})

    @property
    def decimals(self) -> int | None:
        """For four digits of the table's largest value; None if it needs exponents."""
        sizes = np.abs(self(self.arguments))
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        powers = np.floor(np.log10([sizes.min(), sizes.max()] if len(sizes) else [1, 1]))
        # A power of a wide range is read for its small values too.
        decimals = max(0, 3 - powers[1], 2 - powers[0] if self.is_wide else 0)
        return int(decimals) if max(decimals, powers[1]) < _MOST_DIGITS else None

    @property
    def is_wide(self) -> bool:
        """Whether the arguments need a logarithmic axis."""
        return is_wide(self.arguments[0], self.arguments[-1])


class _TangledError(Exception):
    """Some factor is no function of one quantity, so tables of the rest would mislead."""


def factors_of(formula: Formula, columns: Mapping[str, Floats] | None = None) -> list[Factor]:
    """Those that have a curve to show, which a bare quantity and a label have not.

    `columns` has measured rows by symbol. They give the range of a quantity of several inputs.
    """
    steps = {step.symbol: step.value for step in formula.steps}
    terms = [term for term in operands(_unbounded(formula.result), "add") if symbols_in(term)]
    if len(terms) > _MOST_PRODUCTS or any(step.layer for step in formula.steps):
        return []
    try:
        found = dict.fromkeys(each for term in terms for each in _product(term, steps))
    except _TangledError:
        return []
    values = dict(columns or {})
    for symbol, value in steps.items() if columns else ():
        values[symbol] = evaluate(value, values)
    labels = {v.symbol for v in formula.inputs if v.category}
    factors = (
        _factor(formula, name, quantity, shape, values)
        for name, quantity, shape in found
        if symbols_in(quantity) - labels
    )
    return [factor for factor in factors if len(factor.arguments) > 1]


def _unbounded(result: Expr) -> Expr:
    """Without a floor or ceiling that was typed as a part of it."""
    if isinstance(result, Call) and result.operator in ("min", "max"):
        inner, *others = [arg for arg in result.args if symbols_in(arg)] or [Number(0.0)]
        return result if others else _unbounded(inner)
    return result


def _product(term: Expr, steps: Mapping[str, Expr]) -> Iterator[tuple[str, Expr, Expr]]:
    """The name, quantity and shape of each factor. Unnamed parts of one quantity are one factor."""
    unnamed: dict[Expr, Expr] = {}
    for part in filter(symbols_in, operands(term)):
        # A named divisor is shown as it was named.
        base = next((Symbol(s) for s in symbols_in(part) if part == Symbol(s) ** -1), part)
        if isinstance(base, Symbol) and base.name in steps:
            yield from _named(base.name, steps)
        else:
            quantity, shape = _separated(part)
            _check_quantity(quantity, steps)
            unnamed[quantity] = mul(unnamed.get(quantity, 1), shape)
    yield from (("", quantity, shape) for quantity, shape in unnamed.items() if shape not in _BARE)


def _named(name: str, steps: Mapping[str, Expr]) -> Iterator[tuple[str, Expr, Expr]]:
    """The step as one factor or, if it is a product of factors itself, those."""
    quantity, shape = _separated(steps[name])
    is_product = is_call(quantity, "mul") and weighted(shape)[1] == ARGUMENT
    if is_product and (inner := list(_product(quantity, steps))):
        yield from inner
    elif not (shape == ARGUMENT and _is_algebraic(quantity, steps)):
        _check_quantity(quantity, steps)
        yield name, quantity, shape


def _separated(node: Expr) -> tuple[Expr, Expr]:
    """The smallest part through which alone it depends on any symbol, and the function of that."""
    if not (isinstance(node, Call) and symbols_in(node)):
        return node, ARGUMENT
    parts = {arg: _separated(arg) for arg in node.args if symbols_in(arg)}
    quantity, *others = {quantity for quantity, _ in parts.values()}
    if not others:
        shapes = (parts[arg][1] if arg in parts else arg for arg in node.args)
        return quantity, Call(node.operator, tuple(shapes))
    constants = tuple(arg for arg in node.args if arg not in parts)
    if not (constants and node.operator in ("add", "mul")):
        return node, ARGUMENT
    varying = tuple(arg for arg in node.args if arg in parts)
    return Call(node.operator, varying), Call(node.operator, (*constants, ARGUMENT))


def _check_quantity(quantity: Expr, steps: Mapping[str, Expr]) -> None:
    mentions = sum(isinstance(node, Symbol) for node in walk(quantity))
    if mentions > len(symbols_in(quantity)) or not _is_algebraic(quantity, steps):
        raise _TangledError


def _is_algebraic(node: Expr, steps: Mapping[str, Expr]) -> bool:
    """Whether it and the steps in it hold only sums, products and fixed powers."""
    if isinstance(node, Symbol):
        return node.name not in steps or _is_algebraic(steps[node.name], steps)
    if not (isinstance(node, Call) and symbols_in(node)):
        return True
    is_power = node.operator == "pow" and not symbols_in(node.args[1])
    is_plain = is_power or node.operator in ("add", "mul")
    return is_plain and all(_is_algebraic(arg, steps) for arg in node.args)


def _factor(
    formula: Formula, name: str, quantity: Expr, shape: Expr, values: Mapping[str, Any]
) -> Factor:
    text = TextPrinter().expression
    expression = text(substitute(shape, {ARGUMENT.name: quantity}))
    definition, heading = f"{name} = {expression}" if name else expression, text(quantity)
    pieces = []
    if variable := next((v for v in formula.inputs if Symbol(v.symbol) == quantity), None):
        heading, pieces = titled(variable), variable.pieces
        if (meaning := plain_name(variable)) != variable.symbol:
            heading = heading.replace(meaning, f"{meaning} {variable.symbol}", 1)
    for step in (step for step in formula.steps if Symbol(step.symbol) == quantity):
        definition += f", where {step.symbol} = {text(step.value)}"
    pieces = pieces or _range(formula, quantity, values)
    arguments = [_arguments(shape, low, high) for low, high in pieces if low < high]
    return Factor(name or expression, heading, definition, shape, np.concatenate([[], *arguments]))


def _arguments(shape: Expr, low: float, high: float) -> Floats:
    """Round values, with finer ones in any step that would hide the bend of the curve."""
    coarse = round_values(low, high)
    with np.errstate(invalid="ignore"):
        rises = np.abs(np.diff(evaluate(shape, {ARGUMENT.name: coarse})))
    steep = np.flatnonzero(rises > _STEEP * rises.sum())
    fine = (round_values(coarse[k], coarse[k + 1], _FINER) for k in steep)
    return np.unique(np.concatenate([coarse, *fine]))


def _range(
    formula: Formula, quantity: Expr, values: Mapping[str, Any]
) -> list[tuple[float, float]]:
    """Over the rows or, without any, over the valid ranges of the inputs; empty if unknown."""
    seen = evaluate(quantity, values) if values else np.zeros(0)
    if len(seen := seen[np.isfinite(seen)]):
        return [(float(seen.min()), float(seen.max()))]
    ends = enclosure(replace(formula, result=quantity))
    return [ends] if ends else []
