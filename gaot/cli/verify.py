"""gaot verify"""

from typing import Annotated

import typer

from gaot.cli.table_options import FormulaArgument


def command(
    formula: FormulaArgument,
    to: Annotated[
        list[str] | None, typer.Option("--to", metavar="A,B,...", help="Only these exports.")
    ] = None,
    points: Annotated[int, typer.Option(metavar="N", help="How many points to try.")] = 200,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Chooses the points.")] = 0,
) -> None:
    """Run each export of a formula, and show how far it is from the formula.

    The exit code is 1 if an export differs or fails, or if none could be run.
    """
    from gaot.verify import summary, verify
    from gaot_formulas import Formula, progress

    model = Formula.load(formula)
    targets = [name.strip() for text in to or () for name in text.split(",")]
    with progress.showing(True):
        checks = verify(model, targets, points, seed)
    typer.echo("\n".join(summary(model, checks, points)))
    if any(check.is_fault for check in checks) or all(c.difference is None for c in checks):
        raise typer.Exit(1)
