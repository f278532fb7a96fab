"""gaot convert"""

from pathlib import Path

import typer

from gaot.cli.common import FormulaArgument
from gaot.options import split_names


def command(
    formula: FormulaArgument, units: list[str], as_steps: bool, out: Path | None, overwrite: bool
) -> None:
    """Write a formula in other units, with the same physical predictions."""
    from gaot.report.folders import choose_folder
    from gaot.report.results import write_results
    from gaot_formulas import Formula
    from gaot_formulas.names.naming import matching_names

    original = Formula.load(formula)
    names = [variable.name for variable in (*original.inputs, original.output)]
    wanted = split_names(units, lambda pair: matching_names(pair.rpartition("=")[0], names))
    converted = original.convert(wanted, not as_steps)
    folder = choose_folder(
        out, f"{original.output.symbol}-converted", overwrite, "convert", [formula]
    )
    typer.echo(converted.to_text())
    write_results(folder, converted, overwrite=overwrite, command="convert")
    typer.echo(f"Wrote {folder}")
