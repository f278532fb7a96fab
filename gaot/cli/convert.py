"""gaot convert"""

from pathlib import Path

import typer

from gaot.cli.common import FormulaArgument, assignments


def command(
    formula: FormulaArgument, units: list[str], as_steps: bool, out: Path | None, overwrite: bool
) -> None:
    """Write a formula in other units, with the same physical predictions."""
    from gaot.report.folders import choose_folder
    from gaot.report.results import write_results
    from gaot_formulas import Formula, progress

    original = Formula.load(formula)
    is_system = len(units) == 1 and "=" not in units[0]
    converted = original.convert(
        units[0] if is_system else assignments(units, "units", "Slump=in"), not as_steps
    )
    folder = choose_folder(
        out, f"{original.output.symbol}-converted", overwrite, "convert", [formula]
    )
    typer.echo(converted.to_text())
    with progress.showing(True):
        write_results(folder, converted, overwrite=overwrite, command="convert")
    typer.echo(f"Wrote {folder}")
