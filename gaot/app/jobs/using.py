"""Formulas at work: on new rows, and against new tests."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gaot.app.jobs.saving import link, new_folder, page_link
from gaot.app.jobs.stored import Result, add, entry_of, formulas_of, results_of
from gaot.app.rendering import render
from gaot.app.store import Work
from gaot.app.values import Json, keywords_of, spelled_for, values_of
from gaot.assessment.checking import Check
from gaot.options import command_line
from gaot.predicting.files import write_predictions
from gaot.predicting.inputs import column_name, labels_in
from gaot.predicting.prediction import Predictions, predict_each, summary_of
from gaot.report.check import check as check_formulas
from gaot.report.page import template
from gaot.tables.options import ReadOptions, TableOptions
from gaot.tables.reading import open_table
from gaot.tables.reading.workbooks import sheets_in
from gaot_formulas import GaotError
from gaot_formulas.exports.legend import band_level, titled
from gaot_formulas.precision import shown
from gaot_formulas.unit_names import split_unit

_SHOWN_ROWS = 100


def columns(work: Work, command: str) -> Json:
    """The sheets and columns of the command's table, and what the formulas could take them for."""
    source, formulas = Path(work.file(command) or ""), formulas_of(work)
    wanted = [v for f in formulas for v in (*f.used_inputs, *[f.output] * (command == "check"))]
    found: Json = {"sheets": sheets_in(source), "sheet": "", "columns": []}
    with suppress(GaotError):  # The command's own job says why.
        table = open_table(source, TableOptions(**keywords_of(command, work.texts(command))[0]))
        found["sheet"] = getattr(table.grid, "sheet", "")
        found["columns"] = [(n, c.unit or split_unit(n)[1]) for n, c in table.columns.items()]
    return found | {"wanted": list(dict.fromkeys(map(column_name, wanted)))}


@spelled_for("predict")
def predict(work: Work) -> Json:
    source = Path(work.file("predict") or "")
    options = ReadOptions(**keywords_of("predict", work.texts("predict"))[0])
    each = predict_each(formulas_of(work), source, options)
    path = new_folder(work, "predict") / f"{source.stem}-predicted.xlsx"
    write_predictions(each, path)
    table, rows = each[0].table, range(min(_SHOWN_ROWS, len(each[0].values)))
    columns = [("Row", [str(table.rows[k]) for k in rows])]
    if (labels := labels_in(table)) is not None:
        columns.append((str(labels.name), [labels.iloc[k] for k in rows]))
    for one in each:
        columns.append((titled(one.formula.output), [_text(one, k, one.values[k]) for k in rows]))
        if (band := one.band) and one.formula.band:
            edges = [" to ".join(filter(None, (_text(one, k, e[k]) for e in band))) for k in rows]
            columns.append((f"{band_level(one.formula.band)} band", edges))
    notes = [". ".join(dict.fromkeys(filter(None, (p.notes[k] for p in each)))) for k in rows]
    headings, cells = zip(*columns, *[("Note", notes)] * any(notes), strict=True)
    more = [f"The first {_SHOWN_ROWS} rows are shown; the workbook has them all."]
    return {
        "lines": summary_of(each) + more * (len(table.rows) > _SHOWN_ROWS),
        "headings": headings,
        "blocks": [list(zip(*cells, strict=True))],
        "file": link(work, path),
    }


def _text(predictions: Predictions, row: int, value: float) -> str:
    centre = float(predictions.values[row])
    return "" if math.isnan(centre) else shown(predictions.formula, float(value), centre)


@spelled_for("check")
def check(work: Work, update: bool = False) -> Json:
    """An update is added to the history, as the entry `added`."""
    texts, source, before = work.texts("check"), work.file("check") or "", entry_of(work)
    texts = texts | {"update": ["on"]} if update else texts | {"refit": []}
    (table, settings), results = keywords_of("check", texts), results_of(work)
    checks = check_formulas([r.formula for r in results], source, TableOptions(**table), **settings)
    replace(checks, formulas={}).save(folder := new_folder(work, "check") / "check")
    added = 0
    if checks.formulas:
        pairs = list(zip(results, checks.formulas.values(), strict=True))
        results = [old if new is old.formula else Result(new) for old, new in pairs]
        taken = {str(k): old.taken for k, (old, new) in enumerate(pairs) if new != old.formula}
        line = command_line("check", ["results", Path(source).name], values_of("check", texts))
        added = add(work, before.changed("update", [line], taken), results)
    macros, verdicts = template("parts.html").module, [c.verdict for c in checks.checks.values()]
    return {
        "page": render("check", sections=checks.sections, macros=macros, link=link(work, folder)),
        "report": page_link(work, folder / "report.html"),
        "can_update": not update and any(map(_gains_from_update, checks.checks.values())),
        "holds": "no" not in verdicts,
        "before": before.number,
        "added": added,
    }


def _gains_from_update(checked: Check) -> bool:
    """A formula that holds may still get its first error band."""
    return checked.verdict == "no" or (checked.verdict == "yes" and not checked.tests.formula.band)
