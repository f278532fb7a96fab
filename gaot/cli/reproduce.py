"""gaot reproduce"""

from enum import StrEnum
from typing import Annotated

import typer

from gaot.cli.method_options import (
    JobsOption,
    NoCacheOption,
    OutOption,
    OverwriteOption,
    SchedulerOption,
    SeedOption,
    resumable,
    screen_width,
)
from gaot.cli.table_options import read_measurements, with_table_options
from gaot.tables.options import TableOptions


class Study(StrEnum):
    gaot = "gaot"
    slump = "slump"
    creep = "creep"


@with_table_options()
def command(
    study: Annotated[Study, typer.Argument(metavar="STUDY", help="gaot, slump or creep.")],
    options: TableOptions,
    table: Annotated[
        str | None, typer.Argument(metavar="TABLE", help="For creep: your own measurements.")
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="A short trial run, too small to judge the paper by.")
    ] = False,
    out: OutOption = None,
    overwrite: OverwriteOption = False,
    seed: SeedOption = 0,
    jobs: JobsOption = -1,
    scheduler: SchedulerOption = None,
    no_cache: NoCacheOption = False,
) -> None:
    """Repeat the study of a paper, and print our figures beside the paper's.

    gaot: operation trees against regression and BPNN on slump flow. slump: ALO, BBO and GOA train
    a network. creep: firefly against GA, ICA and PSO.
    """
    from gaot.report.folders import choose_folder

    if table is None and options != TableOptions():
        raise typer.BadParameter("options for reading a table need a TABLE.")
    folder = choose_folder(out, f"{study}-study" + "-quick" * quick, overwrite)
    data = read_measurements(table, options) if table else None

    from gaot.studies.papers import reproduce
    from gaot_formulas import progress

    with progress.showing(True):
        with resumable(no_cache):
            write_up = reproduce(
                study,
                data,
                quick=quick,
                seed=seed,
                n_jobs=jobs,
                scheduler=scheduler,
                cache=not no_cache,
            )
        typer.echo("\n".join(["", *write_up.lines(screen_width())]))
        write_up.save(folder, overwrite)
    typer.echo(f"\nSaved in {folder}. Open report.html for the figures and the formulas.")
