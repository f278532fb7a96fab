"""gaot export"""

from pathlib import Path
from typing import Annotated, Any

import typer

from gaot.cli.table_options import FormulaArgument, assignments, with_table_options
from gaot.tables.options import ReadOptions

_TARGETS = "excel, workbook, vba, python, matlab, c, javascript, latex, word, mathml or text."
# The targets that take each option.
_TAKEN_BY = {
    **dict.fromkeys(("cells", "cell", "table", "form", "locale", "at", "edge"), ("excel",)),
    **dict.fromkeys(("data", "target"), ("workbook",)),
    "name": ("vba", "matlab", "c", "javascript"),
    "fragment": ("latex", "mathml"),
}


def _text(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text)


@with_table_options()
def command(
    formula: FormulaArgument,
    to: Annotated[str, _text("--to", "TARGET", _TARGETS)],
    options: ReadOptions,
    out: Annotated[Path | None, _text("--out", "FILE", "Write a file instead of printing.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")] = False,
    cells: Annotated[
        str | None, _text("--cells", "B2:H2", "excel: the inputs' cells, in order.")
    ] = None,
    cell: Annotated[
        list[str] | None, _text("--cell", "INPUT=B2", "excel: one input's cell. Repeatable.")
    ] = None,
    table: Annotated[
        bool, typer.Option("--table", help="excel: read the columns of an Excel table by name.")
    ] = False,
    form: Annotated[
        str | None, _text("--form", "FORM", "excel: cell (default), steps, let or lambda.")
    ] = None,
    locale: Annotated[
        str | None, _text("--locale", "NAME", "excel: en, de, es, fr, it, nl, pt-br or semicolon.")
    ] = None,
    at: Annotated[str | None, _text("--at", "J1", "excel: where the steps will be pasted.")] = None,
    edge: Annotated[
        str | None, _text("--edge", "SIDE", "excel: the low or high edge of the error band.")
    ] = None,
    name: Annotated[
        str | None, _text("--name", "NAME", "vba, matlab, c, javascript: the function's name.")
    ] = None,
    fragment: Annotated[
        bool, typer.Option("--fragment", help="latex, mathml: to put in your own document.")
    ] = False,
    data: Annotated[
        str | None, _text("--data", "TABLE", "workbook: measurements for the Validation sheet.")
    ] = None,
    target: Annotated[
        str | None, _text("--target", "COLUMN", "workbook: the measured column of TABLE.")
    ] = None,
) -> None:
    """Write a formula for a spreadsheet, a program or a document.

    Text is printed unless you give --out. A workbook or Word file goes beside FORMULA.
    """
    from gaot_formulas import Formula, GaotError, progress
    from gaot_formulas.exports import TARGETS, find_target
    from gaot_formulas.file_format import formula_file

    formula = formula_file(formula)
    kind = find_target(to)
    values = (cells, cell, table, form, locale, at, edge, data, target, name, fragment)
    given: dict[str, Any] = {k: v for k, v in zip(_TAKEN_BY, values, strict=True) if v}
    if stray := next((key for key in given if kind not in _TAKEN_BY[key]), None):
        raise GaotError(f"--{stray} is for --to {' or '.join(_TAKEN_BY[stray])}, not {kind}.")
    if cells and cell:
        raise GaotError("Give either --cells or --cell, not both.")
    if not data and (target or options != ReadOptions()):
        raise GaotError("The options for reading a table need --data TABLE.")
    model, export = Formula.load(formula), TARGETS[kind]
    if not export.is_text:
        out = out or formula.with_suffix(export.suffix)
    if out:
        _check_destination(out, [formula, Path(data or formula)], overwrite)
        if not export.is_text and out.suffix.lower() != export.suffix:
            raise GaotError(f"The name of this file must end in {export.suffix}.")

    if cell:
        given["cells"] = assignments(given.pop("cell"))
    if given.pop("fragment", False):
        given["document"] = False
    if out and kind == "matlab":
        # MATLAB calls a function by the name of its file.
        given.setdefault("name", out.stem)
    if data:
        from gaot.verify.measurements import read_validation

        validation, lines = read_validation(model, data, target, options)
        typer.echo("\n".join(lines))
        given = {"validation": validation}
    if out:
        with progress.showing(True):
            export.write(model, out, **given)
        typer.echo(f"Wrote {out}")
    else:
        # As bytes, so that a file made by redirection is UTF-8 on Windows too.
        typer.echo(export.render(model, **given).rstrip("\n").encode())
    if kind == "excel":
        from gaot_formulas.exports.spreadsheet.pasted import instructions

        typer.echo("\n" + "\n".join(instructions(model, **given)), err=True)


def _check_destination(out: Path, sources: list[Path], overwrite: bool) -> None:
    from gaot_formulas import GaotError

    if not out.exists():
        return
    if any(source.exists() and out.samefile(source) for source in sources):
        raise GaotError(f"{out} is a file that is being read; give --out another name.")
    if not overwrite:
        raise GaotError(f"{out} exists already. Give --out another name, or add --overwrite.")
