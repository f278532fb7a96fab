"""What is typed into a form, as the values of settings; and what the library says against it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from gaot.options import SETTINGS, Setting, settings_of
from gaot.options.table import TABLE_SETTINGS
from gaot_formulas.errors import Answer, GaotError, Question, spelling

Json = dict[str, Any]
# By a setting's key, the texts that would follow its flag on the command line.
Texts = dict[str, list[str]]
ON = ["on"]
# What a column can be made, by the setting that makes it so.
ROLES = {
    "target": "Result",
    "include": "Input",
    "ignore": "Not used",
    "categorical": "Input (labels)",
    "group": "Test group",
    "weights": "Weights",
    "uncertainty": "Uncertainty",
}
# Beside the settings of "fit": the results, with their units, for which the bounds were typed.
BOUNDS_FOR = "bounds for"
COLUMNS_FOLD = "Which column is which, and its unit"
TRENDS = {"increasing": "Rises", "decreasing": "Falls"}
# Besides plain numbers and ranges, the settings in which a comma between digits is a decimal mark.
_WITH_NUMBERS = {"form", "derived", "start", "valid_range", "goals", "limits", "margins"}
_WITH_NUMBERS |= {"cost", "co2", "fixed"}


def key_of(row: Setting) -> str:
    """Two settings of one command may share a name, but not a flag."""
    return row.flags[0].lstrip("-")


def rows_of(command: str) -> dict[str, Setting]:
    return {key_of(row): row for row in settings_of(command)}


def table_keys(command: str) -> set[str]:
    """Of the settings that are about the command's table."""
    rows = rows_of(command).items()
    return {key for key, row in rows if row is TABLE_SETTINGS.get(row.name)}


def with_points(text: str, setting: str | None = None) -> str:
    """With 0.11 for 0,11. A line whose functions take several arguments stays as it is."""

    def number(match: re.Match[str]) -> str:
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", typed := match[0]):
            both = f"{typed.replace(',', '')} or {typed.replace(',', '.')}"
            raise GaotError(f"{typed} could be {both}; type one of those.", setting)
        return typed.replace(",", ".")

    return "\n".join(
        line
        if re.search(r'\b(min|max|if)\s*\(|"', line)
        else re.sub(r"(?<![\w,.])\d+,\d+(?!,?\d)|(?<=\.\.)\d+,\d+", number, line)
        for line in text.split("\n")
    )


def value_of(row: Setting, texts: list[str]) -> Any:
    if row.is_switch:
        return bool(texts) != row.default
    if row.kind.field in ("number", "range") or row.name in _WITH_NUMBERS:
        texts = [with_points(text, row.name) for text in texts]
    return row.parse(texts)


def values_of(command: str, texts: Texts) -> dict[Setting, Any]:
    rows = rows_of(command).items()
    return {row: value_of(row, texts[key]) for key, row in rows if texts.get(key)}


def bounds_in(texts: Texts, results: list[str]) -> str:
    """What was typed for them, unless that was for other results or units."""
    return "".join(texts.get("bounds", ())) * (texts.get(BOUNDS_FOR, results) == results)


def pairs_in(texts: Texts, key: str) -> dict[str, str]:
    """The entries NAME=VALUE of a setting, by name."""
    return dict(entry.rpartition("=")[::2] for entry in texts.get(key, ()))


def keywords_of(command: str, texts: Texts) -> tuple[Json, Json]:
    """Those for the table, and the rest."""
    table: Json = {}
    rest: Json = {}
    for row, value in values_of(command, texts).items():
        (table if row is TABLE_SETTINGS.get(row.name) else rest)[row.name] = value
    return table, rest


@contextmanager
def spelled_for(command: str) -> Iterator[None]:
    """A context or decorator in which messages name the fields of that command's screen."""
    with spelling(partial(as_label, command=command)):
        yield


def as_label(name: str, value: Any = ..., command: str = "fit") -> str:
    if name in ("symbols", "units") and command in ("predict", "check"):
        return f"it under “{COLUMNS_FOLD}”"
    if name == "goals" and isinstance(value, list):
        return f"“{value[0].rpartition('=')[2]}” in the goal's box"
    rows = [row for row in SETTINGS if row.name == name]
    rows = [row for row in rows if command in row.commands.split()] or rows
    if not rows:
        return f"“{name}”"
    row = next((row for row in rows if value is not ... and row.admits(value)), rows[0])
    is_told = value is not ... and value is not None and not row.is_switch and row.admits(value)
    said = ", ".join(row.texts(value)) if is_told else ""
    if name in ROLES and said != "none" and command == "fit":
        return f"the role “{ROLES[name]}”" + f" for {said}" * is_told
    return f"“{row.label}: {said}”" if is_told else f"“{row.label}”"


@dataclass
class Problem(Exception):
    """A message for the user. A question has `answers`, and may be about a `column`.

    `others` are the questions that are open besides.
    """

    message: str
    setting: str | None = None
    column: str = ""
    answers: tuple[Answer, ...] = ()
    is_bad_input: bool = False
    others: "tuple[Problem, ...]" = ()

    @classmethod
    def of(cls, error: BaseException) -> Self:
        if isinstance(error, cls):
            return error
        if isinstance(error, Question):
            others = tuple(map(Problem.of, error.questions[1:]))
            return cls(error.question, error.setting, error.column, error.answers, True, others)
        if isinstance(error, GaotError):
            return cls(str(error), error.setting, is_bad_input=True)
        if isinstance(error, KeyboardInterrupt):
            return cls("Stopped, with no new formula.")
        if isinstance(error, MemoryError):
            return cls("There is not enough memory.")
        if isinstance(error, OSError):
            return cls(f"{error.strerror or error}.")
        return cls(f"gaot failed unexpectedly ({error!r}). Your work is kept. Please report this.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Problem, tuple(vars(self).values())
