"""Reads an expression as a plain formula, however its constants happen to be arranged."""

import math
from collections import defaultdict
from typing import NamedTuple

from gaot_formulas.expression import Call, Expr, Number, Symbol
from gaot_formulas.shapes import is_call, operands, weighted


class NotPlain(ValueError):
    """The expression is outside the grammar."""


class Line(NamedTuple):
    """offset + Σ weight·part"""

    offset: float
    weights: dict[Expr, float]

    @property
    def is_of_inputs(self) -> bool:
        return all(isinstance(part, Symbol) or is_call(part, "min", "max") for part in self.weights)


class Product(NamedTuple):
    """scale·Π base^exponent"""

    scale: float
    exponents: dict[Expr, float]


def as_line(expression: Expr) -> Line:
    """With numbers multiplied through the sums."""
    offset, weights = 0.0, defaultdict[Expr, float](float)
    for weight, part in map(weighted, operands(expression, "add")):
        inner = Line(0.0, {part: 1.0})
        if isinstance(part, Number):
            inner = Line(part.value, {})
        elif is_call(part, "add"):
            inner = as_line(part)
        offset += weight * inner.offset
        for each, share in inner.weights.items():
            weights[each] += weight * share
    return Line(offset, dict(weights))


def as_product(expression: Expr) -> Product:
    """With exponents multiplied through the products."""
    scale, exponents = 1.0, defaultdict[Expr, float](float)
    for factor in operands(expression):
        base, exponent, *_ = *operands(factor, "pow"), Number(1.0)
        if not isinstance(exponent, Number):
            raise NotPlain
        inner = Product(1.0, {base: 1.0})
        if isinstance(base, Number):
            inner = Product(base.value, {})
        elif is_call(base, "mul", "pow"):
            inner = as_product(base)
        scale *= math.pow(inner.scale, exponent.value)
        for each, share in inner.exponents.items():
            exponents[each] += exponent.value * share
    return Product(scale, {base: exponent for base, exponent in exponents.items() if exponent})


def is_quantity(base: Expr) -> bool:
    """An input, a weighted sum of inputs, or a cap on a quantity."""
    if isinstance(base, Call) and base.operator in ("min", "max"):
        capped = (as_product(arg).exponents for arg in base.args)
        return all(is_quantity(each) for bases in capped for each in bases)
    line = as_line(base)
    return isinstance(base, Symbol) or (
        is_call(base, "add") and line.is_of_inputs and not line.offset
    )
