"""Refuses an argument of the wrong kind, in words, where a public function takes it."""

from collections.abc import Iterable, Mapping
from os import PathLike
from reprlib import repr as short_repr
from typing import Any

from gaot_formulas.errors import GaotError


def expect(name: str, value: Any, kind: Any, wanted: str, of: Any = None) -> None:
    """`kind` is as for isinstance. `of` is the kind of a list's items, or of a dict's values."""
    items = value.values() if isinstance(value, Mapping) else value
    has_items = of is not None and isinstance(items, Iterable) and not isinstance(items, str)
    if not isinstance(value, kind) or (has_items and not all(isinstance(i, of) for i in items)):
        raise GaotError(f"{name} must be {wanted}, not {short_repr(value)}.", name)


def expect_path(name: str, value: Any) -> None:
    expect(name, value, str | PathLike, "a path")
