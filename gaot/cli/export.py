"""gaot export"""

from pathlib import Path
from typing import Any

import typer

from gaot.cli.common import FormulaArgument
from gaot.tables.options import ReadOptions
from gaot_formulas.errors import GaotError


def command(
    formula: FormulaArgument,
    options: ReadOptions,
    to: str,
    out: Path | None,
    overwrite: bool,
    **given: Any,
) -> None:
    """Write a formula for a spreadsheet, a program or a document.

    Text is printed unless you give --out. A workbook or Word file goes beside FORMULA.
    """
    from gaot.methods.choices import exports_taking
    from gaot.report.folders import check_file
    from gaot_formulas import Formula
    from gaot_formulas.exports import TARGETS, find_target
    from gaot_formulas.sources import formula_files

    formula = formula_files(formula)[0]
    kind = find_target(to)
    for name in given:
        if kind not in (takers := exports_taking(name)):
            raise GaotError(f"--{name} is for --to {' or '.join(takers)}, not {kind}.", name)
    if "cells" in given and "cell" in given:
        raise GaotError("Give either --cells or --cell, not both.")
    data, target = given.get("data"), given.get("target")
    if not data and (target or options != ReadOptions()):
        raise GaotError("The options for reading a table need --data TABLE.")
    model, export = Formula.load(formula), TARGETS[kind]
    is_named = out is not None
    if not export.is_text:
        out = out or formula.with_suffix(export.suffix)
    if out:
        check_file(out, overwrite, [formula, data], is_named)
        if not export.is_text and out.suffix.lower() != export.suffix:
            raise GaotError(f"The name of this file must end in {export.suffix}.")

    if "cell" in given:
        given["cells"] = given.pop("cell")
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
        export.write(model, out, **given)
        typer.echo(f"Wrote {out}")
    else:
        # As bytes, so that a file made by redirection is UTF-8 on Windows too.
        typer.echo(export.render(model, **given).rstrip("\n").encode())
    if kind == "excel":
        from gaot_formulas.exports.spreadsheet.pasted import instructions

        typer.echo("\n" + "\n".join(instructions(model, **given)), err=True)
