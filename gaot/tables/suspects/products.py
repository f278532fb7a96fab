"""Clears the cells whose rows lie on a close product of powers or exponentials.

Such a law is sure of itself far beyond the other rows, where a Gaussian process on a few is not.
"""

from dataclasses import replace

import numpy as np

from gaot.tables.suspects.survey import Survey
from gaot.tables.suspects.weighing import Verdicts
from gaot_formulas.arrays import Floats
from gaot_formulas.learning.selection import sparse_fit

_MOST_INPUTS, _MOST_FACTORS = 30, 8
# A row obeys within this many deviations, and another value must put it this many times as far.
_OBEYING, _TELLING = 3.0, 4.0


class _Product:
    """Of the rows, whose last column is the target. `errors` are in its logarithm, each unseen."""

    def __init__(self, rows: Floats) -> None:
        self._is_positive, logs = rows[:, :-1].min(axis=0) > 0, np.log(rows[:, -1])
        features, fits = self._features(rows), []
        for columns in features[:, : self._is_positive.sum()], features:
            fit = sparse_fit(columns, logs, most=_MOST_FACTORS)
            fits.append((np.abs(fit.left_out(columns, logs) - logs), fit))
        self.errors, self._fit = min(fits, key=lambda each: np.square(each[0]).sum())

    def misfit(self, rows: Floats) -> Floats:
        return np.abs(self._fit.predict(self._features(rows)) - np.log(rows[:, -1]))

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
    law = _Product(rows)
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
