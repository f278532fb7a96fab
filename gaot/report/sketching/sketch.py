"""A sheet of shapes, and the files that it is saved as."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from gaot.report.sketching.shapes import Box, Mark, Shape, Text, text_width

_KEY_SIZE = 8.5
_KEY_LINE = 13


@dataclass(eq=False)
class Sketch:
    """Its size is in points. Later shapes cover earlier ones."""

    width: float = 360
    height: float = 288
    shapes: list[Shape] = field(default_factory=list)

    @property
    def inches(self) -> float:
        return self.width / 72

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def key(self, entries: Sequence[tuple[str, Mark]], top: float = 4) -> float:
        """Says what each mark means, in centred lines, and gives the height at which they end."""
        widths = [mark.width + 18 + text_width(text, _KEY_SIZE) for text, mark in entries]
        for line in in_lines(widths, self.width - 8):
            x, y = (self.width + 12 - sum(widths[k] for k in line)) / 2, top + _KEY_LINE / 2
            for k in line:
                text, mark = entries[k]
                self.add(Box((x + mark.width / 2, y), mark))
                self.add(Text(x + mark.width + 5, y, text, "start", _KEY_SIZE))
                x += widths[k]
            top += _KEY_LINE
        return top

    def svg(self) -> str:
        """Its labels are text, so they can be edited, and a browser finds a font for any script."""
        width, height = f"{self.width:.0f}", f"{self.height:.0f}"
        head = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
            f'viewBox="0 0 {width} {height}" font-family="DejaVu Sans, Arial, sans-serif" '
            'stroke-linejoin="round">\n<rect width="100%" height="100%" fill="white"/>'
        )
        return "\n".join([head, *(shape.svg() for shape in self.shapes), "</svg>\n"])

    def save(self, folder: Path, stem: str) -> bytes:
        """Writes a PNG at print resolution and an SVG, whose content it returns."""
        folder.mkdir(exist_ok=True)
        zoom = min(300 / 72, 4000 / max(self.width, self.height))
        image = Image.new("RGB", (round(self.width * zoom), round(self.height * zoom)), "white")
        for shape in self.shapes:
            shape.paint(image, zoom)
        image.save(folder / f"{stem}.png", dpi=(72 * zoom, 72 * zoom), compress_level=2)
        svg = self.svg().encode()
        (folder / f"{stem}.svg").write_bytes(svg)
        return svg


def in_lines(widths: Sequence[float], room: float) -> list[list[int]]:
    """The positions of things of these widths, with as many on a line as fit."""
    lines: list[list[int]] = []
    for k, width in enumerate(widths):
        if not lines or sum(widths[other] for other in lines[-1]) + width > room:
            lines.append([])
        lines[-1].append(k)
    return lines
