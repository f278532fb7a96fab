"""Draws an operation tree."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from gaot.evolution.genes import CONSTANT
from gaot.evolution.operation_tree import OperationTree

_OPERATOR, _NUMBER, _INPUT = "#dbe7f5", "#f2f2f2", "#fbe5c8"


def draw_tree(tree: OperationTree, names: Sequence[str] | None, ax: Any = None) -> Any:
    """Leaves side by side in reading order, and each operator above its operands."""
    leaves = [position for position in tree.expressed() if not tree.children(position)]
    labels = {position: tree.label(position, names) for position in tree.expressed()}
    across, width = {}, 0.0
    for leaf in leaves:
        inches = 0.45 + 0.085 * len(labels[leaf])
        across[leaf], width = width + inches / 2, width + inches
    for position in sorted(labels.keys() - across.keys(), reverse=True):
        children = tree.children(position)
        across[position] = sum(across[child] for child in children) / len(children)
    layers = max(labels).bit_length()
    if ax is None:
        ax = Figure(figsize=(max(width, 2.0), 0.7 * layers), layout="constrained").add_subplot()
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
