"""Each piece of work is a folder: the user's files, what was entered, and what came of it."""

import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, Self

import platformdirs
from filelock import BaseFileLock, FileLock

from gaot.app.history import Entry, Request
from gaot.app.migration import from_format_2
from gaot.app.values import Json, Texts, table_keys
from gaot_formulas.files import write_text

_RECORD, _FORMAT = "work.json", 3
Kind = Literal["table", "formula", "network"]


def home() -> Path:
    chosen = os.environ.get("GAOT_APP_DIR")
    return Path(chosen or platformdirs.user_data_path("gaot", False) / "app").absolute()


def lock_of(id: str, purpose: str = "record") -> BaseFileLock:
    """The system frees it if its process dies. It is outside the work, which may be deleted."""
    return FileLock(home() / "locks" / f"{id}-{purpose}")


@dataclass
class Work:
    """Launches and workers share it, so each change is made inside `changing`.

    Only what lies in `out` is ever served.

    files: by purpose, the path of an upload inside the folder. "source" is the table, formula or
        network that the work began with, unless that is an `example`.
    forms: what was entered, by the command that would take it or the sheet that it was for.
    current, offered, added: the numbers of the entry in use, of a newer one that the user has not
        answered yet, and of the last to be added; or 0.
    failure: why the last search gave nothing. It is set while one runs, in case the app is closed.
    case: the values in the profiler.
    """

    id: str
    title: str
    kind: Kind = "table"
    example: str = ""
    files: dict[str, str] = field(default_factory=dict)
    forms: dict[str, Texts] = field(default_factory=dict)
    history: list[Entry] = field(default_factory=list)
    current: int = 0
    offered: int = 0
    added: int = 0
    failure: str = ""
    case: Json = field(default_factory=dict)
    changed: float = 0.0

    @classmethod
    def new(cls, title: str, kind: Kind = "table", example: str = "") -> Self:
        work = cls(secrets.token_hex(6), title, kind, example)
        work.folder.mkdir(0o700, parents=True)
        with work.changing():
            if kind != "table":
                work.add(Entry("opened", work.request))
        return work

    @classmethod
    def load(cls, id: str) -> Self | None:
        if not (re.fullmatch("[0-9a-f]{12}", id) and (home() / id).is_dir()):
            return None
        try:
            with lock_of(id):
                return cls._read(id)
        except OSError:
            return None

    @classmethod
    def _read(cls, id: str) -> Self | None:
        try:
            record = json.loads((home() / id / _RECORD).read_bytes())
            record = record if record.pop("format", 2) >= _FORMAT else from_format_2(record)
            return cls(**record | {"id": id, "history": [Entry(**e) for e in record["history"]]})
        except (FileNotFoundError, ValueError, TypeError, LookupError, AttributeError):
            return None

    @classmethod
    def all(cls) -> list[Self]:
        works = (cls.load(path.parent.name) for path in home().glob(f"*/{_RECORD}"))
        return sorted(filter(None, works), key=lambda work: -work.changed)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Brings it up to date first, and saves it afterwards."""
        with lock_of(self.id):
            vars(self).update(vars(self._read(self.id) or self))
            yield
            self.changed = time.time()
            if self.folder.is_dir():  # It may have been deleted in another tab.
                record = {"format": _FORMAT} | asdict(self)
                write_text(self.folder / _RECORD, json.dumps(record, indent=1))

    @property
    def folder(self) -> Path:
        return home() / self.id

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @property
    def request(self) -> Request:
        source = self.example or self.files.get("source", "")
        return Request(deepcopy(self.texts("fit")), source, self.files.get("test", ""))

    @property
    def source(self) -> str:
        return self.path(self.request.source)

    def path(self, table: str) -> str:
        """Of a table in a Request."""
        return str(self.folder / table) if "/" in table else table

    def file(self, purpose: str) -> str | None:
        return self.path(self.files[purpose]) if purpose in self.files else None

    def texts(self, command: str) -> Texts:
        return {key: typed for key, typed in self.forms.get(command, {}).items() if typed}

    def entry(self, number: int | None = None) -> Entry | None:
        """By default the current one."""
        wanted = self.current if number is None else number
        return next((entry for entry in self.history if entry.number == wanted), None)

    def is_outdated(self, entry: Entry) -> bool:
        return self.kind == "table" and entry.request != self.request

    def add(self, entry: Entry) -> None:
        """It is offered, unless it is the first that answers what is asked now."""
        self.added += 1
        entry.number, entry.time, self.offered = self.added, time.time(), self.added
        self.history.append(entry)
        if not (self.current or self.is_outdated(entry)):
            self.use(entry.number)

    def use(self, number: int) -> None:
        if not (entry := self.entry(number)):
            return
        before = (self.entry() or Entry("search", entry.request)).sheet
        if entry.sheet.get("percents", []) != before.get("percents", []):
            self.forms.setdefault("export", {})["percent-cells"] = entry.sheet.get("percents", [])
        self.current, self.offered = number, 0 if number >= self.offered else self.offered

    def forget(self, number: int) -> None:
        """Deletes an entry other than the current one."""
        if (entry := self.entry(number)) and number != self.current and entry.folder:
            self.history.remove(entry)
            self.offered *= self.offered != number
            shutil.rmtree(self.folder / entry.folder, ignore_errors=True)
            self._clear_uploads()

    def keep(self, purpose: str, upload: Path | None) -> None:
        """Moves a file or folder in, in place of any earlier one for that purpose.

        What was said of the earlier one goes with it. A table that was searched stays on disk.
        """
        if self.files.pop(purpose, None) and purpose in self.forms:
            texts = self.forms[purpose]
            self.forms[purpose] = {k: texts[k] for k in texts.keys() - table_keys(purpose)}
        shelf = f"{'fit' if purpose == 'source' else purpose} on sheet "
        self.forms = {name: x for name, x in self.forms.items() if not name.startswith(shelf)}
        if upload:
            # A new path, so that whatever came of the earlier file is seen to be out of date.
            (place := self.folder / "in" / purpose / secrets.token_hex(4)).mkdir(parents=True)
            shutil.move(upload, place / upload.name)
            self.files[purpose] = (place / upload.name).relative_to(self.folder).as_posix()
        self._clear_uploads()

    def _clear_uploads(self) -> None:
        """But for those in use, and the tables of the history and of any search that is running."""
        needed = {*self.files.values(), *(x for entry in self.history for x in entry.request[1:])}
        kept = {(self.folder / path).parent for path in needed}
        for place in set(self.folder.glob("in/*/*")) - kept:
            if not (self.failure and place.parent.name in ("source", "test")):
                shutil.rmtree(place, ignore_errors=True)

    def delete(self) -> None:
        with lock_of(self.id):
            shutil.rmtree(self.folder)
