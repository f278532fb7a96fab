"""One look for the studies' matplotlib figures, and the files that each is saved as."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from gaot.report.sketching import BLUE as BLUE
from gaot.report.sketching import GREY as GREY
from gaot.report.sketching import ORANGE as ORANGE
from gaot_formulas.exports.legend import one_line

_SETTINGS: dict[Any, Any] = {
    # A dollar sign in a column's name is text.
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8eaed",
    "legend.frameon": False,
    "svg.hashsalt": "gaot",
}


@contextmanager
def styled() -> Iterator[None]:
    """Figures are made and saved inside this block."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Tight layout not applied")
        yield


def new_figure(width: float = 5.0, height: float = 4.0) -> tuple[Figure, Any]:
    figure = Figure(figsize=(width, height))
    return figure, figure.subplots()


def new_panels(
    count: int, y_label: str, size: tuple[float, float] = (2.5, 2.2)
) -> tuple[Figure, Any]:
    """A grid of axes that share their vertical scale; `size` is that of each, in inches."""
    columns = min(4, count) if count not in (5, 6, 9) else 3
    lines = math.ceil(count / columns)
    height = size[1] * lines + 0.3
    figure = Figure(figsize=(max(5.0, size[0] * columns), height))
    grid = figure.subplots(lines, columns, sharey=True, squeeze=False).ravel()
    for axes in grid[count:]:
        axes.remove()
    figure.supylabel(one_line(y_label, 24 * lines), fontsize=10)
    # Fixed margins, since measuring every label of every panel is slow.
    left = 0.95 / figure.get_figwidth()
    figure.subplots_adjust(left, 0.55 / height, 0.98, 1 - 0.2 / height, 0.14, 0.42)
    return figure, grid[:count]


def log_scale(axes: Any, which: str) -> None:
    """A logarithmic "x" or "y" axis with plain numbers on it. Call it after plotting."""
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def _thin_ticks(figure: Figure) -> None:
    """Leaves fewer ticks wherever the numbers under a plot would touch."""
    for axes in figure.axes:
        is_automatic = isinstance(axes.xaxis.get_major_locator(), MaxNLocator)
        for bins in (4, 3, 2, 1) if axes.axison and is_automatic else ():
            low, high = sorted(axes.get_xlim())
            labels = (t for t in axes.get_xticklabels() if low <= t.get_position()[0] <= high)
            boxes = [label.get_window_extent().padded(3) for label in labels]
            if not any(one.overlaps(other) for one, other in pairwise(boxes)):
                break
            axes.locator_params("x", nbins=bins, min_n_ticks=min(2, bins))


@styled()
def save_figure(figure: Figure, folder: Path, stem: str) -> bytes:
    """Writes a PNG at print resolution and an SVG, whose content it returns."""
    folder.mkdir(exist_ok=True)
    # With a layout engine, even an idle one, each file would be drawn twice.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    _thin_ticks(figure)
    dpi = min(300.0, 4000 / max(figure.get_size_inches()))
    figure.savefig(folder / f"{stem}.png", dpi=dpi, pil_kwargs={"compress_level": 3})
    # As text, the labels can be edited, and a browser finds a font for any script.
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(folder / f"{stem}.svg", metadata={"Date": None, "Creator": None})
    return (folder / f"{stem}.svg").read_bytes()
