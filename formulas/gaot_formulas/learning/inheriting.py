"""What a corrected formula keeps of the one that it corrects."""

from collections.abc import Mapping
from dataclasses import replace

from gaot_formulas.formula import Formula
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.unit_names import same_unit


def inheriting(data: TrainingData, base: Formula, columns: Mapping[str, str]) -> TrainingData:
    """With the base's ranges, trends and bounds, except where the user or the rows say otherwise.

    `columns` maps the symbols of the base's inputs to those of the data, which has the same units.
    """
    theirs = {columns[v.symbol]: v for v in base.inputs if v.symbol in columns}
    inputs = []
    for own in data.inputs:
        ends = [end for v in (own, theirs.get(own.symbol, own)) for end in (v.low, v.high)]
        known = [end for end in ends if end is not None]
        inputs.append(replace(own, low=min(known), high=max(known)))
    trends = {columns[s]: sign for s, sign in base.trends.items() if s in columns}
    data = replace(data, inputs=tuple(inputs), trends={**trends, **data.trends})
    if data.limits is None or not same_unit(base.output.unit, data.output.unit):
        return data
    # A bound that the measurements pass belongs to a part, such as a size factor of at most 2.
    # An end that is not the piled one was given by the user, and stays.
    if data.floor == data.piled[0] and base.floor is not None and base.floor <= data.y.min():
        data = replace(data, floor=base.floor, piled=(None, data.piled[1]))
    if data.ceiling == data.piled[1] and base.ceiling is not None and base.ceiling >= data.y.max():
        data = replace(data, ceiling=base.ceiling, piled=(data.piled[0], None))
    return data
