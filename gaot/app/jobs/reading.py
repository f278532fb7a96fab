"""A table as the library understood it, in plain values for the page."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaot.app.jobs.answers import opened, options_of, results_in
from gaot.app.values import Json, Problem, Texts, key_of, pairs_in
from gaot.methods.choices import choices, exports_taking
from gaot.options import SETTINGS
from gaot.report.rows import reasons, row_name
from gaot.studies.sample import Sample, sample_of
from gaot.tables.options import ReadOptions, TableOptions
from gaot.tables.reading import Table, open_table
from gaot.tables.reading.cells import text_of
from gaot.tables.reading.columns import FEW, Column
from gaot.tables.reading.sources import check_bytes
from gaot.tables.reading.workbooks import sheets_in
from gaot.tables.selecting.converting import with_units_converted
from gaot.tables.selecting.measurements import load_each_target
from gaot.tables.selecting.roles import evident_role
from gaot_formulas.errors import Answer, GaotError
from gaot_formulas.exports import TARGETS
from gaot_formulas.unit_names import split_unit

_MOST_ROWS, _MOST_CELLS, _MOST_LISTED = 200, 5000, 20
_LONGEST_CELL = 60
_MOST_FOR_STAND_IN = 5000

admit = check_bytes


def prepare() -> None:
    """Importing this module has loaded the reader."""


def catalogue() -> Json:
    """What forms need from the registries."""
    rows = [row for row in SETTINGS if row.flags]
    return {
        "choices": {(row.group, key_of(row)): list(choices(row)) for row in rows},
        "exports": {name: target.title for name, target in TARGETS.items()},
        "texts": [name for name, target in TARGETS.items() if target.is_text],
        "takers": {key_of(r): exports_taking(r.name) for r in rows if r.commands == "export"},
    }


def accept(upload: Path) -> list[str]:
    """Refuses a file that holds no table, unless a setting may open it. Gives its sheets."""
    try:
        open_table(upload, ReadOptions())
    except GaotError as error:
        if not error.setting:
            raise
    return sheets_in(upload)


def read(source: str, texts: Texts, first_row: int = 0) -> Json:
    """A table that opens is shown even if there is a `problem` with its columns."""
    sheets = sheets_in(Path(source)) if Path(source).is_absolute() else []
    try:
        table, texts = opened(source, texts)
    except GaotError as error:
        return {"problem": Problem.of(error), "sheets": sheets, "sheet": ""}
    options, shown, samples, problem = options_of(texts), table, [], None
    try:
        shown = with_units_converted(table, options)[0]
        samples = [sample_of(data) for data in load_each_target(table, options)]
    except GaotError as error:
        problem = Problem.of(error)
    names = dict(zip(shown.columns, table.columns, strict=True))
    columns = _columns(table, shown, samples, texts)
    marked = samples or _stand_in(table, options, columns)
    return {
        "problem": problem and _for_the_page(problem, shown, names),
        "sheets": sheets,
        "sheet": getattr(table.grid, "sheet", ""),
        "columns": columns,
        "targets": [names[str(sample.data.y.name)] for sample in samples],
        "results": results_in([sample.data for sample in samples]),
        "size": len(table.rows),
        "used": [len(sample.used) for sample in samples],
        "lines": _lines(samples) or shown.summary(),
        "suspects": list(_suspects(samples)),
        **_rows(shown, marked, bool(samples), options, first_row),
    }


def _lines(samples: Sequence[Sample]) -> list[str]:
    """What the reader said. A line that is not about every result names its own."""
    lines = (
        line
        if all(line in other.data.summary for other in samples)
        else f"{sample.data.y.name}: {line}"
        for sample in samples
        for line in sample.data.summary
    )
    return list(dict.fromkeys(lines))


def _suspects(samples: Sequence[Sample]) -> Iterator[Json]:
    for sample in samples:
        found, numbers = sample.suspects, np.asarray(sample.data.rows)
        aside, kept = reasons(found.set_aside), reasons(found.outliers)
        wild = {row: kept.pop(row) for row in sorted(found.wild_rows.tolist())}
        result = f"{sample.data.y.name}. " * (len(samples) > 1)
        for kind, rows in (("aside", aside), ("wild", wild), ("unusual", kept)):
            first = list(rows)[:_MOST_LISTED]
            listed = [(int(numbers[k]), f"{row_name(sample, k)}: {rows[k]}") for k in first]
            if listed:
                yield {"kind": kind, "result": result, "count": len(rows), "rows": listed}


def _for_the_page(problem: Problem, table: Table, names: dict[str, str]) -> Problem:
    """With columns as the file names them. Text among numbers cannot be corrected on the page, so
    a click goes on without it."""
    for name, column in table.columns.items():
        if problem.setting == "missing" and table.stray_text(name) == problem.message:
            word = column.word(int(np.argmax(column.has_words)))
            answer = Answer(f"count “{word[:_LONGEST_CELL]}” as no value", "missing", [word])
            return replace(problem, column=names[name], answers=(answer,))
    answers = tuple(
        each._replace(value=[names[problem.column]]) if each.value == [problem.column] else each
        for each in problem.answers
    )
    others = tuple(_for_the_page(other, table, names) for other in problem.others)
    return replace(problem, column=names.get(problem.column, ""), answers=answers, others=others)


def _stand_in(table: Table, options: TableOptions, columns: list[Json]) -> list[Sample]:
    """Until a result is picked, cells are marked as if it were the last column of numbers."""
    names = [c["name"] for c in columns if c["role"] == "input" and not c["is_text"]]
    if names and not options.target and len(table.rows) <= _MOST_FOR_STAND_IN:
        with suppress(GaotError):
            return list(map(sample_of, load_each_target(table, replace(options, target=names[-1]))))
    return []


def _columns(table: Table, shown: Table, samples: Sequence[Sample], texts: Texts) -> list[Json]:
    """`own_unit` is the file's, `stated_unit` that of its numbers, and `unit` the one in force."""
    roles = {} if samples else {name: evident_role(shown, name) for name in shown.columns}
    symbols: dict[str, str] = {}
    rank = {"target": 2, "input": 1}
    for sample in samples:
        symbols |= sample.data.X.attrs["symbols"]
        for role in sample.data.roles:
            earlier = roles.setdefault(role.name, role)
            roles[role.name] = max(earlier, role, key=lambda each: rank.get(each.role, 0))
    columns = []
    for (name, column), key in zip(table.columns.items(), shown.columns, strict=True):
        own = column.unit or split_unit(name)[1]
        stated = pairs_in(texts, "unit").get(name, own)
        is_labelled = column.is_text or name in texts.get("categorical", ())
        columns.append(
            {
                "name": name,
                "title": split_unit(name)[0],
                "role": roles[key].role,
                "reason": roles[key].reason.partition(";")[0],
                "is_text": column.is_text,
                "symbol": symbols.get(key, ""),
                "own_unit": own,
                "stated_unit": stated,
                "unit": pairs_in(texts, "convert").get(name, stated),
                "labels": _counts(replace(column, is_text=True)) if is_labelled else [],
            }
        )
    return columns


