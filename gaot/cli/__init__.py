"""The `gaot` command. Each command is a module here that only parses, calls and prints.

Command modules import nothing heavy at the top, so that `gaot --help` is quick.
"""

import io
import sys
from importlib import import_module

import typer

# Command name → module, whose function `command` runs it.
COMMANDS: dict[str, str] = {
    "fit": "fit",
    "compare": "compare",
    "describe": "describe",
    "reproduce": "reproduce",
    "import": "import_network",
    "predict": "predict",
    "export": "export",
    "verify": "verify",
    "design": "design",
    "convert": "convert",
    "parse": "parse",
}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _gaot() -> None:
    """Turn a table of measurements into a formula. Try: gaot fit slump"""


for _name, _module in COMMANDS.items():
    app.command(_name)(import_module(f"gaot.cli.{_module}").command)


def main() -> None:
    # Redirected output on Windows is in a code page that lacks most letters of column names.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="gaot")
    except (ValueError, OSError) as error:
        from gaot_formulas.errors import GaotError

        if not isinstance(error, GaotError | OSError):
            raise
        sys.exit(f"Error: {error}")
