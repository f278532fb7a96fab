"""A paper's figures. Each is as wide as a journal's column, so its text is printed at full size."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaot.report.sketching import BLUE, GREY, INK, ORANGE, Axis, Box, Mark, Plot, Sketch, Text
from gaot.report.sketching.plot import fitted
from gaot_formulas.arrays import Floats

COLUMN = 252
# Each series has a shape too, for a page in black and white.
_COLOURS = (BLUE, ORANGE, "#2e8b57", INK)
_MOST_POINTS = 600
_BINS = 24
_SIDE, _PANEL_HEIGHT, _LONE_HEIGHT = 14, 122, 220
_WIDE = 30


class Series(NamedTuple):
    """One panel's points, and the title under it."""

    title: str
    xs: Floats
    ys: Floats


Frame = tuple[float, float, float, float]


def _sheet(
    count: int, side: str, foot: str = "", key: Sequence[tuple[str, Mark]] = ()
) -> tuple[Sketch, list[Frame]]:
    """Frames for panels, two abreast, that share the titles at the `side` and the `foot`."""
    sketch, abreast = Sketch(COLUMN), min(count, 2)
    top, width = sketch.key(key), (COLUMN - _SIDE) / abreast
    height = _PANEL_HEIGHT if count > 2 else _LONE_HEIGHT if count == 1 else 140
    bottom = top + height * math.ceil(count / abreast)
    sketch.height = bottom + 14 * bool(foot)
    sketch.add(Text(7, (top + bottom) / 2 - 12, fitted(side, bottom - top - 20), is_upright=True))
    if foot:
        sketch.add(Text(COLUMN / 2 + 10, bottom + 5, fitted(foot, COLUMN - 30)))
    corners = ((_SIDE + width * (k % 2), top + height * (k // 2)) for k in range(count))
    return sketch, [(left, up, left + width, up + height) for left, up in corners]


def _dots(plot: Plot, xs: Floats, ys: Floats) -> None:
    shown = np.random.default_rng(0).permutation(len(xs))[:_MOST_POINTS]
    size = 4 if len(xs) < 60 else 2.4
    plot.marks(xs[shown], ys[shown], Mark.dot(size, BLUE, opacity=0.6))


def sampling_note(count: int) -> str:
    return f" {_MOST_POINTS} of the {count:,} rows are drawn." * (count > _MOST_POINTS)


def _mark(k: int) -> Mark:
    size, colour = (4 if k % 2 else 4.5), _COLOURS[k]
    return Mark(size, size, 0 if k % 2 else size / 2, colour if k < 2 else "white", colour)


def _titled(axis: Axis, title: str) -> Axis:
    return Axis(title, axis.low, axis.high, axis.is_log)


def _main_range(values: Floats, through: Sequence[float]) -> Axis:
    """One wild prediction would squeeze all the others into a line. It is drawn at the edge."""
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [0.02, 0.98]) if len(finite) else (0.0, 1.0)
    inside = finite[(finite >= 2 * low - high) & (finite <= 2 * high - low)]
    return Axis.over("", np.r_[inside, through])


def measured_against_predicted(panels: Sequence[Series], quantity: str) -> Sketch:
    key = [("Equal", Mark(14, 1.2, fill=INK)), ("±20%", Mark(14, 0.9, fill=GREY))]
    sketch, frames = _sheet(len(panels), f"Measured {quantity}", f"Predicted {quantity}", key)
    measured, predicted = (np.concatenate([panel[k] for panel in panels]) for k in (2, 1))
    low, high, span = measured.min(), measured.max(), np.ptp(measured)
    is_log = low > 0 and high > _WIDE * low
    reach = (low / 2, high * 2) if is_log else (low - span / 3, high + span / 3)
    values = np.r_[measured, predicted.clip(*reach)]
    axis = Axis.over("", values, log_from=1 if is_log else math.inf)
    for panel, frame in zip(panels, frames, strict=True):
        plot = Plot(sketch, _titled(axis, panel.title), axis, frame=frame)
        _dots(plot, panel.xs, panel.ys)
        line = (np.geomspace if axis.is_log else np.linspace)(axis.low, axis.high, 200)
        for factor, colour in ((0.8, GREY), (1.2, GREY), (1, INK)):
            is_inside = (factor * line >= axis.low) & (factor * line <= axis.high)
            plot.line(line, np.where(is_inside, factor * line, np.nan), colour, 0.7)
    return sketch


def trends(panels: Sequence[Series], side: str, ideal: float, everything: Floats) -> Sketch:
    """On a scale that holds `everything`, so that the figures of several methods compare."""
    sketch, frames = _sheet(len(panels), side)
    y = _main_range(everything, [ideal])
    for panel, frame in zip(panels, frames, strict=True):
        plot = Plot(sketch, _input_axis(panel), y, frame=frame)
        _dots(plot, panel.xs, panel.ys)
        plot.line([plot.x.low, plot.x.high], [ideal, ideal], INK, 0.7)
    return sketch


def _input_axis(panel: Series) -> Axis:
    if set(np.unique(panel.xs)) == {0, 1}:
        return Axis.of_names(panel.title, ["0", "1"])
    return Axis.over(panel.title, panel.xs, log_from=_WIDE * 3)


def histograms(
    columns: Sequence[tuple[str, Floats]], ideal: float | None, foot: str = ""
) -> Sketch:
    """With an `ideal` value, they are of one quantity, and share their axes."""
    sketch, frames = _sheet(len(columns), "Rows", foot)
    shared = (
        None if ideal is None else _main_range(np.concatenate([c for _, c in columns]), [ideal])
    )
    bars = []
    for title, column in columns:
        x = _titled(shared, title) if shared else Axis.over(title, column)
        values = column[np.isfinite(column)].clip(x.low, x.high)
        bins = min(_BINS, max(8, round(2 * math.sqrt(len(column)))))
        bars.append((x, *np.histogram(values, bins, (x.low, x.high))))
    tallest = max(counts.max() for _, counts, _ in bars)
    for (x, counts, edges), frame in zip(bars, frames, strict=True):
        y = Axis("", 0, 1.08 * max(1, tallest if shared else counts.max()), is_whole=True)
        plot = Plot(sketch, x, y, frame=frame)
        for k in np.flatnonzero(counts):
            low, high = plot.places(edges[k : k + 2], [0, counts[k]])
            width, height = np.abs(high - low)
            sketch.add(Box((low + high) / 2, Mark(0.88 * width, height, fill=BLUE)))
        if ideal is not None:
            plot.line([ideal, ideal], [y.low, y.high], INK, 0.7)
    return sketch


def _key(names: Sequence[str]) -> Iterator[tuple[str, Mark]]:
    return ((fitted(name, 100, 8.5), _mark(k)) for k, name in enumerate(names))


def sweeps(panels: Sequence[Series], names: Sequence[str], side: str) -> Sketch:
    """Each panel's `ys` has a line for each of the `names`."""
    sketch, frames = _sheet(len(panels), side, key=list(_key(names)))
    for panel, frame in zip(panels, frames, strict=True):
        x = _input_axis(panel)
        plot = Plot(sketch, x, Axis.over("", panel.ys.ravel(), 0.1), frame=frame)
        for k, ys in reversed(list(enumerate(panel.ys))):
            if not x.names:
                plot.line(panel.xs, ys, _COLOURS[k], 1.5 if k == 0 else 1)
            marked = slice(None) if x.names else slice(4 + 4 * k, None, 20)
            plot.marks(panel.xs[marked], ys[marked], _mark(k))
    return sketch


def histories(panels: Sequence[Series], names: Sequence[str], side: str, foot: str) -> Sketch:
    """Each panel's `ys` has the measurements, and then a line for each of the `names`."""
    measured = Mark.dot(4.5, "white", INK)
    strokes = [(fitted(n, 100, 8.5), Mark(14, 1.4, fill=_COLOURS[k])) for k, n in enumerate(names)]
    sketch, frames = _sheet(len(panels), side, foot, [("Measured", measured), *strokes])
    for panel, frame in zip(panels, frames, strict=True):
        x = Axis.over(panel.title, panel.xs, log_from=_WIDE * 3)
        plot = Plot(sketch, x, Axis.over("", panel.ys.ravel(), 0.1), frame=frame)
        shown = np.unique(np.linspace(0, len(panel.xs) - 1, 40).round().astype(int))
        plot.marks(panel.xs[shown], panel.ys[0][shown], measured)
        for k, ys in reversed(list(enumerate(panel.ys[1:]))):
            plot.line(panel.xs, ys, _COLOURS[k], 1.5 if k == 0 else 1)
    return sketch


def by_group(
    groups: Sequence[str], means: Mapping[str, Floats], title: str, ideal: float
) -> Sketch:
    sketch = Sketch(COLUMN)
    top = sketch.key(list(_key(list(means))))
    sketch.height = top + 46 + 14 * len(groups)
    x = Axis.over(title, np.concatenate([*means.values(), [ideal]]), 0.08)
    y = Axis.of_names("", [fitted(group, 90, 9) for group in groups], downwards=True)
    plot = Plot(sketch, x, y, top)
    for k in range(len(groups)):
        plot.line([x.low, x.high], [k, k], "#e8eaed", 0.6)
    plot.line([ideal, ideal], [y.low, y.high], INK, 0.7)
    for k, values in reversed(list(enumerate(means.values()))):
        plot.marks(values, np.arange(len(groups)), _mark(k))
    return sketch


def correlations(names: Sequence[str], matrix: Any) -> Sketch:
    """The lower half. Rows are numbered, and the columns go by those numbers."""
    left, count = 84, len(names)
    cell = min(30, (COLUMN - left - 4) / (count - 1))
    sketch, size = Sketch(COLUMN, 20 + 15 * count), min(8.5, 0.36 * cell)
    for row, name in enumerate(names):
        y = 10 + 15 * row
        sketch.add(Text(4, y, fitted(f"{row + 1} {name}", left - 6, 8.5), "start", 8.5))
        for column, r in enumerate(matrix[row][:row]):
            x = left + cell * (column + 0.5)
            if math.isfinite(r):
                colour = BLUE if r > 0 else ORANGE
                sketch.add(Box((x, y), Mark(cell - 1, 14, 0, colour, opacity=0.65 * abs(r))))
                text = f"{round(r, 2) + 0.0:.2f}".replace("0.", ".").replace("-", "−")
                sketch.add(Text(x, y, text, size=size))
    for column in range(count - 1):
        sketch.add(Text(left + cell * (column + 0.5), 10 + 15 * count, str(column + 1), size=8.5))
    return sketch
