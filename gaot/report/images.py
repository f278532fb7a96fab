"""Saves a page's figures, and gives what the page needs to show them."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from gaot.report.sketching import Sketch

# Painting and compressing release the interpreter, but each picture takes some megabytes.
_THREADS = 4


def save_images(
    folder: Path, drawings: Mapping[str, Callable[[], Any]], report: Callable[[float], None]
) -> dict[str, dict[str, Any]]:
    """By file stem, the `svg` in base 64 and the `inches` of each Sketch or matplotlib Figure."""
    saved: dict[str, tuple[Future[bytes] | bytes, float]] = {}
    with ThreadPoolExecutor(_THREADS) as pool:
        for done, (stem, draw) in enumerate(drawings.items()):
            report(done / len(drawings))
            if isinstance(figure := draw(), Sketch):
                saved[stem] = pool.submit(figure.save, folder, stem), figure.inches
            else:
                from gaot.report.style import save_figure

                saved[stem] = save_figure(figure, folder, stem), figure.get_figwidth()
    return {
        stem: {
            "svg": b64encode(svg if isinstance(svg, bytes) else svg.result()).decode(),
            "inches": inches,
        }
        for stem, (svg, inches) in saved.items()
    }
