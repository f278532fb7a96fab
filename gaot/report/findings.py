"""What is known about a formula, beyond the formula itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from gaot_formulas import Formula
from gaot_formulas.exports import Validation


@dataclass(frozen=True, eq=False)
class Findings:
    """All of it is optional; a report shows what there is.

    validation: the measurements, and which of them the formula was not fitted to.
    cross_validation: measured values, and what the method predicted without having seen them.
    warnings: what must be known before the formula is used.
    reading, procedure: lines on what was read, and on how the errors were obtained.
    scores, summary, differences: a row for each method and split, each method, and each pair.
    verdict: what the summary means.
    front: `size`, `fitted_rmse`, `test_rmse`, `file` and `formula` for each size of a tree search.
    convergence: training RMSE by iteration, for each method.
    drawings: for each file stem, a function that gives a matplotlib Figure.
    other_formulas: further formulas to save, by their path in the folder.
    title: for a report that is about the comparison first, and the formula second.
    """

    validation: Validation | None = None
    cross_validation: tuple[Any, Any] | None = None
    warnings: Sequence[str] = ()
    reading: Sequence[str] = ()
    procedure: Sequence[str] = ()
    scores: pd.DataFrame | None = None
    summary: pd.DataFrame | None = None
    differences: pd.DataFrame | None = None
    verdict: Sequence[str] = ()
    front: pd.DataFrame | None = None
    convergence: Mapping[str, Any] = field(default_factory=dict)
    drawings: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    other_formulas: Mapping[str, Formula] = field(default_factory=dict)
    title: str = ""
