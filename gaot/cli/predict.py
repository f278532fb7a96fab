"""gaot predict"""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gaot.cli.common import TABLE_HELP, FormulaArgument
from gaot.options import Setting, kinds
from gaot.tables.options import ReadOptions
from gaot_formulas.errors import GaotError

if TYPE_CHECKING:
    from gaot.predicting.prediction import Predictions

_SHOWN_ROWS = 40
_CASE = Setting("the case", kinds.pairs(kinds.TEXT), {}, "Case", "W=200", "Typed values.")


def command(
    formula: FormulaArgument,
    table: Annotated[
        list[str],
        typer.Argument(metavar="TABLE", help=f"{TABLE_HELP} Or one case, as C=300 W=200 ..."),
    ],
    options: ReadOptions,
    out: Path | None,
    overwrite: bool,
) -> None:
    """Calculate a formula for each row of a table, or for values that you type.

    Without --out, the results are shown; sent to a file or a pipe, they are CSV.
    """
    from gaot.predicting.files import predictions_as_csv, write_predictions
    from gaot.predicting.prediction import predict_one, predict_table
    from gaot.report.folders import check_file
    from gaot.tables.writing import writable_suffix
    from gaot_formulas import Formula

    if all("=" in text for text in table) and not Path(table[0]).is_file():
        if out:
            raise GaotError("--out is for a table; the result for typed values is printed.")
        _print_one(predict_one(Formula.load(formula), _CASE.parse(table), options))
        return
    if len(table) > 1:
        raise GaotError(
            "Give one table, or values like W=200. Put quotes around names with spaces."
        )
    if out:
        writable_suffix(out)
        check_file(out, overwrite, [table[0], formula])
    predictions = predict_table(Formula.load(formula), table[0], options)
    typer.echo("\n".join(predictions.summary()), err=out is None)
    if out:
        write_predictions(predictions, out)
        typer.echo(f"Wrote {out}")
    elif sys.stdout.isatty():
        _print_rows(predictions)
    else:
        for block in predictions_as_csv(predictions):
            typer.echo(block.encode(), nl=False)


def _print_one(predictions: "Predictions") -> None:
    from gaot_formulas.names.unit_names import split_unit

    formula, (value,), (note,) = predictions.formula, predictions.values, predictions.notes
    if math.isnan(value):
        raise GaotError(f"{note}.")
    unit = f" {formula.output.unit}".rstrip()
    for remark in predictions.conversions:
        typer.echo(remark)
    typer.echo(f"{split_unit(formula.output.name)[0]} = {value:.6g}{unit}")
    if predictions.band and formula.band:
        (low,), (high,) = predictions.band
        typer.echo(f"{100 * formula.band.level:g}% band: {low:.4g} to {high:.4g}{unit}")
    if note:
        typer.echo(f"Warning: {note}.")


def _print_rows(predictions: "Predictions") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from gaot.predicting.files import new_headers

    shown = Table(box=box.SIMPLE_HEAD, show_edge=False)
    *numbers, note = new_headers(predictions)
    for header in ("Row", *numbers):
        shown.add_column(Text(header), justify="right")
    shown.add_column(note)
    for k, row in enumerate(predictions.table.rows[:_SHOWN_ROWS]):
        values = (column[k] for column in (predictions.values, *(predictions.band or ())))
        texts = ("" if math.isnan(value) else f"{value:.4g}" for value in values)
        shown.add_row(str(row), *texts, Text(predictions.notes[k]))
    Console().print(shown)
    rest = len(predictions.values) - _SHOWN_ROWS
    more = f"... and {rest:,} more. " if rest > 0 else ""
    typer.echo(f"{more}Add --out results.xlsx to save the results beside your own columns.")
