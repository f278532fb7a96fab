"""Which rows are held out together: by the user's word, by a column of labels, or by the inputs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gaot.tables import words
from gaot.tables.reading.table import Table
from gaot.tables.selecting.blocks import filled_down
from gaot.tables.selecting.evidence import steady_share
from gaot_formulas.arrays import Flags, Integers
from gaot_formulas.learning.grouping import (
    FEWEST_GROUPS,
    Grouping,
    are_enough,
    find_groups,
    held_out_together,
    specimens,
)
from gaot_formulas.learning.splits import row_groups
from gaot_formulas.names.naming import listing

_FEWEST_NAMED = 5


def given_groups(table: Table, names: Sequence[str], kept: Flags) -> Grouping:
    """Rows that agree in all those columns. A row with none of them is a group of its own."""
    labels = _numbered(np.column_stack([_codes(table, name, kept) for name in names]))
    return Grouping(labels, held_out_together(f"Rows with the same {' and '.join(names)}", labels))


def group_names(
    table: Table, names: Sequence[str], kept: Flags, labels: Integers
) -> tuple[str, ...]:
    """What those columns hold in the first row of each group."""
    firsts = np.flatnonzero(kept)[np.unique(labels, return_index=True)[1]]
    texts = [filled_down(table.columns[name]).rows(firsts).texts() for name in names]
    return tuple(" ".join(filter(None, parts)) for parts in zip(*texts, strict=True))


def evident_groups(
    table: Table, names: Sequence[str], kept: Flags, X: pd.DataFrame
) -> tuple[Grouping | None, str]:
    """The specimens that the inputs and the columns in `names` show, and the column that does."""
    best, column = find_groups(X), ""
    inputs = [X[name].to_numpy() for name in X]
    for name in names:
        if len(table.columns[name].words) > 0.8 * len(kept) + 1:
            continue
        codes = _codes(table, name, kept)
        labels = _numbered(codes[:, None])
        if labels.max() + 1 > 0.8 * len(labels) or labels.max() + 1 < _FEWEST_NAMED:
            continue
        is_named = bool(words.SPECIMEN.fullmatch(words.plain(name)))
        # Sample numbers that start again in each mix are no names of specimens.
        is_in_blocks = np.count_nonzero(np.diff(labels)) < 1.2 * labels.max()
        is_a_name = is_named and (is_in_blocks or table.columns[name].is_text)
        if not is_a_name and steady_share(codes, inputs) < 0.5:
            continue
        joined = row_groups(X, labels) if best is None else row_groups(best.labels[:, None], labels)
        is_coarser = best is None or joined.max() < best.labels.max()
        is_the_same = not is_coarser and not column and joined.max() == labels.max()
        if (is_coarser or is_the_same) and are_enough(
            joined, _FEWEST_NAMED if is_named else FEWEST_GROUPS
        ):
            also = "" if joined.max() == labels.max() else ", or the same specimen by their inputs,"
            which = f"Rows with the same {name}{also}"
            best, column = Grouping(joined, held_out_together(which, joined)), name
    if best is None and (repeats := row_groups(X)).max() < 0.8 * len(X) and are_enough(repeats):
        best = Grouping(repeats, held_out_together("Rows with the same inputs", repeats))
    return best, column


def too_few_groups(X: pd.DataFrame) -> list[str]:
    """A warning where there are specimens, but too few to be held out whole."""
    if (found := specimens(X.to_numpy(), list(X.columns), fewest=3)) is None:
        return []
    labels, varying = found
    return [
        f"Check: apart from {listing(X.columns[varying], 4)}, there are only {labels.max() + 1} "
        "different tests, too few to hold any out whole. The errors hold for these, and say "
        "little about new ones."
    ]


def _codes(table: Table, name: str, kept: Flags) -> Integers:
    """A number for each label, in any letter case, and -1 for none."""
    column = filled_down(table.columns[name]).rows(kept)
    if not column.has_words.any():
        return np.asarray(pd.factorize(column.numbers)[0])
    codes, texts = pd.factorize(column.texts())
    folded = pd.factorize(np.array([text.casefold() for text in texts], dtype=object))[0]
    return np.asarray(np.r_[folded, -1][codes])


def _numbered(codes: Integers) -> Integers:
    labels = row_groups(codes)
    alone = (codes < 0).all(axis=1)
    labels[alone] = -1 - np.arange(alone.sum())
    return np.asarray(pd.factorize(labels)[0])
