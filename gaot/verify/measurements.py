"""A user's table as the measurements that a workbook checks its formula against."""

from dataclasses import replace
from os import PathLike

from gaot.predicting.prediction import predict_table
from gaot.tables.options import ReadOptions
from gaot_formulas import Formula, Variable
from gaot_formulas.exports import Validation
from gaot_formulas.expression import Symbol


def read_validation(
    formula: Formula,
    source: str | PathLike[str],
    target: str | None = None,
    options: ReadOptions | None = None,
) -> tuple[Validation, list[str]]:
    """The rows in the formula's units, and lines that say what was read.

    `target` is the measured column, where its name is not that of the formula's output.
    """
    predictions = predict_table(formula, source, options)
    # A formula that only repeats the measured column finds and converts it like any input.
    column = replace(formula.output, name=target or formula.output.name, symbol="measured")
    repeat = Formula(
        (column,), Variable("", "y"), Symbol(column.symbol), origin_format=formula.origin_format
    )
    measured = predict_table(repeat, source, options)
    *lines, _ = predictions.summary()
    lines += [f"Measured: {measured.inputs[0]}", *measured.conversions]
    return Validation(predictions.X, measured.values), lines
