"""A first look at a table: its placeholders, its detached values, and models of the sound rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gaot.tables.suspects.codes import are_placeholders, looks_like_code
from gaot.tables.suspects.companions import Companions
from gaot.tables.suspects.law import Expectation, Law
from gaot.tables.suspects.spread import Spread, core_range
from gaot_formulas.arrays import Flags, Floats, Integers

_FEWEST_ROWS = 6
# A common level is in more rows than both of these, and within this factor of the other values.
_FEW_REPEATS, _COMMON_SHARE, _NEAR = 5, 0.05, 4.0
# The work for each row grows with the sample, so a longer or a wider table gets a smaller one.
_SAMPLE_SIZES = ((5_000, 700), (200_000, 300), (np.inf, 160))
_EXTREME_SHARE, _MOST_EXTREME = 0.03, 100


class SurveyedColumn:
    """`placeholders` and `detached` are rows; `core` is the range of the other values."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        ordered = np.sort(values)
        self.placeholders = np.flatnonzero(np.isin(values, evident_placeholders(ordered)))
        starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
        self._levels, self._counts = ordered[starts], np.diff(starts, append=len(ordered))
        ordered = ordered[~np.isin(ordered, values[self.placeholders])]
        self.core = self._with_common_levels(*core_range(ordered))
        self.detached = np.setdiff1d(self.rows_beyond(*self.core), self.placeholders)
        inner = ordered[(ordered >= self.core[0]) & (ordered <= self.core[1])]
        few = min(int(np.clip(_EXTREME_SHARE * len(inner), 2, _MOST_EXTREME)), len(inner) // 2)
        self.extremes = self.rows_beyond(inner[few], inner[-few - 1])

    def _with_common_levels(self, low: float, high: float) -> tuple[float, float]:
        """The 1 of levels 1 to 5 stands apart as a logarithm, and is as ordinary as the rest."""
        common = self._levels[self._counts > max(_FEW_REPEATS, _COMMON_SHARE * len(self.values))]
        near = common[(common > 0) & (common > low / _NEAR) & (common < high * _NEAR)]
        return float(near.min(initial=low)), float(near.max(initial=high))

    def rows_beyond(self, low: float, high: float) -> Integers:
        return np.flatnonzero(((self.values < low) | (self.values > high)) & (self.values != 0))

    def repeats(self, rows: Integers) -> Integers:
        """How many rows have the value of each of these."""
        return self._counts[np.searchsorted(self._levels, self.values[rows])]

    def spread_without(self, rows: Integers) -> Spread:
        counts = self._counts.copy()
        wrong = self.values[np.union1d(rows, self.placeholders)]
        np.subtract.at(counts, np.searchsorted(self._levels, wrong), 1)
        return Spread(self._levels, counts if counts.any() else self._counts)


def evident_placeholders(ordered: Floats) -> Floats:
    """The codes among sorted values that lie far from all others, however many rows have them."""
    is_code = looks_like_code(ordered)
    if is_code.all() or not is_code.any():
        return np.empty(0)
    codes, others = np.unique(ordered[is_code]), ordered[~is_code]
    # A long tail may well hold a 99 or a 999, and a lone level is no range to be far from.
    is_short = (codes > 0) & (codes <= 999)
    short = are_placeholders(codes, others[0], others[-1]) & (others[0] < others[-1])
    return codes[np.where(is_short, short, are_placeholders(codes, *core_range(others)))]


@dataclass(frozen=True)
class Survey:
    """`table` has the target last. For each row:

    hashes: a number made from its contents, by which rows are drawn in any order alike.
    usable: it has no evident placeholder.
    detached: how many of its cells are detached from their columns.
    novel: it has an input that the sample says nothing about, so the law cannot judge its target.
    in_sample: its place in the sample that the models were fitted to, or -1.
    misfit: its target's distance from the law in deviations, or 0 where that is plainly small.
    """

    table: Floats
    columns: list[SurveyedColumn]
    hashes: Integers
    usable: Flags
    detached: Integers
    novel: Flags
    in_sample: Integers
    misfit: Floats
    sample: Floats
    law: Law
    companions: Companions

    def expect(self, rows: Integers, cells: Floats | None = None) -> Expectation:
        """The targets of those rows, or of altered `cells` for them, going by the other rows."""
        return self.law.expect(self.table[rows] if cells is None else cells, self.in_sample[rows])


def survey(table: Floats, columns: list[SurveyedColumn]) -> Survey | None:
    """None if too few rows are left to learn from."""
    usable, detached = np.ones(len(table), bool), np.zeros(len(table), np.int64)
    for column in columns:
        usable[column.placeholders] = False
        detached[column.detached] += 1
    sound = usable & (detached == 0)
    # Among very many columns, most rows are extreme in one.
    hashes = pd.util.hash_pandas_object(pd.DataFrame(table, copy=False), index=False).to_numpy()
    among = sound if 2 * sound.sum() > usable.sum() else usable
    chosen, in_sample = _sample(hashes, among, len(table) * max(1, len(columns) // 10))
    if len(chosen) < _FEWEST_ROWS or table.shape[1] < 2:
        return None
    cores = np.array([column.core for column in columns]).T
    sample = np.where(table[chosen] == 0, 0.0, np.clip(table[chosen], *cores))
    law = Law(sample)

    doubtful = np.flatnonzero(usable)
    if len(table) > _SAMPLE_SIZES[0][0]:
        errors = np.abs(law.rough_errors(table))
        limit = max(2.5 * law.least_width, float(np.quantile(errors, 0.9)))
        doubtful = np.flatnonzero(usable & (errors > limit))
    misfit = np.zeros(len(table))
    misfit[doubtful] = law.expect(table[doubtful], in_sample[doubtful]).misfit(table[doubtful, -1])
    novel, companions = _novel(columns[:-1], sample), Companions(sample[:, :-1])
    return Survey(
        table, columns, hashes, usable, detached, novel, in_sample, misfit, sample, law, companions
    )


def _sample(hashes: Integers, among: Flags, length: int) -> tuple[Integers, Integers]:
    """Distinct rows, chosen and ordered by their contents, and each row's place among them."""
    size = next(size for longest, size in _SAMPLE_SIZES if length <= longest)
    lowest = np.sort(pd.unique(hashes[among]))[:size]
    in_sample = pd.Index(lowest).get_indexer(pd.Index(hashes))
    chosen = np.empty(len(lowest), np.int64)
    chosen[in_sample[in_sample >= 0]] = np.flatnonzero(in_sample >= 0)
    return chosen, in_sample


def _novel(inputs: list[SurveyedColumn], sample: Floats) -> Flags:
    novel = np.zeros(len(inputs[0].values), bool)
    for column, seen in zip(inputs, np.sort(sample, axis=0).T, strict=False):
        low, high = seen[1], seen[-2]
        margin = (high - low) / 2
        novel |= (column.values < low - margin) | (column.values > high + margin)
        # A 0.02 below 0.03 to 0.1 is detached by its rounding, and is no new kind of test.
        least = low * (low / high) ** 0.5 if low > 0 else low
        apart = column.values[column.detached]
        novel[column.detached[(apart < least) | (apart >= low)]] = True
    return novel
