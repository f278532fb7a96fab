"""The ways in which a doubtful cell may be wrong, and what the rest of its row says of each."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from gaot.tables.suspects.codes import looks_like_code
from gaot.tables.suspects.law import Expectation
from gaot.tables.suspects.spread import GRAIN, Spread
from gaot.tables.suspects.survey import Survey
from gaot_formulas.arrays import Flags, Floats, Integers

SLIP, CODE, GROSS = range(3)
# Misfits, in deviations: of a row worth a look, of one that still obeys, and of a gross error.
DOUBTFUL, OBEYING, GROSS_MISFIT = 3.0, 4.0, 7.0
# How often the point slips by so many places, beside a slip by one.
_SHIFTS = {1: 1.0, 2: 0.15, 3: 0.15}
# Gross errors are rarer than slips, and scatter over several powers of ten.
_GROSS_CHANCE = 0.5 * GRAIN / 5
_CODE_CHANCE = 0.2


@dataclass(frozen=True)
class Explanations:
    """One entry for each way in which a cell of one column may be wrong.

    repair: the true value after a slip, and NaN where it is lost.
    prior: the log of how often such a fault happens, beside a slip by one place. For a lost
        value it includes the chance that the fault writes this very number.
    evidence: the log of how much likelier the rest of the row is, if the cell is wrong so.
    possible: false where the row contradicts it.
    """

    row: Integers
    fault: Integers
    repair: Floats
    prior: Floats
    evidence: Floats
    possible: Flags


def explanations(survey: Survey, j: int) -> Explanations:
    column = survey.columns[j]
    doubtful = survey.misfit > DOUBTFUL
    doubtful[column.extremes] = True
    rows = np.flatnonzero((doubtful | looks_like_code(column.values)) & survey.usable)
    spread = column.spread_without(column.detached)
    is_target = j == len(survey.columns) - 1
    parts = list((_of_target if is_target else _of_input)(survey, j, rows, spread))
    return Explanations(
        *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Explanations))
    )


def _part(
    rows: Integers,
    fault: int,
    repair: Floats | float,
    prior: Floats | float,
    evidence: Floats,
    possible: Flags,
) -> Explanations:
    zeros = np.zeros(len(rows))
    evidence = np.nan_to_num(evidence, nan=-50.0, posinf=50.0, neginf=-50.0)
    faults = np.full(len(rows), fault)
    return Explanations(rows, faults, zeros + repair, zeros + prior, evidence, possible)


def _slips(values: Floats, spread: Spread) -> Iterator[tuple[Integers, Floats, float]]:
    """For each shift: which values it brings among the others, their repairs, and its prior."""
    for places, share in _SHIFTS.items():
        for repairs in (values / 10**places, values * 10**places):
            at = np.flatnonzero((values != 0) & (spread.remoteness(repairs) < 0.25))
            yield at, repairs[at], float(np.log(share))


def _code_prior(values: Floats) -> Floats:
    """A longer code is less likely to be met by chance than the grain of a column allows for."""
    digits = 2 + (np.abs(values) >= 999) + (np.abs(values) >= 9998) + (values % 1 != 0)
    prior: Floats = np.log(_CODE_CHANCE * GRAIN * 10.0**digits)
    return prior


def _of_target(survey: Survey, j: int, rows: Integers, spread: Spread) -> Iterator[Explanations]:
    values, expected = survey.table[rows, j], survey.expect(rows)
    stated, misfit = expected.log_density(values), expected.misfit(values)
    judged = ~survey.novel[rows]
    for at, repairs, prior in _slips(values, spread):
        # A slip stretches the density along with the value.
        gain = expected[at].log_density(repairs) + np.log(repairs / values[at]) - stated[at]
        after = expected[at].misfit(repairs)
        possible = judged[at] & (after < OBEYING) & (misfit[at] > DOUBTFUL)
        yield _part(rows[at], SLIP, repairs, prior, gain, possible)

    at = np.flatnonzero(looks_like_code(values))
    chance = stated[at] + np.log(GRAIN * np.abs(values[at]))
    yield _part(rows[at], CODE, np.nan, _code_prior(values[at]), -chance, misfit[at] > DOUBTFUL)

    errors = np.abs(values - expected.value)
    is_large = np.abs(expected.scale(values) - expected.centre) > 0.5
    is_large &= errors > 0.5 * survey.sample[:, j].std()
    if survey.law.often_fails:
        is_large &= spread.remoteness(values) > 1
    at = np.flatnonzero(judged & is_large & (misfit > GROSS_MISFIT))
    chance = stated[at] + np.log(GRAIN * errors[at])
    yield _part(rows[at], GROSS, np.nan, np.log(_GROSS_CHANCE), -chance, judged[at])


def _of_input(survey: Survey, j: int, rows: Integers, spread: Spread) -> Iterator[Explanations]:
    cells = survey.table[rows]
    values, target = cells[:, j], cells[:, -1]
    expected = survey.expect(rows)
    stated = expected.log_density(target)
    # Beyond the others, an input's effect may go on as the law has it, or level off.
    edge = np.clip(values, spread.low, spread.high)
    out = edge != values
    levelled = survey.expect(rows[out], _with(cells[out], j, edge[out])).log_density(target[out])
    stated[out] = np.maximum(stated[out], levelled)
    stated += survey.companions.support(cells, j)
    # Far values in several cells of a row that obeys the law are a specimen of another size.
    alone = (survey.detached[rows] < 2) | (expected.misfit(target) > OBEYING)

    for at, repairs, prior in _slips(values, spread):
        repaired = _with(cells[at], j, repairs)
        after = survey.expect(rows[at], repaired)
        gain = after.log_density(target[at]) + survey.companions.support(repaired, j) - stated[at]
        possible = alone[at] & (after.misfit(target[at]) < OBEYING)
        # A value among the others, such as a trace beside zeros, needs its row to speak against it.
        # Beyond the others the law is vague enough to suit any target, so no repair may go there.
        possible &= out[at] | ((gain > 2) & (repairs >= spread.low) & (repairs <= spread.high))
        yield _part(rows[at], SLIP, repairs, prior, gain, possible)

    # A nearer value, such as one in °F among °C, is doubted only where its target is far off too.
    disobeys = (expected.misfit(target) > GROSS_MISFIT) & (not survey.law.often_fails)
    is_remote = spread.remoteness(values) > np.where(disobeys, 0.4, 1)
    is_remote &= out & (values != 0) & (len(spread.levels) > 3)
    for fault, wrong in ((CODE, looks_like_code(values)), (GROSS, is_remote)):
        at = np.flatnonzero(wrong)
        unknown = _without_input(survey, rows[at], j)
        priors = _code_prior(values[at]) if fault == CODE else np.log(_GROSS_CHANCE)
        possible = (unknown.misfit(target[at]) < OBEYING) & (alone[at] | (fault == CODE))
        gain = unknown.log_density(target[at]) - stated[at]
        yield _part(rows[at], fault, np.nan, priors, gain, possible)


def _with(cells: Floats, j: int, values: Floats | float) -> Floats:
    altered = cells.copy()
    altered[:, j] = values
    return altered


def _without_input(survey: Survey, rows: Integers, j: int) -> Expectation:
    """The target to expect if nothing is known of that input but that it is an ordinary one."""
    ordinary = np.quantile(survey.sample[:, j], [0.07, 0.5, 0.93])
    each = [survey.expect(rows, _with(survey.table[rows], j, value)) for value in ordinary]
    centres, widths = np.array([e.centre for e in each]), np.array([e.width for e in each])
    width = np.sqrt(centres.var(axis=0) + np.mean(widths**2, axis=0))
    return Expectation(each[0].scale, centres.mean(axis=0), width, each[0].freedom)
