"""gaot import"""

from pathlib import Path
from typing import Annotated, Any

import typer

from gaot.cli.common import echo_files, screen_width
from gaot.tables.options import TableOptions


def command(
    network: Annotated[
        str,
        typer.Argument(
            metavar="NETWORK",
            help="A MATLAB .mat or genFunction .m file, an .onnx file, a table of weights, or "
            "the slump paper's equations: published-slump or published-slump-scaled.",
        ),
    ],
    table: Annotated[
        str | None, typer.Argument(metavar="TABLE", help="Measurements to check it against.")
    ] = None,
    *,
    options: TableOptions,
    out: Path | None,
    overwrite: bool,
    **settings: Any,
) -> None:
    """Turn a network trained elsewhere into a formula, and check it against a table.

    --inputs and --target list names in the network's order: columns of TABLE if there is one.
    Several outputs give a formula each.
    """
    from gaot.report.folders import choose_folder

    folder = choose_folder(
        out, f"{Path(network).stem}-import", overwrite, "import", [network, table]
    )

    from gaot.report.imported import imported_lines, save
    from gaot.studies.imported import import_network

    results = import_network(network, table, options, **settings)
    typer.echo("\n\n".join("\n".join(imported_lines(r, screen_width())) for r in results))
    echo_files(*save(results, folder, overwrite), has_measurements=table is not None)
