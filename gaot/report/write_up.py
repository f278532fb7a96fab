"""A study as sections of text, tables and figures: for the terminal, and as a web page."""

import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from gaot.report.findings import Findings
from gaot.report.folders import whole_folder
from gaot.report.images import save_images
from gaot.report.notebook import html_of
from gaot.report.page import template
from gaot.report.results import fill_folder
from gaot.report.style import styled
from gaot.report.tables import TextTable
from gaot.tables.writing import write_table
from gaot_formulas import Formula, progress
from gaot_formulas.exports.legend import one_line
from gaot_formulas.files import write_text


@dataclass(frozen=True)
class Drawing:
    """`stem` names its files, and `draw` gives a Sketch or a matplotlib Figure."""

    stem: str
    caption: str
    draw: Callable[[], Any]


@dataclass(frozen=True)
class Section:
    """A text among the `parts` is a paragraph."""

    title: str
    parts: Sequence[str | TextTable | Formula | Drawing]


@dataclass(frozen=True, eq=False, repr=False)
class WriteUp:
    """`tables` are saved as CSV files, and `results` as result folders, each by its name."""

    command: str
    title: str
    sections: Sequence[Section]
    tables: Mapping[str, pd.DataFrame]
    results: Mapping[str, Callable[[], tuple[Formula | None, Findings]]] = field(
        default_factory=dict
    )

    def lines(self, width: int = 100) -> Iterator[str]:
        yield from textwrap.wrap(one_line(self.title, 400), width)
        for section in self.sections:
            parts = [part for part in section.parts if not isinstance(part, Drawing)]
            if parts and section.title:
                yield from ("", section.title, "-" * len(section.title))
            for k, part in enumerate(parts):
                if k or not section.title:
                    yield ""
                if isinstance(part, str):
                    yield from textwrap.wrap(one_line(part, 4000), width, break_on_hyphens=False)
                else:
                    rows = part.lines() if isinstance(part, TextTable) else str(part).splitlines()
                    yield from (f"  {row}" for row in rows)

    def __str__(self) -> str:
        return "\n".join(self.lines())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        parts = (part for section in self.sections for part in (section.title, *section.parts))
        return html_of([self.title, *(part for part in parts if not isinstance(part, Drawing))])

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        """Writes report.html, the tables, the figures and any formulas, all or none."""
        with whole_folder(folder, overwrite, self.command) as scratch:
            for name, table in self.tables.items():
                write_table(table, scratch / f"{name}.csv")
            for name, result in self.results.items():
                fill_folder(scratch / name, *result())
            write_text(scratch / "report.html", self._page(scratch / "figures"))

    def _page(self, figures: Path) -> str:
        parts = (part for section in self.sections for part in section.parts)
        drawings = {part.stem: part.draw for part in parts if isinstance(part, Drawing)}
        with styled(), progress.task("Drawing") as report:
            images = save_images(figures, drawings, lambda done: report(done, ""))
        return template("write_up.html").render(study=self, images=images)
