"""Other ways to write a formula, whose constants are of ordinary size and mean something."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.constants import oddness, significant_digits
from gaot_formulas.evaluation import evaluate
from gaot_formulas.expression import (
    Call,
    Expr,
    Number,
    Symbol,
    add,
    call,
    mul,
    power,
    symbols_in,
    walk,
)
from gaot_formulas.formula import Formula
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.rounding.short_numbers import plain_values, round_value
from gaot_formulas.shapes import is_call, operands, weighted
from gaot_formulas.simplifying import simplify

# Bases such as Abrams' 8.2 are read as they are. These are bounds on the size of their logarithm.
_READABLE_BASES = (0.5, 7.0)
_NEARLY_SIMPLE = 0.01
_EXPONENTS_OF_LAWS = (0.5, *range(1, 13))
_ENDLESS_DIGITS = 10
_MOST_REFERENCES = 12
_SAMPLE_ROWS = 2000


class _Reference(NamedTuple):
    """A product rewritten around a reference value, which the constant `number` holds."""

    old: Expr
    new: Expr
    number: float


class Restater:
    """Changes only what is being fitted, and only to forms that `accepts` allows."""

    def __init__(
        self,
        data: TrainingData,
        keep_steps: Collection[str | None],
        accepts: Callable[[Formula], bool],
    ) -> None:
        self._data, self._accepts = data, accepts
        self._kept = {*keep_steps, *(variable.symbol for variable in data.inputs)}

    def simplified(self, formula: Formula, is_rounded: bool = False) -> Formula:
        return simplify(
            formula,
            is_rounded,
            keep_references=is_rounded,
            keep_steps=self._kept,
            may_widen=True,
            accepts=self._accepts,
        )

    def with_simple_exponents(self, formula: Formula) -> Formula:
        """With 3 for 3.0000074, and 1 for x^0.00002. The other constants need refitting."""
        changes: dict[Expr, Expr] = {}
        for node in self._nodes(formula):
            base, *exponent = operands(node, "pow")
            for value in (e.value for e in exponent if isinstance(e, Number)):
                simple = (v for _, v in plain_values(value, "exponent"))
                near = next((v for v in simple if abs(v - value) < _NEARLY_SIMPLE), value)
                changes[node] = power(base, near) if near else Number(1.0)
        return self.simplified(self._changed(formula, changes))

    def with_a_short_factor(self, law: Formula) -> Formula:
        """With 2083.333 for the 2083.3333333333 before an exact product, where nothing cancels."""
        weight, rest = weighted(law.result)
        if significant_digits(weight) < _ENDLESS_DIGITS or not symbols_in(rest):
            return law
        # Seven digits keep the law within one part in a million.
        return self._changed(law, {law.result: float(f"{weight:.7g}") * rest})

    def with_exponentials(self, formula: Formula, is_exact: bool) -> Formula:
        """With exp(-0.04·W) for 0.96^W; but exact compound interest stays 1.05^t."""
        for node in reversed(self._nodes(formula)):
            base, *exponent = operands(node, "pow")
            if not (exponent and isinstance(base, Number) and base.value > 0 and symbols_in(node)):
                continue
            rate = math.log(base.value) or 1.0
            if is_exact:
                is_wanted = min(_digits(rate), _digits(1 / rate)) < _digits(base.value)
            else:
                is_wanted = not _READABLE_BASES[0] < abs(rate) < _READABLE_BASES[1]
            if is_wanted and base.value != 1:
                growth = call("exp", mul(rate, *exponent))
                restated = self.simplified(self._changed(formula, {node: growth}))
                formula = restated if self._accepts(restated) else formula
        return formula

    def with_references(self, formula: Formula) -> tuple[Formula, set[float]]:
        """With 0.12/(W/200)^3.5 for 1.4e7/W^3.5, oddest constant first; and the numbers to keep."""
        numbers: set[float] = set()
        for _ in range(0 if _is_law(formula) else _MOST_REFERENCES):
            products = [n for n in self._nodes(formula) if is_call(n, "mul")]
            odd = [product for product in products if oddness(weighted(product)[0])]
            values = self._values(formula) if odd else {}
            options = [option for product in odd for option in _references(product, values)]
            for old, new, number in sorted(options, key=_merit):
                if self._accepts(restated := self._changed(formula, {old: new})):
                    formula, numbers = restated, numbers | {number}
                    break
            else:
                break
        return formula, numbers

    def _nodes(self, formula: Formula) -> list[Expr]:
        parts = {None: formula.result} | {step.symbol: step.expression for step in formula.steps}
        return [n for symbol, part in parts.items() if symbol not in self._kept for n in walk(part)]

    def _changed(self, formula: Formula, changes: Mapping[Expr, Expr]) -> Formula:
        def changed(node: Expr) -> Expr:
            node = changes.get(node, node)
            return call(node.operator, *map(changed, node.args)) if isinstance(node, Call) else node

        steps = (
            step
            if step.symbol in self._kept
            else replace(step, expression=changed(step.expression))
            for step in formula.steps
        )
        result = formula.result if None in self._kept else changed(formula.result)
        return replace(formula, steps=tuple(steps), result=result)

    def _values(self, formula: Formula) -> dict[str, Floats]:
        rows = self._data.X[:: len(self._data.X) // _SAMPLE_ROWS + 1]
        values = {variable.symbol: rows[:, k] for k, variable in enumerate(self._data.inputs)}
        for step in formula.steps:
            values[step.symbol] = evaluate(step.value, values)
        return values


def _digits(value: float) -> int:
    return significant_digits(float(f"{value:.6g}"))


def _is_law(formula: Formula) -> bool:
    """One product of whole powers and square roots, whose constant is a physical one."""
    exponents = (operands(factor, "pow")[1:] for factor in operands(formula.result))
    bases = (operands(factor, "pow")[0] for factor in operands(formula.result))
    is_product = not any(is_call(base, "exp") or _is_fitted_sum(base) for base in bases)
    return is_product and all(
        isinstance(exponent, Number) and abs(exponent.value) in _EXPONENTS_OF_LAWS
        for raised in exponents
        for exponent in raised
    )


def _is_fitted_sum(node: Expr) -> bool:
    """Unlike the D - d of a law, it has constants."""
    terms = operands(node, "add")
    return len(terms) > 1 and any(abs(weighted(term)[0]) != 1 for term in terms)


def _merit(option: _Reference) -> tuple[float, float]:
    """The greatest gain in ordinariness first, and of equal ones the constant nearest to 1."""
    old, new = (weighted(product)[0] for product in option[:2])
    return oddness(new) - oddness(old), abs(math.log(abs(new)))


def _references(product: Expr, values: Mapping[str, Floats]) -> Iterator[_Reference]:
    """The ways to make a product's constant less odd, by restating one factor."""
    weight, rest = weighted(product)
    factors = operands(rest)
    for k, factor in enumerate(factors):
        for scale, restated, number in _around_a_reference(factor, values):
            new = weight * scale
            if 0 < abs(new) < math.inf and oddness(new) <= max(oddness(weight) - 1, 0):
                yield _Reference(
                    product, mul(new, *factors[:k], restated, *factors[k + 1 :]), number
                )


