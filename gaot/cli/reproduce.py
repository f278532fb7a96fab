"""gaot reproduce"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from gaot.cli.common import read_measurements, resumable, screen_width
from gaot.tables.options import TableOptions
from gaot_formulas.errors import GaotError


class Study(StrEnum):
    gaot = "gaot"
    slump = "slump"
    creep = "creep"


def command(
    study: Annotated[Study, typer.Argument(metavar="STUDY", help="gaot, slump or creep.")],
    table: Annotated[
        str | None, typer.Argument(metavar="TABLE", help="For creep: your own measurements.")
    ] = None,
    *,
    options: TableOptions,
    out: Path | None,
    overwrite: bool,
    quick: bool,
    **settings: Any,
) -> None:
    """Repeat the study of a paper, and print our figures beside the paper's.

    gaot: operation trees against regression and BPNN on slump flow. slump: ALO, BBO and GOA train
    a network. creep: firefly against GA, ICA and PSO.
    """
    from gaot.report.folders import choose_folder

    if table is None and options != TableOptions():
        raise GaotError("The options for reading a table need a TABLE.")
    folder = choose_folder(
        out, f"{study}-study" + "-quick" * quick, overwrite, "reproduce", [table]
    )
    data = read_measurements(table, options) if table else None

    from gaot.report.papers import reproduce

    with resumable(settings.get("cache", True)):
        write_up = reproduce(study, data, quick=quick, **settings)
    typer.echo("\n".join(["", *write_up.lines(screen_width())]))
    write_up.save(folder, overwrite)
    typer.echo(f"\nSaved in {folder}. Open report.html for the figures and the formulas.")
