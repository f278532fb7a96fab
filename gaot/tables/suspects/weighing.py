"""Weighs each explanation of a cell against the cell's being right, by Bayes' rule.

How often faults happen is learnt from the table: where plain ones abound, doubtful cells are
likelier to be faults too, and a table with none gets the benefit of the doubt.
"""

from dataclasses import dataclass

import numpy as np

from gaot.tables.suspects.explanations import CODE, SLIP, Explanations, explanations
from gaot.tables.suspects.regimes import in_regimes
from gaot.tables.suspects.spread import Spread
from gaot.tables.suspects.survey import Survey, SurveyedColumn
from gaot_formulas.arrays import Flags, Floats, Integers

# Faults expected in a table before any is seen, and the largest share of rows expected after.
_EXPECTED_FAULTS = 0.5
_MOST_FAULTY = 0.05
_ROUNDS = 3
_EVEN = 0.5


@dataclass(frozen=True)
class Verdicts:
    """For each doubtful cell of a column, its likeliest fault.

    chance: that this cell is wrong. row_chance: that some cell of its row is.
    """

    row: Integers
    fault: Integers
    repair: Floats
    chance: Floats
    row_chance: Floats
    wrong: Flags


def weigh(survey: Survey) -> list[Verdicts]:
    columns, size = survey.columns, len(survey.table)
    explained = [explanations(survey, j) for j in range(len(columns))]
    regimes = in_regimes(survey)
    wrong = [column.detached for column in columns]
    # Many placeholders in one column are one habit, and say little of other faults.
    coded = sum(min(len(column.placeholders), 1 + size // 300) for column in columns)
    found = np.zeros(len(columns))
    for _ in range(_ROUNDS):
        odds = []
        for j, (column, ways) in enumerate(zip(columns, explained, strict=True)):
            # A column's own faults count only so far, or a real cluster would convict itself.
            elsewhere = coded + found.sum() - found[j]
            faults = min(elsewhere + np.clip(found[j] - 1, 0, elsewhere + 1), _MOST_FAULTY * size)
            rate = (_EXPECTED_FAULTS + faults) / (2 * size * len(columns))
            log_odds, by_column = np.log(rate) + ways.prior + ways.evidence, np.zeros(len(ways.row))
            spread = column.spread_without(wrong[j])
            if j < len(columns) - 1:
                by_column = _by_column(column, ways, spread, wrong[j])
                log_odds += by_column + _by_company(column, ways, spread, rate, is_set=True)
            else:
                log_odds += _by_company(column, ways, spread, rate, is_set=False)
            possible = ways.possible & (~regimes[ways.row] | (by_column > 2))
            odds.append(np.exp(np.minimum(log_odds, 600)) * possible)
        verdicts = _verdicts(explained, odds, size)
        wrong = [verdict.row[verdict.wrong] for verdict in verdicts]
        found = np.array([len(rows) for rows in wrong], float)
    return verdicts


def _by_column(
    column: SurveyedColumn, ways: Explanations, spread: Spread, wrong: Integers
) -> Floats:
    """The log of how much likelier the rest of the column finds the repair than the value."""
    stated = spread.log_chance(column.values[ways.row], ~np.isin(ways.row, wrong))
    repaired, slips = np.zeros(len(stated)), ways.fault == SLIP
    repaired[slips] = spread.log_chance(ways.repair[slips], np.zeros(slips.sum(), bool))
    return repaired - stated


def _by_company(
    column: SurveyedColumn, ways: Explanations, spread: Spread, rate: float, is_set: bool
) -> Floats:
    """Detached values on one side stand or fall together: a class of specimens, or one habit."""
    values, result = column.values[ways.row], np.zeros(len(ways.row))
    by_chance = 1 + 3 * rate * len(column.values)
    for side in (values < column.core[0], values > column.core[1]):
        rows, member = np.unique(ways.row[side], return_inverse=True)
        if len(rows) > 1:
            says = np.full(len(rows), -3.0)
            np.maximum.at(says, member, np.where(ways.possible[side], ways.evidence[side], -3.0))
            says = np.minimum(says, 3)
            crowd = np.clip(2 * np.log(len(rows) / by_chance), 0, 6)
            result[side] = np.clip(says.sum() - says[member], -6, 6) - crowd
    # The same value in several rows is a level, unless the value that it slipped from is common.
    repeats, slips = column.repeats(ways.row), ways.fault == SLIP
    origins = np.where(slips, spread.count(np.nan_to_num(ways.repair)), 0)
    is_level = (repeats > 1) & (repeats > 0.15 * origins) & (ways.fault != CODE)
    # Where a column crosses zero, as temperatures do, a ratio of ten means nothing.
    # An input may be set to -196, but a positive result that is -1 again and again is a mark.
    is_opposite = values * (spread.low + spread.high) < 0
    crosses_zero = (spread.low < 0 < spread.high) | (is_opposite & is_set)
    result -= is_level * np.where(crosses_zero, 30.0, 2.0)
    return result


def _verdicts(explained: list[Explanations], odds: list[Floats], size: int) -> list[Verdicts]:
    cells, total, best = [], np.ones(size), np.zeros(size)
    for ways, each in zip(explained, odds, strict=True):
        order = np.lexsort((-each, ways.row))
        rows, first = np.unique(ways.row[order], return_index=True)
        summed = np.add.reduceat(each[order], first) if len(rows) else np.zeros(0)
        total[rows] += summed
        best[rows] = np.maximum(best[rows], summed)
        cells.append((rows, order[first], summed))
    verdicts = []
    for ways, (rows, at, summed) in zip(explained, cells, strict=True):
        row_chance = 1 - 1 / total[rows]
        wrong = (row_chance > _EVEN) & (summed == best[rows])
        chance = summed / total[rows]
        verdicts.append(Verdicts(rows, ways.fault[at], ways.repair[at], chance, row_chance, wrong))
    return verdicts
