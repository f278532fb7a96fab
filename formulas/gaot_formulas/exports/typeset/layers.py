"""Finds the weight matrices in a network's steps."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gaot_formulas.exports.identifiers import symbols_of
from gaot_formulas.expression import Call, Expr, Number, Symbol
from gaot_formulas.formula import Formula, Step

# Taller matrices would not leave room for two on a page.
_MAX_ROWS = 20
# A longer column of inputs would not fit a page at all.
_MAX_INPUTS = 40


class Layer(NamedTuple):
    """symbols = activation(weights · inputs + biases)"""

    symbols: list[str]
    activation: str
    weights: list[list[float]]
    inputs: list[str]
    biases: list[float]


def grouped_steps(formula: Formula) -> Iterator[Step | Layer]:
    """The steps in order, with the neurons of a layer together wherever they form a matrix."""
    order = {symbol: position for position, symbol in enumerate(symbols_of(formula))}
    for (layer, _), group in groupby(formula.steps, lambda step: (step.layer, step.activation)):
        steps = list(group)
        parts = -(-len(steps) // _MAX_ROWS)
        for k in range(parts):
            part = steps[k * len(steps) // parts : (k + 1) * len(steps) // parts]
            matrix = _as_layer(part, order) if layer and part[1:] else None
            yield from [matrix] if matrix else part


def _as_layer(steps: Sequence[Step], order: dict[str, int]) -> Layer | None:
    rows = [row for step in steps if (row := _weights(step.expression)) is not None]
    inputs = sorted({symbol for row in rows for symbol in row if symbol}, key=order.__getitem__)
    symbols = [step.symbol for step in steps]
    if len(rows) < len(steps) or not 0 < len(inputs) <= _MAX_INPUTS or set(inputs) & set(symbols):
        return None
    weights = [[row.get(symbol, 0.0) for symbol in inputs] for row in rows]
    return Layer(symbols, steps[0].activation, weights, inputs, [row.get("", 0.0) for row in rows])


def _weights(expression: Expr) -> dict[str, float] | None:
    """The weight of each symbol, with the bias under "", or None if it is no weighted sum."""
    match expression:
        case Call("add", args):
            terms = args
        case _:
            terms = (expression,)
    weights = {}
    for term in terms:
        match term:
            case Number(value):
                weights[""] = value
            case Symbol(name):
                weights[name] = 1.0
            case Call("mul", (Number(value), Symbol(name))):
                weights[name] = value
    return weights if len(weights) == len(terms) else None
