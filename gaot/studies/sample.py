"""The rows of a study: which are set aside, which belong together, and how much each counts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaot.options import check
from gaot.runs.run import Run
from gaot.tables.selecting.measurements import Measurements
from gaot.tables.suspects import Suspects, find_suspects
from gaot_formulas import Formula, GaotError
from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.errors import spell
from gaot_formulas.learning.grouping import find_groups
from gaot_formulas.learning.measures import error_measures
from gaot_formulas.learning.splits import Split, row_groups


class Scored(NamedTuple):
    """Predictions beside what was measured."""

    measured: Floats
    predicted: Floats
    weights: Floats | None = None

    def errors(self) -> dict[str, float]:
        return error_measures(*self)

    def allowed(self) -> "Scored":
        """With any allowance for a choice among formulas worked into the predictions."""
        return self


@dataclass(frozen=True, eq=False)
class Sample:
    """Every position in a study counts the rows of the whole table, `data`.

    suspects: what looks mistaken. If that was to be kept, it is all among the `outliers`.
    grouping: a sentence on groups that were found here, and so are not in `data.summary`.
    """

    data: Measurements
    suspects: Suspects
    grouping: str = ""

    @cached_property
    def measured(self) -> Floats:
        return np.asarray(self.data.y, np.float64)

    @cached_property
    def weights(self) -> Floats | None:
        return None if self.data.weights is None else np.asarray(self.data.weights, np.float64)

    @cached_property
    def groups(self) -> Integers:
        """A number for each row, shared by those that stay on one side of every split."""
        return row_groups(self.data.X, self.data.groups)

    @cached_property
    def used(self) -> Integers:
        """The rows that are not set aside, and have some weight."""
        is_used = np.ones(len(self.measured), bool) if self.weights is None else self.weights > 0
        is_used[self.suspects.rows] = False
        return np.flatnonzero(is_used)

    @cached_property
    def used_table(self) -> tuple[pd.DataFrame, "pd.Series[float]"]:
        X, y = self.data.X, self.data.y
        return (X, y) if len(self.used) == len(y) else (X.iloc[self.used], y.iloc[self.used])

    def narrowed(self, split: Split) -> Split:
        """Without the unused rows. Splits are drawn first, so that no suspect moves the others."""
        if len(self.used) == len(self.measured):
            return split
        train, test = (rows[np.isin(rows, self.used)] for rows in split)
        return train, test

    def run(self, estimator: Any, train: Integers, test: Integers, with_front: bool = False) -> Run:
        groups = None if self.data.groups is None else self.groups
        data = self.data
        return Run(estimator, data.X, data.y, train, test, with_front, self.weights, groups)

    def scored(self, rows: Integers, predicted: Floats) -> Scored:
        weights = None if self.weights is None else self.weights[rows]
        return Scored(self.measured[rows], predicted, weights)

    def tried(self, formula: Formula, rows: Integers) -> Scored:
        return self.scored(rows, formula.predict(self.data.X.iloc[rows]))

    def with_set_aside(self, scored: Scored, predicted: Floats) -> Scored:
        """With the rows set aside, which were `predicted` so, in their share of the table."""
        weights = np.ones(len(self.measured)) if self.weights is None else self.weights
        own = np.ones(len(scored.measured)) if scored.weights is None else scored.weights
        return Scored(
            np.r_[scored.measured, self.measured[self.suspects.rows]],
            np.r_[scored.allowed().predicted, predicted],
            np.r_[own * (weights[self.used].sum() / own.sum()), weights[self.suspects.rows]],
        )


def sample_of(
    X: Any,
    y: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    keep_suspects: bool = False,
    table_name: str = "",
) -> Sample:
    """From inputs and a target, or from Measurements in place of both."""
    check({"keep_suspects": keep_suspects})
    sample = unscreened(X, y, groups, sample_weight, table_name)
    suspects = _suspects(sample.data)
    if keep_suspects or sample.data.keep_suspects:
        cells = sorted((*suspects.set_aside, *suspects.outliers), key=lambda cell: cell.row)
        suspects = Suspects(outliers=tuple(cells))
    return replace(sample, suspects=suspects)


def unscreened(X: Any, y: Any, groups: Any, sample_weight: Any, table_name: str = "") -> Sample:
    """The same, with no search for suspects."""
    if isinstance(X, Measurements) != (y is None):
        raise GaotError("Give X and y, or else Measurements alone and any setting by its name.")
    data = X if y is None else Measurements(*_as_table(X, y), None, (), "")
    data, grouping = replace(data, name=table_name or data.name), ""
    if isinstance(groups, str):
        if groups != "none":
            advice = f"a label for each row, or {spell('groups', 'none')}"
            raise GaotError(f"Give {advice}, not {groups!r}.", "groups")
        groups = np.arange(len(data.y))
    elif groups is None and data.groups is None and (found := find_groups(data.X)):
        groups, grouping = found
    if groups is not None:
        summary = tuple(line for line in data.summary if line != data.grouping)
        data = replace(data, groups=pd.Series(groups), grouping="", summary=summary)
    if sample_weight is not None:
        data = replace(data, weights=pd.Series(_checked_weights(sample_weight, len(data.y))))
    return Sample(data, Suspects(), grouping)


def _checked_weights(sample_weight: Any, rows: int) -> Floats:
    problem = f"{spell('sample_weight')} needs a number, 0 or more, for each of the {rows:,} rows"
    try:
        weights = np.asarray(sample_weight, dtype=np.float64)
    except (TypeError, ValueError):
        raise GaotError(f"{problem}.", "sample_weight") from None
    if weights.shape != (rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise GaotError(f"{problem}.", "sample_weight")
    if not weights.any():
        raise GaotError("Every sample weight is zero.", "sample_weight")
    return weights


def _suspects(data: Measurements) -> Suspects:
    """Among the rows that have some weight."""
    if data.weights is None or data.weights.all():
        return find_suspects(data.X, data.y)
    rows = np.flatnonzero(data.weights)
    found = find_suspects(data.X.iloc[rows], data.y.iloc[rows])
    kinds = found.set_aside, found.outliers
    return Suspects(*(tuple(replace(c, row=int(rows[c.row])) for c in cells) for cells in kinds))


def _as_table(X: Any, y: Any) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    """Inputs and target as pandas objects that hold finite floats, with their `attrs`."""
    try:
        inputs, target = pd.DataFrame(X).astype(float), pd.Series(y).astype(float)
    except (TypeError, ValueError) as error:
        raise GaotError(f"X must be a table of numbers and y one column of them: {error}") from None
    if len(inputs) != len(target):
        raise GaotError(f"X has {len(inputs)} rows but y has {len(target)}.")
    if not (np.isfinite(inputs.to_numpy()).all() and np.isfinite(target.to_numpy()).all()):
        raise GaotError("X or y has missing or infinite values; leave those rows out.")
    numbered = [f"x{k + 1}" for k in range(inputs.shape[1])]
    inputs.columns = pd.Index(map(str, inputs.columns) if hasattr(X, "columns") else numbered)
    inputs.attrs, target.attrs = getattr(X, "attrs", {}), getattr(y, "attrs", {})
    return inputs, target
