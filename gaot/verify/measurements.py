"""A user's table as the measurements that a workbook checks its formulas against."""

from collections.abc import Sequence

from gaot.predicting import measured_values
from gaot.predicting.inputs import labels_in, measured_column
from gaot.predicting.prediction import predict_each, reading_of
from gaot.tables.options import ReadOptions
from gaot.tables.reading import Source
from gaot_formulas import Formula, GaotError
from gaot_formulas.errors import spell
from gaot_formulas.exports import Validation


def read_validations(
    formulas: Sequence[Formula],
    source: Source,
    target: str | None = None,
    options: ReadOptions | None = None,
) -> tuple[list[Validation | None], list[str]]:
    """For each formula the rows in its units, and lines that say what was read.

    `target` is the measured column, where its name is not that of the formula's output. Of several
    results, one that the table lacks has None.
    """
    options = options or ReadOptions()
    if target and formulas[1:]:
        example = spell("symbols", {target: formulas[0].output.symbol})
        raise GaotError(f"With several results, say whose column it is: {example}.", "target")
    each = predict_each(formulas, source, options, share_units=False)
    table, lines = each[0].table, reading_of(each)
    labels = labels_in(table)
    name = "Label" if labels is None else str(labels.name)
    validations: list[Validation | None] = []
    for number, predictions in enumerate(each, 1):
        formula = predictions.formula
        try:
            header = measured_column(formula, table, target, options)
        except GaotError:
            if number == len(each) and not any(validations):
                raise
            lines.append(f"No column holds {formula.output.name}, so it is not compared.")
            validations.append(None)
            continue
        measured = measured_values(formula, table, header, options)
        lines += [f"Measured: {measured.header}", *measured.remarks]
        validations.append(
            Validation(predictions.X, measured.numbers, None, table.rows, labels, name)
        )
    return validations, lines
