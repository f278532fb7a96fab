"""gaot import"""

from pathlib import Path
from typing import Annotated

import typer

from gaot.cli.method_options import OutOption, OverwriteOption, echo_files, screen_width
from gaot.cli.table_options import with_table_options
from gaot.tables.options import TableOptions


@with_table_options(without=("group", "include"))
def command(
    network: Annotated[
        str,
        typer.Argument(
            metavar="NETWORK",
            help="A MATLAB .mat or genFunction .m file, an .onnx file, a table of weights, or "
            "the slump paper's equations: published-slump or published-slump-scaled.",
        ),
    ],
    options: TableOptions,
    table: Annotated[
        str | None, typer.Argument(metavar="TABLE", help="Measurements to check it against.")
    ] = None,
    out: OutOption = None,
    overwrite: OverwriteOption = False,
    variable: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of a .mat file's networks.")
    ] = None,
    show_scaling: Annotated[
        bool,
        typer.Option("--show-scaling", help="Write the scaling as steps, not into the weights."),
    ] = False,
    rounding: Annotated[
        bool, typer.Option("--round", help="Shorten the weights; the result moves by about 0.1%.")
    ] = False,
) -> None:
    """Turn a network trained elsewhere into a formula, and check it against a table.

    --inputs and --target list names in the network's order: columns of TABLE if there is one.
    Several outputs give a formula each.
    """
    from gaot.report.folders import choose_folder

    folder = choose_folder(out, f"{Path(network).stem}-import", overwrite)

    from gaot.studies.imported import import_network, save
    from gaot_formulas import progress

    with progress.showing(True):
        results = import_network(
            network,
            table,
            options,
            variable=variable,
            fold_scaling=not show_scaling,
            rounding=rounding,
        )
        typer.echo("\n\n".join("\n".join(result.lines(screen_width())) for result in results))
        for written in save(results, folder, overwrite):
            echo_files(written)
