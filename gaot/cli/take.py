"""gaot take"""

from pathlib import Path
from typing import Annotated

import typer

from gaot.cli.common import echo_files, screen_width

_FOLDER_HELP = "A result folder from gaot fit."
_WHICH_HELP = "plain, free, short, accurate, a size from the report, or a method such as linear."


def command(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help=_FOLDER_HELP)],
    which: Annotated[str, typer.Argument(metavar="WHICH", help=_WHICH_HELP)],
    out: Path | None,
    overwrite: bool,
) -> None:
    """Take another formula from a fit, such as its short one, with all of its files.

    Nothing is searched again, and the table is not needed.
    """
    from gaot.api import load_fit
    from gaot.report.folders import choose_folder

    result = load_fit(folder).take(which)
    out = choose_folder(out, f"{folder.resolve().name}-{which}", overwrite, "fit", [folder])
    try:
        typer.echo("\n".join(result.lines(screen_width())))
    finally:
        result.save(out, overwrite)
    echo_files(out)
