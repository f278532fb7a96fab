"""What is known about a formula, beyond the formula itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from gaot.studies.effects import Effect, effects_of, sample_points
from gaot.studies.sample import Sample, Scored
from gaot_formulas import Formula
from gaot_formulas.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Findings:
    """All of it is optional; a report shows what there is.

    sample, held_out: the measurements, and the rows that the formula was not fitted to, if known.
    scored: predictions on each kind of row, by its label, the most telling first.
    warnings: what must be known before the formula is used.
    reading, procedure: lines on what was read, and on how the errors were obtained.
    scores, summary, differences: a row for each method and split, each method, and each pair.
    verdict: what the summary means.
    front: the formulas on offer, as in `Fit.front`.
    effects: those of a fit, which knows how they recur across its folds.
    convergence: training RMSE by iteration, for each method.
    drawings: for each file stem, a function that gives a Sketch or a matplotlib Figure.
    other_formulas: further formulas to save, by their path in the folder.
    is_recommended: whether the formula was recommended among others, and not taken in its place.
    title: for a report that is about the comparison first, and the formula second.
    exhibits, pictures: the tables and figures for a paper, from `gaot.report.paper`.
    """

    sample: Sample | None = None
    held_out: Integers | None = None
    scored: Mapping[str, Scored] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    reading: Sequence[str] = ()
    procedure: Sequence[str] = ()
    scores: pd.DataFrame | None = None
    summary: pd.DataFrame | None = None
    differences: pd.DataFrame | None = None
    verdict: Sequence[str] = ()
    front: pd.DataFrame | None = None
    effects: Sequence[Effect] = ()
    convergence: Mapping[str, Any] = field(default_factory=dict)
    drawings: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    other_formulas: Mapping[str, Formula] = field(default_factory=dict)
    is_recommended: bool = False
    title: str = ""
    exhibits: Sequence[Any] = ()
    pictures: Sequence[Any] = ()

    def points(self, formula: Formula) -> dict[str, Floats]:
        """Inputs by name at which to describe the formula: measured ones, if there are any."""
        return sample_points(formula, self.sample.used_table[0] if self.sample else None)

    def effects_of(self, formula: Formula) -> Sequence[Effect]:
        return self.effects or effects_of(formula, self.points(formula))

    def with_set_aside(self, formula: Formula) -> Scored | None:
        """The most telling rows together with those that were set aside, if any were."""
        if not (self.scored and self.sample and len(rows := self.sample.suspects.rows)):
            return None
        first = next(iter(self.scored.values()))
        return self.sample.with_set_aside(first, self.sample.tried(formula, rows).predicted)


def findings_on(
    formula: Formula, sample: Sample, held_out: Integers | None = None, unseen: Scored | None = None
) -> Findings:
    """`unseen` is from cross-validation. With no `held_out`, nothing is claimed about any row."""
    kinds: dict[str, Scored | None] = {"All rows": sample.tried(formula, sample.used)}
    if held_out is not None:
        kinds = {
            "Held-out rows": sample.tried(formula, held_out),
            "Cross-validation": unseen,
            "Fitted rows": sample.tried(formula, np.setdiff1d(sample.used, held_out, True)),
        }
    scored = {label: rows for label, rows in kinds.items() if rows and len(rows.measured)}
    return Findings(sample, held_out, scored, reading=sample.data.summary)
