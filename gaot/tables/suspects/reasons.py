"""Turns verdicts into named cells, each with a reason that its owner can check."""

from collections.abc import Iterator

import numpy as np

from gaot.tables.suspects.explanations import CODE, GROSS, GROSS_MISFIT, SLIP
from gaot.tables.suspects.findings import Kind, Suspect
from gaot.tables.suspects.spread import Spread
from gaot.tables.suspects.survey import Survey, SurveyedColumn
from gaot.tables.suspects.weighing import Verdicts
from gaot_formulas.arrays import Flags, Integers

_KINDS: dict[int, Kind] = {SLIP: "decimal point", CODE: "placeholder", GROSS: "gross error"}
# The least chance of being wrong for which a kept cell is named: beyond its column, and within.
_WORTH_NAMING_BEYOND, _WORTH_NAMING = 0.03, 0.2


def placeholders(name: str, column: SurveyedColumn, spread: Spread) -> Iterator[Suspect]:
    for row in column.placeholders.tolist():
        value = float(column.values[row])
        yield Suspect(row, name, value, "placeholder", _beyond(name, value, spread))


def faults(name: str, survey: Survey, j: int, verdicts: Verdicts, spread: Spread) -> list[Suspect]:
    at = np.flatnonzero(verdicts.wrong)
    rows = verdicts.row[at]
    reasons = _reasons(name, survey, j, rows, verdicts.repair[at].tolist(), spread)
    values, kinds = survey.table[rows, j].tolist(), [_KINDS[f] for f in verdicts.fault[at].tolist()]
    cells = zip(rows.tolist(), values, kinds, reasons, strict=True)
    return [Suspect(row, name, value, kind, reason) for row, value, kind, reason in cells]


def outliers(name: str, survey: Survey, j: int, verdicts: Verdicts, kept: Flags) -> list[Suspect]:
    """Kept cells that may well be wrong, that lie far from all others, or that no law explains."""
    column = survey.columns[j]
    values, chance = column.values[verdicts.row], verdicts.chance
    aside = np.flatnonzero(~kept)
    doubted = verdicts.row[chance > _WORTH_NAMING_BEYOND]
    lone = column.detached[column.repeats(column.detached) == 1]
    spread = column.spread_without(np.concatenate([aside, doubted, lone]))
    beyond = (values < spread.low) | (values > spread.high)
    likely = verdicts.row[chance > np.where(beyond, _WORTH_NAMING_BEYOND, _WORTH_NAMING)]
    is_odd = spread.remoteness(column.values[lone]) > 1
    is_odd |= (survey.misfit[lone] > GROSS_MISFIT) & (not survey.law.often_fails)
    rows = np.union1d(likely, lone[is_odd])
    if j == len(survey.columns) - 1 and not survey.law.often_fails:
        rows = np.union1d(rows, np.flatnonzero((survey.misfit > GROSS_MISFIT) & ~survey.novel))
    rows = rows[kept[rows]]
    repairs = dict(
        zip(likely.tolist(), verdicts.repair[np.isin(verdicts.row, likely)], strict=True)
    )
    spread = column.spread_without(np.concatenate([aside, rows]))
    reasons = _reasons(name, survey, j, rows, [repairs.get(r, np.nan) for r in rows], spread)
    cells = zip(rows.tolist(), column.values[rows].tolist(), reasons, strict=True)
    return [Suspect(row, name, value, "outlier", reason) for row, value, reason in cells]


def _reasons(
    name: str, survey: Survey, j: int, rows: Integers, repairs: list[float], spread: Spread
) -> Iterator[str]:
    is_target = j == len(survey.columns) - 1
    expected = survey.expect(rows).value if is_target else repairs
    for value, repair, usual in zip(survey.table[rows, j].tolist(), repairs, expected, strict=True):
        if not spread.low <= value <= spread.high:
            yield _beyond(name, value, spread)
        elif is_target:
            # A slip that only a product of powers has found is far from what the process expects.
            usual = repair if abs(np.log(abs(usual / repair))) > 1 else usual
            yield f"{name} {_shown(value)}; the other rows suggest about {_shown(usual, 3)}"
        else:
            instead = "" if np.isnan(repair) else f", but {_shown(repair)} would"
            yield f"{name} {_shown(value)} does not fit the rest of its row{instead}"


def _beyond(name: str, value: float, spread: Spread) -> str:
    ends = dict.fromkeys([_shown(spread.low), _shown(spread.high)])
    return f"{name} {_shown(value)}; all others are {' to '.join(ends)}"


def _shown(value: float, digits: int = 6) -> str:
    return f"{float(f'{value:.{digits}g}'):.7g}"
