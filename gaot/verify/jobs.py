"""A formula with the points at which to evaluate it, and the running of other programs."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaot_formulas import Formula
from gaot_formulas.arrays import Floats

# Stands in for a range that the formula does not know.
DEFAULT_RANGE = (1.0, 2.0)
_TIMEOUT_SECONDS = 180


class NotRun(Exception):
    """The program that would evaluate an export is not installed."""


class RunFailed(Exception):
    """An export did not compile, run or read back."""


@dataclass(frozen=True)
class Job:
    """`X` has a column for each input, with NaN for a missing value."""

    formula: Formula
    X: Floats

    def expected(self) -> Floats:
        edges = self.formula.predict_interval(self.X) if self.formula.band else ()
        return np.column_stack([self.formula.predict(self.X), *edges])

    def differences(self, values: Floats) -> tuple[float, float]:
        """The largest difference, plain and relative; infinite if only one side has a value."""
        expected = self.expected()[:, : values.shape[1]]
        if values.shape != expected.shape or (np.isnan(values) != np.isnan(expected)).any():
            return np.inf, np.inf
        has_value = ~np.isnan(expected)
        if not has_value.any():
            return 0.0, 0.0
        sizes, gaps = np.abs(expected[has_value]), np.abs(values - expected)[has_value]
        typical = np.median(sizes[sizes > 0]) if sizes.any() else 1.0
        return float(gaps.max()), float((gaps / np.maximum(sizes, typical)).max())


def sample_points(formula: Formula, count: int, seed: int) -> Floats:
    """A quarter of the points are corners of the box of ranges, and the rest lie inside it."""
    random = np.random.default_rng(seed)
    shares = random.random((count, len(formula.inputs)))
    shares[: count // 4] = shares[: count // 4].round()
    points = np.empty_like(shares)
    texts: dict[str, np.ndarray] = {}
    for k, v in enumerate(formula.inputs):
        if category := v.category:
            drawn = texts.setdefault(category.column, random.choice(category.known, count))
            points[:, k] = drawn == category.value
            continue
        if v.pieces[1:]:
            low, high = np.array(v.pieces)[random.integers(2, size=count)].T
            points[:, k] = (1 - shares[:, k]) * low + shares[:, k] * high
            continue
        low, high = v.low, v.high
        if low is None:
            low = DEFAULT_RANGE[0] if high is None else high - 1
        high = low + 1 if high is None else high
        points[:, k] = (1 - shares[:, k]) * low + shares[:, k] * high
    return points


def find_program(*names: str) -> str:
    """The first of these that is installed."""
    for name in names:
        if path := shutil.which(name):
            return path
    raise NotRun(f"{names[0]} is not installed")


def run(command: Sequence[str], folder: Path) -> None:
    name = Path(command[0]).name
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise NotRun(f"{name} does not start: {error.strerror}") from None
    with process:
        try:
            output, _ = process.communicate(timeout=_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise RunFailed(f"{name} did not end within {_TIMEOUT_SECONDS} s") from None
        finally:
            if process.returncode is None:
                _stop(process)
    if process.returncode:
        lines = output.splitlines() or [f"exit code {process.returncode}"]
        cause = next((x for x in lines if x.startswith("!") or "error" in x.lower()), lines[-1])
        raise RunFailed(f"{name}: {cause.strip()[:200]}")


def _stop(process: "subprocess.Popen[str]") -> None:
    """With its children: soffice is only a launcher."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        os.killpg(process.pid, signal.SIGKILL)
