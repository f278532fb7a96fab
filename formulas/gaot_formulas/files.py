"""Writes files whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from gaot_formulas.errors import GaotError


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
        scratch.replace(target)
    except OSError as error:
        raise GaotError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: str | PathLike[str], text: str) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
