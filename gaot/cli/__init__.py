"""The `gaot` command. Each command is a module here that only parses, calls and prints.

Command modules import nothing heavy at the top, so that `gaot --help` is quick.
"""

import atexit
import errno
import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated, Any, TextIO

import typer
from typer.core import TyperGroup

from gaot.cli.binding import GroupedCommand, with_options
from gaot_formulas.errors import GaotError

# Command name → module, whose function `command` runs it.
COMMANDS: dict[str, str] = {
    "app": "start_app",
    "fit": "fit",
    "take": "take",
    "compare": "compare",
    "describe": "describe",
    "reproduce": "reproduce",
    "import": "import_network",
    "predict": "predict",
    "check": "check",
    "safety": "safety",
    "export": "export",
    "verify": "verify",
    "design": "design",
    "convert": "convert",
    "parse": "parse",
}


def _function(name: str) -> Any:
    return import_module(f"gaot.cli.{COMMANDS[name]}").command


class _Commands(TyperGroup):
    """Gives options only to the command that is run, since making them all takes a while."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(name, cls=GroupedCommand)(with_options(str(name), _function(str(name))))
        return name, typer.main.get_command(single), rest


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    context_settings={"help_option_names": ["--help", "-h"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from gaot import __version__

        typer.echo(f"gaot {__version__}")
        raise typer.Exit


@app.callback()
def _gaot(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn a table of measurements into a formula. Try: gaot fit slump"""


for _name in COMMANDS:
    # Without a short help, the list of commands cuts each sentence off.
    app.command(_name, short_help=(_function(_name).__doc__ or "").partition("\n")[0])(lambda: None)


class _Output(io.FileIO):
    """Drops what is written once its reader has gone, as `head` does, so that the work goes on."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            is_closed_on_windows = sys.platform == "win32" and error.errno == errno.EINVAL
            if isinstance(error, BrokenPipeError) or is_closed_on_windows:
                return len(data)
            raise


def _outlasting_its_reader(stream: TextIO) -> TextIO:
    is_standard = stream is sys.__stdout__ or stream is sys.__stderr__
    if not (is_standard and isinstance(stream, io.TextIOWrapper)) or stream.isatty():
        return stream
    return io.TextIOWrapper(
        io.BufferedWriter(_Output(stream.fileno(), "w", closefd=False)),
        stream.encoding,
        stream.errors,
        line_buffering=stream.line_buffering or stream.write_through,
    )


def main() -> None:
    # The matrices are small, and BLAS's idle threads would spin on the cores that the fits need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # On its way out, Python would search every object for cycles, only to free them all.
    atexit.register(gc.freeze)
    sys.stdout, sys.stderr = map(_outlasting_its_reader, (sys.stdout, sys.stderr))
    # Redirected output on Windows is in a code page that lacks most letters of column names.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # On Windows, typer would take the equation "b*x" for a pattern of file names.
        app(prog_name="gaot", windows_expand_args=False)
    except Exception as error:
        if not (message := _message(error)):
            raise
        try:
            sys.stdout.flush()
        except OSError:
            # Python would try again on its way out, and print a second complaint.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(f"Error: {message}")


def _message(error: BaseException | None) -> str:
    """Empty for a fault of the program's own. Libraries wrap an OSError in errors of theirs."""
    if error is None or isinstance(error, GaotError):
        return str(error or "")
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    if isinstance(error, OSError):
        where = f": {error.filename}" if error.filename else ""
        return f"{error.strerror}{where}." if error.strerror else str(error) or repr(error)
    return _message(
        next((e for e in (error.__cause__, *error.args) if isinstance(e, OSError)), None)
    )
