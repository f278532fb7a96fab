"""Every way in which a Formula leaves the program. A target is one module and a line in TARGETS."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from gaot_formulas.errors import GaotError
from gaot_formulas.exports.validation import Validation
from gaot_formulas.files import whole_file

if TYPE_CHECKING:
    from gaot_formulas.formula import Formula

__all__ = ["TARGETS", "Target", "Validation", "find_target"]


@dataclass(frozen=True)
class Target:
    """A module here whose `render(formula, **options)` gives text or, if not `is_text`, bytes.

    Its `render_several(formulas, **options)` puts any number of formulas in one file.
    `options` are the names that it takes, and `aliases` what else users may call the target.
    """

    title: str
    suffix: str
    module: str
    options: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    is_text: bool = True
    newline: str = "\n"

    def render(self, formula: Formula, **options: Any) -> Any:
        render = import_module(f"{__name__}.{self.module}").render
        try:
            inspect.signature(render).bind(formula, **options)
        except TypeError as error:
            raise GaotError(f"The export to {self.title} {error}.") from None
        return render(formula, **options)

    def render_several(self, formulas: Sequence[Formula], **options: Any) -> Any:
        """One file for all. A workbook's `validation` has an entry for each formula."""
        if not formulas:
            raise GaotError("There is no formula to export.")
        return import_module(f"{__name__}.{self.module}").render_several(formulas, **options)

    def write(self, formula: Formula, path: str | PathLike[str], **options: Any) -> None:
        self._save(self.render(formula, **options), path)

    def write_several(
        self, formulas: Sequence[Formula], path: str | PathLike[str], **options: Any
    ) -> None:
        self._save(self.render_several(formulas, **options), path)

    def _save(self, content: Any, path: str | PathLike[str]) -> None:
        if self.is_text:
            content = (content.rstrip("\n") + "\n").replace("\n", self.newline).encode()
        with whole_file(path) as scratch:
            scratch.write_bytes(content)


_PASTING = ("cells", "table", "form", "locale", "at", "edge", "percent_cells")
TARGETS = {
    "text": Target("Plain text", ".txt", "text"),
    "excel": Target("Excel formula", ".txt", "spreadsheet.pasted", _PASTING),
    "workbook": Target(
        "Excel workbook", ".xlsx", "spreadsheet.workbook", ("validation", "batch"), ("xlsx",), False
    ),
    "vba": Target("VBA", ".bas", "code.vba", ("name",), newline="\r\n"),
    "python": Target("Python", ".py", "code.python", aliases=("py",)),
    "matlab": Target("MATLAB/Octave", ".m", "code.matlab", ("name",), ("octave",)),
    "c": Target("C", ".c", "code.c", ("name",)),
    "javascript": Target("JavaScript", ".js", "code.javascript", ("name",), ("js",)),
    "latex": Target("LaTeX", ".tex", "typeset.latex", ("document", "width"), ("tex",)),
    "mathml": Target("MathML", ".html", "typeset.mathml", ("document", "width")),
    "word": Target("Word", ".docx", "typeset.word", aliases=("docx",), is_text=False),
}


def find_target(name: str) -> str:
    """The key in TARGETS for what a user typed."""
    for key, target in TARGETS.items():
        if name.lower() in (key, *target.aliases):
            return key
    raise GaotError(f"There is no export {name!r}; there are: {', '.join(TARGETS)}.")
