"""A user's table as the measurements that a workbook checks its formula against."""

import numpy as np

from gaot.predicting import measured_values, predict_table
from gaot.tables.options import ReadOptions
from gaot.tables.reading import Source
from gaot.tables.selecting.rows import row_labels
from gaot_formulas import Formula
from gaot_formulas.exports import Validation


def read_validation(
    formula: Formula,
    source: Source,
    target: str | None = None,
    options: ReadOptions | None = None,
) -> tuple[Validation, list[str]]:
    """The rows in the formula's units, and lines that say what was read.

    `target` is the measured column, where its name is not that of the formula's output.
    """
    predictions = predict_table(formula, source, options)
    table = predictions.table
    measured = measured_values(formula, table, target, options)
    *lines, _ = predictions.summary()
    lines += [f"Measured: {measured.header}", *measured.remarks]
    texts = [name for name, column in table.columns.items() if column.is_text]
    labels = row_labels(table, texts, np.ones(len(table.rows), bool))
    name = "Label" if labels is None else str(labels.name)
    return Validation(predictions.X, measured.numbers, None, table.rows, labels, name), lines
