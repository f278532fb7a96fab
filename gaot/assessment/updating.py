"""Adapts a formula to new tests: which of them count, and the band and limits after the change."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from gaot.assessment.checking import FEWEST_TESTS, Check
from gaot.assessment.constants import lines_to_refit, with_named_constants
from gaot.assessment.least_change import ChangeSearch, Update
from gaot.assessment.shifts import Shift
from gaot.assessment.standardising import ResidualScale
from gaot.assessment.tested import Tested
from gaot_formulas import Formula
from gaot_formulas.bands import with_band
from gaot_formulas.file_format import ROW_HASHES
from gaot_formulas.formula import Band
from gaot_formulas.intervals import enclosure
from gaot_formulas.limits import kept_within, limits_of

_MOST_TESTS = 2000
# So many tests set the band alone, if their share inside it is as rare as `_BAND_CHANCE`. Fewer can
# only widen it, and the old band then counts for `_PRIOR_TESTS`.
_ENOUGH_FOR_A_BAND, _PRIOR_TESTS, _BAND_CHANCE = 30, 4, 0.1


def updated(check: Check, refit: Sequence[str] = ()) -> Update | None:
    """None if the tests cannot tell. It gives the present level: only the tests since the last
    step are used, and those of a drift are brought to its end.

    `refit` names the only constants that may change.
    """
    named, fitted = with_named_constants(check.tests.formula, check.tests.X)
    asked = lines_to_refit(named, fitted, refit)
    found_shifts = [_with_enough_tests(shift, check) for shift in check.shifts]
    lasting = [shift for shift in found_shifts if not shift.has_ended]
    shifts = [shift for shift in lasting if shift.since.sum() >= FEWEST_TESTS]
    is_current = ~np.any([np.zeros(len(check.tests), bool), *(s.before for s in found_shifts)], 0)
    if (
        check.verdict == "cannot tell"
        or (lasting and not shifts)
        or is_current.sum() < FEWEST_TESTS
    ):
        return None
    parts = (np.flatnonzero(part) for part in (is_current, *(shift.since for shift in shifts)))
    rows = np.unique(
        np.concatenate([part[:: math.ceil(len(part) / _MOST_TESTS)] for part in parts])
    )
    current = check.brought_to_now(check.shifts).take(rows)
    tests = current.in_tables_unit()
    update = Update("none", tests.formula, tests, tests.predicted)
    if check.verdict == "no" and (lasting or not check.shifts):
        only = [shift.family for shift in shifts]
        named_tests = replace(current, formula=named).in_tables_unit()
        search = ChangeSearch(named_tests, fitted, check.count / len(check.tests))
        found = search.refitted(asked) if asked else search.least(only)
        if found.change != "none":
            update = replace(found, formula=_recorded(_kept_possible(found.formula, tests), check))
    scale, count = ResidualScale.of(tests), math.ceil(check.count * len(tests) / len(check.tests))
    if check.verdict == "no" or not scale.is_stated or count >= _ENOUGH_FOR_A_BAND:
        update = replace(update, formula=replace(update.formula, band=_band(update, scale, count)))
    return update


def _with_enough_tests(shift: Shift, check: Check) -> Shift:
    """Too few tests since a step are joined by those before it, if these are nearer to their
    level than to the formula."""
    while shift.course[1:] and not shift.has_ended and shift.since.sum() < FEWEST_TESTS:
        before, since = (check.errors.values[rows].mean() for rows in shift.parts[-2:])
        if abs(before - since) >= abs(before):
            break
        shift = shift._replace(course=shift.course[:-1])
    return shift


def _kept_possible(formula: Formula, tests: Tested) -> Formula:
    """With a floor of 0 or the quantity's own ceiling, if the change lets it pass them."""
    old, measured = tests.formula, tests.measured
    ends = float(measured.min()), max(float(measured.max()), old.output.high or 0.0)
    _, highest = limits_of(replace(old.output, low=ends[0], high=ends[1]))
    formula = kept_within(formula, (None, highest))
    if old.floor is not None or measured.min() < 0:
        return formula
    was, now = enclosure(old), enclosure(formula)
    is_positive = old.output.low >= 0 if old.output.low is not None else bool(was and was[0] >= 0)
    may_fall = now and was and now[0] < min(0, was[0]) and old.ceiling != 0
    return replace(formula, floor=0.0) if is_positive and may_fall else formula


def _band(update: Update, scale: ResidualScale, count: int) -> Band | None:
    """`count` is of independent tests."""
    measured, old = update.tests.measured, update.tests.formula.band
    if old is None:
        return with_band(update.formula, measured, update.unseen).band
    errors = np.abs(scale.errors(measured, update.unseen))
    share = math.ceil(old.level * (count + 1) - 1e-9) / count
    if count >= _ENOUGH_FOR_A_BAND and share <= 1:
        stretch = float(np.quantile(errors, share, method="inverted_cdf")) / scale.reach
        # A band that these tests bear out rests on the earlier ones too, so it stays.
        inside = round(count * float(np.mean(errors <= scale.reach)))
        if stats.binomtest(inside, count, old.level).pvalue > _BAND_CHANCE:
            stretch = 1.0
    else:
        own = float(np.square(errors).mean())
        # A scatter that has clearly grown is not diluted by the old one.
        prior = 0 if own > 2 and count >= FEWEST_TESTS else _PRIOR_TESTS
        variance = (count * own + prior) / (count + prior)
        reach = stats.t.ppf(0.5 + old.level / 2, count - 1 + prior)
        stretch = max(1.0, math.sqrt(variance) * reach / scale.reach)
    lowest = old.lowest if update.formula.floor is None else None
    highest = old.highest if update.formula.ceiling is None else None
    return replace(scale.stretched(stretch), lowest=lowest, highest=highest)


def _recorded(formula: Formula, check: Check) -> Formula:
    """So that a later check of the same, longer log knows which tests are new."""
    # The standard errors and the hashes were those of the old constants.
    about = {k: v for k, v in formula.about.items() if k not in (ROW_HASHES, "constants")}
    tables = filter(None, [*formula.seen_rows, check.all_tests.table])
    return replace(formula, about=about, seen=tuple(tables))
