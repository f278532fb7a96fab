"""gaot verify"""

from collections.abc import Sequence

import typer

from gaot.cli.common import FormulaArgument


def command(formula: FormulaArgument, targets: Sequence[str], points: int, seed: int) -> None:
    """Run each export of a formula, and show how far it is from the formula.

    The exit code is 1 if an export differs or fails, or if none could be run.
    """
    from gaot.verify import summary, verify
    from gaot_formulas import Formula

    model = Formula.load(formula)
    checks = verify(model, targets, points, seed)
    typer.echo("\n".join(summary(model, checks, points)))
    if any(check.is_fault for check in checks) or all(c.difference is None for c in checks):
        raise typer.Exit(1)
