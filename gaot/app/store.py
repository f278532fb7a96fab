"""Each piece of work is a folder: the user's files, what was entered, and what came of it."""

import json
import os
import re
import secrets
import shutil
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, Self

import platformdirs

from gaot.app.values import Json, Texts
from gaot_formulas.files import write_text

_RECORD = "work.json"
Kind = Literal["table", "formula", "network"]


def home() -> Path:
    chosen = os.environ.get("GAOT_APP_DIR")
    return Path(chosen or platformdirs.user_data_path("gaot", False) / "app").absolute()


@dataclass
class Work:
    """Only what lies in `out` is ever served.

    files: by purpose, the path of an upload inside the folder. "source" is the table, formula or
        network that the work began with, unless that is an `example`.
    forms: what was entered, by the command that would take it.
    run: the last search that gave formulas, with its `folder` and the `texts` that it was given.
    taken: by a result's position, the formula that was clicked.
    earlier: the `run` and `taken` before that search, to go back to.
    case: the values in the profiler.
    """

    id: str
    title: str
    kind: Kind = "table"
    example: str = ""
    files: dict[str, str] = field(default_factory=dict)
    forms: dict[str, Texts] = field(default_factory=dict)
    run: Json = field(default_factory=dict)
    taken: dict[str, str] = field(default_factory=dict)
    earlier: Json = field(default_factory=dict)
    case: Json = field(default_factory=dict)
    changed: float = 0.0

    @classmethod
    def new(cls, title: str, kind: Kind = "table", example: str = "") -> Self:
        work = cls(secrets.token_hex(6), title, kind, example)
        work.folder.mkdir(0o700, parents=True)
        work.save()
        return work

    @classmethod
    def load(cls, id: str) -> Self | None:
        if not re.fullmatch("[0-9a-f]{12}", id):
            return None
        try:
            return cls(**json.loads((home() / id / _RECORD).read_bytes()) | {"id": id})
        except (OSError, ValueError, TypeError):
            return None

    @classmethod
    def all(cls) -> list[Self]:
        works = (cls.load(path.parent.name) for path in home().glob(f"*/{_RECORD}"))
        return sorted(filter(None, works), key=lambda work: -work.changed)

    @property
    def folder(self) -> Path:
        return home() / self.id

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @property
    def source(self) -> str:
        return self.example or self.file("source") or ""

    @property
    def has_formulas(self) -> bool:
        return self.kind != "table" or bool(self.run)

    def file(self, purpose: str) -> str | None:
        return str(self.folder / self.files[purpose]) if purpose in self.files else None

    def texts(self, command: str) -> Texts:
        return self.forms.setdefault(command, {})

    def keep(self, purpose: str, upload: Path) -> None:
        """Moves a file or folder in, in place of the earlier one for that purpose."""
        self._catch_up()
        place = self.folder / "in" / purpose
        shutil.rmtree(place, ignore_errors=True)
        # A new path, so that whatever came of the earlier file is seen to be out of date.
        (place := place / secrets.token_hex(2)).mkdir(parents=True, exist_ok=True)
        self.files[purpose] = upload.rename(place / upload.name).relative_to(self.folder).as_posix()
        self.save()

    def take_run(self, run: Json) -> None:
        """The one that it replaces becomes the earlier one."""
        self._catch_up()
        oldest = self.earlier.get("run")
        self._turn_to(run, {})
        if oldest:
            shutil.rmtree(self.folder / oldest["folder"], ignore_errors=True)

    def go_back(self) -> None:
        """Going back twice undoes it."""
        self._catch_up()
        self._turn_to(**self.earlier)

    def _turn_to(self, run: Json, taken: dict[str, str]) -> None:
        before, now = (one.get("sheet", {}).get("percents", []) for one in (self.run, run))
        if now != before:
            self.texts("export")["percent-cells"] = list(now)
        self.earlier = {"run": self.run, "taken": self.taken} if self.run else {}
        self.run, self.taken = run, taken
        shutil.rmtree(self.out, ignore_errors=True)
        self.save()

    def _catch_up(self) -> None:
        """Another launch of the app may have searched meanwhile, or been given a file."""
        if (saved := self.load(self.id)) and saved.changed != self.changed:
            if saved.run != self.run:
                self.run, self.taken, self.earlier = saved.run, saved.taken, saved.earlier
            self.files, self.example, self.changed = saved.files, saved.example, saved.changed

    def save(self) -> None:
        self._catch_up()
        self.changed = time.time()
        if self.folder.is_dir():  # It may have been deleted in another tab.
            write_text(self.folder / _RECORD, json.dumps(asdict(self), indent=1))

    def delete(self) -> None:
        shutil.rmtree(self.folder)
