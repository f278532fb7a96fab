"""Finds what stands under and beside a table without being part of it."""

import re
from collections.abc import Callable, Collection, Mapping
from itertools import groupby

import numpy as np

from gaot.tables.cells import number_and_unit, spelled, text_of
from gaot.tables.columns import Column
from gaot_formulas.arrays import Flags, Floats, Integers

_AFTER_THE_WORD = r"(?: (?:value|of|all|for|\().*)?[\s.:=]*"
_TOTAL = re.compile(
    r"(?i:(?:grand |sub-?|overall )?(?:totals?|sum|mean)|summe|gesamt|mittelwert|moyenne|somme"
    rf"|totale|promedio|suma|média|toplam|итого|合计|总计|合計|平均值?){_AFTER_THE_WORD}"
)
# These can be labels of ordinary rows as well, so they count at the foot of a table only.
_STATISTIC = re.compile(
    r"(?i:average|avg|median|media|min(?:imum)?|max(?:imum)?|count|range|variance|skewness|kurtosis"
    rf"|s\.?d|c\.?o?v|st(?:d|andard)?\.? ?(?:dev(?:iation)?|error)?){_AFTER_THE_WORD}"
)
_FOOT_ROWS = 12
_STATISTICS: tuple[Callable[[Floats], float], ...] = (
    np.sum,
    np.mean,
    np.min,
    np.max,
    np.median,
    np.std,
    lambda values: np.std(values, ddof=1),
    len,
)


def side_columns(columns: Mapping[int, Column], named: Collection[int]) -> list[int]:
    """Blocks of working cells: parted from the table by an empty column, and unnamed or short."""
    runs = groupby(enumerate(columns), key=lambda pair: pair[1] - pair[0])
    blocks = [[position for _, position in run] for _, run in runs]
    if len(blocks) < 2:
        return []
    fill = {position: int(column.filled.sum()) for position, column in columns.items()}
    main = max(blocks, key=lambda block: sum(fill[k] for k in block if k in named or not named))
    height = max(fill[position] for position in main)

    def is_aside(block: list[int]) -> bool:
        is_short = all(2 * fill[k] < height for k in block)
        unnamed = [k not in named for k in block]
        return (is_short and (len(block) > 1 or any(unnamed))) or (bool(named) and all(unnamed))

    return [k for block in blocks if block is not main and is_aside(block) for k in block]


def note_rows(columns: Mapping[int, Column], names: Mapping[int, str]) -> Flags:
    """Rows without a number that hold a remark, a section's title or the header once more."""
    numeric = [c for c in columns.values() if not c.is_text and c.filled.any()]
    every = list(columns.values())
    notes = np.zeros(len(every[0].numbers), bool)
    if not numeric or not any(column.words for column in every):
        return notes
    has_number = np.logical_or.reduce([~np.isnan(column.numbers) for column in numeric])
    last = max(np.flatnonzero(has_number)[-1:], default=len(notes))
    worded = np.logical_or.reduce([column.has_words for column in every])
    for row in np.flatnonzero(worded & ~has_number):
        words = {k: word for k, column in columns.items() if (word := column.word(row))}
        if any(number_and_unit(word) or spelled(word).is_number for word in words.values()):
            continue
        is_header = 2 * sum(names.get(k) == word for k, word in words.items()) > len(words)
        is_misplaced = any(not columns[k].is_text for k in words)
        is_footnote = row > last and any(re.search(r"\s.*\s|[:*`]", w) for w in words.values())
        is_short = len(words) <= max(1, len(columns) // 3)
        notes[row] = is_header or (is_short and (is_misplaced or is_footnote))
    return notes


def total_rows(columns: Mapping[int, Column], kept: Flags) -> Flags:
    """Rows of sums and statistics, by their label or else by their arithmetic."""
    totals = np.zeros(len(kept), bool)
    foot = np.flatnonzero(kept)[-_FOOT_ROWS:]
    earlier = np.zeros(len(kept), bool)
    for column in columns.values():
        if column.codes is not None:
            first = kept & ~earlier
            labelled = first & _matches(column, _TOTAL)
            # A word on a third of the rows is a kind of specimen, not a total.
            if not column.is_text or labelled.sum() <= max(2, kept.sum() // 3):
                totals |= labelled
            statistics = first & _matches(column, _STATISTIC)
            rows = np.flatnonzero(statistics)
            if not column.is_text:
                totals |= statistics
            elif len(rows) and (kept & ~totals & ~statistics)[rows[0] :].sum() == 0:
                totals |= statistics & (len(set(column.codes[rows])) == len(rows))
        earlier |= column.filled
    foot = foot[~totals[foot]]
    data = kept & ~totals
    for start in range(len(foot)):
        above = np.flatnonzero(data[: foot[start]])
        if len(above) >= 5 and all(
            _sums_up(columns.values(), row, above, _STATISTICS[: None if k else 2])
            for k, row in enumerate(foot[start:])
        ):
            totals[foot[start:]] = True
            break
    return totals


def _matches(column: Column, pattern: re.Pattern[str]) -> Flags:
    assert column.codes is not None
    found: Flags = np.array([*(bool(pattern.fullmatch(w)) for w in column.words), False])
    return found[column.codes]


def _sums_up(
    columns: Collection[Column],
    row: int,
    above: Integers,
    statistics: Collection[Callable[[Floats], float]],
) -> bool:
    """Whether every number in the row is such a statistic of its column, to the digits shown."""
    is_telling = False
    for column in columns:
        value = float(column.numbers[row])
        if np.isnan(value) or column.is_text:
            continue
        values = column.numbers[above]
        values = values[~np.isnan(values)]
        if len(values) < 2:
            return False
        decimals = len(text_of(value).partition(".")[2])
        slack = min(0.51 * 10.0**-decimals, 0.05 * float(values.std())) + 1e-9 * abs(value)
        if not any(abs(statistic(values) - value) <= slack for statistic in statistics):
            return False
        # The centre point of a designed experiment is the mean of its few levels.
        is_telling = is_telling or len(np.unique(values)) > 5 or value > values.max()
    return is_telling
