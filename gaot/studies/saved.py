"""A fit in one file, so that any of its formulas can be taken later without searching again.

The file is numpy's archive of arrays, one of which is JSON text. Nothing in it is executed.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaot.methods.candidates import Setup
from gaot.methods.registry import CandidateMethod
from gaot.studies.cross_validation import OutOfFold
from gaot.studies.fitting import Fit
from gaot.studies.front import Candidate
from gaot.studies.records import seen_rows
from gaot.studies.sample import Sample
from gaot.tables.selecting.measurements import Measurements
from gaot.tables.suspects import Suspect, Suspects
from gaot_formulas import Formula, GaotError, file_format
from gaot_formulas.arguments import expect_path
from gaot_formulas.formula import SeenRows

FILE_NAME, _SEEN = "fit.npz", "seen.npz"
_FORMAT = 1
_SERIES = ("y", "groups", "rows", "weights")
_OF_DATA = ("summary", "name", "grouping", "dropped")
_OF_FIT = ("holdout", "level", "interrupted", "taken", "effort", "folds")
_OF_CANDIDATE = ("method", "is_own", "error", "is_on_front", "role")


def save_fit(fit: Fit, folder: Path) -> None:
    """Columns that were left out are not saved."""
    sample, data, setup = fit.sample, fit.sample.data, fit.setup
    arrays = {"X": data.X.to_numpy(), "fitted": fit.fitted, "held_out": fit.held_out}
    arrays |= {n: values.to_numpy() for n in _SERIES if (values := getattr(data, n)) is not None}
    arrays |= {} if data.is_test is None else {"is_test": data.is_test}
    for k, each in enumerate(fit.candidates):
        if each.unseen:
            arrays |= {"unseen_rows": each.unseen.rows, f"unseen_{k}": each.unseen.predicted}
    tables = {"scores": fit.scores, "summary": fit.summary}
    record = {
        "format": _FORMAT,
        "data": _fields(data, _OF_DATA),
        "columns": [*data.X.columns, data.y.name],
        "attrs": {key: data.X.attrs[key] for key in ("symbols", "units") if key in data.X.attrs},
        "labels": None if data.labels is None else [data.labels.name, data.labels.tolist()],
        "suspects": astuple(sample.suspects),
        "grouping": sample.grouping,
        "lineup": _fields(setup, ("seed", "loss", "notes", "base")),
        "methods": [(entry.name, entry.title, entry.kind) for entry in setup.methods.values()],
        "fit": _fields(fit, _OF_FIT),
        "tables": {name: t.to_dict("list") for name, t in tables.items() if t is not None},
        "candidates": [
            _fields(each, _OF_CANDIDATE)
            | {"formula": file_format.dumps(each.formula)}
            | {"allowance": each.unseen and each.unseen.allowance}
            for each in fit.candidates
        ],
        "fold_formulas": {
            name: [file_format.dumps(replace(each, about={})) for each in formulas]
            for name, formulas in (fit.fold_formulas or {}).items()
        },
    }
    text = json.dumps(record, default=lambda v: v.item() if isinstance(v, np.generic) else str(v))
    np.savez(folder / FILE_NAME, allow_pickle=False, record=np.bytes_(text), **arrays)


def _fields(holder: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in names}


def load_fit(folder: str | PathLike[str]) -> Fit:
    """The result that `fit` saved in a folder, with its front and rows but no `models`."""
    expect_path("folder", folder)
    if not (path := Path(folder, FILE_NAME)).is_file():
        if inner := sorted(Path(folder).glob(f"*/{FILE_NAME}")):
            raise GaotError(f"{folder} holds several results; name one, as in {inner[0].parent}.")
        raise GaotError(f"{folder} is not a folder from gaot fit: it has no {FILE_NAME}.")
    with _opened(path) as (record, arrays):
        return _fit_of(record, dict(arrays))


def save_seen(formula: Formula, folder: Path) -> None:
    """For a folder that has no fit: the rows that its formula was made from."""
    arrays = {str(k): np.column_stack([rows.X, rows.y]) for k, rows in enumerate(formula.seen_rows)}
    tables = [(list(rows.X.columns), dict(rows.units)) for rows in formula.seen_rows]
    if tables:
        text = np.bytes_(json.dumps({"format": _FORMAT, "tables": tables}))
        np.savez(folder / _SEEN, allow_pickle=False, record=text, **arrays)


def seen_in(folder: Path, formula: Formula) -> tuple[SeenRows, ...]:
    """The rows that a result folder has for its formula; none for any other folder or formula."""
    if (folder / FILE_NAME).is_file():
        with _opened(folder / FILE_NAME) as (record, arrays):
            data = _sample_of(record, arrays).data
            return seen_rows(data) if data.y.name == formula.output.name else ()
    if not (folder / _SEEN).is_file():
        return ()
    with _opened(folder / _SEEN) as (record, arrays):
        return tuple(
            SeenRows(
                pd.DataFrame(arrays[str(k)][:, :-1], columns=names), arrays[str(k)][:, -1], units
            )
            for k, (names, units) in enumerate(record["tables"])
        )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], Any]]:
    """The record and the arrays. Whatever goes wrong in making sense of them is damage."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            record = json.loads(arrays["record"].item())
            if not (is_newer := record["format"] > _FORMAT):
                yield record, arrays
    except (MemoryError, PermissionError):
        raise
    except Exception:  # zipfile, zlib and numpy's parser of headers each have errors of their own.
        raise GaotError(
            f"{path} is damaged; fit the table again. The formula.json beside it is not affected, "
            "and can be used on its own in another folder."
        ) from None
    if is_newer:
        raise GaotError(f"{path} is from a newer gaot; upgrade, or fit the table again.")


