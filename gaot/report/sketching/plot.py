"""A pair of axes on a sketch, with as many round ticks as have room."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from gaot.report.sketching.shapes import GREY, Area, Box, Lines, Mark, Text, text_width
from gaot.report.sketching.sketch import Sketch
from gaot_formulas.arrays import Floats

_GRID = "#e8eaed"
_TICK_SIZE = 9


@dataclass(frozen=True)
class Axis:
    """`names` label the places 0, 1, 2 and so on, instead of numbers."""

    title: str
    low: float
    high: float
    is_log: bool = False
    is_whole: bool = False
    names: Sequence[str] = ()

    @staticmethod
    def over(
        title: str, values: Any, margin: float = 0.05, log_from: float = math.inf, **kind: Any
    ) -> "Axis":
        """It is logarithmic if the largest value is over `log_from` times the smallest."""
        finite = np.asarray(values, dtype=float)[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
        if low > 0 and high > log_from * low:
            factor = high**margin / low**margin
            return Axis(
                title,
                max(low / factor, math.ulp(0)),
                min(high * factor, sys.float_info.max),
                is_log=True,
            )
        room = margin * (high - low) if high - low > 1e-12 * abs(high) else abs(high) / 10 or 1
        return Axis(title, low - room, high + room, **kind)

    @staticmethod
    def of_names(title: str, names: Sequence[str], downwards: bool = False) -> "Axis":
        ends = (-0.5, len(names) - 0.5)[:: -1 if downwards else 1]
        return Axis(title, ends[0], ends[1], names=names)

    def share(self, values: Any) -> Floats:
        """From 0 at its start to 1 at its end. Values beyond those are held there."""
        scaled = np.log if self.is_log else np.asarray
        least, most = sorted((self.low, self.high))
        inside = np.asarray(values, dtype=float).clip(least, most)
        low, high = scaled([self.low, self.high])
        return np.asarray((scaled(inside) - low) / (high - low))

    def ticks(self, length: float, is_across: bool) -> dict[float, str]:
        """The finest set whose labels stay well apart along `length` points."""
        if self.names:
            return dict(enumerate(self.names))
        sets = [[x for x in each if self.low <= x <= self.high] for each in self._ever_fewer()]
        several = [values for values in sets if values[1:]]
        # One tick gives no scale, so the ends of a set that is too crowded come before it.
        ends = [[values[0], values[-1]] for values in reversed(several)]
        for values in (*several, *ends, *sets):
            labels = _labels(values)
            needs = [text_width(text, _TICK_SIZE) * is_across + 10 for text in labels.values()]
            gaps = np.diff(self.share(list(labels))) * length
            least = 16 if self.is_log else min(28, max(13, length / 7))
            if all(
                gap >= max(least, sum(n) / 2) for gap, n in zip(gaps, pairwise(needs), strict=True)
            ):
                return labels
        return {}

    def _ever_fewer(self) -> Iterator[list[float]]:
        if self.is_log:
            first, last = math.floor(math.log10(self.low)), math.floor(math.log10(self.high))
            yield [float(f"{k}e{power}") for power in range(first, last + 1) for k in (1, 2, 5)]
            for step in (1, 2, 3, 5, 10, 20, 50, 100, 1000):
                yield [float(f"1e{power}") for power in range(first, last + 1) if power % step == 0]
            return
        span = self.high - self.low
        for factor in (1, 2, 5, 10, 20, 50, 100, 200):
            size = factor * 10.0 ** math.floor(math.log10(span / 10))
            if size >= max(span / 8, self.is_whole):
                counts = range(math.floor(self.low / size), math.ceil(self.high / size) + 1)
                yield [float(f"{count * size:.14g}") for count in counts]


def _labels(values: Sequence[float]) -> dict[float, str]:
    """In one notation, the plain one unless it is much longer."""
    plain = [np.format_float_positional(value, trim="-") for value in values]
    short = [np.format_float_scientific(v, trim="-", exp_digits=1) if v else "0" for v in values]
    is_long = max(map(len, plain), default=0) > max(map(len, short), default=0) + 2
    texts = (text.replace("+", "").replace("-", "−") for text in (short if is_long else plain))
    return dict(zip(values, texts, strict=True))


def _widest(ticks: Mapping[float, str]) -> float:
    return max((text_width(text, _TICK_SIZE) for text in ticks.values()), default=0)


def fitted(text: str, room: float, size: float = 10) -> str:
    """The text, cut in the middle if it is wider than `room`, so that its unit stays."""
    shown, kept = text, len(text)
    while kept > 1 and text_width(shown, size) > room:
        kept -= 1
        shown = f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}"
    return shown


class Plot:
    """Axes within the `frame`, which is its left, top, right and bottom; by default all of it."""

    def __init__(
        self, sketch: Sketch, x: Axis, y: Axis, top: float = 4, frame: Sequence[float] = ()
    ) -> None:
        left, top, right, bottom = frame or (4, top, sketch.width, sketch.height)
        self.sketch, self.x, self.y = sketch, x, y
        self._paths: list[Floats] = []
        self.top, self.bottom = top + 6, bottom - 36
        up = y.ticks(self.bottom - self.top, is_across=False)
        self.left = left + _widest(up) + 7 + 17 * bool(y.title)
        self.right = right - max(10, _widest(x.ticks(right - self.left, is_across=True)) / 2)
        for value, label in up.items():
            ends = self.places([x.low, x.high], [value, value])
            sketch.add(Text(self.left - 5, ends[0, 1], label, "end", _TICK_SIZE))
            if not y.names:
                sketch.add(Lines([ends], _GRID, 0.8))
        for value, label in x.ticks(self.right - self.left, is_across=True).items():
            ends = self.places([value, value], [y.low, y.high])
            sketch.add(Lines([ends], _GRID, 0.8))
            text = Text(ends[0, 0], self.bottom + 10, label, size=_TICK_SIZE)
            if left <= text.extent[0] and text.extent[2] <= right:
                sketch.add(text)
        self.line([x.low, x.high], [y.low, y.low], GREY, 0.8)
        self.line([x.low, x.low], [y.low, y.high], GREY, 0.8)
        middle = (self.left + self.right) / 2
        sketch.add(Text(middle, bottom - 11, fitted(x.title, 2 * (right - middle) - 4)))
        if y.title:
            title = fitted(y.title, self.bottom - self.top + 12)
            sketch.add(Text(left + 8, (self.top + self.bottom) / 2, title, is_upright=True))

    def places(self, xs: Any, ys: Any) -> Floats:
        across = self.left + self.x.share(xs) * (self.right - self.left)
        return np.column_stack([across, self.bottom - self.y.share(ys) * (self.bottom - self.top)])

    def _defined(self, xs: Any, ys: Any) -> list[Floats]:
        """The stretches of points between those that have no value."""
        places = self.places(xs, ys)
        is_defined = np.isfinite(np.asarray(xs, dtype=float) + np.asarray(ys, dtype=float))
        edges = np.flatnonzero(np.diff(np.r_[False, is_defined, False]))
        return [places[start:end] for start, end in edges.reshape(-1, 2)]

    def line(self, xs: Any, ys: Any, colour: str, width: float = 1.5) -> None:
        if paths := self._defined(xs, ys):
            self.sketch.add(Lines(paths, colour, width))
            self._paths += paths

    def marks(self, xs: Any, ys: Any, mark: Mark) -> None:
        if stretches := self._defined(xs, ys):
            self.sketch.add(Box(np.concatenate(stretches), mark))

    def band(self, xs: Any, lows: Any, highs: Any, colour: str) -> None:
        for low, high in zip(self._defined(xs, lows), self._defined(xs, highs), strict=False):
            self.sketch.add(Area(np.r_[low, high[::-1]], colour, 0.15))

    def name_points(self, points: Mapping[str, tuple[float, float]]) -> None:
        """Puts each name on the side of its point where it covers least."""
        centres = [self.places([x], [y])[0] for x, y in points.values()]
        taken = [(x - 4, y - 4, x + 4, y + 4) for x, y in centres]
        pieces = (piece for path in self._paths for piece in pairwise(path))
        taken += [(x, y, x, y) for start, end in pieces for x, y in np.linspace(start, end, 12)]

        def clashes(text: Text) -> int:
            left, top, right, bottom = text.extent
            covered = sum(left < c and a < right and top < d and b < bottom for a, b, c, d in taken)
            return covered + 100 * (left < self.left or right > self.sketch.width)

        for name, (x, y) in zip(points, centres, strict=True):
            sides = [Text(x, y + down, name, "middle", 9) for down in (-10, 10)]
            sides += [Text(x - 7, y, name, "end", 9), Text(x + 7, y, name, "start", 9)]
            self.sketch.add(best := min(sides, key=clashes))
            taken.append(best.extent)
