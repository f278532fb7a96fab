"""A resistance formula's characteristic and design versions, with fractiles that hold."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from gaot.assessment.fractiles import (
    CHARACTERISTIC_SHARE,
    NONE_SPENT,
    Factors,
    Spent,
    Steps,
    counted_factors,
)
from gaot.assessment.optimism import as_if_new
from gaot.assessment.standardising import rounded_down, rounded_up
from gaot.assessment.tested import Tested
from gaot.tables.reading.table import counted, row_list
from gaot_formulas import Formula, GaotError, Variable, region
from gaot_formulas.arrays import Flags, Floats, Integers
from gaot_formulas.expression import Symbol
from gaot_formulas.formula import Step
from gaot_formulas.learning.intraclass import Anova, are_shared, effective_count, worth
from gaot_formulas.names import words
from gaot_formulas.variable import unused_symbol

Basis = Literal["independent", "fitted"]


FEWEST_TESTS = 4
MEAN_VALUES = "Its inputs are mean or measured values, not characteristic or design ones"
# The chance of a false sign, for the distribution and for all the trends together.
_CHANCE, _TREND_CHANCE = 0.05, 0.01
# In standard errors of the mean of Δ: how far b may be from the mean ratio.
_MOST_OFFSET = 1.5
_MOST_FOR_SHAPIRO = 5000
# In standard deviations: further than chance takes one of a million tests.
_FAR = 5.0
# A rank correlation below this is too weak to matter, however many tests show it.
_WEAKEST_TREND = 0.1


class Trend(NamedTuple):
    """Rank correlations of the ratios, and of their scatter, with an input or the prediction."""

    variable: Variable
    values: Floats
    level: float
    scatter: float
    is_clear: bool


class Sources(NamedTuple):
    """What the tests of each source have `in_common`, and how many sources there are."""

    in_common: str
    number: int


class Candidate(NamedTuple):
    """Factors by one `rule`. That for an `end` comes from the `rows` at one end of a trend.

    `steps` are those that give the factors, if any do.
    """

    rule: Literal["procedure", "sources", "mean ratio", "count", "end"]
    factors: Factors
    steps: Steps | None = None
    trend: Trend | None = None
    rows: Flags | None = None


@dataclass(frozen=True, eq=False)
class SafeVersion:
    """`predicted` allows for a fit to the tests, if that is its `basis`.

    `v_rt` is the inputs' part of the scatter.
    `unpredicted` tests were left out because their prediction is not above 0. If it `is_annex_d`,
    the standard's steps are all there is. The factors say nothing of others than `few_sources`.
    """

    tests: Tested
    predicted: Floats
    basis: Basis
    v_rt: float
    unpredicted: Tested
    is_annex_d: bool = False
    spent: Spent = NONE_SPENT
    few_sources: Sources | None = None

    @staticmethod
    def of(
        tests: Tested, scatter: Mapping[Variable, float] | None = None, is_annex_d: bool = False
    ) -> "SafeVersion":
        """`scatter` has the standard deviation in practice of any inputs."""
        if (is_zero := tests.measured <= 0).any():
            raise GaotError(
                f"The procedure is for a resistance, which is above 0, but "
                f"{tests.formula.output.name} is not in "
                f"{row_list(tests.places['row'].to_numpy()[is_zero])}."
            )
        tests, few_sources = _with_sources(tests)
        basis: Basis = "fitted" if tests.is_fitted.any() else "independent"
        predicted, spent = (tests.predicted, NONE_SPENT) if is_annex_d else as_if_new(tests)
        is_used = predicted > 0
        if is_used.sum() < FEWEST_TESTS:
            raise GaotError(
                f"Cannot tell from {counted(int(is_used.sum()), 'test')} with a prediction above "
                f"0: the procedure needs at least {FEWEST_TESTS}."
            )
        if np.log(tests.measured[is_used] / predicted[is_used]).std() > 3:
            raise GaotError(
                "Measured ÷ predicted scatters over many powers of ten. Check the units."
            )
        v_rt = _from_inputs(tests, scatter or {})
        return SafeVersion(
            tests.take(is_used),
            predicted[is_used],
            basis,
            v_rt,
            tests.take(~is_used),
            is_annex_d,
            spent,
            few_sources,
        )

    @cached_property
    def ratios(self) -> Floats:
        return self.tests.measured / self.predicted

    @cached_property
    def steps(self) -> Steps:
        return replace(Steps.of(self.tests.measured, self.predicted, self.v_rt), spent=self.spent)

    @cached_property
    def groups(self) -> Integers | None:
        """None unless some tests share a source, and there are sources enough to compare."""
        groups = self.tests.groups
        return groups if FEWEST_TESTS <= groups.max() + 1 < len(groups) else None

    @cached_property
    def anova(self) -> Anova:
        groups = np.arange(len(self.ratios)) if self.groups is None else self.groups
        return Anova.of(np.log(self.ratios), groups)

    @cached_property
    def count(self) -> float:
        """Of independent tests."""
        return effective_count(self.tests.groups, self.anova.correlation)

    @cached_property
    def by_source(self) -> Steps:
        steps = Steps.of(self.tests.measured, self.predicted, self.v_rt, self.groups)
        return replace(steps, spent=self.spent)

    @cached_property
    def shapiro_p(self) -> float:
        """With the part that a source's tests share taken out as far as makes them independent."""
        logs, groups, shared = np.log(self.ratios), self.tests.groups, self.anova.correlation
        logs, sizes = logs - logs.mean(), np.bincount(groups)
        kept = np.sqrt((1 - shared) / (1 + (sizes - 1) * shared))
        logs -= ((1 - kept) * np.bincount(groups, logs) / sizes)[groups]
        logs = logs[:: math.ceil(len(logs) / _MOST_FOR_SHAPIRO)]
        return float(stats.shapiro(logs).pvalue) if np.ptp(logs) > 1e-9 else 1.0

    @cached_property
    def is_log_normal(self) -> bool:
        """By Shapiro and Wilk's test, and by the count below the log-normal 5% fractile."""
        fractile = replace(self.by_source, v_rt=0.0).centred().factors.characteristic
        below = round(self.count * self.share_below(fractile * (1 - 1e-9)))
        by_count = stats.binom.sf(below - 1, round(self.count), CHARACTERISTIC_SHARE)
        return bool(min(self.shapiro_p, by_count) >= _CHANCE)

    @cached_property
    def trends(self) -> list[Trend]:
        tests, logs = self.tests, np.log(self.ratios).round(9)
        # The allowance for a fit puts the error into the prediction, which would look like a trend.
        columns = {tests.formula.output: tests.predicted}
        columns |= {v: tests.X[v.name].to_numpy() for v in tests.formula.used_inputs}
        columns = {v: x for v, x in columns.items() if np.ptp(x) and np.ptp(logs)}
        trends = []
        for variable, x in columns.items():
            level, scatter = (stats.spearmanr(x, y)[0] for y in (logs, np.abs(logs - logs.mean())))
            # Moulton's (1986) rule: tests count for less as far as they share both input and error.
            shared = self.anova.correlation * Anova.of(x, tests.groups).correlation
            count = effective_count(tests.groups, shared)
            t = stats.t.isf(_TREND_CHANCE / (4 * len(columns)), count - 2)
            least = max(t / math.sqrt(count - 2 + t**2), _WEAKEST_TREND) if count > 2 else 1
            is_clear = count >= 2 * FEWEST_TESTS and max(abs(level), abs(scatter)) > least
            trends.append(Trend(variable, x, float(level), float(scatter), bool(is_clear)))
        return trends

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The procedure's factors, and then others wherever its assumptions fail."""
        found, steps = [Candidate("procedure", self.steps.factors, self.steps)], self.by_source
        if self.is_annex_d:
            return found
        if self.anova.correlation:
            found.append(Candidate("sources", steps.centred().factors, steps.centred()))
        elif abs(steps.offset) > _MOST_OFFSET * steps.s / math.sqrt(steps.n) + 1e-9:
            found.append(Candidate("mean ratio", steps.centred().factors, steps.centred()))
        if not self.is_log_normal:
            factors = counted_factors(self.tests.measured, self.predicted, self.v_rt)
            found.append(Candidate("count", factors))
        for trend in (trend for trend in self.trends if trend.is_clear):
            found.append(min(self._ends(trend), key=lambda end: end.factors.characteristic))
        return found

    def _ends(self, trend: Trend) -> Iterator[Candidate]:
        """From the quarter of the tests at each end, or from ten if that is more."""
        count, ordered = len(trend.values), np.sort(trend.values)
        size = max(count // 4, min(count // 2, 10))
        for rows in (trend.values <= ordered[size - 1], trend.values >= ordered[-size]):
            pairs = self.tests.measured[rows], self.predicted[rows], self.v_rt
            groups = self.tests.take(rows).groups
            is_grouped = self.groups is not None and groups.max() + 1 >= FEWEST_TESTS
            steps = Steps.of(*pairs, groups if is_grouped else None).centred()
            factors = steps.factors
            if not self.is_log_normal:
                lowest = min(factors.characteristic, counted_factors(*pairs).characteristic)
                factors = Factors(lowest, factors.design * lowest / factors.characteristic)
            is_plain = np.allclose(factors, steps.factors)
            yield Candidate("end", factors, steps if is_plain else None, trend, rows)

    @cached_property
    def factors(self) -> Factors:
        """The lowest candidates, rounded down.

        Where b alone is off, that is chance in the largest tests, and the mean ratio replaces it.
        """
        each = [candidate.factors for candidate in self.candidates]
        if [candidate.rule for candidate in self.candidates[1:]] in (["mean ratio"], ["sources"]):
            each = each[1:]
        return Factors(*map(rounded_down, np.min(each, axis=0)))

    @property
    def partial_factor(self) -> float:
        return rounded_up(self.factors.characteristic / self.factors.design)

    @property
    def limits(self) -> str:
        """What whoever uses the factors must be told, without the last full stop."""
        if not (few := self.few_sources):
            return MEAN_VALUES
        return (
            f"It holds only for the {counted(few.number, 'source')} tested (by {few.in_common}): "
            f"a new one may be lower, and it takes {FEWEST_TESTS} to allow for that. {MEAN_VALUES}"
        )

    def share_below(self, factor: float) -> float:
        return float((self.ratios < factor).mean())

    @cached_property
    def characteristic(self) -> Formula:
        return self._scaled("characteristic", "k", self.factors.characteristic)

    @cached_property
    def design(self) -> Formula:
        return self._scaled("design", "d", self.factors.design)

    def _scaled(self, kind: str, suffix: str, factor: float) -> Formula:
        """The old result becomes a step, so that its equation is printed as it was."""
        old, X, steps = self.tests.formula, self.tests.X, self.steps
        taken = [v.symbol for v in (*old.inputs, old.output)] + [s.symbol for s in old.steps]
        # V_R becomes V_Rk, but V_test becomes V_test_k.
        joint = "" if re.fullmatch(r"[^_]+_[A-Za-z]", old.output.symbol) else "_"
        symbol = unused_symbol(old.output.symbol + joint + suffix, taken)
        inputs = (_as_tested(v, X[v.name].to_numpy()) if v.name in X else v for v in old.inputs)
        facts = {"tests": steps.n, "predictions": self.basis, "b": steps.b}
        facts |= {"v_delta": steps.v_delta, "v_rt": steps.v_rt, "annex_d": self.is_annex_d}
        facts |= {f"{name}_factor": value for name, value in self.factors._asdict().items()}
        kept = "zero", "percent_cells", region.ABOUT_KEY
        about = {key: old.about[key] for key in kept if key in old.about}
        about |= {
            "description": f"the {kind} value, {factor:g} times the formula, from "
            f"{counted(steps.n, 'test')} in {self.tests.name}. {self.limits}",
            "factor": factor,
            "partial_factor": self.partial_factor,
            "safety": facts,
        }
        floor, ceiling = (x and float(f"{factor * x:.12g}") for x in (old.floor, old.ceiling))
        return replace(
            old,
            inputs=tuple(inputs),
            output=Variable(f"{kind.title()} {old.output.name}", symbol, old.output.unit),
            steps=(*old.steps, Step(old.output.symbol, old.result)),
            result=factor * Symbol(old.output.symbol),
            floor=floor,
            ceiling=ceiling,
            band=None,
            about=about,
            seen=(),
        )

    def to_frame(self) -> pd.DataFrame:
        """A line for each test, with results in the table's unit."""
        tests, shown = self.tests, self.tests.as_in_table
        return tests.places.assign(
            measured=shown(tests.measured),
            predicted=shown(self.predicted),
            ratio=self.ratios,
            below_characteristic=self.ratios < self.factors.characteristic,
            below_design=self.ratios < self.factors.design,
        )


@np.errstate(all="ignore")
def doubtful_lows(tests: Tested, set_aside: Flags) -> Flags:
    """Low results that look like mistakes, or lie far off and alone halve the design value."""
    logs = np.log(tests.measured / tests.predicted)
    if not (is_known := np.isfinite(logs) & (tests.measured > 0)).any():
        return is_known
    below = np.median(logs[is_known]) - logs
    is_low, spread = (
        is_known & (below > 0),
        stats.median_abs_deviation(logs[is_known], scale="normal"),
    )
    is_far = is_low & (below > _FAR * spread) & ~set_aside
    if is_far.any() and (is_known & ~set_aside & ~is_far).sum() >= FEWEST_TESTS:
        kept = ~set_aside, ~set_aside & ~is_far
        with_them, without = (SafeVersion.of(tests.take(rows)).factors.design for rows in kept)
        is_far &= with_them < without / 2
    elif is_far.any():
        # Too few are left to say what they do to the design value.
        is_far &= tests.is_wild
    return np.asarray((is_low & set_aside) | is_far)


def _with_sources(tests: Tested) -> tuple[Tested, Sources | None]:
    """Grouped by whatever explains errors and leaves the fewest independent tests; and any sources
    that are too few to be compared. A user's own groups stand."""
    is_used = tests.predicted > 0
    logs = np.log(tests.measured[is_used] / tests.predicted[is_used])
    if len(logs) < FEWEST_TESTS:
        return tests, None
    columns = () if tests.has_given_groups else tests.sources.columns
    ways = [tests.grouped_by(name) for name in columns]
    ways += [tests.by_day()] if tests.may_go_by_day else []
    own, chance = tests.groups[is_used], _CHANCE / max(len(ways), 1)
    found = [tests, *(w for w in ways if are_shared(logs, own, w.groups[is_used], chance))]
    # Two or three laboratories may well agree by chance, and the next one differ.
    named = [w for w in ways if words.is_only(w.in_common, "source", "number")]
    counts = (Sources(w.in_common, len(np.unique(w.groups[is_used]))) for w in (*found, *named))
    enough = [w for w in found if len(np.unique(w.groups[is_used])) >= FEWEST_TESTS]
    best = min(enough or [tests], key=lambda way: worth(logs, way.groups[is_used]))
    return best, next((each for each in counts if each.number < FEWEST_TESTS), None)


def _as_tested(variable: Variable, values: Floats) -> Variable:
    """A factor holds only where there were tests, and never beyond the formula's own range."""
    valid = values[~variable.outside(values)] if variable.pieces else values
    if not len(valid):
        return variable
    narrowed = replace(variable, low=float(valid.min()), high=float(valid.max()))
    return narrowed if narrowed.pieces[1:] else replace(narrowed, gap=None)


def _from_inputs(tests: Tested, scatter: Mapping[Variable, float]) -> float:
    """V_rt, by central differences at the inputs' means."""
    formula, means, step = tests.formula, tests.X.mean().to_dict(), 1e-4
    changes = []
    for v, deviation in scatter.items():
        around = means[v.name] + step * deviation * np.array([-1.0, 0.0, 1.0])
        low, centre, high = formula.predict(
            {k: np.full(3, x) for k, x in means.items()} | {v.name: around}
        )
        if not (centre > 0 and np.isfinite(high - low)):
            raise GaotError("The formula has no value above 0 at the inputs' means.", "scatter")
        changes.append((high - low) / (2 * step * centre))
    return math.hypot(*changes)