def _fit_of(record: dict[str, Any], arrays: dict[str, Any]) -> Fit:
    sample, said = _sample_of(record, arrays), record["lineup"]
    methods = {n: CandidateMethod(n, title, kind, None) for n, title, kind in record["methods"]}
    setup = Setup(
        *sample.used_table, {}, said["seed"], methods, said["notes"], said.get("base", "")
    )
    setup.loss, candidates = said["loss"], []
    for k, fields in enumerate(record["candidates"]):
        unseen, formula = None, file_format.loads(fields.pop("formula").encode())
        formula = replace(formula, seen=seen_rows(sample.data))
        if allowance := fields.pop("allowance"):
            rows = arrays["unseen_rows"]
            unseen = OutOfFold.of(
                sample.scored(rows, arrays[f"unseen_{k}"]), rows, allowance, setup.loss
            )
        candidates.append(
            Candidate(formula=formula, unseen=unseen, **{n: fields[n] for n in _OF_CANDIDATE})
        )
    inputs = (v for each in candidates for v in each.formula.inputs)
    sample.data.X.attrs["categories"] = {v.name: v.category for v in inputs if v.category}
    tables: dict[str, Any] = {name: pd.DataFrame(t) for name, t in record["tables"].items()}
    fitted, held_out = arrays["fitted"], arrays["held_out"]
    fit = Fit(sample, setup, fitted, held_out, candidates=candidates, **record["fit"], **tables)
    folds = record.get("fold_formulas", {}).items()
    fit.fold_formulas = {name: list(map(file_format.loads, texts)) for name, texts in folds}
    return fit


def _sample_of(record: dict[str, Any], arrays: Mapping[str, Any]) -> Sample:
    *inputs, target = record["columns"]
    X = pd.DataFrame(arrays["X"], columns=inputs)
    series: dict[str, Any] = {n: pd.Series(arrays[n]) if n in arrays else None for n in _SERIES}
    series["y"].name = target
    X.attrs = series["y"].attrs = record["attrs"]
    series["is_test"] = arrays.get("is_test")
    if labels := record["labels"]:
        series["labels"] = pd.Series(labels[1], name=labels[0])
    suspects = Suspects(*(tuple(Suspect(*cell) for cell in cells) for cells in record["suspects"]))
    return Sample(Measurements(X, **series, **record["data"]), suspects, record["grouping"])
