"""gaot fit"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from gaot.cli.method_options import (
    METHOD_NAMES,
    CorrectionOption,
    JobsOption,
    OutOption,
    OverwriteOption,
    SeedOption,
    Settings,
    echo_files,
    screen_width,
    with_method_options,
)
from gaot.cli.table_options import TableArgument, read_measurements, with_table_options
from gaot.tables.options import TableOptions

_STOPPED = 130


@with_method_options
@with_table_options()
def command(
    table: TableArgument,
    options: TableOptions,
    settings: Settings,
    method: Annotated[
        str,
        typer.Option("--method", metavar="NAME", help=f"auto tries several. Or {METHOD_NAMES}."),
    ] = "auto",
    out: OutOption = None,
    overwrite: OverwriteOption = False,
    seed: SeedOption = 0,
    holdout: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="The share of rows kept for testing; 0 fits them all. By default 0.2, or 0 for "
            "under 40 rows.",
        ),
    ] = None,
    level: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of new rows that the band holds.")
    ] = 0.9,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The time for all of the tree searches together."),
    ] = None,
    jobs: JobsOption = -1,
    form: Annotated[
        str | None,
        typer.Option(
            metavar="EQUATION",
            help='Fit the constants of an equation, such as "a/b^(W/C)". Or a saved formula.',
        ),
    ] = None,
    correction: CorrectionOption = None,
) -> None:
    """Find a formula for one column of a table, test it, and save it with a report.

    Ctrl-C stops the search and saves the best formula so far.
    """
    from gaot.report.folders import choose_folder

    folder = choose_folder(out, f"{Path(table).stem}-fit", overwrite)
    data = read_measurements(table, options)

    from gaot.report.summaries import fit_lines
    from gaot.studies.fitting import fit
    from gaot_formulas import progress

    with progress.showing(True):
        result = fit(
            data.X,
            data.y,
            method,
            form=form,
            correction=correction,
            groups=data.groups,
            holdout=holdout,
            level=level,
            seed=seed,
            n_jobs=jobs,
            table_name=data.name,
            notify=typer.echo,
            time_limit=time_limit,
            **settings,
        )
        with _past_one_ctrl_c():
            # Saved even if the lines cannot be printed, as when a pipe has closed.
            try:
                typer.echo("\n".join(["", *fit_lines(result, screen_width())]))
            finally:
                result.save(folder, overwrite, data.summary)
    echo_files(folder)
    if result.interrupted:
        raise typer.Exit(_STOPPED)


@contextmanager
def _past_one_ctrl_c() -> Iterator[None]:
    """So that a Ctrl-C meant for the search does not throw away its result."""

    def warn(*_: object) -> None:
        signal.signal(signal.SIGINT, previous)
        typer.echo("Saving the formula. Press Ctrl-C again to abandon it.", err=True)

    previous = signal.signal(signal.SIGINT, warn)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
