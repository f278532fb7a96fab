"""The kinds of value that settings have: which values they admit, and their form as text."""

import math
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

# Of rows, as in 12-40. A longer one is a slip of the finger, and would fill the memory.
_LONGEST_SPAN = 10**7
_ENDS = {"": None, "none": None, "auto": "auto"}


@dataclass(frozen=True)
class Kind:
    """`field` says what a form shows, and `wanted` what a message asks for.

    `read` takes one text, and raises ValueError. A kind that is `gathered` into a list or dict may
    be given many texts; each reads as a list of items, and `write` takes one item.
    """

    field: str
    wanted: str
    admits: Callable[[Any], bool]
    read: Callable[[str], Any] = str
    write: Callable[[Any], str] = str
    gathered: type[list[Any]] | type[dict[Any, Any]] | None = None
    choices: tuple[str, ...] = ()


def split_names(texts: str | Iterable[str], is_name: Callable[[str], Any]) -> list[str]:
    """The names in lists like "a,b". A comma stays where it is part of a known name."""
    names = []
    for text in [texts] if isinstance(texts, str) else texts:
        parts = text.split(",")
        while parts:
            ends = range(len(parts), 1, -1)
            end = next((end for end in ends if is_name(",".join(parts[:end]).strip())), 1)
            names.append(",".join(parts[:end]).strip())
            parts = parts[end:]
    return list(dict.fromkeys(filter(None, names)))


def quoted(text: str) -> str:
    """In double quotes, which every shell takes, unless one would still read something inside."""
    if re.fullmatch(r"[\w.,:=/+-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`!]|\\(\\|$)', text) else f'"{text}"'


def _instance(kinds: Any) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kinds) and not isinstance(value, bool)


