"""Result folders that appear whole and never cost the user earlier work."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile

from gaot_formulas.errors import GaotError

# Lists what a run wrote, so that overwriting removes those files and no others.
_MANIFEST = ".gaot-files"
_RESULT_PATTERNS = (_MANIFEST, "formula.*", "report.html", "scores.csv", "summary.csv")
_FILE_SUFFIXES = (".xlsx", ".csv", ".json", ".html", ".docx", ".pdf", ".tex")


def choose_folder(out: str | PathLike[str] | None, name: str, overwrite: bool = False) -> Path:
    """`out` or else `name`, numbered if it is taken. Call it first: it refuses a bad folder."""
    if out is None:
        stem = re.sub(r"[^\w.-]+", "-", name).strip("-.")[-80:] or "results"
        names = (Path(stem if number == 1 else f"{stem}-{number}") for number in count(1))
        out = next(path for path in names if overwrite or not path.exists())
    folder = Path(out)
    if folder.suffix.lower() in _FILE_SUFFIXES and not folder.exists():
        raise GaotError(f"--out names a folder for several files, such as {folder.stem}.")
    if not overwrite and any(any(folder.glob(pattern)) for pattern in _RESULT_PATTERNS):
        raise GaotError(f"{folder} holds earlier results; use another --out, or --overwrite.")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise GaotError(f"{nearest} is a file; --out names a folder.")
    try:
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise GaotError(f"Cannot write in {nearest}: {error.strerror}. Use --out.") from None
    return folder


@contextmanager
def whole_folder(path: str | PathLike[str], overwrite: bool = False) -> Iterator[Path]:
    """A scratch folder to fill, whose files move to `path` only if the block succeeds.

    If earlier files are in their way and may not or cannot be replaced, it raises a GaotError
    that says where the new ones are.
    """
    folder = Path(path)
    home = folder if folder.exists() else folder.absolute().parent
    scratch = home / f".gaot-{secrets.token_hex(4)}"
    new = scratch / "new"
    try:
        new.mkdir(parents=True)
        yield new
        names = sorted(_files_in(new))
        (new / _MANIFEST).write_text("\n".join(names), encoding="utf-8")
        if not folder.exists():
            new.rename(folder)
        elif reason := _merge(new, folder, scratch / "old", overwrite):
            # The work may have taken hours, so it goes next to whatever is in its way.
            spare = next(p for n in count(2) if not (p := folder / f"results-{n}").exists())
            new.rename(spare)
            raise GaotError(f"{reason} The new results are in {spare}.")
    except OSError as error:
        raise GaotError(f"Cannot write {folder}: {error.strerror or error}.") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _merge(new: Path, folder: Path, old: Path, overwrite: bool) -> str:
    """Moves all of the new files in or, saying why, none."""
    names = _files_in(new)
    earlier = {name for name in names if (folder / name).exists()}
    if blocking := [name for name in earlier if not overwrite or (folder / name).is_dir()]:
        return f"{folder / max(blocking)} exists already, and is kept."
    if _MANIFEST in earlier:
        listed = (folder / _MANIFEST).read_text(encoding="utf-8").splitlines()
        earlier |= _files_in(folder).intersection(listed)
    moves = [(folder / name, old / name) for name in sorted(earlier)]
    moves += [(new / name, folder / name) for name in sorted(names)]
    with ExitStack() as undo:
        for source, target in moves:
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.rename(target)
            except OSError as error:
                return f"Cannot replace {error.filename}: {error.strerror}. Is it open?"
            undo.callback(target.rename, source)
        undo.pop_all()
    for emptied in {(folder / name).parent for name in earlier - names}:
        with suppress(OSError):
            emptied.rmdir()
    return ""
