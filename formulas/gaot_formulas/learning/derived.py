"""Derived inputs, such as a water-binder ratio, as extra columns for any learner."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gaot_formulas.errors import GaotError
from gaot_formulas.expression import Symbol, symbols_in
from gaot_formulas.formula import Formula
from gaot_formulas.intervals import enclosure, obeys_trends
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.names.naming import has_a_letter
from gaot_formulas.parsing import Scope
from gaot_formulas.tape import needed_steps
from gaot_formulas.variable import Variable


def with_derived(data: TrainingData, definitions: Mapping[str, str]) -> TrainingData:
    """The data with a column for each definition, whose range holds over the whole box.

    A column gets the trend that keeps the trends of its own inputs true, so a learner that obeys
    `trends` column by column needs to know nothing more.
    """
    if not isinstance(definitions, Mapping):
        raise GaotError('derived must be a dict, such as {"wc": "Water / Cement"}.')
    scope = Scope(data.inputs, reserved=[data.output.symbol])
    columns, inputs, trends = [data.X], list(data.inputs), dict(data.trends)
    for name, text in definitions.items():
        letters = {v.symbol for v in (*inputs, data.output) if has_a_letter(v)}
        if name in set(scope.symbols()) - letters or name in (v.name for v in inputs):
            raise GaotError(f"The derived input {name} needs a name that no column has.")
        try:
            step = scope.define(name, scope.read_expression(text))
        except GaotError as error:
            raise GaotError(f"In the derived input {name}: {error}") from None
        if not symbols_in(step.expression):
            raise GaotError(f"The derived input {name} uses no column.")
        result = Symbol(step.symbol)
        formula = Formula(data.inputs, data.output, result, needed_steps(scope.steps, [result]))
        if (ends := enclosure(formula)) is None:
            ranges = ", ".join(f"{v.name} {v.low:g} to {v.high:g}" for v in formula.used_inputs)
            raise GaotError(
                f"The derived input {name} is not finite over all of its inputs' ranges "
                f"({ranges}); avoid dividing by, or taking ln of, what can be 0."
            )
        columns.append(formula.predict(data.X)[:, None])
        inputs.append(Variable(name, step.symbol, low=ends[0], high=ends[1]))
        if sign := _trend_of(formula, name, data.trends):
            trends[step.symbol] = sign
    return replace(
        data, X=np.hstack(columns), inputs=tuple(inputs), trends=trends, derived=tuple(scope.steps)
    )


def _trend_of(formula: Formula, name: str, trends: Mapping[str, int]) -> int:
    """The way the output must move with the derived input; 0 if either way will do."""
    involved = [v for v in formula.used_inputs if v.symbol in trends]
    for sign in (1, -1) if involved else ():
        wanted = {v.symbol: sign * trends[v.symbol] for v in involved}
        if obeys_trends(replace(formula, trends=wanted)):
            return sign
    if involved:
        raise GaotError(
            f"Whether the output rose or fell with the derived input {name}, it could break the "
            f"trend of {' or '.join(v.name for v in involved)}; leave out {name} or a trend."
        )
    return 0