def _one_or_more(admits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: admits(value) or (_is_list(value) and all(map(admits, value)))


def _is_list(value: Any) -> bool:
    is_array = getattr(value, "ndim", 1) > 0
    return isinstance(value, Collection) and is_array and not isinstance(value, str | Mapping)


def _is_number(value: Any) -> bool:
    return _instance(Real)(value) and not math.isnan(value)


def _digits(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def _is_pair(value: Any, is_end: Callable[[Any], bool] = _is_number) -> bool:
    return _is_list(value) and len(value) == 2 and all(map(is_end, value))


def _is_list_of_pairs(value: Any) -> bool:
    return _is_list(value) and all(_is_pair(pair, _is_list) for pair in value)


def _is_splitter(value: Any) -> bool:
    return hasattr(value, "get_n_splits") and not isinstance(value, type)


def _read_range(text: str) -> tuple[Any, Any]:
    # A comma parts the ends only if nothing else does: in 0,5:1 it would be a decimal mark.
    ends = re.split(r":|\.\.", text) if re.search(r":|\.\.", text) else text.split(",")
    words = (end.strip().lower() for end in ends)
    low, high = (_ENDS[word] if word in _ENDS else float(word) for word in words)
    return low, high


def _write_range(ends: Any) -> str:
    return ":".join(
        end if isinstance(end, str) else "" if end is None else _digits(end) for end in ends
    )


def _read_bounds(text: str) -> Any:
    return _ENDS[text.lower()] if text and text.lower() in _ENDS else _read_range(text)


def _is_bounds(value: Any) -> bool:
    if value is None or isinstance(value, str):
        return value in (None, "auto")
    return _is_pair(value, lambda end: _is_number(end) or (not _is_list(end) and _is_bounds(end)))


def _read_layers(text: str) -> Any:
    if text.lower() == "search":
        return "search"
    shapes = [tuple(map(int, re.split("[,-]", shape))) for shape in text.split("/")]
    return shapes if shapes[1:] else shapes[0]


def _read_rows(text: str) -> list[int]:
    spans = [[*map(int, re.split(r"-|\.\.", part))] for part in text.split(",")]
    if any(len(ends) > 2 or not 0 <= ends[-1] - ends[0] < _LONGEST_SPAN for ends in spans):
        raise ValueError(text)
    return [row for ends in spans for row in range(ends[0], ends[-1] + 1)]


def _write_layers(value: Any) -> str:
    if not _is_list(value):
        return str(value)
    return ("/" if any(map(_is_list, value)) else ",").join(map(_write_layers, value))


def choice(*choices: str) -> Kind:
    def admits(value: Any) -> bool:
        return isinstance(value, str) and value in choices

    return Kind("choice", f"one of {', '.join(choices)}", admits, str.lower, choices=choices)


def pairs(kind: Kind, *, at_first_sign: bool = False, in_one_text: bool = False) -> Kind:
    """Values by name, each written NAME=VALUE. Either may hold commas; a name may hold = too.

    With `at_first_sign` it is the value that may hold =. With `in_one_text`, a comma after a value
    starts another pair.
    """

    def read(text: str) -> list[tuple[str, Any]]:
        if in_one_text:
            text = re.sub(r"(=[^,=]*(?:,\d+(?=,))?),(?=.*=)", "\\1\0", text)
        split = str.partition if at_first_sign else str.rpartition
        found = [split(part, "=") for part in text.split("\0")]
        if not all(name.strip() and sign for name, sign, _ in found):
            raise ValueError(text)
        return [(name.strip(), kind.read(value.strip())) for name, _, value in found]

    def admits(value: Any) -> bool:
        return isinstance(value, Mapping) and all(map(kind.admits, value.values()))

    def write(pair: tuple[Any, Any]) -> str:
        return f"{pair[0]}={kind.write(pair[1])}"

    values = "" if kind is ANYTHING else f", each value {kind.wanted}"
    return Kind("pairs", f"a dict by name{values}", admits, read, write, dict)


def either(kind: Kind, other: Any, wanted: str) -> Kind:
    """A kind that Python may also give as an instance of `other`."""
    is_other = _instance(other)
    return replace(kind, wanted=wanted, admits=lambda v: is_other(v) or kind.admits(v))


SWITCH = Kind("switch", "True or False", lambda v: getattr(v, "ndim", 0) == 0 and v in (0, 1))
WHOLE = Kind("number", "a whole number", _instance(Integral), int)
COUNT = Kind("number", "a whole number above 0", lambda v: WHOLE.admits(v) and v > 0, int)
SEED = replace(
    WHOLE,
    wanted=f"a whole number from 0 to {2**31 - 1}",
    admits=lambda v: WHOLE.admits(v) and 0 <= v < 2**31,
)
SPLITS = Kind(
    "text",
    'a whole number, "groups", a splitter, or a list of (training, test) positions',
    lambda v: (
        v == "groups"
        if isinstance(v, str)
        else WHOLE.admits(v) or isinstance(v, Iterator) or _is_splitter(v) or _is_list_of_pairs(v)
    ),
    lambda text: "groups" if text.strip().lower() in ("group", "groups") else int(text),
)
NUMBER = Kind("number", "a number", lambda v: _is_number(v) and math.isfinite(v), float, _digits)
POSITIVE = replace(NUMBER, wanted="a number above 0", admits=lambda v: NUMBER.admits(v) and v > 0)
TEXT = Kind("text", "text", _instance(str))
COLUMN = replace(TEXT, field="column", wanted="a column's name")
PATH = Kind("path", "a path", _instance(str | PathLike), Path)
# What only the code that uses it can check, such as a Formula.
ANYTHING = Kind("text", "anything", lambda value: True)
TEXTS = Kind("texts", "a list of texts", _one_or_more(TEXT.admits), lambda t: [t], gathered=list)
WORDS = replace(TEXTS, field="words", read=lambda t: split_names(t, lambda name: False))
# Only the table can say which commas part names, so `split_names` does that later.
COLUMNS = replace(TEXTS, field="columns", wanted="a list of column names")
MARKS = replace(
    TEXTS, wanted="a list of texts or numbers", admits=_one_or_more(_instance(str | Real))
)
LABELS = replace(MARKS, wanted="a label, or a list of them")
ROWS = Kind(
    "words",
    "a list of row numbers",
    _one_or_more(lambda v: COUNT.admits(v) and SEED.admits(v)),
    _read_rows,
    gathered=list,
)
RANGE = Kind("range", "two numbers, the lower first", _is_pair, _read_range, _write_range)
BOUNDS = Kind(
    "range",
    '"auto", None or (floor, ceiling)',
    _is_bounds,
    _read_bounds,
    lambda value: _write_range(value) if _is_list(value) else str(value).lower(),
)
LAYERS = Kind(
    "text",
    'the neurons in each layer, such as 6 or (8, 4), a list of such shapes, or "search"',
    lambda v: v == "search" if isinstance(v, str) else _one_or_more(_one_or_more(COUNT.admits))(v),
    _read_layers,
    _write_layers,
)
SIGN = Kind("number", "+1 or -1", lambda value: _is_number(value) and value in (1, -1), int)
