"""gaot verify"""

from collections.abc import Sequence

import typer

from gaot.cli.common import FormulaArgument


def command(formula: FormulaArgument, targets: Sequence[str], points: int, seed: int) -> None:
    """Run each export of a formula, and show how far it is from the formula.

    The exit code is 1 if an export differs or fails, or if none could be run.
    """
    from gaot.verify import summary, verify
    from gaot_formulas.exports.legend import titled
    from gaot_formulas.sources import load_formulas

    models, is_proved = load_formulas(formula), True
    for model in models:
        checks = verify(model, targets, points, seed)
        lines = summary(model, checks, points)
        typer.echo("\n".join([titled(model.output), *lines, ""] if models[1:] else lines))
        is_proved &= any(check.difference is not None for check in checks)
        is_proved &= not any(check.is_fault for check in checks)
    if not is_proved:
        raise typer.Exit(1)
