"""The model behind a formula: its trees, or its network."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaot.evolution.drawing import node_colour, tree_layout
from gaot.evolution.operation_tree import OperationTree
from gaot.report.sketching import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    Box,
    Lines,
    Mark,
    Sketch,
    Text,
    text_width,
)
from gaot.report.sketching.sketch import in_lines
from gaot_formulas.exports.legend import one_line
from netexport.network import Network

_PAGE = 720
_LEVEL = 46
_LAYER = 130
_EDGE = "#555555"
_INPUT, _NEURON, _OUTPUT = "#fbe5c8", "#dbe7f5", "#e2f0dc"
_LINK_WIDTHS = 8


def draw_trees(
    trees: Sequence[OperationTree], names: Sequence[str], weights: Sequence[float] = ()
) -> Sketch:
    """Side by side, as many on a line as fit. `weights` are theirs in a sum."""
    layouts = [tree_layout(tree, [one_line(name, 40) for name in names]) for tree in trees]
    titles = [f"Tree {k}, times {weight:.10g}" for k, weight in enumerate(weights, 1)]
    widths = [max(72 * layout.inches, 170) + 16 for layout in layouts]
    lines = in_lines(widths, _PAGE)
    sketch = Sketch(max(sum(widths[k] for k in line) for line in lines), 0)
    for line in lines:
        left, top = 0.0, sketch.height + 26 + 18 * bool(titles)
        for k in line:
            labels, across, inches = layouts[k]
            if titles:
                sketch.add(Text(left + widths[k] / 2, top - 32, titles[k]))
            start = left + (widths[k] - 72 * inches) / 2
            places = {
                p: (start + 72 * across[p], top + _LEVEL * (p.bit_length() - 1)) for p in labels
            }
            _draw_tree(sketch, trees[k], labels, places)
            left += widths[k]
            sketch.height = max(sketch.height, places[max(labels)][1] + 22)
    return sketch


def _draw_tree(
    sketch: Sketch,
    tree: OperationTree,
    labels: dict[int, str],
    places: dict[int, tuple[float, float]],
) -> None:
    if links := [np.array([places[p], places[c]]) for p in labels for c in tree.children(p)]:
        sketch.add(Lines(links, GREY, 1))
    for position, label in labels.items():
        x, y = places[position]
        mark = Mark(max(18, text_width(label) + 9), 18, 4, node_colour(tree, position), _EDGE)
        number = Text(x + (13 if position % 2 else -13), y - 15, f"N{position}", size=6.5)
        sketch.add(Box((x, y), mark), Text(x, y, label), replace(number, colour=_EDGE))


def draw_network(network: Network) -> Sketch:
    """Layers from left to right. A link's width is its weight's share of its layer's largest."""
    sizes, tallest = network.sizes, max(network.sizes)
    names = [[one_line(v.name, 28) for v in side] for side in (network.inputs, network.outputs)]
    left, right = (24 + max(text_width(name, 9) for name in side) for side in names)
    spacing = min(32.0, 1000 / tallest)
    node, height = 0.75 * spacing, spacing * tallest
    sketch = Sketch(left + _LAYER * (len(sizes) - 1) + right, height + 48)
    places = [
        np.column_stack([np.full(n, left + k * _LAYER), spacing * (np.arange(n) - (n - 1) / 2)])
        + np.array([0, 24 + height / 2])
        for k, n in enumerate(sizes)
    ]
    for layer, before, after in zip(network.layers, places, places[1:], strict=False):
        steps = _LINK_WIDTHS * layer.weights / np.abs(layer.weights).max(initial=1e-300)
        steps = np.sign(steps) * np.ceil(np.abs(steps))
        for step in sorted(set(steps.flat) - {0}, key=abs):
            neurons, sources = np.nonzero(steps == step)
            links = list(np.stack([before[sources], after[neurons]], axis=1))
            width = 3 * abs(step) / _LINK_WIDTHS * min(1.0, 8 / tallest) ** 0.5
            sketch.add(Lines(links, BLUE if step > 0 else ORANGE, width))
    colours = [_INPUT, *[_NEURON] * (len(sizes) - 2), _OUTPUT]
    titles = ["inputs", *(layer.activation for layer in network.layers)]
    for column, colour, title in zip(places, colours, titles, strict=True):
        sketch.add(Box(column, Mark.dot(node, colour, _EDGE)))
        sketch.add(Text(column[0, 0], 12, title, colour=_EDGE))
    for number, (x, y) in enumerate((place for column in places[1:-1] for place in column), 1):
        sketch.add(Text(x, y, f"Z{number}", size=node / 3))
    is_used, size = np.count_nonzero(network.layers[0].weights, axis=0), min(9.0, node)
    for (x, y), name, used in zip(places[0], names[0], is_used, strict=True):
        sketch.add(Text(x - node / 2 - 4, y, name, "end", size, INK if used else GREY))
    for (x, y), name in zip(places[-1], names[1], strict=True):
        sketch.add(Text(x + node / 2 + 4, y, name, "start", size))
    signs = (("positive weight", BLUE), ("negative weight", ORANGE))
    key = [(text, Mark(16, 2, fill=colour)) for text, colour in signs]
    sketch.height = sketch.key(key, height + 28) + 4
    return sketch
