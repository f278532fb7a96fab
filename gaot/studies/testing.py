"""The splits that a user asks for: by group, by a scikit-learn splitter, or row by row."""

from typing import Any

import numpy as np

from gaot.studies.sample import Sample, checked_split
from gaot_formulas import GaotError
from gaot_formulas.arrays import Integers
from gaot_formulas.errors import spell
from gaot_formulas.learning.splits import Split

MOST_SPLITS = 1000


def check_count(count: int) -> None:
    if not 2 <= count <= MOST_SPLITS:
        problem = f"The number of splits must be from 2 to {MOST_SPLITS}, not {count}."
        raise GaotError(problem, "splits")


def given_splits(sample: Sample, splits: Any, rows: Integers) -> list[Split]:
    """For "groups", a splitter, or (training, test) positions; of these `rows` alone."""
    if isinstance(splits, str):
        drawn = _each_group(sample, rows)
    elif hasattr(splits, "split"):
        drawn = _by_splitter(sample, splits)
    else:
        drawn = [checked_split(split, len(sample.measured)) for split in splits]
    if not drawn or any(np.intersect1d(*split).size for split in drawn):
        raise GaotError("Give at least one split, with no row on both of its sides.", "splits")
    if len(drawn) > MOST_SPLITS:
        raise GaotError(f"That is {len(drawn):,} splits; the most is {MOST_SPLITS:,}.", "splits")
    return within(drawn, rows)


def within(splits: list[Split], rows: Integers) -> list[Split]:
    narrowed = [(train[np.isin(train, rows)], test[np.isin(test, rows)]) for train, test in splits]
    if not (usable := [split for split in narrowed if all(map(len, split))]):
        raise GaotError("No split has usable rows on both of its sides.", "splits")
    return usable


def _labels(sample: Sample) -> Integers:
    """The user's own groups, which rows with equal inputs do not join together."""
    return sample.groups if sample.data.groups is None else sample.data.groups.to_numpy()


def _each_group(sample: Sample, rows: Integers) -> list[Split]:
    if sample.data.groups is None:
        problem = f"{spell('splits', 'groups')} needs groups; name them with {spell('group')}."
        raise GaotError(problem, "splits")
    labels = _labels(sample)[rows]
    if not 2 <= len(groups := np.unique(labels)) <= MOST_SPLITS:
        problem = f"To leave each group out takes 2 to {MOST_SPLITS:,} groups, not {len(groups):,}."
        raise GaotError(problem, "splits")
    return [(rows[labels != group], rows[labels == group]) for group in groups]


def _by_splitter(sample: Sample, splitter: Any) -> list[Split]:
    """Drawn before suspects are taken out, so that none of them moves the other rows."""
    from sklearn.utils.metadata_routing import get_routing_for_object

    offered = np.setdiff1d(np.arange(len(sample.measured)), sample.test)
    X, y, labels = sample.data.X.iloc[offered], sample.measured[offered], _labels(sample)[offered]
    # One that takes no groups warns when it is given them.
    is_known = hasattr(splitter, "get_metadata_routing")
    takes_groups = not is_known or get_routing_for_object(splitter).consumes("split", ["groups"])
    drawn = []
    try:
        for split in splitter.split(X, y, labels if takes_groups else None):
            train, test = checked_split(split, len(offered))
            drawn.append((offered[train], offered[test]))
            if len(drawn) > MOST_SPLITS:
                raise GaotError(f"It gives more than {MOST_SPLITS:,} splits.")
    except (IndexError, TypeError, ValueError) as error:
        raise GaotError(f"{type(splitter).__name__} cannot split: {error}", "splits") from None
    return drawn


def split_warnings(sample: Sample, splits: list[Split]) -> list[str]:
    """Splits of the user's own may part rows that belong together."""
    labels = _labels(sample)
    shared = [np.isin(labels[test], labels[train]) for train, test in splits]
    if (share := float(np.concatenate(shared).mean())) < 0.05:
        return []
    return [
        f"Check: {share:.0%} of the tested rows share their group or their inputs with a fitted "
        "row, so the errors may be larger for new specimens."
    ]
