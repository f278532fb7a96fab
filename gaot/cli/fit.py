"""gaot fit"""

from pathlib import Path
from typing import Any

import typer

from gaot.cli.common import TableArgument, echo_files, screen_width
from gaot.tables.options import TableOptions
from gaot_formulas import progress
from gaot_formulas.watchers import Terminal

_STOPPED = 130


def command(
    table: TableArgument, options: TableOptions, out: Path | None, overwrite: bool, **settings: Any
) -> None:
    """Find a formula for a column of a table, test it, and save it with a report.

    With several targets, each gets a formula, in a subfolder of its own.
    Ctrl-C stops the search and saves the best formula so far.
    """
    from gaot.report.folders import choose_folder
    from gaot.tables.selecting.measurements import load_each_target

    sources = [table, settings.get("form")]
    folder = choose_folder(out, f"{Path(table).stem}-fit", overwrite, "fit", sources)
    each = load_each_target(table, options)
    typer.echo("\n\n".join("\n".join(data.summary) for data in each))

    from gaot.api import fit
    from gaot.targets import Fits, fit_each

    terminal = Terminal(typer.echo)
    with progress.watching(terminal), terminal.stopping_on_ctrl_c():
        result = fit_each(each, **settings) if each[1:] else fit(each[0], **settings)
        # Saved even if the lines cannot be printed, as when a pipe has closed.
        try:
            typer.echo("\n".join(["", *result.lines(screen_width())]))
        finally:
            result.save(folder, overwrite)
    subfolders = result.folders.values() if isinstance(result, Fits) else [""]
    echo_files(*(folder / name for name in subfolders))
    if result.interrupted:
        raise typer.Exit(_STOPPED)
    if isinstance(result, Fits) and result.unfitted:
        raise typer.Exit(1)
