"""Where the measured inputs lie, in a form that a formula can carry without the rows themselves.

`likeness` is the one rule for whether new inputs are like the tested ones.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.expression import Expr, Symbol, add
from gaot_formulas.formula import Formula
from gaot_formulas.variable import Variable

ABOUT_KEY = "region"
UNLIKE = "Each input is in range, but together they are unlike any that were tested"
_MAX_STORED_INPUTS = 30
_SAMPLE_ROWS = 20_000
# The share of rows left outside each limit, so that one mistyped row does not widen it.
_TRIMMED = 0.025
# The least spread along an axis, in standard deviations of the inputs.
_THINNEST = 1e-4
# A slip of this many standard deviations in each input, as in batching, makes no new kind of mix.
_TOLERANCE = 0.1
# The share of new rows from a normal population that the limit holds, even without the tolerance.
_HELD = 0.99
# Assumed for each input, where a formula does not say how many rows it had.
_ROWS_PER_INPUT = 5


@dataclass(frozen=True, eq=False)
class Likeness:
    """Inputs are unlike the tested ones where `expression` is above `limit`.

    That is the sum of the squares of the `scores`, weights·x + offsets, for x in the order of
    `symbols`: a squared Mahalanobis distance from the mean of the tests.
    """

    symbols: tuple[str, ...]
    weights: Floats
    offsets: Floats
    limit: float

    @property
    def scores(self) -> tuple[Expr, ...]:
        """For a spreadsheet to put in a cell each, where there are many inputs."""
        return tuple(
            add(*(w * Symbol(s) for w, s in zip(row, self.symbols, strict=True) if w), offset)
            for row, offset in zip(self.weights.tolist(), self.offsets.tolist(), strict=True)
        )

    @property
    def expression(self) -> Expr:
        return add(*(score**2 for score in self.scores))

    def value(self, columns: Mapping[str, Floats]) -> Floats:
        """Of `expression`, for columns by symbol."""
        rows = np.column_stack([columns[symbol] for symbol in self.symbols])
        with np.errstate(all="ignore"):
            return np.asarray(((rows @ self.weights.T + self.offsets) ** 2).sum(axis=1))

    def unlike(self, columns: Mapping[str, Floats]) -> Flags:
        """A row with a missing input is not flagged."""
        return self.value(columns) > self.limit


@dataclass(frozen=True)
class Region:
    """The points whose scores, axes·(x − centre), are within `radius`, `lowest` and `highest`.

    The axes are the principal ones, scaled so that scores are in standard deviations. Any linear
    rule that the rows obey, such as filling a cubic metre, is a thin axis and so is kept.
    That is the core of the data. `reach` is the wider limit of its `likeness`, as a distance;
    it is 0 if there were too few `rows` to set one.
    """

    symbols: tuple[str, ...]
    centre: Floats
    axes: Floats
    lowest: Floats
    highest: Floats
    radius: float
    rows: int
    reach: float

    @staticmethod
    def of(X: Floats, inputs: Sequence[Variable]) -> "Region | None":
        """The region of the inputs that vary and are not categories, if there are any."""
        rows = X[:: max(1, len(X) // _SAMPLE_ROWS)]
        with np.errstate(all="ignore"):
            spreads = rows.std(axis=0)
        varies = (np.ptp(rows, axis=0) > 0) & (spreads > 0) & (spreads < np.inf)
        kept = [k for k, v in enumerate(inputs) if varies[k] and not v.category]
        if not kept:
            return None
        rows, spreads = rows[:, kept], spreads[kept]
        centre = rows.mean(axis=0)
        standard = (rows - centre) / spreads
        variances, directions = np.linalg.eigh(standard.T @ standard / len(rows))
        axes = (directions / np.sqrt(np.maximum(variances, _THINNEST**2))).T / spreads
        scores = np.sort((rows - centre) @ axes.T, axis=0)
        distances = np.sort(np.linalg.norm((rows - centre) @ axes.T, axis=1))
        cut = int(_TRIMMED * len(rows) / 2)
        lowest, highest = np.minimum(scores[cut], -0.5), np.maximum(scores[-1 - cut], 0.5)
        symbols = tuple(inputs[k].symbol for k in kept)
        radius = float(distances[-1 - 2 * cut])
        # No row that was tested is unlike the tested ones.
        reach = _reach(radius, len(rows), len(kept))
        reach = reach and max(reach, float(distances[-1]))
        return Region(symbols, centre, axes, lowest, highest, radius, len(X), reach)

    @property
    def spread(self) -> Floats:
        """A matrix S for which S·Sᵀ is the covariance of the inputs."""
        return np.asarray(np.linalg.inv(self.axes))

    def likeness(self, symbols: Collection[str] | None = None) -> Likeness | None:
        """The rule for those inputs alone. Leaving one out never makes a row less like."""
        kept = [k for k, s in enumerate(self.symbols) if symbols is None or s in symbols]
        if len(kept) < 2 or not self.reach:
            return None
        spread = self.spread[kept]
        deviations = np.linalg.norm(spread, axis=1)
        standard = spread / deviations[:, None]
        correlations = standard @ standard.T + _TOLERANCE**2 * np.eye(len(kept))
        # Triangular, which halves the terms.
        weights = _digits(np.tril(np.linalg.inv(np.linalg.cholesky(correlations))) / deviations, 6)
        offsets = _digits(-weights @ self.centre[kept], 14)
        limit = math.ceil(10 * self.reach**2) / 10
        return Likeness(tuple(self.symbols[k] for k in kept), weights, offsets, limit)

    def of_only(self, symbols: Collection[str]) -> "Region | None":
        """Its shadow on those inputs, for a formula that has shed the ones that it does not use."""
        kept = [k for k, symbol in enumerate(self.symbols) if symbol in symbols]
        if len(kept) in (0, len(self.symbols)):
            return self if kept else None
        axes = np.linalg.inv(np.linalg.cholesky(self.spread[kept] @ self.spread[kept].T))
        ends, names = np.full(len(kept), self.radius), tuple(self.symbols[k] for k in kept)
        return Region(
            names, self.centre[kept], axes, -ends, ends, self.radius, self.rows, self.reach
        )

    def rescaled(self, factors: Floats, offsets: Floats) -> "Region":
        """The same region for inputs that are now factors·x + offsets."""
        return replace(self, centre=self.centre * factors + offsets, axes=self.axes / factors)

    def to_json(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @staticmethod
    def in_formula(formula: Formula) -> "Region | None":
        """The region that a formula records, if it does."""
        if ABOUT_KEY not in formula.about:
            return None
        return Region.from_json(formula.about[ABOUT_KEY], formula.inputs, formula.about)

    @staticmethod
    def from_json(
        stored: Mapping[str, Any], inputs: Sequence[Variable], about: Mapping[str, Any] = {}
    ) -> "Region | None":
        """Format 1 has no `rows` or `reach`; they follow from the facts `about` the fit."""
        try:
            symbols = tuple(stored["symbols"])
            count = len(symbols)
            centre, lowest, highest = (
                np.array(stored[key], dtype=np.float64).reshape(count)
                for key in ("centre", "lowest", "highest")
            )
            axes = np.array(stored["axes"], dtype=np.float64).reshape(count, count)
            radius = float(stored["radius"])
            is_finite = np.isfinite([*axes, centre, lowest, highest]).all() and 0 < radius < np.inf
            rows = int(stored.get("rows") or _fitted_rows(about) or _ROWS_PER_INPUT * count)
            reach = float(stored["reach"]) if "reach" in stored else _reach(radius, rows, count)
            is_sound = is_finite and rows > 0 and 0 <= reach < np.inf and np.linalg.slogdet(axes)[0]
            if is_sound:
                region = Region(symbols, centre, axes, lowest, highest, radius, rows, reach)
                return region.of_only({v.symbol for v in inputs})
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
            pass
        raise GaotError("The formula's record of where its data lie is damaged; fit it again.")


def likeness(formula: Formula, symbols: Collection[str] | None = None) -> Likeness | None:
    """The formula's rule for the inputs with these symbols, or for those that it uses.

    An input that the formula does not use still tells what kind of mix it is, so name all that are
    at hand. None if there is no record of the tests, or only one input, whose range says it all.
    """
    region = Region.in_formula(formula)
    wanted = {v.symbol for v in formula.used_inputs} if symbols is None else symbols
    return region.likeness(wanted) if region else None


def _reach(radius: float, rows: int, count: int) -> float:
    """Hotelling's prediction limit, or more where the rows' own `radius` shows long tails.

    New rows lie farther out than those that set the axes, and the more so the fewer those were.
    """
    from scipy.special import chdtri, fdtri

    if rows < count + 2:
        return 0.0
    normal = count * (rows + 1) / (rows - count) * fdtri(count, rows - count, _HELD)
    return math.sqrt(normal * max(1.0, (1.1 * radius) ** 2 / chdtri(count, 1 - _HELD)))


def _fitted_rows(about: Mapping[str, Any]) -> Any:
    return about.get("before_conversion", about).get("fitted", {}).get("rows")


def _digits(values: Floats, count: int) -> Floats:
    return np.array([float(f"{v:.{count}g}") for v in values.flat]).reshape(values.shape)


def with_region(formula: Formula, X: Floats) -> Formula:
    """The formula with the region of the rows that it was fitted to."""
    if len(formula.inputs) > _MAX_STORED_INPUTS or not (region := Region.of(X, formula.inputs)):
        return formula
    return replace(formula, about={**formula.about, ABOUT_KEY: region.to_json()})
