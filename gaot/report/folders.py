"""Where results go. They appear whole, and replace only what gaot wrote there itself."""

import hashlib
import os
import platform
import re
import secrets
import shutil
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from gaot_formulas.arguments import expect_path
from gaot_formulas.errors import GaotError, spell
from gaot_formulas.files import rename, why_not_replaced

Place = str | PathLike[str]

# A line for each file that was written: its name, a tab and its hash. One names the command.
_RECORD = ".gaot-files"
_COMMAND = "/command"
_USUAL_NAMES = ("report.html", "formula.json", "formula.xlsx", "formula.py", "formula.tex")
# A scratch folder is named for its computer and process. Where these cannot show that its run has
# ended, an age in seconds does that no writing of results reaches.
_SCRATCH, _ABANDONED = re.compile(r"\.gaot-[0-9a-f]{8}(?:-([0-9a-f]{8})-(\d{1,9}))?"), 24 * 3600
_COMPUTER = f"{zlib.crc32(platform.node().encode()):08x}"
_FILE_SUFFIXES = (".xlsx", ".csv", ".json", ".html", ".docx", ".pdf", ".tex")


class _Earlier(NamedTuple):
    """The command that wrote to a folder, and the hash of each of its files that is still there."""

    command: str
    files: dict[str, str]


def choose_folder(
    out: Place | None,
    name: str,
    overwrite: bool = False,
    command: str = "",
    sources: Iterable[Place | None] = (),
) -> Path:
    """`out` or else `name`, numbered if it is taken. Call it first: it refuses a bad folder.

    `sources` are the files or result folders that the command reads.
    """
    if out is None:
        stem = re.sub(r"[^\w.-]+", "-", name).strip("-.")[-80:] or "results"
        names = (Path(stem if number == 1 else f"{stem}-{number}") for number in count(1))
        out = next(path for path in names if overwrite or not path.exists())
    folder = Path(out)
    if folder.suffix.lower() in _FILE_SUFFIXES and not folder.exists():
        raise GaotError(f"{spell('out')} names a folder for several files: {folder.stem}?", "out")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise GaotError(f"{nearest} is a file; {spell('out')} names a folder.", "out")
    earlier = _earlier(folder)
    if obstacle := _obstacle(folder, earlier, _USUAL_NAMES, overwrite, command):
        raise GaotError(f"{obstacle} Choose another folder with {spell('out')}.", "out")
    _check_not_read([folder / name for name in earlier.files], sources)
    # Not by tempfile, which on Windows retries for ever (CPython issue 66305).
    trial = _scratch_in(nearest)
    try:
        trial.mkdir()
        trial.rmdir()
    except OSError as error:
        problem = f"Cannot write in {nearest}: {error.strerror}."
        raise GaotError(f"{problem} Choose another folder with {spell('out')}.", "out") from None
    return folder


def check_file(
    path: Path, overwrite: bool, sources: Iterable[Place | None], is_named: bool = True
) -> None:
    """The same for one file. Unless the user `is_named` it, it may be theirs by coincidence."""
    if not path.exists():
        return
    _check_not_read([path], sources)
    if not (is_named or (path.parent / _RECORD).exists()):
        raise GaotError(f"{path} exists already. Name the file with {spell('out')}.", "out")
    if not overwrite:
        advice = f"Give {spell('out')} another name, or add {spell('overwrite', True)}."
        raise GaotError(f"{path} exists already. {advice}", "out")


@contextmanager
def whole_folder(path: Place, overwrite: bool = False, command: str = "") -> Iterator[Path]:
    """A scratch folder to fill, whose files move to `path` only if the block succeeds.

    If earlier files are in their way and may not or cannot be replaced, it raises a GaotError
    that says where the new ones are.
    """
    expect_path("folder", path)
    folder = Path(path)
    scratch = _scratch_in(folder if folder.exists() else folder.absolute().parent)
    new = scratch / "new"
    for place in (folder, folder.absolute().parent):
        _clear_abandoned(place)
    try:
        new.mkdir(parents=True)
        yield new
        lines = [f"{name}\t{_hash(new / name)}\n" for name in sorted(_files_in(new))]
        (new / _RECORD).write_text("".join([f"{_COMMAND}\t{command}\n", *lines]), "utf-8")
        if folder.exists():
            reason = _merge(new, folder, scratch / "old", overwrite, command)
        else:
            reason = _move(new, folder)
        if reason:
            # The work may have taken hours, so it goes next to whatever is in its way.
            spare = _unused(folder / "results" if folder.is_dir() else folder)
            spare = new if _move(new, spare) else spare
            raise GaotError(f"{reason} The new results are in {spare}.", "out")
    except OSError as error:
        kept = f" The new results, and any that they were to replace, are in {scratch}."
        problem = f"Cannot write {folder}: {error.strerror or error}."
        raise GaotError(problem + kept * _has_work(scratch), "out") from None
    finally:
        if not _has_work(scratch):
            shutil.rmtree(scratch, ignore_errors=True)


