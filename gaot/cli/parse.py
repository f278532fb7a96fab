"""gaot parse"""

from pathlib import Path
from typing import Annotated

import typer

from gaot.cli.table_options import assignments


def command(
    equation: Annotated[
        str, typer.Argument(metavar="EQUATION", help='Such as "fc = 96/8.2^(1.5*W/C)".')
    ],
    units: Annotated[
        list[str] | None, typer.Option("--unit", metavar="W=kg/m3", help="Repeatable.")
    ] = None,
    ranges: Annotated[
        list[str] | None,
        typer.Option("--valid-range", metavar="W=150:220", help="Repeatable."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The results' folder.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace results in DIR.")] = False,
) -> None:
    """Turn an equation that you type into a saved formula, a workbook and the other files."""
    from gaot.report.folders import choose_folder
    from gaot.report.results import write_results
    from gaot_formulas import Formula, progress

    formula = Formula.parse(
        equation,
        units=assignments(units or ()),
        ranges={name: _ends(text) for name, text in assignments(ranges or ()).items()},
    )
    folder = choose_folder(out, formula.output.symbol, overwrite)
    typer.echo(formula.to_text())
    with progress.showing(True):
        write_results(folder, formula, overwrite=overwrite)
    typer.echo(f"Wrote {folder}")


def _ends(text: str) -> tuple[float, float]:
    low, _, high = text.replace("..", ":").partition(":")
    try:
        return float(low), float(high)
    except ValueError:
        raise typer.BadParameter(f"write the range {text!r} like 150:220.") from None
