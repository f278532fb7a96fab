"""The chart of size against error."""

import math
from collections.abc import Sequence

from gaot.app.rendering import render
from gaot.app.values import Json

_WIDTH, _HEIGHT = 560, 230
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 18, 14, 44
_SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)
_ROLES = {"short": "Short", "recommended": "Recommended", "accurate": "Most accurate"}
_ROLES |= {"plain": "Plain", "free": "Free"}


def front_chart(points: Sequence[Json], title: str, is_clickable: bool = False) -> str:
    """Sizes are on a logarithmic scale, since a network may be a hundred times a line."""
    largest = max([30, *(point["size"] for point in points)]) * 1.1
    ticks = _ticks(max((point["error"] for point in points), default=0.0) or 1.0)

    def x(size: float) -> float:
        return round(_LEFT + 12 + (_WIDTH - _LEFT - _RIGHT - 12) * math.log(size, largest), 1)

    def y(error: float) -> float:
        return round(_HEIGHT - _BOTTOM - (_HEIGHT - _TOP - _BOTTOM) * error / ticks[-1], 1)

    return render(
        "front",
        points=[point | {"x": x(point["size"]), "y": y(point["error"])} for point in points],
        sizes=[(size, x(size)) for size in _SIZES if size <= largest],
        errors=[(f"{tick:g}" if points else "", y(tick)) for tick in ticks],
        frame=(_WIDTH, _HEIGHT, _LEFT, _WIDTH - _RIGHT, _HEIGHT - _BOTTOM),
        error_title=title,
        is_clickable=is_clickable,
        roles=_ROLES,
    )


def error_title(rows: str, unit: str | None) -> str:
    return f"Error on {rows}" + f" ({unit})" * bool(unit)


def _ticks(top: float) -> list[float]:
    decade = 10.0 ** math.floor(math.log10(top / 5))
    step = next(decade * k for k in (1, 2, 5, 10, 20) if top <= 5 * decade * k)
    return [k * step for k in range(math.ceil(top / step) + 1)]
