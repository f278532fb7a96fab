"""Whatever a user gives as a formula: a file, a result folder, or the name of a ready one."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from reprlib import repr as short_repr

from gaot_formulas.errors import GaotError, spell
from gaot_formulas.file_format import load
from gaot_formulas.formula import Formula
from gaot_formulas.names.naming import listing, matching_names

Place = str | os.PathLike[str]
FormulaSource = Place | Formula

# Each is fitted to the bundled table of its name.
READY = ("slump", "flow", "strength")
# Lists the subfolders of a folder with several results, in their order.
INDEX = "results.json"
_FILE = "formula.json"


def load_formulas(sources: FormulaSource | Iterable[FormulaSource]) -> list[Formula]:
    """Every formula of one source or of several, in order. A Formula stands for itself."""
    if isinstance(sources, Formula):
        return [sources]
    if isinstance(sources, str | os.PathLike):
        return [load(file) for file in formula_files(sources)]
    if not isinstance(sources, Iterable):
        own = [name for name in ("formula", "formula_") if hasattr(sources, name)]
        advice = f" Give its .{own[0]}." if own else ""
        what = f"A {type(sources).__name__}" if own else short_repr(sources)
        raise GaotError(f"{what} is not a formula, its file or a result folder.{advice}")
    return [formula for source in sources for formula in load_formulas(source)]


def load_formula(source: FormulaSource, target: str | None = None) -> Formula:
    """For a job that takes one formula. Among several, `target` names the result."""
    formulas = load_formulas(source)
    if len(formulas) == 1:
        return formulas[0]
    if target:
        return pick_result(formulas, target)
    places = formula_files(source) if isinstance(source, str | os.PathLike) else []
    raise GaotError(
        f"{source} holds several results, and this takes one. "
        f"Give one of: {listing(file.parent for file in places)}."
    )


def pick_result(formulas: Sequence[Formula], target: str) -> Formula:
    """The formula whose output has this name or symbol."""
    names = [formula.output.name for formula in formulas]
    meant = matching_names(target, names)
    found = [f for f in formulas if f.output.name in meant]
    found = found or [f for f in formulas if f.output.symbol == target]
    if len(found) != 1:
        raise GaotError(
            f"{spell('target', target)} must name one of the results: {listing(map(repr, names))}.",
            "target",
        )
    return found[0]


def formula_files(source: Place) -> list[Path]:
    """The files that a source stands for. What is on disk comes before a ready formula."""
    path = Path(source)
    if is_ready(source):
        return [Path(str(files("gaot_data") / "formulas" / f"{path.name.lower()}.json"))]
    if not path.is_dir():
        if not (path.suffix or path.exists()):
            raise GaotError(
                f"Cannot read the formula {path}: there is no such file or folder. "
                f"The ready formulas are {listing(READY)}."
            )
        return [path]
    if found := _files_in(path):
        return found
    others = sorted(path.glob("*.json"))
    advice = f"Did you mean {' or '.join(map(str, others[:4]))}?"
    raise GaotError(
        f"Cannot read the formula {path}: that folder has no {_FILE}. "
        + (advice if others else "Give a result folder of gaot.")
    )


def is_ready(source: Place) -> bool:
    return os.fspath(source).lower() in READY and not Path(source).exists()


def is_formula_source(text: Place) -> bool:
    """Whether it names saved formulas, and not a table, an equation or a typed value."""
    path = Path(text)
    try:
        return path.suffix.lower() == ".json" or is_ready(text) or bool(_files_in(path))
    except OSError:  # An equation may be too long for a file's name.
        return False


def write_index(folder: Path, subfolders: Iterable[str]) -> None:
    (folder / INDEX).write_text(json.dumps({"results": list(subfolders)}) + "\n", "utf-8")


def _files_in(folder: Path) -> list[Path]:
    if (folder / _FILE).is_file():
        return [folder / _FILE]
    if (folder / INDEX).is_file():
        return [folder / name / _FILE for name in _listed(folder / INDEX)]
    # The outputs of an imported network are numbered.
    numbered = {
        file: int(number[1])
        for file in folder.glob(f"*-*/{_FILE}")
        if (number := re.match(r"(\d+)-", file.parent.name))
    }
    is_complete = sorted(numbered.values()) == list(range(1, len(numbered) + 1))
    return sorted(numbered, key=numbered.__getitem__) if is_complete else []


def _listed(index: Path) -> list[str]:
    try:
        names = json.loads(index.read_bytes())["results"]
        if isinstance(names, list) and all(re.fullmatch(r"[\w-]+", name) for name in names):
            return names
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        pass
    raise GaotError(f"{index} is damaged or not gaot's. Give the folder of one result.")
