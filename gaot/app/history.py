"""What a search, an edit or an update adds to a piece of work."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from gaot.app.values import Json, Texts

Origin = Literal["opened", "search", "longer", "edit", "update"]
_ORIGINS = {
    "opened": "as opened",
    "search": "search",
    "longer": "longer search from no. {}",
    "edit": "edit of no. {}",
    "update": "update of no. {}",
}


class Request(NamedTuple):
    """What a search is given. A table is an example's name, or a path in the work's folder."""

    texts: Texts
    source: str
    test: str


@dataclass
class Entry:
    """A formula for each of `count` results, in the subfolders 0, 1, … of `folder`.

    One that was opened has no folder, since the upload holds it.

    request: that of the search that it stems from. `in_force` are the texts that applied.
    sheet: where the user's file has the first test, and which inputs are formatted as %.
    unfitted: why each other result has no formula.
    can_go_on: for a search, whether a longer one could find more.
    commands: for an edit or update, what repeats it.
    before: by the position of each result that it changed, what was taken of the parent then.
    taken, labels: by a result's position, which formula was clicked, and that one in a few words.
    """

    origin: Origin
    request: Request
    folder: str = ""
    count: int = 1
    in_force: Texts = field(default_factory=dict)
    sheet: Json = field(default_factory=dict)
    unfitted: dict[str, str] = field(default_factory=dict)
    is_stopped: bool = False
    can_go_on: bool = True
    is_repeatable: bool = True
    commands: list[str] = field(default_factory=list)
    before: dict[str, str] = field(default_factory=dict)
    taken: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    parent: int = 0
    number: int = 0
    time: float = 0.0

    def __post_init__(self) -> None:
        self.request = Request(*self.request)

    def changed(self, origin: Origin, commands: list[str], before: dict[str, str]) -> "Entry":
        """The entry that an edit or an update makes of this one."""
        child = replace(self, origin=origin, parent=self.number, commands=commands, before=before)
        return replace(child, is_stopped=False, is_repeatable=True)

    @property
    def is_search(self) -> bool:
        return self.origin in ("search", "longer")

    @property
    def title(self) -> str:
        origin = _ORIGINS[self.origin].format(self.parent) + ", stopped early" * self.is_stopped
        return f"No. {self.number} ({origin})"

    @property
    def label(self) -> str:
        return "; ".join(self.labels[key] for key in sorted(self.labels, key=int))
