"""Simple figures as SVG and PNG, for the result folder that every fit writes.

matplotlib takes longer to load and to draw these than a small table takes to fit.
"""

from gaot.report.sketching.plot import Axis, Plot
from gaot.report.sketching.shapes import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    Area,
    Box,
    Lines,
    Mark,
    Text,
    text_width,
)
from gaot.report.sketching.sketch import Sketch

__all__ = [
    "BLUE",
    "GREY",
    "INK",
    "ORANGE",
    "Area",
    "Axis",
    "Box",
    "Lines",
    "Mark",
    "Plot",
    "Sketch",
    "Text",
    "text_width",
]
