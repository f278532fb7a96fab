"""Writes a formula's files and its report into one folder."""

from os import PathLike
from pathlib import Path

import numpy as np

from gaot.report.findings import Findings
from gaot.report.folders import whole_folder
from gaot.report.page import write_report
from gaot.report.rows import reasons
from gaot.tables.writing import write_table
from gaot_formulas import Formula, progress
from gaot_formulas.exports import TARGETS, Validation


def write_results(
    folder: str | PathLike[str],
    formula: Formula | None,
    findings: Findings | None = None,
    overwrite: bool = False,
    command: str = "",
) -> None:
    """Writes formula.json, .tex, .py and .xlsx, report.html and figures/, all or none.

    Earlier results in `folder` are an error unless `overwrite`. A command calls
    `gaot.report.folders.choose_folder` before its long work.
    """
    with whole_folder(folder, overwrite, command) as scratch:
        fill_folder(scratch, formula, findings or Findings())


def fill_folder(folder: Path, formula: Formula | None, findings: Findings) -> None:
    """The same files, for a caller that is inside `whole_folder` already."""
    with progress.task("Writing the files", stoppable=False) as report:
        folder.mkdir(exist_ok=True)
        for name, other in findings.other_formulas.items():
            (folder / name).parent.mkdir(exist_ok=True)
            other.save(folder / name)
        for name in ("scores", "summary", "differences"):
            if (table := getattr(findings, name)) is not None:
                write_table(table, folder / f"{name}.csv")
        if formula is not None:
            _write_formula(folder, formula, validation_of(findings))
        write_report(folder, formula, findings, lambda done: report(0.2 + 0.8 * done, ""))


def _write_formula(folder: Path, formula: Formula, validation: Validation | None) -> None:
    formula.save(folder / "formula.json")
    TARGETS["latex"].write(formula, folder / "formula.tex")
    TARGETS["python"].write(formula, folder / "formula.py")
    formula.to_workbook(folder / "formula.xlsx", validation)


def validation_of(findings: Findings) -> Validation | None:
    if (sample := findings.sample) is None:
        return None
    data, rows, set_aside = sample.data, np.arange(len(sample.measured)), None
    if len(sample.used) < len(rows):
        set_aside = np.where(np.isin(rows, sample.used), "", "Its weight is 0").astype(object)
        for row, reason in reasons(sample.suspects.set_aside).items():
            set_aside[row] = reason
    return Validation(
        data.X,
        data.y,
        None if findings.held_out is None else np.isin(rows, findings.held_out),
        row_numbers=data.rows,
        labels=data.labels,
        label_name="Label" if data.labels is None else str(data.labels.name or "Label"),
        set_aside=set_aside,
        weights=sample.weights,
    )
