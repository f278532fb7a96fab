"""Whether a dash or a blank means none or not known.

A reading is recorded by column, so that `with_zeros` can repeat it on the rows to be predicted:
"gaps" if dashes and blanks are 0, "dashes" if only those are, and "without NAME" if the column
does not apply, and is 0, where the column NAME is 0.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gaot.tables import words
from gaot.tables.reading.columns import Column
from gaot.tables.reading.table import Table, counted
from gaot.tables.selecting.evidence import explains, nearest, sample, steady_share, unexplained
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.errors import Answer, Question, spell
from gaot_formulas.names.naming import listing

GAPS, DASHES, _WITHOUT = "gaps", "dashes", "without "
# Evidence is added up as rough log odds for none. Nearer to 0 than this, it does not decide.
_DECISIVE = 1.0


def with_zeros(
    columns: Mapping[str, Column], zero: Mapping[str, str], may_be_zero: Collection[str] = ()
) -> dict[str, Column]:
    """The columns with 0 where a gap means none. In those that `may_be_zero`, a dash does."""
    readings = {**dict.fromkeys(may_be_zero, DASHES), **zero}
    filled = dict(columns)
    for name in sorted(readings, key=lambda name: readings[name].startswith(_WITHOUT)):
        if name in filled and not filled[name].is_text:
            numbers = np.where(_nones(filled, name, readings[name]), 0.0, filled[name].numbers)
            filled[name] = replace(filled[name], numbers=numbers)
    return filled


def _nones(columns: Mapping[str, Column], name: str, reading: str) -> Flags:
    column = columns[name]
    if not reading.startswith(_WITHOUT):
        return column.dashes if reading == DASHES else column.dashes | column.blanks
    amount = columns.get(reading.removeprefix(_WITHOUT))
    # A formula may use a property and not the amount that it belongs to.
    return (
        column.dashes | column.blanks if amount is None else ~column.filled & (amount.numbers == 0)
    )


def read_gaps(
    table: Table, target: str, inputs: Sequence[str], zero: Sequence[str], unknown: Sequence[str]
) -> dict[str, str]:
    """The reading of each column in which gaps mean none. `zero` and `unknown` are the user's."""
    readings = dict.fromkeys(zero, GAPS)
    numeric = [name for name in inputs if not table.columns[name].is_text]
    open_ = [
        name
        for name in numeric
        if name not in (*zero, *unknown) and not table.columns[name].filled.all()
    ]
    if not open_:
        return readings
    rows = sample(np.zeros(len(table.rows)))
    some = {name: column.rows(rows) for name, column in table.columns.items()}
    columns = with_zeros(some, readings)
    gaps = {name: _Gaps(columns, name, target, nearest(name, numeric)) for name in open_}
    odds = {name: gap.odds() for name, gap in gaps.items() if gap.rows.any()}
    # Whoever marks one unknown value in some way is likely to mark the others so.
    marks = {
        gaps[name].mark
        for name, value in odds.items()
        if value <= -_DECISIVE and not gaps[name].go_with_another()
    }
    odds = {name: value - 1.5 * (gaps[name].mark in marks) for name, value in odds.items()}
    readings |= {name: gaps[name].reading for name, value in odds.items() if value >= _DECISIVE}
    columns = with_zeros(some, readings)
    for name in open_:
        amount = _amount_it_belongs_to(columns, ~some[name].filled, gaps[name].inputs)
        text = words.plain(name)
        # Two additions can be absent from the same mixes, with neither belonging to the other.
        is_an_amount = words.ADDITION.search(text) or amount in readings
        if name in readings and is_an_amount and not words.PROPERTY.search(text):
            continue
        if amount and readings.get(amount) != _WITHOUT + name:
            readings[name] = _WITHOUT + amount
    for name, value in odds.items():
        if name in readings or abs(value) >= _DECISIVE:
            continue
        if gaps[name].matter():
            count = int(_nones(table.columns, name, gaps[name].reading).sum())
            raise Question(
                f"{name!r} has a {gaps[name].mark} in {counted(count, 'row')}. "
                "Does that mean none, or not known?",
                name,
                [
                    Answer("it means none", "zero", [name]),
                    Answer("it is not known", "unknown", [name]),
                ],
            )
        if gaps[name].mark == "dash" and value > 0:
            readings[name] = gaps[name].reading
    return readings


def gap_notes(table: Table, readings: Mapping[str, str]) -> Iterator[str]:
    """What was read as 0. `table` is as it was before."""
    filled = with_zeros(table.columns, readings)
    counts = {n: int((filled[n].filled & ~table.columns[n].filled).sum()) for n in readings}
    if plain := [n for n, how in readings.items() if counts[n] and not how.startswith(_WITHOUT)]:
        where = listing((f"{name} ({counted(counts[name], 'row')})" for name in plain), 8)
        yield (
            f"Read a dash or blank as 0 (none) in {where}. If it means not known, "
            f"add {spell('unknown', plain[:8])}."
        )
    for name, how in readings.items():
        if how.startswith(_WITHOUT):
            yield (
                f"Read {name} as 0 in {counted(counts[name], 'row')} with no "
                f"{how.removeprefix(_WITHOUT)}, where it does not apply."
            )


