"""gaot predict"""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gaot.cli.common import FORMULA_HELP, TABLE_HELP
from gaot.options import Setting, kinds
from gaot.tables.options import ReadOptions
from gaot_formulas.errors import GaotError

if TYPE_CHECKING:
    from gaot.predicting.prediction import Predictions

_SHOWN_ROWS = 40
_CASE = Setting("the case", kinds.pairs(kinds.TEXT), {}, "Case", "W=200", "Typed values.")


def command(
    formula: Annotated[
        str, typer.Argument(metavar="FORMULA...", help=f"{FORMULA_HELP} Several may be given.")
    ],
    table: Annotated[
        list[str],
        typer.Argument(metavar="TABLE", help=f"{TABLE_HELP} Or one case, as C=300 W=200 ..."),
    ],
    options: ReadOptions,
    out: Path | None,
    overwrite: bool,
) -> None:
    """Calculate formulas for each row of a table, or for values that you type.

    Without --out, the results are shown; sent to a file or a pipe, they are CSV.
    """
    from gaot.predicting.files import predictions_as_csv, write_predictions
    from gaot.predicting.prediction import predict_case, predict_each, summary_of
    from gaot.report.folders import check_file
    from gaot.tables.writing import writable_suffix
    from gaot_formulas.sources import formula_files, is_formula_source, load_formulas

    sources = [formula]
    while table[1:] and is_formula_source(table[0]):
        sources.append(table.pop(0))
    if all("=" in text for text in table) and not Path(table[0]).is_file():
        if out:
            raise GaotError("--out is for a table; the result for typed values is printed.")
        _print_case(predict_case(load_formulas(sources), _CASE.parse(table), options))
        return
    if len(table) > 1:
        raise GaotError(
            f"{table[0]!r} is not a formula. After the formulas, give one table, or values like "
            "W=200. Put quotes around names with spaces."
        )
    files = [file for source in sources for file in formula_files(source)]
    if out:
        writable_suffix(out)
        check_file(out, overwrite, [table[0], *files])
    each = predict_each(load_formulas(files), table[0], options)
    typer.echo("\n".join(summary_of(each)), err=out is None)
    if out:
        write_predictions(each, out)
        typer.echo(f"Wrote {out}")
    elif sys.stdout.isatty():
        _print_rows(each)
    else:
        for block in predictions_as_csv(each):
            typer.echo(block.encode(), nl=False)


def _texts(predictions: "Predictions", row: int) -> list[str]:
    """The result and the edges of its band, with the digits that the band justifies."""
    from gaot_formulas.precision import shown

    formula, value = predictions.formula, float(predictions.values[row])
    if math.isnan(value):
        return [""] * (3 if predictions.band else 1)
    if not predictions.band:
        return [f"{value:.6g}"]
    return [shown(formula, x, value) for x in (value, *(e[row] for e in predictions.band))]


def _print_case(each: Sequence["Predictions"]) -> None:
    from gaot_formulas.exports.legend import band_level, plain_name

    if all(math.isnan(predictions.values[0]) for predictions in each):
        raise GaotError(f"{each[0].notes[0]}.")
    for remark in dict.fromkeys(remark for p in each for remark in p.conversions):
        typer.echo(remark)
    for predictions in each:
        formula, (value, *edges) = predictions.formula, _texts(predictions, 0)
        name, unit = plain_name(formula.output), f" {formula.output.unit}".rstrip()
        indent = "  " * (len(each) > 1)
        typer.echo(f"{name} = {value}{unit}" if value else f"{name} has no result")
        if value and formula.band:
            typer.echo(f"{indent}{band_level(formula.band)} band: {' to '.join(edges)}{unit}")
        if note := predictions.notes[0]:
            typer.echo(f"{indent}Warning: {note}.")
    if any(math.isnan(predictions.values[0]) for predictions in each):
        raise typer.Exit(1)


def _print_rows(each: Sequence["Predictions"]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from gaot.predicting.inputs import labels_in
    from gaot_formulas.exports.legend import band_level, one_line, plain_name, titled

    table, shown = each[0].table, Table(box=box.SIMPLE_HEAD, show_edge=False)
    labels = labels_in(table)
    shown.add_column("Row", justify="right")
    if labels is not None:
        shown.add_column(Text(one_line(str(labels.name))))
    for formula in (predictions.formula for predictions in each):
        shown.add_column(Text(titled(formula.output)), justify="right")
        if formula.band:
            shown.add_column(f"{band_level(formula.band)} band", justify="right", no_wrap=True)
    shown.add_column("Note")
    for k, row in enumerate(table.rows[:_SHOWN_ROWS]):
        cells = [str(row), *([] if labels is None else [labels.iloc[k]])]
        notes: dict[str, list[str]] = {}
        for predictions in each:
            value, *edges = _texts(predictions, k)
            cells += [value, " to ".join(filter(None, edges))] if edges else [value]
            if note := predictions.notes[k]:
                notes.setdefault(note, []).append(plain_name(predictions.formula.output))
        named = (f"{', '.join(n)}: " * (len(n) < len(each)) + note for note, n in notes.items())
        shown.add_row(*(Text(one_line(text, 1000)) for text in (*cells, ". ".join(named))))
    Console().print(shown)
    rest = len(table.rows) - _SHOWN_ROWS
    more = f"... and {rest:,} more. " if rest > 0 else ""
    typer.echo(f"{more}Add --out results.xlsx to save the results beside your own columns.")
