"""What a formula knows of each input and of its output."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Category:
    """Makes an input 1 where the text in `column` is `value`, and 0 for the other `known` texts."""

    column: str
    value: str
    known: tuple[str, ...]


@dataclass(frozen=True)
class Variable:
    """A column: the user's name for it, a short symbol, its unit and its range of validity.

    A symbol is an ASCII letter followed by letters, digits and underscores. It may be a reserved
    word of an export target, which then renames it. The range is None where it is not known.
    """

    name: str
    symbol: str
    unit: str = ""
    low: float | None = None
    high: float | None = None
    category: Category | None = None
