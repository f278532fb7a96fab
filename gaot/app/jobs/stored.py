"""The formulas of a work's entries: how they are saved, and read again."""

import math
import pickle
import secrets
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from gaot.api import Fit, load_fit
from gaot.app.history import Entry
from gaot.app.store import Work
from gaot.app.values import keywords_of, spelled_for
from gaot.assessment.seen import load_with_rows
from gaot.report import presenting
from gaot.report.findings import Findings
from gaot.report.imported import imported_findings
from gaot.report.summaries import error_of
from gaot.runs.store import code_version
from gaot.studies.imported import import_network
from gaot.studies.saved import FILE_NAME, save_fit, save_seen
from gaot.tables.options import TableOptions
from gaot.tables.selecting.measurements import Measurements
from gaot_formulas import Formula, GaotError
from gaot_formulas.exports.legend import titled
from gaot_formulas.sources import formula_files


class Result(NamedTuple):
    formula: Formula
    fit: Fit | None = None
    given: Findings = Findings()

    @classmethod
    def of(cls, one: Fit | Formula) -> "Result":
        return cls(one.formula, one) if isinstance(one, Fit) else cls(one)

    @property
    def findings(self) -> Findings:
        return presenting.error_findings(self.fit) if self.fit else self.given

    @property
    def taken(self) -> str:
        return str(self.fit.taken) if self.fit else ""

    @property
    def label(self) -> str:
        label = f"{titled(self.formula.output)}, size {self.formula.size}"
        if self.fit and self.fit.unseen and math.isfinite(self.fit.chosen.error):
            label += f", cross-validated error {error_of(self.fit, self.fit.chosen)}"
        return label


def entry_of(work: Work, number: int | None = None) -> Entry:
    if not (entry := work.entry(number)):
        raise GaotError("That formula has been deleted.")
    return entry


def results_of(work: Work, number: int | None = None) -> list[Result]:
    """By default, those of the current entry."""
    entry = entry_of(work, number)
    if entry.folder:
        found = [_saved(work.folder / entry.folder / str(k)) for k in range(entry.count)]
    elif work.kind == "network":
        return _imported(work)
    else:
        found = [_opened(file.parent, file) for file in formula_files(work.source)]
    return [
        Result.of(one.take(entry.taken.get(str(k), one.taken)) if isinstance(one, Fit) else one)
        for k, one in enumerate(found)
    ]


def formulas_of(work: Work) -> list[Formula]:
    return [result.formula for result in results_of(work)]


def _imported(work: Work) -> list[Result]:
    with spelled_for("import"):
        table, settings = keywords_of("import", work.texts("import"))
        options = TableOptions(**table)
        networks = import_network(work.source, work.file("import"), options, **settings)
    return [Result(one.formula, given=imported_findings(one)) for one in networks]


@lru_cache(maxsize=8)
def _saved(folder: Path) -> Fit | Formula:
    """The pickle only adds the learners to search on from, and only to the code that wrote it.
    Nothing that was uploaded is ever unpickled."""
    with suppress(Exception):  # A damaged pickle may raise anything.
        fit: Fit = pickle.loads((folder / f"{code_version()}.pickle").read_bytes())
        return fit
    return _opened(folder, folder / "formula.json")


def _opened(folder: Path, file: Path) -> Fit | Formula:
    return load_fit(folder) if (folder / FILE_NAME).is_file() else load_with_rows(file)[0]


def add(work: Work, entry: Entry, results: Sequence[Result]) -> int:
    """Saves the results as a new entry of the history, and gives its number."""
    labels = {str(k): result.label for k, result in enumerate(results)}
    name = f"run-{secrets.token_hex(4)}"
    entry = replace(entry, folder=name, count=len(results), taken={}, labels=labels)
    with ExitStack() as undo:
        (work.folder / name).mkdir()
        undo.callback(shutil.rmtree, work.folder / name, ignore_errors=True)
        for k, (formula, fit, _) in enumerate(results):
            (folder := work.folder / name / str(k)).mkdir()
            if fit:
                save_fit(fit, folder)
                (folder / f"{code_version()}.pickle").write_bytes(pickle.dumps(fit))
            else:
                formula.save(folder / "formula.json")
                save_seen(formula, folder)
        with work.changing():
            work.add(entry)
        undo.pop_all()
    return entry.number


def same_rows(fit: Fit) -> Measurements:
    """Measurements of which another fit sets aside just the rows that this one did."""
    data, found = fit.sample.data, fit.sample.suspects
    if data.options or data.rows is None:
        return data
    kept = sorted({cell.row for cell in found.outliers} - set(found.wild_rows.tolist()))
    return replace(data, options=TableOptions(keep_rows=data.rows.iloc[kept].tolist()))
