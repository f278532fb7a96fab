"""The options that every command with a TABLE shares.

    @with_table_options()
    def command(table: TableArgument, options: TableOptions, seed: int = 0) -> None:
        data = read_measurements(table, options)

The decorator turns the parameter annotated `TableOptions` (or `ReadOptions`, for a command that
chooses no columns) into one command-line option for each of its fields.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gaot.tables.options import ReadOptions, TableOptions

if TYPE_CHECKING:
    from gaot.tables.selecting.measurements import Measurements

TABLE_HELP = "A CSV, text, xlsx, xls or ods file, or one of: slump, flow, strength, creep."
TableArgument = Annotated[str, typer.Argument(metavar="TABLE", help=TABLE_HELP)]
FormulaArgument = Annotated[
    Path, typer.Argument(metavar="FORMULA", help="A result folder, or a saved formula.json.")
]

Command = Callable[..., None]


def _option(kind: Any, flag: str, metavar: str, text: str) -> Any:
    return Annotated[kind | None, typer.Option(flag, metavar=metavar, help=text)]


_MANY = list[str]
_OPTIONS = {
    "target": _option(str, "--target", "COLUMN", "The column to predict."),
    "inputs": _option(_MANY, "--inputs", "A,B,...", "Use only these columns as inputs."),
    "include": _option(_MANY, "--include", "A,B,...", "Also use these columns."),
    "categorical": _option(_MANY, "--categorical", "A,B,...", "Use these labels as 0/1 inputs."),
    "ignore": _option(_MANY, "--ignore", "A,B,...", "Do not use these columns."),
    "group": _option(
        str, "--group", "COLUMN", "Rows with the same value here are held out together."
    ),
    "weights": _option(str, "--weights", "COLUMN", "How much each row counts."),
    "uncertainty": _option(str, "--uncertainty", "COLUMN", "Each result's standard error."),
    "keep_suspects": _option(bool, "--keep-suspects", "", "Fit the rows that look mistyped too."),
    "zero": _option(_MANY, "--zero", "A,B,...", "In these columns a blank or dash means none."),
    "unknown": _option(_MANY, "--unknown", "A,B,...", "In these it means not known."),
    "transpose": _option(bool, "--transpose", "", "The tests are in columns, not rows."),
    "symbols": _option(_MANY, "--symbol", "COLUMN=SYMBOL", "A column's symbol. Repeatable."),
    "units": _option(_MANY, "--unit", "COLUMN=UNIT", "A column's unit. Repeatable."),
    "sheet": _option(str, "--sheet", "NAME", "The sheet of a workbook, by name or number."),
    "header_row": _option(int, "--header-row", "N", "The row of column names; 0 if there is none."),
    "cell_range": _option(str, "--range", "A1:E28", "Read only these cells, header included."),
    "missing": _option(_MANY, "--missing", "VALUE", "Another mark for no value. Repeatable."),
    "decimal": _option(str, "--decimal", "MARK", "The decimal mark: point or comma."),
    "encoding": _option(str, "--encoding", "NAME", "Unless it is UTF-8, UTF-16 or Windows-1252."),
}


def with_table_options(without: Sequence[str] = ()) -> Callable[[Command], Command]:
    """Gives a command the table options, but for the fields named in `without`."""

    def decorate(command: Command) -> Command:
        parameters = inspect.signature(command, eval_str=True).parameters.values()
        (holder,) = (p for p in parameters if p.annotation in (ReadOptions, TableOptions))
        offered = {field.name for field in fields(holder.annotation)} - set(without)
        added = [
            inspect.Parameter(name, holder.KEYWORD_ONLY, default=None, annotation=option)
            for name, option in _OPTIONS.items()
            if name in offered
        ]

        @wraps(command)
        def run(**arguments: Any) -> None:
            given = {p.name: value for p in added if (value := arguments.pop(p.name)) is not None}
            for name in given.keys() & {"symbols", "units"}:
                given[name] = assignments(given[name])
            command(**arguments, **{holder.name: holder.annotation(**given)})

        expanded = [*(p for p in parameters if p is not holder), *added]
        run.__signature__ = inspect.Signature(expanded)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in expanded}
        return run

    return decorate


def assignments(texts: Sequence[str]) -> dict[str, str]:
    """{"Water": "200"} from ["Water=200"]."""
    pairs = [text.rpartition("=") for text in texts]
    for name, _, value in pairs:
        if not name.strip():
            raise typer.BadParameter(f"write {value!r} as COLUMN=VALUE.")
    return {name.strip(): value.strip() for name, _, value in pairs}


def read_measurements(
    table: str, options: TableOptions, min_rows: int = 5, err: bool = False
) -> "Measurements":
    """Loads the table and prints what was read, used and left out, to stderr if `err`."""
    from gaot.tables.selecting.measurements import load_measurements

    data = load_measurements(table, options, min_rows)
    typer.echo("\n".join(data.summary), err=err)
    return data
