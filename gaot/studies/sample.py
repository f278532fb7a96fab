"""The rows of a study: which are set aside, which belong together, and how much each counts."""

from dataclasses import dataclass, replace
from functools import cached_property
from reprlib import repr as short_repr
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaot.options import check
from gaot.runs.run import Run
from gaot.tables.selecting.frames import are_numbers, as_pandas
from gaot.tables.selecting.measurements import Measurements
from gaot.tables.suspects import Suspects, find_suspects
from gaot_formulas import Formula, GaotError
from gaot_formulas.arrays import Flags, Floats, Integers
from gaot_formulas.errors import spell
from gaot_formulas.learning.grouping import are_enough, find_groups, held_out_together
from gaot_formulas.learning.losses import loss_value
from gaot_formulas.learning.measures import error_measures
from gaot_formulas.learning.splits import Split, row_groups, split_groups

# Fewer groups than this, such as a laboratory or two, show no scatter of their own.
_FEWEST_GROUPS = 5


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
    def table_groups(self) -> Integers:
        """A number for each row, shared by repeats and by the rows of one specimen or source."""
        return split_groups(self.data.X, self.data.groups)

    @cached_property
    def groups(self) -> Integers:
        """The same for the rows that stay on one side of every split.

        Tests of one date do so too, unless the user named the groups or too few would be left.
        """
        data = self.data
        if data.dates is None or self.has_given_groups:
            return self.table_groups
        joined = row_groups(self.table_groups[:, None], data.dates.dt.normalize())
        return joined if are_enough(joined) else self.table_groups

    @property
    def has_given_groups(self) -> bool:
        """Groups that the reader found come with a sentence that says how."""
        data = self.data
        is_named = bool(data.options and data.options.group)
        return is_named or (data.groups is not None and not data.grouping)

    @property
    def is_by_day(self) -> bool:
        return bool(self.groups.max() < self.table_groups.max())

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

    @cached_property
    def test(self) -> Integers:
        """The used rows that the user keeps for testing. Nothing may be chosen by them."""
        is_test = self.data.is_test
        return self.used[:0] if is_test is None else self.used[is_test[self.used]]

    @cached_property
    def training(self) -> Integers:
        """The other used rows."""
        return np.setdiff1d(self.used, self.test, True) if len(self.test) else self.used

    @property
    def training_table(self) -> tuple[pd.DataFrame, "pd.Series[float]"]:
        """Those that give a formula its valid ranges: all but the ones with a wild input."""
        X, y = self.data.X, self.data.y
        far = [c.row for c in self.suspects.outliers if c.kind == "wild" and c.column in X]
        rows = np.setdiff1d(self.training, far, True)
        return self.used_table if len(rows) == len(self.used) else (X.iloc[rows], y.iloc[rows])

    def sound(self, rows: Integers) -> Integers:
        """Wild rows count in every stated error and band. They shape and choose no formula."""
        return rows[~np.isin(rows, self.suspects.wild_rows)]

    def is_judged(self, rows: Integers) -> Flags:
        """The sound ones, unless there are no others."""
        is_wild = np.isin(rows, self.suspects.wild_rows)
        return np.asarray(~is_wild | is_wild.all())

    def units(self, rows: Integers) -> Integers:
        """A number from 0 for each independent test: a group or, among very few groups, a row."""
        groups = pd.factorize(self.groups[rows])[0]
        return groups if groups.max() + 1 >= _FEWEST_GROUPS else pd.factorize(rows)[0]

    def narrowed(self, split: Split) -> Split:
        """Without the unused rows. Splits are drawn first, so that no suspect moves the others."""
        if len(self.used) == len(self.measured):
            return split
        train, test = (rows[np.isin(rows, self.used)] for rows in split)
        return train, test

    def run(self, estimator: Any, train: Integers, test: Integers, with_front: bool = False) -> Run:
        groups = self.groups if self.data.groups is not None or self.is_by_day else None
        data = self.data
        return Run(
            estimator, data.X, data.y, self.sound(train), test, with_front, self.weights, groups
        )

    def scored(self, rows: Integers, predicted: Floats) -> Scored:
        weights = None if self.weights is None else self.weights[rows]
        if len(self.suspects.wild_rows):
            # A formula need have no value at a wild input, and the average then stands in.
            is_lost = ~np.isfinite(predicted) & np.isin(rows, self.suspects.wild_rows)
            predicted = np.where(is_lost, self.measured[self.training].mean(), predicted)
        return Scored(self.measured[rows], predicted, weights)

    def judged(self, rows: Integers, predicted: Floats) -> Scored:
        """The sound rows alone, by which formulas are ranked."""
        is_judged = self.is_judged(rows)
        return self.scored(rows[is_judged], predicted[is_judged])

    def error(self, rows: Integers, predicted: Floats, loss: str) -> float:
        """The root of their loss."""
        return float(np.sqrt(loss_value(loss, *self.judged(rows, predicted))))

    def tried(self, formula: Formula, rows: Integers) -> Scored:
        X = self.data.X
        # Copying most of a large table takes longer than predicting the rest of it.
        is_most = 2 * len(rows) > len(X)
        predicted = formula.predict(X)[rows] if is_most else formula.predict(X.iloc[rows])
        return self.scored(rows, predicted)

    def with_set_aside(self, scored: Scored, predicted: Floats) -> Scored:
        """With the rows set aside, which were `predicted` so, in their share of the table."""
        weights = np.ones(len(self.measured)) if self.weights is None else self.weights
        own = np.ones(len(scored.measured)) if scored.weights is None else scored.weights
        return Scored(
            np.r_[scored.measured, self.measured[self.suspects.rows]],
            np.r_[scored.allowed().predicted, predicted],
            np.r_[own * (weights[self.training].sum() / own.sum()), weights[self.suspects.rows]],
        )


