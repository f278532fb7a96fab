"""Settings as they are typed on the command line."""

from collections.abc import Iterable, Mapping
from typing import Any

from gaot.options.kinds import quoted
from gaot.options.setting import Setting
from gaot.options.table import SETTINGS

# Python's names for what the command line gives by another setting.
_GIVEN_BY = {"groups": "group", "sample_weight": "weights", "random_state": "seed"}
_TRENDS = {"increasing": 1, "decreasing": -1}


def as_flags(name: str, value: Any = ..., command: str = "") -> str:
    """The command line's speller: `--hidden` or, with a value, `--hidden 8,4`."""
    if name == "monotonic" and value is ...:
        return " or ".join(map(as_flags, _TRENDS))
    if name == "monotonic":
        columns = {n: [c for c in value if value[c] == sign] for n, sign in _TRENDS.items()}
        return " ".join(as_flags(n, listed) for n, listed in columns.items() if listed)
    if name == "near" and isinstance(value, str) and value == "anywhere":
        return as_flags("anywhere")
    named = [row for row in SETTINGS if row.name == _GIVEN_BY.get(name, name) and row.flags]
    rows = [row for row in named if command in row.commands.split()] or named
    if not rows:
        return name if value is ... else f"{name}={value!r}"
    if value is ...:
        return rows[0].flags[0]
    # Where settings share a name, the value tells them apart.
    row = max(rows, key=lambda row: (row.admits(value), not row.is_default(value)))
    if row.is_switch and row.is_default(value):
        return f"no {row.flags[0]}"
    return " ".join(map(quoted, _words(row, value)))


def command_line(command: str, arguments: Iterable[Any], values: Mapping[Setting, Any]) -> str:
    """The command that repeats a run. It leaves out the values that are defaults."""
    words = [*map(quoted, ["gaot", command, *map(str, arguments)])]
    for row, value in values.items():
        if row.is_default(value):
            continue
        if not row.flags and row.name != "monotonic":
            raise ValueError(f"The command line has no option for {row.name}.")
        words.append(as_flags(row.name, value, command))
    return " ".join(words)


def _words(row: Setting, value: Any) -> list[str]:
    if row.is_switch:
        return row.flags[:1]
    return [word for text in row.texts(value) for word in (row.flags[0], text)]
