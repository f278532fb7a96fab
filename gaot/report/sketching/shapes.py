"""What a sketch is made of. Each shape writes itself as SVG and paints itself with Pillow.

Lengths are in points, from the top left. `zoom` is the number of pixels in a point.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gaot_formulas.arrays import Floats

# Told apart by readers with any kind of colour blindness, and in grey print.
BLUE, ORANGE, GREY, INK = "#1f6fb2", "#e07b00", "#8a9099", "#1d2430"
# Pillow does not smooth edges, so shapes are painted this many times too large and then reduced.
_FINER = 2


@cache
def _font(size: float) -> ImageFont.FreeTypeFont:
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)


def text_width(text: str, size: float = 10) -> float:
    return _font(100).getlength(text) * size / 100


def _listed(points: Floats) -> str:
    return " ".join(f"{x:.2f},{y:.2f}" for x, y in points.tolist())


@contextmanager
def _stencil(
    image: Image.Image, zoom: float, around: Floats, margin: float, colour: str
) -> Iterator[tuple[ImageDraw.ImageDraw, Any]]:
    """A pen for the part of the image around some points, and a function that places points."""
    corner = np.floor((around.min(axis=0) - margin) * zoom)
    width, height = (np.ceil((around.max(axis=0) + margin) * zoom - corner) + 1).astype(int)
    mask = Image.new("L", (_FINER * width, _FINER * height))
    yield ImageDraw.Draw(mask), lambda points: ((points * zoom - corner) * _FINER).ravel().tolist()
    image.paste(colour, (int(corner[0]), int(corner[1])), mask.reduce(_FINER))


@dataclass(frozen=True, eq=False)
class Lines:
    """Each of the `paths` has a row for each of its points."""

    paths: Sequence[Floats]
    colour: str
    width: float = 1.5

    def svg(self) -> str:
        route = "".join(f"M{_listed(path)}" for path in self.paths)
        return (
            f'<path d="{route}" fill="none" stroke="{self.colour}" stroke-width="{self.width:g}"/>'
        )

    def paint(self, image: Image.Image, zoom: float) -> None:
        thickness = max(1, round(self.width * zoom * _FINER))
        # A stencil for each, since one around a whole grid would be nearly all empty.
        for path in self.paths:
            with _stencil(image, zoom, path, self.width, self.colour) as (pen, placed):
                pen.line(placed(path), 255, thickness, joint="curve")


@dataclass(frozen=True, eq=False)
class Area:
    outline: Floats
    colour: str
    opacity: float

    def svg(self) -> str:
        style = f'fill="{self.colour}" opacity="{self.opacity:g}"'
        return f'<polygon points="{_listed(self.outline)}" {style}/>'

    def paint(self, image: Image.Image, zoom: float) -> None:
        with _stencil(image, zoom, self.outline, 0, self.colour) as (pen, placed):
            pen.polygon(placed(self.outline), round(255 * self.opacity))


class Mark(NamedTuple):
    """A rectangle with rounded corners, which may be a circle. An empty colour is none."""

    width: float
    height: float
    radius: float = 0
    fill: str = ""
    edge: str = ""
    opacity: float = 1

    @staticmethod
    def dot(size: float, fill: str = "", edge: str = "", opacity: float = 1) -> "Mark":
        return Mark(size, size, size / 2, fill, edge, opacity)


@dataclass(frozen=True, eq=False)
class Box:
    """A mark around each of the `centres`."""

    centres: Any
    mark: Mark

    def _corners(self) -> Any:
        return (np.reshape(self.centres, (-1, 2)) - np.divide(self.mark[:2], 2)).tolist()

    def svg(self) -> str:
        width, height, radius, fill, edge, opacity = self.mark
        size = f'width="{width:.2f}" height="{height:.2f}" rx="{radius:.2f}"'
        boxes = "".join(f'<rect x="{x:.2f}" y="{y:.2f}" {size}/>' for x, y in self._corners())
        style = f'fill="{fill or "none"}" stroke="{edge or "none"}" stroke-width="0.8"'
        return f'<g {style} fill-opacity="{opacity:g}" stroke-opacity="{opacity:g}">{boxes}</g>'

    def paint(self, image: Image.Image, zoom: float) -> None:
        width, height, radius, fill, edge, opacity = self.mark
        size, strength = (round(width * zoom) + 1, round(height * zoom) + 1), round(255 * opacity)
        stroke: dict[str, Any] = {"outline": strength, "width": round(0.8 * zoom * _FINER)}
        for colour, style in ((fill, {"fill": strength}), (edge, stroke)):
            if colour:
                mask = Image.new("L", (_FINER * size[0], _FINER * size[1]))
                whole = (0, 0, mask.width - 1, mask.height - 1)
                ImageDraw.Draw(mask).rounded_rectangle(whole, radius * zoom * _FINER, **style)
                mask = mask.reduce(_FINER)
                for x, y in self._corners():
                    image.paste(colour, (round(x * zoom), round(y * zoom)), mask)


@dataclass(frozen=True)
class Text:
    """One line, whose middle is at the height `y`. If `is_upright`, it reads upwards from there."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "middle"
    size: float = 10
    colour: str = INK
    is_upright: bool = False

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom, before it is turned upright."""
        width = text_width(self.text, self.size)
        left = self.x - width * {"start": 0, "middle": 0.5, "end": 1}[self.anchor]
        return left, self.y - self.size / 2, left + width, self.y + self.size / 2

    def svg(self) -> str:
        turn = f' transform="rotate(-90 {self.x:.2f} {self.y:.2f})"' * self.is_upright
        place = f'x="{self.x:.2f}" y="{self.y + 0.35 * self.size:.2f}" text-anchor="{self.anchor}"'
        style = f'font-size="{self.size:g}" fill="{self.colour}"'
        return f"<text {place} {style}{turn}>{escape(self.text)}</text>"

    def paint(self, image: Image.Image, zoom: float) -> None:
        left, _, right, _ = self.extent
        size = self.size * zoom
        mask = Image.new("L", (math.ceil((right - left) * zoom + size), math.ceil(1.5 * size)))
        start = mask.width / 2, mask.height / 2 + 0.35 * size
        ImageDraw.Draw(mask).text(start, self.text, 255, _font(size), anchor="ms")
        mask = mask.rotate(90, expand=True) if self.is_upright else mask
        x, y = (left + right) / 2 * zoom - mask.width / 2, self.y * zoom - mask.height / 2
        image.paste(self.colour, (round(x), round(y)), mask)


Shape = Lines | Area | Box | Text