def sample_of(
    X: Any,
    y: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    keep_suspects: bool = False,
    table_name: str = "",
    splits: Any = None,
) -> Sample:
    """From inputs and a target, or from Measurements in place of both.

    Where `splits` is a single one, its test rows have no part in the search for suspects.
    """
    check({"keep_suspects": keep_suspects})
    sample = unscreened(X, y, groups, sample_weight, table_name)
    data = sample.data
    if isinstance(splits, list | tuple) and len(splits) == 1 and data.is_test is None:
        tested = checked_split(splits[0], len(data.y))[1]
        data = replace(data, is_test=np.isin(np.arange(len(data.y)), tested))
    suspects = _suspects(data)
    if keep_suspects or data.keep_suspects:
        suspects = suspects.keeping(cell.row for cell in (*suspects.set_aside, *suspects.outliers))
    elif data.options and data.rows is not None:
        suspects = suspects.keeping(np.flatnonzero(data.rows.isin(data.options.keep_rows)))
    return replace(sample, suspects=suspects)


def unscreened(X: Any, y: Any, groups: Any, sample_weight: Any, table_name: str = "") -> Sample:
    """The same, with no search for suspects."""
    if isinstance(X, Measurements) != (y is None):
        raise GaotError("Give X and y, or else Measurements alone and any setting by its name.")
    if not isinstance(table_name, str):
        raise GaotError(f"table_name must be text, not {type(table_name).__name__}.")
    data = X if y is None else Measurements(*_as_table(X, y), None, (), "")
    data = with_rows_described(replace(data, name=table_name or data.name), groups, sample_weight)
    if data.groups is None and (found := find_groups(data.X)):
        sample = Sample(replace(data, groups=pd.Series(found.labels)), Suspects(), found.sentence)
    else:
        sample = Sample(data, Suspects())
    if not sample.is_by_day:
        return sample
    days = held_out_together("Tests of one date", sample.groups)
    return replace(sample, grouping=f"{sample.grouping} {days}".strip())


def with_rows_described(data: Measurements, groups: Any, sample_weight: Any) -> Measurements:
    """With the user's own group label and weight for each row, where those are given."""
    if isinstance(groups, str) and groups == "none":
        data = replace(data.grouped(np.arange(len(data.y))), group_names=())
    elif groups is not None:
        if (
            not pd.api.types.is_list_like(groups, allow_sets=False)
            or getattr(groups, "ndim", 1) > 1
        ):
            advice = f"a label for each row, or {spell('groups', 'none')}"
            raise GaotError(f"Give {advice}, not {short_repr(groups)}.", "groups")
        data = data.grouped(groups)
    if sample_weight is not None:
        data = replace(data, weights=pd.Series(checked_weights(sample_weight, len(data.y))))
    return data


def checked_weights(sample_weight: Any, rows: int) -> Floats:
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


def checked_split(split: Any, count: int) -> Split:
    """Each side may be positions, or True and False for each of the `count` rows."""
    problem = f"Each split must be two lists of positions, from 0 to {count - 1}."
    try:
        train, test = map(np.asarray, split)
        everything = np.arange(count)
        return everything[train if train.size else []], everything[test if test.size else []]
    except (IndexError, TypeError, ValueError):
        raise GaotError(problem, "splits") from None


def _suspects(data: Measurements) -> Suspects:
    """Among the rows that have some weight. A test set neither judges rows nor loses any."""
    is_judged = np.ones(len(data.y), bool) if data.is_test is None else ~data.is_test
    if data.weights is not None:
        is_judged &= data.weights.to_numpy() > 0
    if is_judged.all():
        return find_suspects(data.X, data.y)
    rows = np.flatnonzero(is_judged)
    found = find_suspects(data.X.iloc[rows], data.y.iloc[rows])
    kinds = found.set_aside, found.outliers
    return Suspects(*(tuple(replace(c, row=int(rows[c.row])) for c in cells) for cells in kinds))


def _as_table(X: Any, y: Any) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    inputs, target = as_pandas(X, y)
    if not are_numbers(inputs, target):
        raise GaotError("X or y has text, or missing or infinite values; leave those rows out.")
    return inputs.astype(float), target.astype(float)
