"""Where the measured inputs lie, in a form that a formula can carry without the rows themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.formula import Formula
from gaot_formulas.variable import Variable

ABOUT_KEY = "region"
_MAX_STORED_INPUTS = 30
_SAMPLE_ROWS = 20_000
# The share of rows left outside each limit, so that one mistyped row does not widen it.
_TRIMMED = 0.025
# The least spread along an axis, in standard deviations of the inputs.
_THINNEST = 1e-4


@dataclass(frozen=True)
class Region:
    """The points whose scores, axes·(x − centre), are within `radius`, `lowest` and `highest`.

    The axes are the principal ones, scaled so that scores are in standard deviations. Any linear
    rule that the rows obey, such as filling a cubic metre, is a thin axis and so is kept.
    """

    symbols: tuple[str, ...]
    centre: Floats
    axes: Floats
    lowest: Floats
    highest: Floats
    radius: float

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
        return Region(symbols, centre, axes, lowest, highest, float(distances[-1 - 2 * cut]))

    def rescaled(self, factors: Floats, offsets: Floats) -> "Region":
        """The same region for inputs that are now factors·x + offsets."""
        centre, axes = self.centre * factors + offsets, self.axes / factors
        return Region(self.symbols, centre, axes, self.lowest, self.highest, self.radius)

    def to_json(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @staticmethod
    def from_json(stored: Mapping[str, Any], inputs: Sequence[Variable]) -> "Region":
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
            if is_finite and set(symbols) <= {v.symbol for v in inputs}:
                return Region(symbols, centre, axes, lowest, highest, radius)
        except (KeyError, TypeError, ValueError):
            pass
        raise GaotError("The formula's record of where its data lie is damaged; fit it again.")


def with_region(formula: Formula, X: Floats) -> Formula:
    """The formula with the region of the rows that it was fitted to, for mix design to stay in."""
    if len(formula.inputs) > _MAX_STORED_INPUTS or not (region := Region.of(X, formula.inputs)):
        return formula
    return replace(formula, about={**formula.about, ABOUT_KEY: region.to_json()})
