"""gaot convert"""

from pathlib import Path
from typing import Annotated

import typer

from gaot.cli.table_options import FormulaArgument, assignments


def command(
    formula: FormulaArgument,
    units: Annotated[
        list[str],
        typer.Option(
            "--to",
            metavar="UNITS",
            help="us or si; or pairs such as kg/m3=lb/yd3 or Slump=in. Repeatable.",
        ),
    ],
    as_steps: Annotated[
        bool, typer.Option("--as-steps", help="Keep the constants, and convert in separate steps.")
    ] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The results' folder.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace results in DIR.")] = False,
) -> None:
    """Write a formula in other units, with the same physical predictions."""
    from gaot.report.folders import choose_folder
    from gaot.report.results import write_results
    from gaot_formulas import Formula, progress

    original = Formula.load(formula)
    is_system = len(units) == 1 and "=" not in units[0]
    converted = original.convert(units[0] if is_system else assignments(units), not as_steps)
    folder = choose_folder(out, f"{original.output.symbol}-converted", overwrite)
    typer.echo(converted.to_text())
    with progress.showing(True):
        write_results(folder, converted, overwrite=overwrite)
    typer.echo(f"Wrote {folder}")
