"""gaot design"""

from pathlib import Path
from typing import Annotated, Any

import typer

from gaot.cli.common import screen_width
from gaot.tables.options import ReadOptions
from gaot_formulas.errors import GaotError


def command(
    formulas: Annotated[
        list[Path],
        typer.Argument(
            metavar="FORMULA...",
            help="Result folders, formula.json files, or ready formulas: slump, flow, strength.",
        ),
    ],
    options: ReadOptions,
    near: str | None,
    anywhere: bool,
    out: Path | None,
    overwrite: bool,
    **settings: Any,
) -> None:
    """Find the cheapest mixes that meet goals, adjust a mix, or choose mixes to test.

    Put quotes around each goal and limit, or the shell takes > for a file.
    """
    from gaot.design import GoalsNotMet, design_mix
    from gaot.report.folders import check_file
    from gaot.report.mixes import design_lines, save_trade_off
    from gaot.tables.writing import writable_suffix
    from gaot_formulas.sources import formula_files

    if near and anywhere:
        raise GaotError("Give --near or --anywhere, not both.")
    start = settings.get("start", "")
    if options != ReadOptions() and not near and (not start or "=" in start):
        raise GaotError("The options for reading a file need a table, in --near or --from.")
    picture = out.with_suffix(".png") if out and settings.get("trade_off") else None
    if out:
        writable_suffix(out)
        files = [file for source in formulas for file in formula_files(source)]
        tables = [near, *(text for text in (start, start.rpartition(":")[0]) if "=" not in text)]
        for path in filter(None, (out, picture)):
            check_file(path, overwrite, [*filter(None, tables), *files])
    try:
        design = design_mix(
            formulas, near="anywhere" if anywhere else near, options=options, **settings
        )
    except GoalsNotMet as failure:
        if failure.nearest:
            typer.echo("\n".join(design_lines(failure.nearest, screen_width())))
        raise
    typer.echo("\n".join(design_lines(design, screen_width())).rstrip())
    if out:
        design.save(out)
        if picture:
            save_trade_off(design, picture)
        typer.echo(f"Wrote {out}" + (f" and {picture}" if picture else ""))
    if design.job == "trials":
        fill = "Fill in the results, add the rows to your table, and fit again."
        typer.echo(fill if out else "Add --out trials.xlsx for a sheet to fill in.")
    elif design.job == "trade-off" and not out:
        typer.echo("Add --out curve.xlsx to save these mixes and a picture of the curve.")