def _around_a_reference(
    factor: Expr, values: Mapping[str, Floats]
) -> Iterator[tuple[float, Expr, float]]:
    """The factor as a number times one in x/r, or in x - r; and the constant that holds r."""
    base, exponent, *_ = *operands(factor, "pow"), None
    if is_call(factor, "exp"):
        terms = operands(operands(factor, "exp")[0], "add")
        for k, (rate, variable) in enumerate(map(weighted, terms)):
            if isinstance(variable, Symbol):
                origin = round_value(values[variable.name])
                shifted = add(*terms[:k], rate * (variable - origin), *terms[k + 1 :])
                yield float(np.exp(rate * origin)), call("exp", shifted), -origin
    if exponent is None and is_call(base, "add"):
        exponent = Number(1.0)
    if not isinstance(exponent, Number):
        return
    # In W^5 + c or a power of it, it is W that has a reference value.
    first, last, *others = *operands(base, "add"), None
    if isinstance(last, Number) and others == [None] and is_call(first, "pow", "exp"):
        for scale, inner, number in _around_a_reference(first, values):
            if 0 < scale < math.inf:
                outer = float(np.power(scale, exponent.value))
                yield outer, power(inner + last.value / scale, exponent), number
    if is_call(factor, "add"):
        yield from _scaled_down(factor)
    # A round value of an exponential is no value of anything that was measured.
    if any(is_call(part, "exp") for part in walk(base)):
        return
    sizes = evaluate(base, values)
    sizes = np.abs(sizes) if exponent.value.is_integer() else sizes
    if abs(exponent.value) != 1 and weighted(base)[0] == 1 and sizes.min() >= 0 and sizes.max() > 0:
        sizes = sizes[sizes > 0]
        # A small x is multiplied instead, so that the number printed is round either way.
        number = 1 / round_value(sizes) if np.median(sizes) >= 1 else round_value(1 / sizes)
        yield float(np.power(number, -exponent.value)), power(number * base, exponent), number


def _scaled_down(total: Expr) -> Iterator[tuple[float, Expr, float]]:
    """a + 160000·b^2 as 1e5·(1e-5·a + 1.6·b^2), if only a bare input is left with an odd weight."""
    parts = [weighted(term) for term in operands(total, "add")]
    scale = 10.0 ** math.floor(math.log10(max(abs(weight) for weight, _ in parts)))
    if all(isinstance(rest, Symbol) or not oddness(weight / scale) for weight, rest in parts):
        yield scale, add(*(mul(weight / scale, rest) for weight, rest in parts)), math.nan
