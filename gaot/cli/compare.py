"""gaot compare"""

from pathlib import Path
from typing import Any

import typer

from gaot.cli.common import TableArgument, echo_files, read_measurements, resumable, screen_width
from gaot.tables.options import TableOptions
from gaot_formulas import progress
from gaot_formulas.watchers import Terminal


def command(
    table: TableArgument, options: TableOptions, out: Path | None, overwrite: bool, **settings: Any
) -> None:
    """Try methods on the same repeated splits of a table, and say which to trust.

    Finished runs are kept, so the same command goes on with a study that was stopped.
    """
    from gaot.report.folders import choose_folder

    sources = [table, *(s for n in ("methods", "add", "forms") for s in settings.get(n) or ())]
    sources.append(settings.get("test"))
    folder = choose_folder(out, f"{Path(table).stem}-compare", overwrite, "compare", sources)

    from gaot.arguments import opened_for

    data = read_measurements(*opened_for(table, options, settings))

    from gaot.api import compare

    with progress.watching(Terminal(typer.echo)):
        with resumable(settings.get("cache", True)):
            result = compare(data, **settings)
        try:
            typer.echo("\n".join(["", *result.lines(screen_width())]))
        finally:
            result.save(folder, overwrite)
    echo_files(folder)
    typer.echo("For a paper: tables.tex, tables.docx, predictions.csv and the folder figures.")
