"""Writes files whole or not at all."""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from gaot_formulas.errors import GaotError

# Seconds between the tries of a rename.
_PAUSES = (0.01, 0.04, 0.15, 0.3, 0.5, 1.0)


def rename(source: Path, target: Path) -> None:
    """Moves a file or a folder, in place of any file that is there.

    Windows refuses while a virus scanner reads any of the files, so a refusal is tried again.
    """
    for pause in _PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def why_not_replaced(error: OSError) -> str:
    """The end of a message. Windows does not say that another program has the file open."""
    return f"{error.strerror or error}." + " Is it open?" * isinstance(error, PermissionError)


@contextmanager
def whole_file(path: str | PathLike[str]) -> Iterator[Path]:
    """A scratch path to write, which replaces `path` only if the block succeeds.

    A file that is replaced keeps its permissions, and a link to it still leads to it.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise GaotError(f"Cannot write {path}: it is not a file.")
    scratch = target.with_name(f".{target.stem}.{secrets.token_hex(4)}{target.suffix}")
    try:
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        try:
            rename(scratch, target)
        except OSError as error:
            raise GaotError(f"Cannot replace {path}: {why_not_replaced(error)}") from None
    except OSError as error:
        raise GaotError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            scratch.chmod(0o600)  # Windows removes no read-only file.
        with suppress(OSError):
            scratch.unlink()


def write_text(path: str | PathLike[str], text: str) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
