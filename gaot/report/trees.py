"""The trees of a weighted sum, side by side."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure


def draw_sum(trees: Sequence[Any], weights: Sequence[float], names: Sequence[str]) -> Figure:
    columns = min(len(trees), 2 if len(trees) == 4 else 3)
    lines = math.ceil(len(trees) / columns)
    figure = Figure(figsize=(10, 3 * lines))
    figure.subplots_adjust(0.01, 0.02, 0.99, 1 - 0.12 / lines, 0.05, 0.2)
    for k, (tree, weight) in enumerate(zip(trees, weights, strict=True), start=1):
        axes = figure.add_subplot(lines, columns, k)
        tree.draw(names, axes)
        axes.set_title(f"Tree {k}, times {weight:.10g}", fontsize=10)
    return figure
