"""One setting, and its value from text, as text, and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from reprlib import repr as short_repr
from typing import Any, Literal

from gaot.options.kinds import Kind, quoted
from gaot_formulas.errors import GaotError, spell


@dataclass(frozen=True, eq=False)
class Setting:
    """`label` and `group` are for forms, and `example` is a value as it would be typed.

    `flag` is the name with dashes unless it is given; "" keeps the setting to Python. A switch's
    flag turns its default round. `commands` take it; "" is all those of its group.
    A method that cannot meet a "requirement" must not give the formula. A "hint" steers one kind of
    search: some method must use it, and the others may still compete. `own_defaults` are those
    of estimators that differ, by class name.
    """

    name: str
    kind: Kind
    default: Any
    label: str
    example: str
    help: str
    flag: str | None = None
    commands: str = ""
    role: Literal["requirement", "hint", ""] = ""
    is_required: bool = False
    own_defaults: Mapping[str, Any] = field(default_factory=dict)
    group: str = ""

    @property
    def flags(self) -> list[str]:
        return [f"--{self.name.replace('_', '-')}"] if self.flag is None else self.flag.split()

    @property
    def usage(self) -> str:
        """As in `--hidden 8,4`."""
        return f"{self.flags[0]} {quoted(self.example)}" if self.example else self.flags[0]

    @property
    def is_switch(self) -> bool:
        return self.kind.field == "switch"

    def is_default(self, value: Any) -> bool:
        if self.kind.gathered:
            return value is None or (hasattr(value, "__len__") and not len(value))
        return not getattr(value, "ndim", 0) and bool(value == self.default)

    def admits(self, value: Any) -> bool:
        is_unset = value is None and (self.default is None or self.kind.gathered is not None)
        return is_unset or self.kind.admits(value)

    def check(self, value: Any) -> None:
        if not self.admits(value):
            problem = f"must be {self.kind.wanted}, not {short_repr(value)}"
            raise GaotError(f"{spell(self.name)} {problem}.", self.name)

    def parse(self, texts: Sequence[str]) -> Any:
        """The value of what was typed, with one text for each time that the option was given."""
        values = [self._read(text) for text in texts]
        if not self.kind.gathered:
            if others := [t for t, v in zip(texts, values, strict=True) if v != values[0]]:
                problem = f"takes one value, but is given both {texts[0]!r} and {others[0]!r}"
                raise GaotError(f"{spell(self.name)} {problem}.", self.name)
            return values[0] if values else self.default
        items = [item for value in values for item in value]
        if self.kind.gathered is dict and len(dict(items)) < len(items):
            names = [name for name, _ in items]
            problem = f"is given {max(names, key=names.count)!r} twice; give each name once"
            raise GaotError(f"{spell(self.name)} {problem}.", self.name)
        return self.kind.gathered(items) if items else self.default

    def texts(self, value: Any) -> list[str]:
        """What `parse` takes back to `value`."""
        if isinstance(value, Mapping):
            return [self.kind.write(pair) for pair in value.items()]
        if not self.kind.gathered or isinstance(value, str) or not hasattr(value, "__iter__"):
            return [self.kind.write(value)]
        texts = [self.kind.write(item) for item in value]
        can_join = self.kind.field != "texts" and not any("," in text for text in texts)
        return [",".join(texts)] if can_join and texts else texts

    def _read(self, text: str) -> Any:
        try:
            value = self.kind.read(text)
            if self.kind.admits(self.kind.gathered(value) if self.kind.gathered else value):
                return value
        except ValueError:
            pass
        is_plain = self.kind.field in ("number", "choice")
        advice = f"give {self.kind.wanted}" if is_plain else f"write it like {quoted(self.example)}"
        raise GaotError(f"Cannot read {text!r} for {spell(self.name)}; {advice}.", self.name)
