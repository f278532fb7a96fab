"""Draws an operation tree."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from gaot.evolution.genes import CONSTANT
from gaot.evolution.operation_tree import OperationTree

_OPERATOR, _NUMBER, _INPUT = "#dbe7f5", "#f2f2f2", "#fbe5c8"
_LONGEST_NUMBER = 10


def _labels(tree: OperationTree, names: Sequence[str] | None) -> dict[int, str]:
    labels = {position: tree.label(position, names) for position in tree.expressed()}
    for position, label in labels.items():
        if tree.genes[position - 1] == CONSTANT and len(label) > _LONGEST_NUMBER:
            labels[position] = _short_number(tree.constants[position - 1])
    return labels


def _short_number(value: float) -> str:
    """A simple fraction, or else the leading digits, marked as such."""
    fraction = Fraction(value).limit_denominator(12)
    if fraction.denominator > 1 and float(fraction) == value:
        return str(fraction)
    return "≈" * (float(f"{value:.6g}") != value) + f"{value:.6g}"


class Layout(NamedTuple):
    """By position: each node's label, and its inches from the left. Then the whole width."""

    labels: dict[int, str]
    across: dict[int, float]
    inches: float


def tree_layout(tree: OperationTree, names: Sequence[str] | None) -> Layout:
    """Leaves side by side in reading order, and each operator above its operands."""
    labels = _labels(tree, names)
    across, width = {}, 0.0
    for leaf in (position for position in labels if not tree.children(position)):
        inches = 0.45 + 0.085 * len(labels[leaf])
        across[leaf], width = width + inches / 2, width + inches
    for position in sorted(labels.keys() - across.keys(), reverse=True):
        children = tree.children(position)
        across[position] = sum(across[child] for child in children) / len(children)
    return Layout(labels, across, width)


def node_colour(tree: OperationTree, position: int) -> str:
    if tree.children(position):
        return _OPERATOR
    return _NUMBER if tree.genes[position - 1] == CONSTANT else _INPUT


def draw_tree(tree: OperationTree, names: Sequence[str] | None, ax: Any = None) -> Any:
    # Slow to load, and a report needs only the layout.
    from matplotlib.figure import Figure

    labels, across, width = tree_layout(tree, names)
    layers = max(labels).bit_length()
    if ax is None:
        ax = Figure(figsize=(max(width, 2.0), 0.7 * layers), layout="constrained").add_subplot()
    for position, label in labels.items():
        x, y = across[position], -position.bit_length()
        children = tree.children(position)
        for child in children:
            ax.plot([x, across[child]], [y, y - 1], color="#8a8a8a", linewidth=1, zorder=1)
        box = {"boxstyle": "round,pad=0.35", "ec": "#555555", "lw": 0.8}
        box["fc"] = node_colour(tree, position)
        ax.text(x, y, label, ha="center", va="center", bbox=box, parse_math=False)
        side = -1 if position % 2 == 0 else 1
        ax.annotate(
            f"N{position}", (x, y), (11 * side, 12), textcoords="offset points",
            ha="center", fontsize=6.5, color="#666666",
        )  # fmt: skip
    ax.set(xlim=(0, width), ylim=(-layers - 0.4, -0.45))
    ax.set_axis_off()
    return ax.figure
