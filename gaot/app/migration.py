"""The record of a piece of work as format 2 saved it, brought up to date."""

import re
from dataclasses import asdict

from gaot.app.history import Entry, Request
from gaot.app.values import Json, Texts


def from_format_2(record: Json) -> Json:
    """It kept the last search and the one before. Their folders stay as they are."""
    earlier = record.pop("earlier", {})
    runs = [(earlier.get("run"), earlier.get("taken")), (record.pop("run"), record.pop("taken"))]
    history = [_entry(run, taken) for run, taken in runs if run]
    if record["kind"] != "table":
        history = [Entry("opened", Request({}, "", ""))]
    for number, entry in enumerate(history, 1):
        entry.number, entry.time = number, record["changed"]
    record["forms"]["fit"], test = _without_test(record["forms"].get("fit", {}))
    if not test:
        record["files"].pop("test", None)
    record["forms"].get("check", {}).pop("update", None)
    last = len(history)
    return record | {"history": [*map(asdict, history)], "current": last, "added": last}


def _entry(run: Json, taken: dict[str, str]) -> Entry:
    texts, test = _without_test(run["texts"])
    return Entry(
        "search",
        Request(texts, _inside(run["source"]) or run["source"], test),
        run["folder"],
        run["results"],
        texts,
        run.get("sheet", {}),
        run["unfitted"],
        is_repeatable=run["is_repeatable"],
        taken=taken,
        labels={position: f"size {size}" for position, size in taken.items()},
    )


def _without_test(texts: Texts) -> tuple[Texts, str]:
    """An uploaded test table was entered by its full path."""
    test = _inside("".join(texts.get("test", ())))
    return {key: typed for key, typed in texts.items() if not (test and key == "test")}, test


def _inside(path: str) -> str:
    """An upload's path in the work's folder, wherever that was."""
    found = re.search(r"/(in/\w+/\w+/[^/]+)$", path.replace("\\", "/"))
    return found[1] if found else ""
