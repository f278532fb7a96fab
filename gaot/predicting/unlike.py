"""The rows of a table whose inputs, taken together, are unlike those that were tested."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gaot.predicting.inputs import Values, input_values
from gaot.tables.options import ReadOptions
from gaot.tables.reading.table import Table
from gaot_formulas.arrays import Flags
from gaot_formulas.errors import GaotError
from gaot_formulas.expression import Symbol
from gaot_formulas.formula import Formula
from gaot_formulas.region import Region
from gaot_formulas.variable import Variable


def unlike_rows(
    formula: Formula, table: Table, options: ReadOptions, used: Mapping[Variable, Values]
) -> Flags:
    """An input that the formula does not use counts too, in the rows that give it in range."""
    flags = np.zeros(len(table.rows), bool)
    if not (region := Region.in_formula(formula)):
        return flags
    needed = {v.symbol: values.numbers for v, values in used.items()}
    given, taken = dict(needed), {values.header for values in used.values()}
    for v in formula.inputs:
        if v.symbol in region.symbols and v not in used:
            with suppress(GaotError):
                alone = replace(formula, steps=(), result=Symbol(v.symbol))
                read = input_values(alone, table, options)[v]
                if read.header not in taken and v.pieces:
                    given[v.symbol] = np.where(v.outside(read.numbers), np.nan, read.numbers)
    for columns in [needed, given][len(given) == len(needed) :]:
        if rule := region.likeness(columns):
            flags |= rule.unlike(columns)
    return flags
