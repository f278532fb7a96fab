"""A design as lines of text, and the picture of cost against CO₂."""

from collections.abc import Iterator
from os import PathLike
from typing import TYPE_CHECKING

from gaot.design import Design
from gaot_formulas.exports.legend import one_line
from gaot_formulas.files import whole_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GAP = 3


def design_lines(design: Design, width: int = 100) -> Iterator[str]:
    """The mixes side by side, in as many tables as the `width` needs, and then the notes."""
    blocks = [
        [[one_line(str(text)) for text in row] for row in block.itertuples(name=None)]
        for block in design.blocks
    ]
    blocks[0].insert(0, ["", *map(one_line, design.blocks[0].columns)])
    columns = zip(*(row for block in blocks for row in block), strict=True)
    first, *widths = (max(map(len, column)) for column in columns)
    abreast = max(1, (width - first) // (max(widths) + _GAP))
    for start in range(0, len(widths), abreast):
        part = slice(start, start + abreast)
        for block in blocks:
            for label, *cells in block:
                texts = zip(cells[part], widths[part], strict=True)
                yield label.ljust(first) + "".join(text.rjust(n + _GAP) for text, n in texts)
            yield ""
    yield from map(one_line, design.notes)


def trade_off_figure(design: Design) -> "Figure":
    """Call it inside `styled()`."""
    from gaot.report.style import BLUE, new_figure

    cost, co2 = (column.values for column in design.columns if column.role == "figure")
    figure, axes = new_figure(6.0, 4.0)
    axes.plot(co2, cost, color=BLUE, marker="o")
    # The curve falls to the right, so above and to the right of it is clear.
    for name, place in zip(design.blocks[0].columns, zip(co2, cost, strict=True), strict=True):
        axes.annotate(name, place, (5, 5), textcoords="offset points", fontsize=9)
    axes.margins(0.12)
    axes.set(xlabel="CO₂ of the mix", ylabel="Cost of the mix")
    axes.set_title("The least cost at each level of CO₂, meeting the goals", fontsize=10)
    figure.tight_layout()
    return figure


def save_trade_off(design: Design, path: str | PathLike[str]) -> None:
    """As a PNG file."""
    from gaot.report.style import styled

    with styled(), whole_file(path) as scratch:
        trade_off_figure(design).savefig(scratch, format="png", dpi=200)
