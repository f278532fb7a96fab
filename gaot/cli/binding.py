"""Gives a command its options, from the table of settings.

    def command(table: TableArgument, options: TableOptions, out: Path | None, **settings) -> None:

Parameters with a typer annotation are the command's arguments. `options` gets the settings of the
table, another named parameter gets the setting of that name, and `**settings` gets those of the
rest that the user gave.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import groupby
from typing import Annotated, Any, get_origin

import typer
from typer.core import TyperCommand

from gaot.cli.asking import Typed, answered
from gaot.options import Setting, as_flags, settings_of
from gaot.options.table import TABLE_SETTINGS
from gaot_formulas import progress
from gaot_formulas.errors import GaotError, Question, spelling


def with_options(name: str, command: Callable[..., None]) -> Callable[..., None]:
    own = inspect.signature(command).parameters
    arguments = [p for p in own.values() if get_origin(p.annotation) is Annotated]
    rows = {_key(row): row for row in settings_of(name)}

    def run(**typed: Any) -> None:
        with spelling(partial(as_flags, command=name)), progress.showing(True):
            given = {row: texts for key, row in rows.items() if (texts := typed.pop(key))}
            while True:
                try:
                    return command(**typed, **_values(given, rows.values(), own))
                except Question as question:
                    given = answered(question, given, rows.values())
                except BrokenPipeError:
                    # Not the output's pipe. Left to typer, it would end the command without a word.
                    raise GaotError("A pipe to another process was closed.") from None

    parameters = [*arguments, *(_parameter(key, row) for key, row in rows.items())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    run.__doc__ = command.__doc__
    return run


def _values(
    given: Typed, rows: Iterable[Setting], own: Mapping[str, inspect.Parameter]
) -> dict[str, Any]:
    table: dict[str, Any] = {}
    values = {row.name: row.default for row in rows if row.name in own}
    for row, texts in given.items():
        is_for_table = "options" in own and row is TABLE_SETTINGS.get(row.name)
        value = not row.default if row.is_switch else row.parse(texts)
        (table if is_for_table else values)[row.name] = value
    if "options" in own:
        values["options"] = own["options"].annotation(**table)
    return values


def _key(row: Setting) -> str:
    return "option" + row.flags[0].replace("-", "_")


def _parameter(key: str, row: Setting) -> inspect.Parameter:
    """Every value is taken as a list of texts, so that a second one cannot replace the first."""
    return inspect.Parameter(
        key,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if row.is_required else False if row.is_switch else None,
        annotation=Annotated[bool if row.is_switch else list[str] | None, typer.Option(*row.flags)],
    )


class GroupedCommand(TyperCommand):
    """Its help lists the options by group. The registries are loaded only then."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        from gaot.methods.choices import help_text

        arguments = [p for p in self.params if p.param_type_name == "argument"]
        with formatter.section("Arguments"):
            formatter.write_dl([(p.metavar, getattr(p, "help", "") or "") for p in arguments])
        for group, rows in groupby(settings_of(self.name or ""), lambda row: row.group):
            with formatter.section(group):
                formatter.write_dl([(row.usage, help_text(row)) for row in rows], col_max=28)
