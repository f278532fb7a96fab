"""Draws an operation tree."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from matplotlib.figure import Figure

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


def _leaf_inches(tree: OperationTree, labels: dict[int, str]) -> dict[int, float]:
    return {p: 0.45 + 0.085 * len(label) for p, label in labels.items() if not tree.children(p)}


def tree_inches(tree: OperationTree, names: Sequence[str] | None) -> float:
    """The width at which no two leaves touch."""
    return max(sum(_leaf_inches(tree, _labels(tree, names)).values()), 2.0)


def draw_tree(tree: OperationTree, names: Sequence[str] | None, ax: Any = None) -> Any:
    """Leaves side by side in reading order, and each operator above its operands."""
    labels = _labels(tree, names)
    across, width = {}, 0.0
    for leaf, inches in _leaf_inches(tree, labels).items():
        across[leaf], width = width + inches / 2, width + inches
    for position in sorted(labels.keys() - across.keys(), reverse=True):
        children = tree.children(position)
        across[position] = sum(across[child] for child in children) / len(children)
    layers = max(labels).bit_length()
    if ax is None:
        size = (tree_inches(tree, names), 0.7 * layers)
        ax = Figure(figsize=size, layout="constrained").add_subplot()
    for position, label in labels.items():
        x, y = across[position], -position.bit_length()
        children = tree.children(position)
        for child in children:
            ax.plot([x, across[child]], [y, y - 1], color="#8a8a8a", linewidth=1, zorder=1)
        leaf_colour = _NUMBER if tree.genes[position - 1] == CONSTANT else _INPUT
        box = {"boxstyle": "round,pad=0.35", "ec": "#555555", "lw": 0.8}
        box["fc"] = _OPERATOR if children else leaf_colour
        ax.text(x, y, label, ha="center", va="center", bbox=box, parse_math=False)
        side = -1 if position % 2 == 0 else 1
        ax.annotate(
            f"N{position}", (x, y), (11 * side, 12), textcoords="offset points",
            ha="center", fontsize=6.5, color="#666666",
        )  # fmt: skip
    ax.set(xlim=(0, width), ylim=(-layers - 0.4, -0.45))
    ax.set_axis_off()
    return ax.figure
