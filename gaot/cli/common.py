"""What several commands take and print."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gaot.tables.options import TableOptions
from gaot_formulas.errors import GaotError

if TYPE_CHECKING:
    from gaot.tables.reading import Source
    from gaot.tables.selecting.measurements import Measurements

TABLE_HELP = "A CSV, text, xlsx, xls or ods file, or one of: slump, flow, strength, creep."
TableArgument = Annotated[str, typer.Argument(metavar="TABLE", help=TABLE_HELP)]
FORMULA_HELP = "A result folder, a saved formula.json, or a ready one: slump, flow, strength."
FormulaArgument = Annotated[Path, typer.Argument(metavar="FORMULA", help=FORMULA_HELP)]
EquationArgument = Annotated[
    str, typer.Argument(metavar="FORMULA", help=f'{FORMULA_HELP} Or an equation: "V = 0.3*b*d".')
]


def read_measurements(table: "Source", options: TableOptions, min_rows: int = 5) -> "Measurements":
    """Loads the table and prints what was read, used and left out."""
    from gaot.tables.selecting.measurements import load_each_target

    data, *others = load_each_target(table, options, min_rows)
    if others:
        raise GaotError("This command takes one --target; gaot fit takes several.", "target")
    typer.echo("\n".join(data.summary))
    return data


@contextmanager
def resumable(cache: bool) -> Iterator[None]:
    """Turns Ctrl-C during a study into a line that says how to go on."""
    try:
        yield
    except KeyboardInterrupt:
        advice = " The same command goes on from the finished runs." if cache else ""
        typer.echo(f"Stopped.{advice}", err=True)
        raise typer.Exit(130) from None


def screen_width() -> int:
    return max(40, min(shutil.get_terminal_size((101, 24)).columns - 1, 120))


def echo_files(*folders: Path, has_measurements: bool = True) -> None:
    """Says what the main files in result folders are for."""
    uses = {
        "report.html": "open this first: charts, a calculator, and the formula to copy",
        "formula.xlsx": "a calculation workbook",
        "formula.json": "for gaot predict, export, verify and design",
    }
    if (folders[0].parent / "results.json").is_file() and folders[1:]:
        joint = folders[0].parent
        typer.echo(f"\nSaved in {joint}, for all the results together:")
        for name in ("report.html", "calculator.html", "formula.xlsx"):
            if (joint / name).exists():
                typer.echo(f"  {name:<16} {uses.get(name, 'a calculator for a phone')}")
    typer.echo(f"\nSaved in {', '.join(map(str, folders))}:")
    for name, use in uses.items():
        if any((folder / name).exists() for folder in folders):
            typer.echo(f"  {name:<16} {use}")
    if has_measurements and (folders[0] / "formula.xlsx").exists():
        typer.echo("The workbook holds your measurements, and the report plots them.")
