"""Every way in which a Formula leaves the program. A target is one module and a line in TARGETS."""

from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from typing import Any

from gaot_formulas.errors import GaotError
from gaot_formulas.exports.validation import Validation
from gaot_formulas.files import whole_file
from gaot_formulas.formula import Formula

__all__ = ["TARGETS", "Target", "Validation", "find_target"]


@dataclass(frozen=True)
class Target:
    """A module here whose `render(formula, **options)` gives text or, if not `is_text`, bytes."""

    title: str
    suffix: str
    module: str
    is_text: bool = True
    newline: str = "\n"

    def render(self, formula: Formula, **options: Any) -> Any:
        return import_module(f"{__name__}.{self.module}").render(formula, **options)

    def write(self, formula: Formula, path: str | PathLike[str], **options: Any) -> None:
        content = self.render(formula, **options)
        if self.is_text:
            content = (content.rstrip("\n") + "\n").replace("\n", self.newline).encode()
        with whole_file(path) as scratch:
            scratch.write_bytes(content)


TARGETS = {
    "text": Target("Plain text", ".txt", "text"),
    "excel": Target("Excel formula", ".txt", "spreadsheet.pasted"),
    "workbook": Target("Excel workbook", ".xlsx", "spreadsheet.workbook", is_text=False),
    "vba": Target("VBA", ".bas", "code.vba", newline="\r\n"),
    "python": Target("Python", ".py", "code.python"),
    "matlab": Target("MATLAB/Octave", ".m", "code.matlab"),
    "c": Target("C", ".c", "code.c"),
    "javascript": Target("JavaScript", ".js", "code.javascript"),
    "latex": Target("LaTeX", ".tex", "typeset.latex"),
    "mathml": Target("MathML", ".html", "typeset.mathml"),
    "word": Target("Word", ".docx", "typeset.word", is_text=False),
}
_OTHER_NAMES = {"octave": "matlab", "xlsx": "workbook", "docx": "word", "tex": "latex"}
_OTHER_NAMES |= {"js": "javascript", "py": "python"}


def find_target(name: str) -> str:
    """The key in TARGETS for what a user typed."""
    key = _OTHER_NAMES.get(name.lower(), name.lower())
    if key not in TARGETS:
        raise GaotError(f"There is no export {name!r}; there are: {', '.join(TARGETS)}.")
    return key
