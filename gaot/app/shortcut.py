"""A file on the desktop that starts the app."""

import re
import shlex
import sys
from pathlib import Path

import platformdirs

from gaot_formulas.errors import GaotError


def make_shortcut() -> Path:
    desktop = platformdirs.user_desktop_path()
    if not desktop.is_dir():
        raise GaotError(f"There is no desktop folder {desktop}.")
    name, text = launcher(sys.platform, sys.executable)
    path = desktop / name
    if path.exists() and b" -m gaot app" not in path.read_bytes():
        raise GaotError(f"{path} exists already, and is not gaot's shortcut.")
    path.write_bytes(text.encode())
    path.chmod(0o755)
    return path


def launcher(platform: str, python: str) -> tuple[str, str]:
    """The file's name and text. -P keeps a file on the desktop from standing in for a library."""
    start = "-P -m gaot app"
    if platform == "win32":
        # Code page 65001 is UTF-8, for a user's name with accents.
        lines = ["@chcp 65001 >nul", f'@"{python.replace("%", "%%")}" {start} || pause']
        return "gaot.cmd", "\r\n".join([*lines, ""])
    if platform == "darwin":
        return "gaot.command", f"#!/bin/sh\nexec {shlex.quote(python)} {start}\n"
    # The Desktop Entry Specification unescapes a value once as a string, and again as a command.
    program = re.sub(r'["`$\\]', r"\\\g<0>", python).replace("\\", "\\\\").replace("%", "%%")
    entry = ["Type=Application", "Name=gaot", f'Exec="{program}" {start}', "Terminal=true"]
    return "gaot.desktop", "\n".join(["[Desktop Entry]", *entry, ""])
