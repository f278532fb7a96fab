"""Whether errors have moved from 0: all of them, or those of one label or family, and since when.

It is the one test behind the verdict of `check`, and behind the warning of drift in a fit.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from gaot.assessment.course import COST_OF_A_MEAN, FEWEST_ROWS, Stretch, course_of, slope_of
from gaot.assessment.families import Family
from gaot_formulas.arrays import Flags, Floats, Integers
from gaot_formulas.learning.intraclass import Anova, effective_count

# The chance of each sign when nothing has changed. They overlap, and a family is forgiven some
# misfit, so that with the band's they stay under 5%.
_CHANCES = {"all": 0.022, "family": 0.025, "step": 0.005}
# The part of that chance which is spent on the tests' own scatter, in case the band is too wide.
_OWN_SHARE = 0.3
# A formula is never taken to be surer than so many tests make it. With thousands of new tests, a
# shift too small to matter then raises no alarm.
MOST_TRUSTED = 100
# The band's scatter counts for at most so many tests beside that of the new ones.
_PRIOR_TESTS = 20
# In standard deviations: the bias that any formula may have for one family, the most that one error
# counts for, and the least scatter that is believed.
_FAMILY_MISFIT, _MOST_ERROR, _LEAST_SPREAD = 0.3, 3.0, 0.25
# Student's distribution with so many degrees of freedom compares explanations, so that no wild
# result decides between them.
_TAILS = 5


class Shift(NamedTuple):
    """The `rows` of a `family`, or else all those that no other shift has, are off.

    Their `course` in time has one level stretch unless they changed. If it `has_ended`, the tests
    of the last stretch agree with the formula again.
    """

    rows: Flags
    family: Family | None = None
    course: tuple[Stretch, ...] = (Stretch(),)
    has_ended: bool = False

    @property
    def start(self) -> int:
        """The position of the first test after the last step, or 0."""
        return self.course[-1].start

    @property
    def is_gradual(self) -> bool:
        return self.course[-1].is_gradual

    @property
    def is_in_time(self) -> bool:
        return bool(self.start) or self.is_gradual

    @property
    def parts(self) -> list[Flags]:
        """The rows of each stretch."""
        starts = [stretch.start for stretch in self.course]
        numbers = np.searchsorted(starts, np.arange(len(self.rows)), "right") - 1
        return [self.rows & (numbers == k) for k in range(len(starts))]

    @property
    def before(self) -> Flags:
        return self.rows & (np.arange(len(self.rows)) < self.start)

    @property
    def since(self) -> Flags:
        return self.rows & ~self.before


class _Scatter(NamedTuple):
    """What is left of the errors. `own` has `freedom`; `pooled` also rests on the band."""

    own: float
    pooled: float
    freedom: float
    correlation: float


@dataclass(frozen=True, eq=False)
class Errors:
    """Standardised errors in the order of time.

    times: equal for tests whose order is not known.
    is_stated: whether a band says that their scatter is 1.
    trusted: the independent tests on which the formula rests.
    correlation: that within groups in the formula's own tests, if it is known.
    """

    values: Floats
    groups: Integers
    times: Integers
    is_stated: bool = False
    trusted: float = MOST_TRUSTED
    correlation: float | None = None

    def count(self, shifts: Sequence[Shift] = ()) -> float:
        """Of independent tests. What the `shifts` explain is not counted as shared by a group."""
        scatter = self._scatter(self.left_by(shifts), None, 1 + len(shifts))
        return effective_count(self.groups, scatter.correlation)

    def left_by(self, shifts: Sequence[Shift]) -> Floats:
        """The residuals about their mean, with wild ones pulled in."""
        return self._robust(self._all, self._without(shifts))[1]

    def shifts(self, families: Sequence[Sequence[Family]], in_time: bool = False) -> list[Shift]:
        """The likeliest account of what is clearly off; with `in_time`, of steps and drifts alone.

        Each entry of `families` divides the tests in one way.
        """
        found: list[Shift] = []
        rest, count = self._all, sum(map(len, families))
        while rest.sum() >= FEWEST_ROWS:
            accounts = list(self._accounts(rest, families, count, in_time))
            if not accounts:
                break
            best = self._likeliest(accounts, rest, count)
            found += map(self._followed, best)
            rest = rest & ~np.any([shift.rows for shift in best], axis=0)
            # What is left is divided in the same way, so that no test is in two shifts.
            way = next((way for way in families if any(f is best[0].family for f in way)), [])
            families = [[family for family in way if (family.rows & rest).any()]]
        return found

    def _followed(self, shift: Shift) -> Shift:
        """With its whole course: the clearest change need not be the only one, nor the last."""
        rows, positions = shift.rows, np.flatnonzero(shift.rows)
        if len(positions) >= 2 * FEWEST_ROWS:
            shared = self._scatter(self._without([shift])[rows], rows).correlation
            first, *later = course_of(
                self.values[rows], self.times[rows], self.groups[rows], shared, _LEAST_SPREAD
            )
            if later or first.is_gradual:
                later = [each._replace(start=int(positions[each.start])) for each in later]
                shift = shift._replace(course=(first, *later))
        if not shift.start or shift.is_gradual:
            return shift
        was, now = (abs(self._robust(part)[0]) for part in shift.parts[-2:])
        return shift._replace(has_ended=now < was / 2 and not self._is_off(shift.since))

    def _accounts(
        self, rows: Flags, families: Sequence[Sequence[Family]], count: int, in_time: bool
    ) -> Iterator[list[Shift]]:
        if not in_time and self._is_off(rows):
            yield [Shift(rows)]
        yield from self._step(Shift(rows), _CHANCES["step"] / (1 + bool(count)))
        for way in (way for way in families if len(way) > 1):
            share = 1 / (len(families) * len(way))
            if not in_time and (off := list(self._off(way, rows, share * _CHANCES["family"]))):
                yield off
            for family in way:
                yield from self._step(Shift(family.rows, family), share * _CHANCES["step"] / 2)

    def _is_off(self, rows: Flags) -> bool:
        mean, residuals = self._robust(rows)
        weights, scatter = rows[rows] / rows.sum(), self._scatter(residuals, rows)
        return self._p(mean, weights, rows, 1 / self.trusted, scatter) < _CHANCES["all"]

    def _off(self, way: Sequence[Family], rows: Flags, chance: float) -> Iterator[Shift]:
        """Each family is set against the formula, and against the other tests, which is the
        keener test where the sources or the formula's own level are in doubt."""
        parts = [family.rows for family in way]
        levels, residuals = np.zeros(len(rows)), np.zeros(len(rows))
        for part in (part for part in [*parts, rows & ~np.any(parts, axis=0)] if part.any()):
            levels[part], residuals[part] = self._robust(part)
        scatter = self._scatter(residuals[rows], rows, len(way))
        # Families that the formula tells apart each rest on their own share of its tests.
        doubt = way[0].separation * max((len(way) - 1) / self.trusted, _FAMILY_MISFIT**2)
        # One test cannot tell a weak family from a weak specimen.
        for family in (family for family in way if family.rows.sum() > 1):
            own, others = (part[rows] / part[rows].sum() for part in (family.rows, ~family.rows))
            mean, rest = own @ levels[rows], others @ levels[rows]
            p = self._p(mean, own, rows, doubt + 1 / self.trusted, scatter)
            if abs(mean) > abs(rest):
                apart = doubt * (len(way) / (len(way) - 1)) ** 2 + 1 / MOST_TRUSTED
                p = min(p, self._p(mean - rest, own - others, rows, apart, scatter))
            if 2 * p < chance:
                yield Shift(family.rows, family)

    def _step(self, shift: Shift, chance: float) -> Iterator[list[Shift]]:
        """The largest standardised CUSUM, which is the likelihood ratio test for a change point."""
        positions = np.flatnonzero(shift.rows)
        count = len(positions)
        cuts = np.flatnonzero(np.diff(self.times[positions])) + 1
        if not len(cuts := cuts[(cuts >= FEWEST_ROWS) & (cuts <= count - FEWEST_ROWS)]):
            return
        centred = self._robust(shift.rows)[1]
        sums, weights = np.cumsum(centred)[cuts - 1], cuts * (count - cuts) / count
        best = int(np.argmax(sums**2 / weights))
        is_later = np.arange(count) >= cuts[best]
        contrast = np.where(is_later, 1 / is_later.sum(), -1 / cuts[best])
        size = float(contrast @ centred)
        residuals = centred - size * (is_later - is_later.mean())
        p = self._p(
            size, contrast, shift.rows, 1 / MOST_TRUSTED, self._scatter(residuals, shift.rows, 2)
        )
        # The best of many cuts: Bonferroni's bound, or that of James, James and Siegmund (1987).
        tries = min(len(cuts), 1 + special.ndtri(min(p, 1) / 2) ** 2 * math.log(count))
        if p * tries < chance:
            times = self.times[positions] - self.times[positions].mean()
            is_gradual = (times @ centred) ** 2 / (times @ times) > sums[best] ** 2 / weights[best]
            step = Stretch(), Stretch(int(positions[cuts[best]]))
            yield [shift._replace(course=(Stretch(0, True),) if is_gradual else step)]

    def _likeliest(self, accounts: list[list[Shift]], rows: Flags, count: int) -> list[Shift]:
        def cost(shift: Shift) -> float:
            # To choose one of n costs 2·ln(n). A label is a likelier cause than a cluster.
            choices = (count if shift.family else 1) * (shift.rows.sum() if shift.is_in_time else 1)
            means = 1 + shift.is_in_time + bool(shift.family and not shift.family.label)
            return COST_OF_A_MEAN * means + 2 * math.log(choices)

        left = [self._without(shifts)[rows] for shifts in accounts]
        costs = [sum(map(cost, shifts)) for shifts in accounts]
        best = min(left, key=lambda residuals: np.abs(residuals).mean())
        spread = max(_robust_spread(best), _LEAST_SPREAD)
        worth = effective_count(self.groups[rows], self._scatter(best, rows).correlation) / len(
            best
        )
        misfits = (_TAILS + 1) * np.log1p(np.square(np.array(left) / spread) / _TAILS).sum(axis=1)
        return accounts[int(np.argmin(worth * misfits + costs))]

    def _without(self, shifts: Sequence[Shift]) -> Floats:
        residuals = self.values.copy()
        for shift in shifts:
            for stretch, part in zip(shift.course, shift.parts, strict=True):
                (mean, left), times = self._robust(part), self.times[part]
                slope = slope_of(left, times) * stretch.is_gradual
                residuals[part] -= mean + slope * (times - times.mean())
        return residuals

    @cached_property
    def _all(self) -> Flags:
        return np.ones(len(self.values), bool)

    @cached_property
    def _least_spread(self) -> float:
        """For a few tests, which may agree by chance: the band's, unless all scatter less."""
        own = _robust_spread(self.values - np.median(self.values))
        return max(min(own, 1.0) * self.is_stated, _LEAST_SPREAD)

    def _robust(self, rows: Flags, values: Floats | None = None) -> tuple[float, Floats]:
        """The winsorised mean and residuals: one weak specimen is no shift."""
        values = (self.values if values is None else values)[rows]
        # Of two middle values the milder is taken, so that this holds for a pair of tests too.
        middle = [(len(values) - 1) // 2, len(values) // 2]
        centre = min(np.partition(values, middle)[middle], key=abs)
        reach = _MOST_ERROR * max(_robust_spread(values - centre), self._least_spread)
        clipped = np.clip(values, centre - reach, centre + reach)
        return float(clipped.mean()), clipped - clipped.mean()

    def _scatter(self, residuals: Floats, rows: Flags | None = None, means: int = 1) -> _Scatter:
        groups = self.groups if rows is None else self.groups[rows]
        anova, known = Anova.of(residuals, groups, means), self.correlation
        if known is None and (self.is_stated or anova.between_freedom < 2):
            # What does not vary within groups is taken to vary between them.
            known = 1 - anova.within if anova.within_freedom else 0.0
        correlation = max(anova.correlation, known or 0.0)
        count = effective_count(groups, correlation)
        squares, freedom = count * float(np.square(residuals).mean()), max(count - means, 0.0)
        own = math.sqrt(squares / freedom) if freedom >= 1 else math.inf
        pooled = math.sqrt((squares + self._prior) / max(freedom + self._prior, 1e-9))
        if self.correlation is None and anova.within_freedom:
            # The share that groups have in common rests on these groups alone, and so does a test.
            freedom = min(freedom, anova.between_freedom)
        return _Scatter(max(own, _LEAST_SPREAD), max(pooled, _LEAST_SPREAD), freedom, correlation)

    @property
    def _prior(self) -> float:
        return min(_PRIOR_TESTS, self.trusted) * self.is_stated

    def _p(
        self, size: float, weights: Floats, rows: Flags, doubt: float, scatter: _Scatter
    ) -> float:
        """A two-sided t test of a weighted sum of the rows' errors, which has this `size`.

        `doubt` is the variance that the formula itself brings to it.
        """
        shared = scatter.correlation * np.square(np.bincount(self.groups[rows], weights)).sum()
        single = (1 - scatter.correlation) * (weights @ weights)
        z, freedom = abs(size) / math.sqrt(shared + single + doubt), max(scatter.freedom, 1)
        if weights.min() < 0:
            # By Satterthwaite, groups on both sides leave a contrast the freedom of single rows.
            share, most = shared / (shared + single), len(weights) - 2
            freedom = min(most, 1 / (share**2 / freedom + (1 - share) ** 2 / most))
        own = 2 * special.stdtr(freedom, -z / scatter.own)
        if not self.is_stated:
            return float(own)
        pooled = 2 * special.stdtr(freedom + self._prior, -z / scatter.pooled)
        return float(min(own / _OWN_SHARE, pooled / (1 - _OWN_SHARE)))


def _robust_spread(residuals: Floats) -> float:
    return float(np.quantile(np.abs(residuals), 0.5, method="lower") / special.ndtri(0.75))
