"""The error band. Its edges are expressions, so that predictions and every export share them."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

from gaot_formulas.errors import GaotError
from gaot_formulas.expression import Expr, add, call, mul


@dataclass(frozen=True)
class Band:
    """Should hold the share `level` of new measurements, such as 0.9.

    Around a prediction p it reaches from p/ratio - w to p·ratio + w. The half width w is
    constant + slope·|p|, plus the value at p of the lines that join `widths`: pairs of a prediction
    and a half width, which is held beyond the first and last. The band is cut at the formula's
    bounds, and at `lowest` and `highest`, which no measurement can pass.
    """

    level: float
    constant: float = 0.0
    slope: float = 0.0
    ratio: float = 1.0
    widths: tuple[tuple[float, float], ...] = ()
    lowest: float | None = None
    highest: float | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.ratio < math.inf:
            raise GaotError(f"The band's ratio must be 1 or more, not {self.ratio:g}.")
        is_rising = all(a < b for (a, _), (b, _) in pairwise(self.widths))
        if not (is_rising and all(0 <= width < math.inf for _, width in self.widths)):
            raise GaotError("The band's widths must be 0 or more, at predictions in rising order.")
        if self.lowest is not None and self.highest is not None and self.lowest >= self.highest:
            raise GaotError("The band's lowest value must be below its highest.")

    def edges(self, p: Expr, floor: float | None, ceiling: float | None) -> tuple[Expr, Expr]:
        """The lower and upper edge around a prediction that lies within these bounds."""
        bottom = max((x for x in (floor, self.lowest) if x is not None), default=None)
        top = min((x for x in (ceiling, self.highest) if x is not None), default=None)
        low = high = p
        if self.ratio > 1:
            low, high = p / self.ratio, self.ratio * p
            if bottom is None or bottom < 0:
                low, high = call("min", low, high), call("max", low, high)
        half = self._half_width(p)
        # A prediction may itself be past a limit that is only the band's.
        return (
            cut(low - half, bottom, None if top == ceiling else top),
            cut(high + half, None if bottom == floor else bottom, top),
        )

    def _half_width(self, p: Expr) -> Expr:
        ramps = (
            _tidy(last - first) * (cut(p, start, end) - start) / _tidy(end - start)
            for (start, first), (end, last) in pairwise(self.widths)
            if first != last
        )
        growth = mul(self.slope, call("abs", p)) if self.slope else 0
        return add(growth, *ramps, self.constant, self.widths[0][1] if self.widths else 0)

    def rescaled(self, factor: float, offset: float) -> "Band":
        """For an output that is now factor·old + offset.

        Where the zero moves, a ratio becomes the slope that covers it. The caller must allow for
        that slope's counting from the old zero.
        """
        lowest, highest = (
            None if x is None else _tidy(factor * x + offset) for x in (self.lowest, self.highest)
        )
        widths = tuple((_tidy(factor * p + offset), _tidy(factor * w)) for p, w in self.widths)
        constant = _tidy(factor * self.constant)
        band = replace(self, constant=constant, widths=widths, lowest=lowest, highest=highest)
        return replace(band, ratio=1, slope=_tidy(self.ratio - 1 + self.slope)) if offset else band


def cut(expression: Expr, floor: float | None, ceiling: float | None) -> Expr:
    if ceiling is not None:
        expression = call("min", ceiling, expression)
    return expression if floor is None else call("max", floor, expression)


def _tidy(value: float) -> float:
    return float(f"{value:.15g}")
