"""gaot fit"""

from pathlib import Path
from typing import Any

import typer

from gaot.cli.common import TableArgument, echo_files, read_measurements, screen_width
from gaot.tables.options import TableOptions

_STOPPED = 130


def command(
    table: TableArgument, options: TableOptions, out: Path | None, overwrite: bool, **settings: Any
) -> None:
    """Find a formula for one column of a table, test it, and save it with a report.

    Ctrl-C stops the search and saves the best formula so far.
    """
    from gaot.report.folders import choose_folder

    sources = [table, settings.get("form")]
    folder = choose_folder(out, f"{Path(table).stem}-fit", overwrite, "fit", sources)
    data = read_measurements(table, options)

    from gaot.api import fit
    from gaot_formulas import progress
    from gaot_formulas.watchers import Terminal

    terminal = Terminal(typer.echo)
    with progress.watching(terminal), terminal.stopping_on_ctrl_c():
        result = fit(data, **settings)
        # Saved even if the lines cannot be printed, as when a pipe has closed.
        try:
            typer.echo("\n".join(["", *result.lines(screen_width())]))
        finally:
            result.save(folder, overwrite)
    echo_files(folder)
    if result.interrupted:
        raise typer.Exit(_STOPPED)
