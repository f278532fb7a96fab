"""gaot fit"""

from pathlib import Path
from subprocess import list2cmdline
from typing import Any

import typer

from gaot.cli.common import TableArgument, echo_files, screen_width
from gaot.tables.options import TableOptions
from gaot_formulas import progress
from gaot_formulas.watchers import Terminal

_STOPPED = 130
_QUICK_METHODS = ("mean", "linear", "quadratic")


def command(
    table: TableArgument, options: TableOptions, out: Path | None, overwrite: bool, **settings: Any
) -> None:
    """Find a formula for a column of a table, test it, and save it with a report.

    With several targets, each gets a formula, in a subfolder of its own.
    Ctrl-C stops the search and saves the best formula so far.
    """
    from gaot.report.folders import choose_folder
    from gaot.runs.processes import loading, start_helpers

    sources = [table, settings.get("form"), settings.get("test")]
    folder = choose_folder(out, f"{Path(table).stem}-fit", overwrite, "fit", sources)
    if settings.get("method") not in _QUICK_METHODS and "form" not in settings:
        start_helpers(settings.get("n_jobs", -1))
    with loading():
        from gaot.arguments import opened_for
        from gaot.tables.selecting.measurements import load_each_target
        from gaot.tables.selecting.summaries import joint_summary
    each = load_each_target(*opened_for(table, options, settings))
    typer.echo("\n".join(joint_summary(each)))

    with loading():
        from gaot.api import fit
        from gaot.targets import Fits, fit_each, other_results

    terminal = Terminal(typer.echo)
    with progress.watching(terminal), terminal.stopping_on_ctrl_c():
        result = fit_each(each, **settings) if each[1:] else fit(each[0], **settings)
        kept = other_results(folder, [str(each[0].y.name)]) if result.interrupted else {}
        if kept and not isinstance(result, Fits):
            result = Fits({str(each[0].y.name): result}, interrupted=True)
        # Saved even if the lines cannot be printed.
        try:
            typer.echo("\n".join(["", *result.lines(screen_width())]))
        finally:
            result.save(folder, overwrite)
    fits: dict[Path, Any] = {folder: result}
    if isinstance(result, Fits):
        fits = {folder / name: result.results[target] for target, name in result.folders.items()}
    echo_files(*fits)
    steps = [(place, role) for place, one in fits.items() for role in one.alternatives]
    if steps:
        typer.echo("\nTo use another formula instead, with all of its files:")
    for place, role in steps:
        typer.echo(f"  gaot take {list2cmdline([place])} {role}")
    if result.interrupted:
        raise typer.Exit(_STOPPED)
    if isinstance(result, Fits) and result.unfitted:
        raise typer.Exit(1)
