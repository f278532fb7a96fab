"""The characteristic and design factors of a resistance, from measured and predicted values.

The steps are those of EN 1990:2002, D.8. They were not checked against the standard's text.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import stats

from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.learning.intraclass import Anova

K_CHARACTERISTIC, K_DESIGN = 1.64, 3.04
CHARACTERISTIC_SHARE, DESIGN_SHARE = 0.05, float(stats.norm.sf(K_DESIGN))
_MANY_TESTS = 100
# With this chance of passing the bound on the variance between sources, simulated design values
# hold for 4 or more sources, whatever share of the scatter is theirs.
BOUND_CHANCE = 0.1
# The lowest ratios, whose spread is carried on to the design value.
_TAIL_SHARE, _FEWEST_IN_TAIL = 0.1, 3


class Factors(NamedTuple):
    """What the prediction is multiplied by."""

    characteristic: float
    design: float


class Spent(NamedTuple):
    """The shares of the degrees of freedom that a fit to the tests has used up."""

    overall: float
    between_sources: float


NONE_SPENT = Spent(0.0, 0.0)


@dataclass(frozen=True)
class Steps:
    """`mean` and `s` are of Δ = ln(measured ÷ (b·predicted)), over `n` tests.

    `anova` is of Δ by source, where the next test is to come from a new one.
    """

    n: int
    b: float
    mean: float
    s: float
    v_rt: float = 0.0
    anova: Anova | None = None
    spent: Spent = NONE_SPENT

    @staticmethod
    def of(
        measured: Floats, predicted: Floats, v_rt: float = 0.0, groups: Integers | None = None
    ) -> "Steps":
        weights = predicted / predicted.max()
        b = float(measured @ weights / (predicted @ weights))
        deltas = np.log(measured / (b * predicted))
        anova = None if groups is None else Anova.of(deltas, groups)
        anova = anova if anova and anova.correlation else None
        return Steps(len(deltas), b, float(deltas.mean()), float(deltas.std(ddof=1)), v_rt, anova)

    @property
    def v_delta(self) -> float:
        return math.sqrt(math.expm1(self.s**2))

    @property
    def v_r(self) -> float:
        return math.sqrt(math.expm1(self.q**2))

    @property
    def q_rt(self) -> float:
        return math.sqrt(math.log1p(self.v_rt**2))

    @property
    def q(self) -> float:
        return math.hypot(self.s, self.q_rt)

    @property
    def alphas(self) -> tuple[float, float]:
        """Of the inputs' scatter, and of the formula's."""
        return (self.q_rt / self.q, self.s / self.q) if self.q else (0.0, 1.0)

    @property
    def source_parts(self) -> tuple[float, float]:
        """A new source's variance from between sources and from within them, as shares of s²."""
        anova = self.anova
        assert anova is not None
        between = anova.between * (1 + 1 / (anova.between_freedom + 1)) / anova.size
        return between / self.s**2, anova.within * (1 - 1 / anova.size) / self.s**2

    @property
    def source_freedom(self) -> tuple[float, float]:
        """The degrees of freedom of each."""
        anova = self.anova
        assert anova is not None
        return max(
            (1 - self.spent.between_sources) * anova.between_freedom, 1
        ), anova.within_freedom

    @property
    def most_between(self) -> float:
        """The upper confidence bound of the first part, since sources can agree by chance."""
        return self.source_parts[0] / float(stats.f.ppf(BOUND_CHANCE, *self.source_freedom))

    @property
    def pooled_freedom(self) -> float:
        """Satterthwaite's. From the parts as found, a small s would bring a small k with it."""
        parts = np.array([self.most_between, self.source_parts[1]])
        return float(parts.sum() ** 2 / np.sum(parts**2 / self.source_freedom))

    @property
    def ks(self) -> Factors:
        """k_n and k_d,n. Student's t gives the standard's tables to within 0.03."""
        if self.anova:
            freedom, variance = self.pooled_freedom, sum(self.source_parts)
        elif self.n >= _MANY_TESTS:
            return Factors(K_CHARACTERISTIC, K_DESIGN)
        else:
            freedom, variance = max((1 - self.spent.overall) * (self.n - 1), 1), 1 + 1 / self.n
        return Factors(*(stats.t.ppf([0.95, 0.999], freedom) * variance**0.5).round(2).tolist())

    @property
    def factors(self) -> Factors:
        inputs, formula = self.alphas[0] * self.q_rt, self.alphas[1] * self.s
        pairs = zip((K_CHARACTERISTIC, K_DESIGN), self.ks, strict=True)
        return Factors(
            *(self.b * math.exp(-k * inputs - k_n * formula - self.q**2 / 2) for k, k_n in pairs)
        )

    @property
    def offset(self) -> float:
        """How far the mean of Δ is from the −s²/2 that the procedure takes it to be."""
        return self.mean + self.s**2 / 2

    def centred(self) -> "Steps":
        """With the mean ratio for b, so that a small specimen counts as much as a large one."""
        b = self.b * math.exp(self.offset)
        return replace(self, b=b, mean=-(self.s**2) / 2)


def counted_factors(measured: Floats, predicted: Floats, v_rt: float = 0.0) -> Factors:
    """From the lowest ratios themselves, for those that are not log-normal.

    The design value lies beyond most sets of tests, so their tail is carried on as an exponential.
    """
    logs, count = np.sort(np.log(measured / predicted)), len(measured)
    characteristic = np.quantile(logs, CHARACTERISTIC_SHARE, method="weibull")
    tail = min(count - 1, max(_FEWEST_IN_TAIL, round(_TAIL_SHARE * count)))
    depth = float(np.mean(logs[tail] - logs[:tail]))
    design = logs[tail] - depth * math.log((tail + 1) / (count + 1) / DESIGN_SHARE)
    design = min(design, np.quantile(logs, DESIGN_SHARE, method="weibull"))
    scattered, exact = (Steps.of(measured, predicted, v).factors for v in (v_rt, 0.0))
    return Factors(*(np.exp([characteristic, design]) * scattered / exact).tolist())
