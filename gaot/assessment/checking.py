"""Whether new tests still agree with a formula."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import stats

from gaot.assessment.course import at_the_end
from gaot.assessment.families import Family, families_of
from gaot.assessment.shifts import MOST_TRUSTED, Errors, Shift
from gaot.assessment.standardising import ResidualScale
from gaot.assessment.tested import Tested, fit_record, recorded
from gaot.studies.sample import Sample
from gaot_formulas import Formula
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.learning.intraclass import are_shared

Verdict = Literal["yes", "no", "cannot tell"]
Fault = Literal["bias", "drift", "band", "scatter"]

# Fewer results than the first give no verdict at all. A "yes" takes the second, and they must be
# worth the first number of independent tests.
FEWEST_TESTS, FEWEST_FOR_YES = 5, 8
# The chance that too many tests lie outside the band when nothing has changed.
_BAND_CHANCE = 0.004


@dataclass(frozen=True, eq=False)
class Check:
    """`tests` are the new ones among `all_tests`, or all of them if the formula has seen each."""

    all_tests: Tested
    tests: Tested

    @staticmethod
    def of(tests: Tested) -> "Check":
        is_new = ~tests.is_fitted
        check = Check(tests, tests.take(is_new) if 0 < is_new.sum() < len(tests) else tests)
        return check._by_day() or check

    def _by_day(self) -> "Check | None":
        """If the tests of a day share an error, as the formula's own did or as these show."""
        if not self.tests.may_go_by_day:
            return None
        by_day = Check(self.all_tests, self.tests.by_day())
        if self.is_new and recorded(self.tests.formula, "days", "correlation"):
            return by_day
        groups = self.tests.groups, by_day.tests.groups
        if not are_shared(self.errors.left_by([]), *groups):
            return None
        # A step or a drift sets the days apart too, so what it leaves must show the same.
        left = by_day.errors.left_by(by_day.errors.shifts(by_day.families))
        return by_day if are_shared(left, *groups) else None

    @property
    def is_new(self) -> bool:
        return not self.all_tests.is_fitted.all()

    @cached_property
    def verdict(self) -> Verdict:
        if self.faults:
            return "no"
        has_merit = self.scale.is_stated or self.r2 > 0
        return "yes" if self.is_new and self.is_enough and has_merit else "cannot tell"

    @property
    def is_enough(self) -> bool:
        return len(self.tests) >= FEWEST_FOR_YES and self.count >= FEWEST_TESTS

    @cached_property
    def count(self) -> int:
        """What the results are worth as independent tests."""
        return max(round(self.errors.count(self.shifts)), int(self.tests.groups.max()) + 1)

    @property
    def _can_fail(self) -> bool:
        return self.is_new and len(self.tests) >= FEWEST_TESTS

    @cached_property
    def faults(self) -> tuple[Fault, ...]:
        if not self._can_fail:
            return ()
        signs: dict[Fault, bool] = {
            "bias": any(not shift.is_in_time for shift in self.shifts),
            "drift": any(shift.is_in_time for shift in self.shifts),
            "band": False,
            "scatter": self.r2 < -1 and bool(np.ptp(self.predicted) > 0) and not self.shifts,
        }
        if band := self.tests.formula.band:
            shares = self.errors.trusted * np.array([1 - band.level, band.level])
            misses = round(self.count * float(np.mean(~self.inside)))
            signs["band"] = stats.betabinom.sf(misses - 1, self.count, *shares) < _BAND_CHANCE
            signs["scatter"] = bool((self.tests.is_wild & self.is_far).any())
        return tuple(fault for fault, is_seen in signs.items() if is_seen)

    @cached_property
    def families(self) -> list[list[Family]]:
        return families_of(self.tests, self.errors.correlation or 0.0)

    @cached_property
    def shifts(self) -> list[Shift]:
        return self.errors.shifts(self.families) if self._can_fail else []

    @property
    def step(self) -> int:
        """The position of the first test after the last clear change in the errors' level, or 0."""
        return next((shift.start for shift in self.shifts if shift.start), 0)

    @property
    def predicted(self) -> Floats:
        return self.tests.predicted

    @cached_property
    def scale(self) -> ResidualScale:
        return ResidualScale.of(self.tests)

    @cached_property
    def errors(self) -> Errors:
        tests, formula = self.tests, self.tests.formula
        if "date" in tests.places:
            times = tests.places["date"].to_numpy().astype("datetime64[m]").astype(np.int64)
        else:
            times = np.arange(len(tests)) * (not tests.sorted_by)
        worths = (recorded(formula, kind, "tests") for kind in ("days", "groups"))
        counts = [next(filter(None, worths), recorded(formula, "fitted", "rows"))]
        counts += [
            record.rows
            for record in formula.history
            if record.facts.get("change", "none") != "none" and not record.facts.get("only")
        ]
        kind = "days" if tests.is_by_day else "groups"
        # A drift among the formula's own tests is on record as if their days shared it.
        groups = fit_record(formula).get(kind) if self.is_new or kind == "groups" else None
        is_known = isinstance(groups, dict) and "correlation" in groups
        return Errors(
            self.scale.errors(tests.measured, self.predicted),
            tests.groups,
            times,
            self.scale.is_stated,
            min(counts[-1] or MOST_TRUSTED, MOST_TRUSTED),
            min(recorded(formula, kind, "correlation"), 1.0) if is_known else None,
        )

    def brought_to_now(self, shifts: Sequence[Shift]) -> Tested:
        """With each result of a drift that still goes on brought to the level of the last test."""
        measured = self.tests.measured.copy()
        for rows in (shift.since for shift in shifts if shift.is_gradual):
            measured[rows] = at_the_end(
                measured[rows], self.predicted[rows], self.errors.times[rows]
            )
        return replace(self.tests, measured=measured)

    @cached_property
    def is_far(self) -> Flags:
        """Three times as far from the prediction as the band reaches."""
        return np.abs(self.errors.values) > 3 * self.scale.reach

    @cached_property
    def inside(self) -> Flags:
        """Of the band; none if the formula has no band."""
        formula, measured = self.tests.formula, self.tests.measured
        if formula.band is None:
            return np.zeros(len(measured), bool)
        (low, high), slack = formula.band_around(self.predicted), self.scale.least
        return (low - slack <= measured) & (measured <= high + slack)

    @cached_property
    def differences(self) -> Floats:
        """Measured less predicted, in the table's unit."""
        return self.tests.factor * (self.tests.measured - self.predicted)

    @property
    def bias(self) -> float:
        """The mean of measured less predicted, in the table's unit."""
        return float(self.differences.mean())

    @property
    def bias_uncertainty(self) -> float:
        """Half the width of its 95% confidence interval."""
        return self.half_interval(self.differences)

    def half_interval(self, values: Floats) -> float:
        """Of the mean of a value for each test, at 95%."""
        if self.count < 2:
            return math.nan
        return float(stats.t.isf(0.025, self.count - 1) * values.std() / math.sqrt(self.count - 1))

    @property
    def rmse(self) -> float:
        return math.sqrt(np.square(self.differences).mean())

    @property
    def r2(self) -> float:
        variance = float(np.var(self.tests.factor * self.tests.measured))
        return 1 - self.rmse**2 / variance if np.ptp(self.tests.measured) else math.nan

    @cached_property
    def holds_in_range(self) -> bool:
        """Whether only the tests outside the valid ranges speak against the formula."""
        is_valid = ~self.tests.is_outside
        if not self.faults or is_valid.all() or not is_valid.any():
            return False
        are_off = any(
            (shift.since & is_valid).sum() > shift.since.sum() / 2 for shift in self.shifts
        )
        return not are_off and Check.of(self.tests.take(is_valid)).verdict == "yes"

    def to_frame(self) -> pd.DataFrame:
        """A line for each test that was judged, with results in the table's unit."""
        tests, shown = self.tests, self.tests.as_in_table
        frame = tests.places.assign(measured=shown(tests.measured), predicted=shown(self.predicted))
        if tests.formula.band:
            low, high = map(shown, tests.formula.band_around(self.predicted))
            frame = frame.assign(band_low=low, band_high=high, inside_band=self.inside)
        return frame.assign(outside_valid_range=tests.is_outside, cusum=self.differences.cumsum())


def drift_in(formula: Formula, sample: Sample) -> tuple[Check, list[Shift]] | None:
    """Any clear step or drift against date, in the rows that the formula was made from."""
    data, rows = sample.data, sample.used
    if data.dates is None:
        return None
    dates, measured = data.dates.to_numpy(), sample.measured
    rows = rows[~np.isnat(dates[rows]) & np.isfinite(formula.predict(data.X)[rows])]
    if len(rows) < FEWEST_FOR_YES:
        return None
    places = pd.DataFrame({"date": dates, "group": sample.table_groups, "fitted": True})
    tests = Tested(formula, data.X, measured, places, unit=formula.output.unit)
    tests = replace(tests, labels=data.label_columns, has_given_groups=sample.has_given_groups)
    check = Check.of(tests.take(rows[np.argsort(dates[rows], kind="stable")]))
    # The band was made from these very errors, so it is no further evidence on their scatter.
    errors = replace(check.errors, is_stated=False)
    return check, errors.shifts(check.families, in_time=True)
