"""Sorts each column's cells into numbers, missing values and words."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from gaot.tables.reading.cells import (
    BLANK_AMONG_NUMBERS,
    Mark,
    number_and_unit,
    spelled,
    text_of,
    where_blank,
)
from gaot_formulas.arrays import Flags, Floats, Integers
from gaot_formulas.names.unit_names import same_unit

_SAMPLE = 500


@dataclass(frozen=True)
class Column:
    """`numbers` is NaN where a cell is missing or words; `codes` is -1 but where it is words.

    A code is an index into `words`, so that each distinct text is looked at once.
    """

    numbers: Floats
    codes: Integers | None = None
    words: tuple[str, ...] = ()
    is_text: bool = False
    unit: str = ""

    @cached_property
    def has_words(self) -> Flags:
        return np.zeros(len(self.numbers), bool) if self.codes is None else self.codes >= 0

    @cached_property
    def filled(self) -> Flags:
        return ~np.isnan(self.numbers) | self.has_words

    def word(self, row: int) -> str:
        return self.words[self.codes[row]] if self.codes is not None and self.has_words[row] else ""

    def rows(self, kept: Any) -> Column:
        codes = None if self.codes is None else self.codes[kept]
        return replace(self, numbers=self.numbers[kept], codes=codes)

    def texts(self) -> Any:
        """An object array of every cell as text, with None where it is missing."""
        texts = np.full(len(self.numbers), None, dtype=object)
        if self.codes is not None:
            texts[:] = np.array([*self.words, None], dtype=object)[self.codes]
        is_number = ~np.isnan(self.numbers)
        codes, values = pd.factorize(self.numbers[is_number])
        texts[is_number] = np.array([text_of(float(v)) for v in values], dtype=object)[codes]
        return texts


@dataclass(frozen=True)
class _Cells:
    """Plain numbers, and a code for every other cell with its text's value under each mark."""

    numbers: Floats
    codes: Integers
    texts: list[str]
    values: Floats
    is_text: bool
    unit: str

    @cached_property
    def marks(self) -> frozenset[Mark]:
        point, comma = ~np.isnan(self.values.T)
        proofs: dict[Mark, Any] = {".": point & ~comma, ",": comma & ~point}
        return frozenset(mark for mark, proof in proofs.items() if proof.any())


def read_columns(
    frame: pd.DataFrame,
    units: Mapping[int, str],
    missing: Collection[str],
    decimal: Mark | None,
    likely: Collection[Mark],
    semicolons: bool,
) -> dict[int, Column]:
    """`decimal` is the user's word. `likely` are the marks that the first rows prove."""
    columns: dict[int, Column] = {}
    mixed: dict[int, _Cells] = {}
    for position, unit in units.items():
        cells = frame[position]
        if cells.dtype.kind in "iuf" and not np.isinf(cells.to_numpy()).any():
            columns[position] = Column(np.asarray(cells.array, np.float64), unit=unit)
        else:
            mixed[position] = _sort_cells(cells.to_numpy(object), unit, missing)
    in_table = frozenset(likely).union(*(c.marks for c in mixed.values() if not c.is_text))
    for position, sorted_cells in mixed.items():
        marks = sorted_cells.marks or in_table
        if not marks and not semicolons and not _could_be_thousands(sorted_cells):
            marks = frozenset({"."})
        columns[position] = _column(sorted_cells, decimal, marks)
    marks_of_missing = [spelled(text) for text in missing]
    values = [m.comma if np.isnan(m.point) else m.point for m in marks_of_missing if m.is_number]
    return {position: without(columns[position], values) for position in units}


def without(column: Column, values: Collection[float]) -> Column:
    """The column with those numbers missing."""
    if not values:
        return column
    return replace(
        column, numbers=np.where(np.isin(column.numbers, list(values)), np.nan, column.numbers)
    )


def _sort_cells(cells: Any, unit: str, missing: Collection[str]) -> _Cells:
    is_plain = np.fromiter(map(isinstance, cells, repeat(float)), bool, len(cells))
    numbers = np.full(len(cells), np.nan)
    numbers[is_plain] = cells[is_plain]
    is_plain &= ~np.isinf(numbers)
    numbers[~is_plain] = np.nan
    codes = np.full(len(cells), -1)
    codes[~is_plain], distinct = pd.factorize(cells[~is_plain])
    texts = [cell.strip() if type(cell) is str else text_of(cell) for cell in distinct]
    for code in where_blank(texts):
        texts[code] = ""
    if missing:
        texts = ["" if text.casefold() in missing else text for text in texts]

    is_filled = ~np.isnan(numbers) | _is_text(texts)[codes]
    sample = codes[is_filled][:: max(1, int(is_filled.sum()) // _SAMPLE)]
    seen = [texts[code] for code in sample if code >= 0]
    wordy = [t for t in seen if t.casefold() not in BLANK_AMONG_NUMBERS and not _is_numeric(t)]
    if 2 * len(wordy) > len(sample):
        return _Cells(numbers, codes, texts, np.empty((0, 2)), True, unit)

    texts = ["" if text.casefold() in BLANK_AMONG_NUMBERS else text for text in texts]
    spellings = texts
    # A unit typed beside every number is the column's unit; beside a few, it may be another one.
    parts = [number_and_unit(text) for text in seen if not spelled(text).is_number]
    typed = {part[1] for part in parts if part}
    if (
        len(typed) == 1
        and len(parts) == len(sample)
        and same_unit(unit, own := typed.pop())
        and own
    ):
        unit = unit or own
        spellings = [p[0] if (p := number_and_unit(t)) and p[1] == own else "?" for t in texts]
    values = np.array([spelled(text) for text in spellings]).reshape(-1, 2)
    return _Cells(numbers, codes, texts, values, False, unit)


def _is_text(texts: list[str]) -> Flags:
    """With one more False at the end, for the code -1."""
    return np.fromiter(map(bool, [*texts, ""]), bool, len(texts) + 1)


def _is_numeric(text: str) -> bool:
    return spelled(text).is_number or number_and_unit(text) is not None


def _could_be_thousands(cells: _Cells) -> bool:
    """Whether 1,040 is among the cells, or 1.040 is beside a bare 932."""
    point, comma = cells.values.T
    whole = np.r_[point[point == comma], cells.numbers]
    return bool((point > comma).any() or ((whole >= 100) & (whole < 1000)).any())


def _column(cells: _Cells, decimal: Mark | None, marks: frozenset[Mark]) -> Column:
    values = np.full(len(cells.texts), np.nan)
    if not cells.is_text:
        point, comma = cells.values.T
        if decimal:
            values = point if decimal == "." else comma
        else:
            # Where the table does not say what 1,040 is, it stays words and is reported as such.
            doubtful = {".": point, ",": comma}[min(marks)] if len(marks) == 1 else values
            values = np.where(np.abs(point - comma) > 0, doubtful, np.fmax(point, comma))
    is_word = np.isnan(values) & _is_text(cells.texts)[:-1]
    numbers = np.where(cells.codes < 0, cells.numbers, np.r_[values, np.nan][cells.codes])
    codes = np.where(np.r_[is_word, False][cells.codes], cells.codes, -1)
    return Column(numbers, codes, tuple(cells.texts), cells.is_text, cells.unit)