def copy_results(folder: Path, part: Path, to: Path) -> None:
    """Copies what gaot wrote in a `part` of the folder, which may be all of it."""
    for path in (folder / name for name in _earlier(folder).files):
        if path.is_relative_to(part):
            (copy := to / path.relative_to(part)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy)


def _move(new: Path, folder: Path) -> str:
    """Or says why not. A folder that cannot be renamed may still be copied."""
    with suppress(OSError):
        rename(new, folder)
        return ""
    try:
        folder.mkdir()
        with ExitStack() as undo:
            undo.callback(shutil.rmtree, folder, ignore_errors=True)
            shutil.copytree(new, folder, dirs_exist_ok=True)
            undo.pop_all()
    except OSError as error:
        return f"Cannot write {folder}: {error.strerror or 'its files were refused'}."
    with suppress(OSError):
        (new / _RECORD).unlink()
    return ""


def _scratch_in(folder: Path) -> Path:
    return folder / f".gaot-{secrets.token_hex(4)}-{_COMPUTER}-{os.getpid()}"


def _has_work(scratch: Path) -> bool:
    """The record is the last file to be written, and the last to be moved out."""
    return (scratch / "new" / _RECORD).exists()


def _clear_abandoned(folder: Path) -> None:
    """Removes the scratch folders of runs that were killed before their files were whole."""
    with suppress(OSError):
        for path in folder.glob(".gaot-*"):
            if (name := _SCRATCH.fullmatch(path.name)) and not _has_work(path):
                is_old = time.time() - path.stat().st_mtime > _ABANDONED
                if is_old or (name[1] == _COMPUTER and _has_ended(int(name[2]))):
                    shutil.rmtree(path, ignore_errors=True)


def _has_ended(process: int) -> bool:
    try:
        # Elsewhere, signal 0 is no mere question.
        if os.name == "posix":
            os.kill(process, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _unused(path: Path) -> Path:
    return next(p for n in count(2) if not (p := path.with_stem(f"{path.stem}-{n}")).exists())


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _earlier(folder: Path) -> _Earlier:
    record = folder / _RECORD
    lines = record.read_text("utf-8", "replace").splitlines() if record.is_file() else []
    listed = dict(line.partition("\t")[::2] for line in lines)
    # A name that leads out of the folder, by a link or otherwise, is not ours.
    inside = (name for name in listed if (folder / name).resolve() == folder.resolve() / name)
    files = {n: listed[n] for n in inside if (folder / n).is_file() and not Path(n).is_absolute()}
    return _Earlier(listed.get(_COMMAND, ""), files)


def _check_not_read(paths: Collection[Path], sources: Iterable[Place | None]) -> None:
    for source in filter(None, sources):
        with suppress(OSError):  # A bundled table or an equation is no file.
            read = Path(source, "formula.json") if Path(source).is_dir() else Path(source)
            if any(read.samefile(path) for path in paths):
                advice = f"give {spell('out')} another name"
                raise GaotError(f"{read} is a file that is being read; {advice}.", "out")


def _has_formula(names: Iterable[str]) -> bool:
    return any(name.endswith("formula.json") for name in names)


def _obstacle(
    folder: Path, earlier: _Earlier, names: Collection[str], overwrite: bool, command: str
) -> str:
    """Why files of these names may not be written there, if there is a reason."""
    if others := [name for name in names if name not in earlier.files and (folder / name).exists()]:
        return f"{folder / min(others)} was not written by gaot, so it is never replaced."
    is_anothers = command and earlier.command not in (command, "")
    if _has_formula(earlier.files) and (is_anothers or not _has_formula(names)):
        return f"{folder} holds a formula from `gaot {earlier.command or 'fit'}`, which is kept."
    if earlier.files and not overwrite:
        return f"{folder} holds earlier results, which only {spell('overwrite', True)} replaces."
    return ""


def _merge(new: Path, folder: Path, old: Path, overwrite: bool, command: str) -> str:
    """Moves all of the new files in or, saying why, none."""
    names, earlier = _files_in(new) - {_RECORD}, _earlier(folder)
    if obstacle := _obstacle(folder, earlier, names, overwrite, command):
        return obstacle
    moves = [(folder / _RECORD, old / _RECORD)] * (folder / _RECORD).exists()
    for name, written in earlier.files.items():
        path = folder / name
        if name in names:
            shutil.copymode(path, new / name)
        if not written or written == _hash(path):
            moves.append((path, old / name))
        elif name in names:
            # What was typed into a workbook is the user's work.
            kept = path.with_stem(f"{path.stem}-edited")
            moves.append((path, _unused(kept) if kept.exists() else kept))
    moves += [(new / name, folder / name) for name in (*sorted(names), _RECORD)]
    with ExitStack() as undo:
        for source, target in moves:
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                rename(source, target)
            except OSError as error:
                return f"Cannot replace {error.filename}: {why_not_replaced(error)}"
            undo.callback(rename, target, source)
        undo.pop_all()
    left = {parent for name in earlier.files for parent in Path(name).parents[:-1]}
    for emptied in sorted(left, reverse=True):
        with suppress(OSError):
            (folder / emptied).rmdir()
    return ""
