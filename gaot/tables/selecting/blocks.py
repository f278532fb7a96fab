"""Values that are written once for a block of rows, with blanks or ditto marks below them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gaot.tables.reading.columns import Column
from gaot.tables.reading.table import Table
from gaot_formulas.arrays import Flags
from gaot_formulas.names.naming import listing

_DITTO = frozenset({'"', "''", "〃", "”", "„", "ditto", "do.", "dto.", "idem", "ibid.", "同上"})


def filled_down(column: Column) -> Column:
    """The column with each block's value in all its rows, if it is written in blocks."""
    below = _ditto_marks(column)
    if _is_written_once(column):
        below = below | column.blanks
    if not below.any():
        return column
    return column.rows(np.maximum.accumulate(np.where(below, 0, np.arange(len(below)))))


def with_blocks_filled(table: Table, targets: Sequence[str]) -> Table:
    """Fills in a mix that is written once, above the rows of its ages or its readings.

    The first column then has one entry for each block, and others are blank in the same rows.
    """
    first = next(iter(table.columns.values()))
    if not _is_written_once(first):
        return table
    starts = np.flatnonzero(first.filled)
    sizes = np.diff(starts, append=len(first.filled))
    if first.is_text:
        are_blocks = len(pd.unique(first.rows(starts).texts())) >= 0.8 * len(starts)
    else:
        are_blocks = np.mean(sizes == np.median(sizes)) >= 0.8
    names = [
        name
        for name, column in table.columns.items()
        if name not in targets
        and column.blanks[first.blanks].all()
        and (column.filled | column.dashes)[starts].mean() >= 0.5
    ]
    if not are_blocks or len(starts) < 3 or len(names) < 2:
        return table
    tops = np.repeat(starts, sizes)
    note = f"Took {listing(names, 8)} as written once for each block of rows, and filled them down."
    columns = {**table.columns, **{name: table.columns[name].rows(tops) for name in names}}
    return replace(table, columns=columns, notes=(*table.notes, note))


def _ditto_marks(column: Column) -> Flags:
    codes = [k for k, word in enumerate(column.words) if len(word) < 6 and word.lower() in _DITTO]
    if column.codes is None or not codes:
        return np.zeros(len(column.numbers), bool)
    return np.isin(column.codes, codes)


def _is_written_once(column: Column) -> bool:
    """Whether it starts with a value, has many blanks, and seldom repeats the value above."""
    if not column.filled[0] or column.blanks.mean() < 0.25:
        return False
    texts = column.rows(column.filled).texts()
    is_repeat = (texts[1:] == texts[:-1]) & (np.diff(np.flatnonzero(column.filled)) == 1)
    return bool(is_repeat.sum() <= 0.1 * len(texts))