def _amount_it_belongs_to(columns: Mapping[str, Column], gaps: Flags, names: Sequence[str]) -> str:
    """The column that is 0 in just those rows, as the aggregate is whose absorption is blank."""
    for name in names:
        none = columns[name].numbers == 0
        both = np.count_nonzero(none & gaps)
        if both >= max(2, 0.9 * none.sum(), 0.6 * gaps.sum()) and not none.all():
            return name
    return ""


@dataclass(frozen=True)
class _Gaps:
    """One column's dashes and blanks. `inputs` are the other inputs."""

    columns: Mapping[str, Column]
    name: str
    target: str
    inputs: Sequence[str]

    @property
    def column(self) -> Column:
        return self.columns[self.name]

    @property
    def y(self) -> Floats:
        return self.columns[self.target].numbers

    @property
    def others(self) -> list[Floats]:
        return [self.columns[name].numbers for name in self.inputs]

    @property
    def mark(self) -> str:
        return "dash" if self.column.dashes.any() else "blank"

    @property
    def reading(self) -> str:
        """A few blanks among dashes are values that were not written down."""
        dashes, blanks = self.column.dashes.sum(), self.column.blanks.sum()
        return DASHES if 0 < blanks < dashes / 4 else GAPS

    @cached_property
    def rows(self) -> Flags:
        return _nones(self.columns, self.name, self.reading)

    def odds(self) -> float:
        known = self.column.numbers[~np.isnan(self.column.numbers)]
        if not len(known) or known.min() < 0:
            return -math.inf
        odds = self._by_mark(known) + self._by_name() + self._by_values(known)
        if odds > -5:
            odds += self._by_balance(known) + self._by_target(known) + self._by_source()
        return odds

    def go_with_another(self) -> bool:
        """Whether another input has nothing in just the same rows."""
        return self.rows.sum() > 1 and any(np.array_equal(~(x > 0), self.rows) for x in self.others)

    def matter(self) -> bool:
        """Whether the formula would differ: the rows are many, and the column matters."""
        readings = (np.nan_to_num(self.column.numbers), self.column.numbers)
        return self.rows.mean() >= 0.1 and any(
            explains(x, self.y, self.others, 0.9) for x in readings
        )

    def _by_mark(self, known: Floats) -> float:
        share = float(self.rows.mean())
        if known.min() == 0:
            is_the_habit = self.mark == "dash" and share > np.mean(known == 0)
            return -1.5 if is_the_habit else -6.0
        if self.mark == "dash":
            return 2.0 - 2 * (share > 0.9)
        # A stray blank is an oversight, and an almost empty column was seldom measured.
        return -2.5 * (share < 0.05 or int(self.rows.sum()) < 3) - 2 * (share > 0.9)

    def _by_name(self) -> float:
        text, unit = words.plain(self.name), self.column.unit
        if words.PROPERTY.search(text) or (unit and not words.AMOUNT_UNIT.fullmatch(unit)):
            return -3.5
        return 2.0 if words.ADDITION.search(text) else 0.5 * bool(unit)

    def _by_values(self, known: Floats) -> float:
        """Nothing is a likely value of what ranges down to little, but not of 171 to 231."""
        low, middle, high = np.quantile(known, [0.1, 0.5, 0.9])
        if len(np.unique(known)) <= 3 or high - low > middle:
            return 0.5
        return -3.0 if high - low < 0.35 * middle else 0.0

    def _by_balance(self, known: Floats) -> float:
        """Whether other amounts make up for it: cement that it replaces, or a constant total."""
        gaps, own = self.rows, self.column.numbers
        alike = [
            np.nan_to_num(self.columns[name].numbers)
            for name in self.inputs
            if self.columns[name].unit == self.column.unit
        ]
        filled = ~np.isnan(own)
        if not alike or not gaps.any() or filled.sum() < 3:
            return 0.0
        odds = 0.0
        for rest in (np.sum(alike, axis=0), *alike):
            total = (rest + own)[filled]
            implied = (np.median(total) - np.median(rest[gaps])) / known.mean()
            is_constant = total.std() < 0.4 * own[filled].std()
            if abs(implied) < 0.3 and (
                is_constant or total.std() < 0.16 * known.mean() * gaps.sum() ** 0.5
            ):
                odds = max(odds, 4.0 if is_constant else 2.5)
            elif is_constant and implied > 0.6:
                return -4.0
        return odds

    def _by_target(self, known: Floats) -> float:
        """Whether the target fits better with 0 in the gaps, or with a typical value."""
        y, others = self.y, self.others
        # Shifted, so that neither reading is favoured by having a logarithm.
        none, typical = (
            unexplained(
                y,
                [*others, np.where(self.rows, value, self.column.numbers) - known.max()],
                curved=False,
            )
            for value in (0.0, known.mean())
        )
        return float(np.clip(2 * min(len(y), 150) ** 0.5 * math.log(typical / none), -5, 5))

    def _by_source(self) -> float:
        """Gaps that go by author or laboratory are values which that source did not report."""
        for column in self.columns.values():
            if not column.is_text or column.codes is None:
                continue
            if not 8 <= len(pd.unique(column.codes)) <= len(self.rows) / 4:
                continue
            is_a_specimen = steady_share(column.codes, self.others) >= 0.5
            if not is_a_specimen and steady_share(
                column.codes, [self.rows.astype(np.float64)], below=0.35
            ):
                return -2.5
        return 0.0
