"""A look-up table for each factor of a formula, as the report and the workbook show it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.evaluation import evaluate
from gaot_formulas.exports.legend import plain_name, titled
from gaot_formulas.exports.text import TextPrinter
from gaot_formulas.expression import Expr, Symbol, substitute
from gaot_formulas.factors import ARGUMENT, Factor, factors_of
from gaot_formulas.formula import Formula
from gaot_formulas.intervals import enclosure
from gaot_formulas.round_values import is_wide, round_values

_MOST_DIGITS = 8
# A step of a table with over this share of the factor's whole change is cut in up to so many.
_STEEP, _FINER = 0.4, 5


@dataclass(frozen=True, eq=False)
class Lookup:
    """`shape` is a function of ARGUMENT, and `arguments` are round values of the quantity.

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


def lookups_of(formula: Formula, columns: Mapping[str, Floats] | None = None) -> list[Lookup]:
    """`columns` has measured rows by symbol, which give the range of a quantity that is no input.

    A factor whose quantity has no known range gets no table.
    """
    if not (factors := factors_of(formula)):
        return []
    values = dict(columns or {})
    for step in formula.steps if columns else ():
        values[step.symbol] = evaluate(step.value, values)
    lookups = (_lookup(formula, factor, values) for factor in factors)
    return [lookup for lookup in lookups if len(lookup.arguments) > 1]


def _lookup(formula: Formula, factor: Factor, values: Mapping[str, Floats]) -> Lookup:
    name, quantity, shape = factor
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
    arguments = [_arguments(shape, low, high) for low, high in pieces if 0 < high - low < np.inf]
    return Lookup(name or expression, heading, definition, shape, np.concatenate([[], *arguments]))


def _arguments(shape: Expr, low: float, high: float) -> Floats:
    """Round values, with finer ones in any step that would hide the bend of the curve."""
    coarse = round_values(low, high)
    with np.errstate(invalid="ignore"):
        rises = np.abs(np.diff(evaluate(shape, {ARGUMENT.name: coarse})))
    steep = np.flatnonzero(rises > _STEEP * rises.sum())
    fine = (round_values(coarse[k], coarse[k + 1], _FINER) for k in steep)
    return np.unique(np.concatenate([coarse, *fine]))


def _range(
    formula: Formula, quantity: Expr, values: Mapping[str, Floats]
) -> list[tuple[float, float]]:
    """Over the rows or, without any, over the valid ranges of the inputs; empty if unknown."""
    seen = evaluate(quantity, values) if values else np.zeros(0)
    if len(seen := seen[np.isfinite(seen)]):
        return [(float(seen.min()), float(seen.max()))]
    ends = enclosure(replace(formula, result=quantity))
    return [ends] if ends else []
