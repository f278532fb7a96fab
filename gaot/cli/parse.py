"""gaot parse"""

from pathlib import Path
from typing import Annotated, Any

import typer


def command(
    equation: Annotated[
        str, typer.Argument(metavar="EQUATION", help='Such as "fc = 96/8.2^(1.5*W/C)".')
    ],
    out: Path | None,
    overwrite: bool,
    **settings: Any,
) -> None:
    """Turn an equation that you type into a saved formula, a workbook and the other files."""
    from gaot.report.folders import choose_folder
    from gaot.report.results import write_results
    from gaot_formulas import Formula

    formula = Formula.parse(equation, **settings)
    folder = choose_folder(out, formula.output.symbol, overwrite, "parse")
    typer.echo(formula.to_text())
    write_results(folder, formula, overwrite=overwrite, command="parse")
    typer.echo(f"Wrote {folder}")
