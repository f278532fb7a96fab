"""A second opinion from a close product of powers or exponentials, where the rows follow one.

Such a law is sure of itself far beyond the other rows, where a Gaussian process on a few is not.
"""

from dataclasses import fields, replace

import numpy as np

from gaot.tables.suspects.explanations import SLIP
from gaot.tables.suspects.survey import Survey
from gaot.tables.suspects.weighing import Verdicts
from gaot_formulas.arrays import Floats
from gaot_formulas.learning.selection import sparse_fit

_DECADE = float(np.log(10))
_MOST_INPUTS, _MOST_FACTORS = 30, 8
# A row obeys within this many deviations, and another value must put it this many times as far.
_OBEYING, _TELLING = 3.0, 4.0
# In a table of these sizes, a slip is sought among so many rows, from a law at least this close.
_FEW_ROWS, _SOUGHT, _CLOSE = range(8, 41), 3, 0.2


class _Product:
    """Of some rows of a table, whose last column is the target.

    `errors` are in its logarithm, with each row left out.
    """

    def __init__(self, rows: Floats, table: Floats) -> None:
        self._is_positive, logs = table[:, :-1].min(axis=0) > 0, np.log(rows[:, -1])
        features, fits = self._features(rows), []
        for columns in features[:, : self._is_positive.sum()], features:
            fit = sparse_fit(columns, logs, most=_MOST_FACTORS)
            fits.append((np.abs(fit.left_out(columns, logs) - logs), fit))
        self.errors, self._fit = min(fits, key=lambda each: np.square(each[0]).sum())

    def misfit(self, rows: Floats) -> Floats:
        return np.abs(self.excess(rows))

    def excess(self, rows: Floats) -> Floats:
        return np.log(rows[:, -1]) - self._fit.predict(self._features(rows))

    def _features(self, rows: Floats) -> Floats:
        positive = rows[:, :-1][:, self._is_positive]
        return np.column_stack([np.log(positive), rows[:, :-1], 1 / positive])


def cleared(survey: Survey, verdicts: list[Verdicts]) -> list[Verdicts]:
    """A cell is cleared if its row obeys, and would not with its repair or an ordinary value."""
    accused = np.unique(np.concatenate([each.row[each.wrong] for each in verdicts]))
    if not len(accused) or len(verdicts) > _MOST_INPUTS:
        return verdicts
    places, sampled = np.unique(survey.in_sample, return_index=True)
    others = survey.table[sampled[(places >= 0) & ~np.isin(places, survey.in_sample[accused])]]
    rows = np.vstack([survey.table[accused], others])
    if len(accused) >= len(others) or rows[:, -1].min() <= 0:
        return verdicts
    law = _Product(rows, rows)
    deviation, judged = np.sqrt(np.mean(law.errors[len(accused) :] ** 2)), []
    for column, each in enumerate(verdicts):
        errors = law.errors[np.searchsorted(accused, each.row[each.wrong])]
        repairs, altered = each.repair[each.wrong], survey.table[each.row[each.wrong]]
        altered[:, column] = np.where(np.isnan(repairs), np.median(others[:, column]), repairs)
        stays = np.full(len(each.row), True)
        is_telling = law.misfit(altered) > _TELLING * np.maximum(errors, deviation)
        stays[each.wrong] = ~(is_telling & (errors < _OBEYING * deviation))
        judged.append(replace(each, chance=each.chance * stays, wrong=each.wrong & stays))
    return judged


def with_a_slipped_result(survey: Survey, verdicts: list[Verdicts]) -> list[Verdicts]:
    """Also the result that is a power of ten away from a law which all other rows obey."""
    table, target = survey.table, verdicts[-1]
    is_sound = survey.usable.all() and not any(each.wrong.any() for each in verdicts)
    is_small = len(table) in _FEW_ROWS and len(verdicts) <= _MOST_INPUTS
    if not (is_sound and is_small and table[:, -1].min() > 0):
        return verdicts
    for row in np.argsort(-_Product(table, table).errors)[:_SOUGHT]:
        others = np.delete(table, row, axis=0)
        law = _Product(others, table)
        deviation, decades = np.sqrt(np.mean(law.errors**2)), law.excess(table[[row]])[0] / _DECADE
        is_slip = round(decades) and abs(decades - round(decades)) * _DECADE < _OBEYING * deviation
        if is_slip and deviation < _CLOSE and not _has_its_own_cause(table[row], others, law):
            slip = row, SLIP, table[row, -1] / 10.0 ** round(decades), 1.0, 1.0, True
            parts = (getattr(target, f.name)[target.row != row] for f in fields(Verdicts))
            return [*verdicts[:-1], Verdicts(*map(np.append, parts, slip))]
    return verdicts


def _has_its_own_cause(row: Floats, others: Floats, law: _Product) -> bool:
    """Such as the one cracked specimen: it is far out in an input that the law knows nothing of."""
    low, high = others.min(axis=0), others.max(axis=0)
    nearest = row.clip(low, high)
    is_far = np.abs(row - nearest)[:-1] > (high - low)[:-1] / 2
    tamed = np.where(np.eye(len(row), dtype=bool)[:-1][is_far], nearest, row)
    return bool(np.isclose(law.excess(tamed), law.excess(row[None])).any())
