"""The trees of a weighted sum, side by side."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from gaot.evolution.drawing import tree_inches

_PAGE_INCHES = 10.0


def draw_sum(trees: Sequence[Any], weights: Sequence[float], names: Sequence[str]) -> Figure:
    """As many on a line as fit, each with room in proportion to its leaves."""
    widths = [tree_inches(tree, names) for tree in trees]
    page = max(_PAGE_INCHES, *widths)
    lines: list[list[int]] = [[]]
    for k, width in enumerate(widths):
        if sum(widths[other] for other in lines[-1]) + width > page:
            lines.append([])
        lines[-1].append(k)
    figure = Figure(figsize=(page, 3 * len(lines)))
    rows = figure.add_gridspec(
        len(lines), left=0.01, bottom=0.02, right=0.99, top=1 - 0.12 / len(lines), hspace=0.2
    )
    for row, line in enumerate(lines):
        cells = rows[row].subgridspec(
            1, len(line), width_ratios=[widths[k] for k in line], wspace=0
        )
        for column, k in enumerate(line):
            axes = figure.add_subplot(cells[column])
            trees[k].draw(names, axes)
            axes.set_title(f"Tree {k + 1}, times {weights[k]:.10g}", fontsize=10)
    return figure
