"""gaot describe"""

from pathlib import Path

import typer

from gaot.cli.common import TableArgument, read_measurements, screen_width
from gaot.tables.options import TableOptions


def command(table: TableArgument, options: TableOptions, out: Path | None, overwrite: bool) -> None:
    """Give each column's statistics, and test and plot each input against the target."""
    from gaot.report.folders import choose_folder

    folder = choose_folder(out, f"{Path(table).stem}-describe", overwrite, "describe", [table])
    data = read_measurements(table, options, min_rows=3)

    from gaot.report.description import description
    from gaot.studies.sample import sample_of

    write_up = description(sample_of(data))
    typer.echo("\n".join(["", *write_up.lines(screen_width())]))
    write_up.save(folder, overwrite)
    typer.echo(
        f"\nSaved in {folder}: report.html, statistics.csv and the scatter plots, in figures."
    )
