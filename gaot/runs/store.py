"""Finished runs on disk, under a key that changes with the data, the settings and the code.

The same folder records which learners have had their kernels compiled.
"""

import hashlib
import io
import os
import pickle
import sys
import time
import types
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from platformdirs import user_cache_path

from gaot.runs.run import Outcome, Run
from gaot_formulas import file_format
from gaot_formulas.files import whole_file

KEPT_DAYS = 30
_PACKAGES = ("gaot", "netexport", "gaot_formulas")
_LIBRARIES = ("deap", "numba", "numpy", "scikit-learn", "scipy")
_ARRAYS = ("predicted", "convergence")


def cache_folder() -> Path:
    return Path(os.environ.get("GAOT_CACHE_DIR") or user_cache_path("gaot"))


@cache
def source_version() -> str:
    """A hash of this program's source, which is the same on every platform."""
    digest = hashlib.sha256()
    for package in _PACKAGES:
        for path in sorted(Path(str(files(package))).rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:16]


@cache
def code_version() -> str:
    """The same, with the versions of the libraries that a fit depends on."""
    return str(joblib.hash([source_version(), *map(version, _LIBRARIES)]))


def _marker(estimator: Any) -> Path | None:
    """A file that is there once this kind of learner has run with this version of the code."""
    if not type(estimator).__module__.startswith(("gaot.", "netexport.")):
        return None
    kind = [type(estimator).__name__, *(getattr(estimator, n, "") for n in ("mode", "trainer"))]
    return cache_folder() / "kernels" / "ready" / code_version() / "-".join(kind)


def is_compiled(estimator: Any) -> bool:
    marker = _marker(estimator)
    if marker is None:
        return True
    try:
        marker.parent.mkdir(parents=True, exist_ok=True)
        return marker.exists()
    except OSError:
        return True  # With nowhere to keep kernels, compiling here first would not help.


def note_compiled(estimator: Any) -> None:
    with suppress(OSError):
        if not is_compiled(estimator) and (marker := _marker(estimator)):
            marker.touch()


class _ModuleFinder(pickle.Pickler):
    """Notes where the classes and functions inside an object are defined."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.modules: set[str] = set()

    def persistent_id(self, obj: Any) -> None:
        if isinstance(obj, type | types.FunctionType):
            self.modules.add(obj.__module__)


def _estimator_key(estimator: Any) -> str | None:
    """None for code in a notebook, a script or a lambda, whose changes would go unnoticed."""
    finder = _ModuleFinder()
    try:
        finder.dump(estimator)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    sources = []
    for name in sorted(finder.modules):
        package = name.partition(".")[0]
        if package in _PACKAGES or package in sys.stdlib_module_names:
            continue
        path = Path(getattr(sys.modules[name], "__file__", None) or "")
        if name == "__main__" or not path.is_file():
            return None
        sources.append((path.read_bytes(), str(getattr(sys.modules[package], "__version__", ""))))
    return str(joblib.hash((estimator, sources)))


class Store:
    """A folder of outcomes. If it cannot be read or written, runs are simply done again."""

    def __init__(self, folder: str | PathLike[str] | None = None) -> None:
        self._folder = Path(folder) if folder else cache_folder() / "runs"
        self._table_keys: dict[tuple[int, int], str] = {}
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            for path in self._folder.glob("run-*.npz"):
                if path.stat().st_mtime < time.time() - KEPT_DAYS * 86400:
                    path.unlink()

    def path_of(self, run: Run) -> Path | None:
        """None for a run that must not be kept."""
        if run.with_front or (estimator := _estimator_key(run.estimator)) is None:
            return None
        X, y = run.X, run.y
        if (id(X), id(y)) not in self._table_keys:
            names = repr((list(X.columns), y.name, X.attrs, y.attrs))
            values = np.ascontiguousarray(X.to_numpy()), y.to_numpy()
            self._table_keys[id(X), id(y)] = joblib.hash((names, values))
        rows = (self._table_keys[id(X), id(y)], run.train, run.test, run.weights, run.groups)
        key = joblib.hash((code_version(), estimator, rows))
        return self._folder / f"run-{key}.npz"


def load_outcome(path: Path) -> Outcome | None:
    try:
        with path.open("rb") as file, np.load(file) as saved:
            text = saved["formula"].tobytes()
            return Outcome(
                train_rmse=float(saved["train_rmse"]),
                seconds=float(saved["seconds"]),
                formula=file_format.loads(text) if text else None,
                **{name: saved[name] for name in _ARRAYS},
            )
    except Exception:  # Damage to an archive can raise almost anything.
        return None


def save_outcome(path: Path, outcome: Outcome) -> None:
    with suppress(ValueError), whole_file(path) as scratch:
        text = file_format.dumps(outcome.formula) if outcome.formula else ""
        np.savez(
            scratch,
            formula=np.frombuffer(text.encode(), dtype=np.uint8),
            **{name: getattr(outcome, name) for name in (*_ARRAYS, "train_rmse", "seconds")},
        )
