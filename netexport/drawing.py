"""Draws a network."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from netexport.network import Network

_POSITIVE, _NEGATIVE = "#2b6cb0", "#d9730d"
_INPUT, _NEURON, _OUTPUT, _UNUSED = "#fbe5c8", "#dbe7f5", "#e2f0dc", "#999999"
_LONGEST_LABEL = 28


def draw_network(network: Network, ax: Any = None) -> Any:
    """Layers from left to right. A link's width is its weight's share of its layer's largest."""
    sizes, tallest = network.sizes, max(network.sizes)
    names = [[_label(v.name) for v in side] for side in (network.inputs, network.outputs)]
    left, right = (0.15 + 0.075 * max(map(len, side)) for side in names)
    step, height = 1.9, float(np.clip(0.45 * tallest, 1.0, 14.0))
    width = step * (len(sizes) - 1)
    if ax is None:
        figure = Figure(figsize=(left + width + right + 0.6, height + 1.0), layout="constrained")
        ax = figure.add_subplot()
    spacing = height / tallest
    places = [
        np.column_stack([np.full(n, k * step), spacing * ((n - 1) / 2 - np.arange(n))])
        for k, n in enumerate(sizes)
    ]
    for layer, before, after in zip(network.layers, places, places[1:], strict=False):
        neurons, sources = np.nonzero(layer.weights)
        weights = layer.weights[neurons, sources]
        shares = np.abs(weights) / np.abs(weights).max(initial=1e-300)
        ax.add_collection(
            LineCollection(
                list(np.stack([before[sources], after[neurons]], axis=1)),
                colors=np.where(weights > 0, _POSITIVE, _NEGATIVE).tolist(),
                linewidths=(0.3 + 2.7 * shares) * min(1.0, 8 / tallest) ** 0.5,
                alpha=0.75,
                zorder=1,
            )
        )
    _draw_nodes(ax, network, places, names, points=min(24.0, 60 * spacing))
    titles = ["inputs", *(layer.activation for layer in network.layers)]
    for k, title in enumerate(titles):
        ax.text(k * step, height / 2 + 0.05, title, ha="center", va="bottom", color="#555555")
    ax.legend(
        [Line2D([], [], color=colour, linewidth=2) for colour in (_POSITIVE, _NEGATIVE)],
        ["positive weight", "negative weight"],
        loc="lower center",
        ncols=2,
        frameon=False,
        fontsize=8,
    )
    ax.set(xlim=(-left - 0.2, width + right + 0.2), ylim=(-height / 2 - 0.45, height / 2 + 0.35))
    ax.set_axis_off()
    return ax.figure


def _draw_nodes(
    ax: Any, network: Network, places: list[Any], names: list[list[str]], points: float
) -> None:
    colours = [_INPUT, *[_NEURON] * (len(places) - 2), _OUTPUT]
    for column, colour in zip(places, colours, strict=True):
        ax.scatter(*column.T, s=points**2, c=colour, edgecolors="#555555", linewidths=0.8, zorder=2)
    hidden = [place for column in places[1:-1] for place in column]
    for number, (x, y) in enumerate(hidden, start=1):
        ax.text(x, y, f"Z{number}", ha="center", va="center", fontsize=points / 3)
    used = np.count_nonzero(network.layers[0].weights, axis=0)
    for side, column, labels in ((-1, places[0], names[0]), (1, places[-1], names[1])):
        for k, (place, label) in enumerate(zip(column, labels, strict=True)):
            ax.annotate(
                label,
                place,
                (side * (points / 2 + 4), 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                fontsize=min(9.0, points),
                color="black" if side > 0 or used[k] else _UNUSED,
                parse_math=False,
            )


def _label(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…"