def _counts(column: Column) -> list[tuple[str, int]]:
    """Of each label, unless they are too many to be labels."""
    if len(column.labels) > FEW:
        return []
    counts = np.bincount(column.label_codes() + 1)[1:].tolist()
    return list(zip(column.labels, counts, strict=True))


def _rows(
    table: Table, samples: Sequence[Sample], is_settled: bool, options: TableOptions, first: int
) -> Json:
    """A page of rows and, on the first page, later ones that are marked or not used."""
    marks: dict[tuple[int, str], tuple[str, str]] = {}
    is_used, aside, zero = np.full(len(table.rows), not is_settled), set[int](), set[str]()
    for sample in samples:
        places = np.searchsorted(table.rows, np.asarray(sample.data.rows))
        is_used[places[sample.used]] = True
        aside |= set(places[sample.suspects.rows].tolist() if is_settled else ())
        zero |= set(sample.data.X.attrs["zero"])
        found = sample.suspects
        for kind, cells in (("unusual", found.outliers), ("suspect", found.set_aside)):
            marks |= {(int(places[cell.row]), cell.column): (kind, cell.reason) for cell in cells}
    is_used[list(aside)] = False
    is_used &= ~(is_dropped := np.isin(table.rows, options.drop_rows))
    most, count = max(10, min(_MOST_ROWS, _MOST_CELLS // len(table.columns))), len(table.rows)
    start = min(int(np.searchsorted(table.rows, first)), max(0, count - 1))
    marked = sorted({*(row for row, _ in marks), *np.flatnonzero(~is_used)[:most].tolist()})
    later = [k for k in marked if k >= most and not start][: most // 2]
    rows = [
        {
            "index": k,
            "number": int(table.rows[k]),
            "is_used": bool(is_used[k]),
            "may_change": bool(is_used[k] or is_dropped[k] or k in aside),
            "cells": [
                _cell(column, k, name in zero, marks.get((k, name)))
                for name, column in table.columns.items()
            ],
        }
        for k in [*range(start, min(start + most, count)), *later]
    ]
    return {
        "rows": rows,
        "earlier": int(table.rows[max(0, start - most)]) if start else None,
        "later": int(table.rows[start + most]) if start + most < count else None,
    }


def _cell(column: Column, k: int, is_zero: bool, mark: tuple[str, str] | None) -> tuple[str, ...]:
    """Its text, its mark and the reason for that."""
    if column.has_words[k]:
        stray = ("", "") if column.is_text else ("suspect", "Not a number")
        return column.word(k)[:_LONGEST_CELL], *stray
    if column.filled[k]:
        return text_of(float(f"{column.numbers[k]:.10g}")), *(mark or ("", ""))
    if is_zero and not column.rows(np.array([k])).unknowns[0]:
        return "0", "zero", "A blank or dash, read as none"
    return "", "missing", "No value"
