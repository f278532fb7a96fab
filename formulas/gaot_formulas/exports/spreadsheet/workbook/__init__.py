"""The calculation workbook: four sheets of live formulas, with no macros."""

import tempfile
from io import BytesIO
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from gaot_formulas.errors import GaotError
from gaot_formulas.exports.legend import titled
from gaot_formulas.exports.spreadsheet.workbook.about import write_about
from gaot_formulas.exports.spreadsheet.workbook.batch import write_batch
from gaot_formulas.exports.spreadsheet.workbook.calculator import write_calculator
from gaot_formulas.exports.spreadsheet.workbook.measurements import write_validation
from gaot_formulas.exports.spreadsheet.workbook.model import Model
from gaot_formulas.exports.spreadsheet.workbook.rows import example_rows, measured_rows
from gaot_formulas.exports.spreadsheet.workbook.sharing import with_shared_formulas
from gaot_formulas.exports.spreadsheet.workbook.sheet import Sheet, styles
from gaot_formulas.exports.validation import Validation
from gaot_formulas.formula import Formula


def render(formula: Formula, validation: Validation | None = None, batch: Any = None) -> bytes:
    """`batch` holds rows for the Batch sheet, the first of which the Calculator shows too."""
    model = Model(formula)
    measured = None if validation is None else measured_rows(model, validation)
    examples = example_rows(model, batch, measured)
    contents = ""
    if measured and measured.rows.count:
        contents = (
            f"This workbook holds your measurements ({measured.rows.count:,} rows, on the"
            " Validation sheet): whoever gets the file gets them too."
        )
    file = BytesIO()
    try:
        # Rows go to disk as they are written, so each sheet must be written from the top down.
        with (
            tempfile.TemporaryDirectory(prefix="gaot-", ignore_cleanup_errors=True) as folder,
            xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder}) as book,
        ):
            book.set_properties({"title": f"Formula for {titled(formula.output)}"})
            formats = styles(book, _number_format(formula))
            write_calculator(Sheet(book, "Calculator", formats), model, examples, contents)
            write_batch(Sheet(book, "Batch", formats), model, examples)
            write_validation(Sheet(book, "Validation", formats), model, measured)
            write_about(Sheet(book, "About", formats), model, formula, contents)
    except (OSError, FileCreateError) as error:
        cause = error.args[0] if isinstance(error, FileCreateError) else error
        raise GaotError(
            f"Cannot write the workbook's rows to the temporary folder: {cause.strerror or cause}."
        ) from None
    return with_shared_formulas(file)


def _number_format(formula: Formula) -> str:
    """Enough decimals for four digits of the largest result, and for two of the smallest."""
    ends = (formula.output.low, formula.output.high)
    if ends[0] is None or ends[1] is None:
        return "General"
    largest = max(abs(ends[0]), abs(ends[1]))
    powers = [int(f"{size:e}".partition("e")[2]) for size in (largest, max(ends[0], 0) or largest)]
    decimals = max(3 - powers[0], 1 - powers[1], 0)
    return "0.000E+00" if decimals > 7 or powers[0] > 8 else f"{0:.{decimals}f}"
