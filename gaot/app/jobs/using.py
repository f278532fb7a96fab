"""Formulas at work: on new rows, against new tests, and in the design of a mix."""

import math
from pathlib import Path

from gaot.app.jobs.results import formulas_of
from gaot.app.jobs.saving import link, new_folder
from gaot.app.rendering import render
from gaot.app.store import Work
from gaot.app.values import MIX_BOXES, Json, Problem, keywords_of
from gaot.design import Design, GoalsNotMet, design_mix
from gaot.predicting.files import write_predictions
from gaot.predicting.inputs import labels_in
from gaot.predicting.prediction import Predictions, predict_each, summary_of
from gaot.report.check import check as check_formulas
from gaot.report.mixes import save_trade_off
from gaot.report.page import template
from gaot.tables.options import ReadOptions, TableOptions
from gaot_formulas.exports.legend import band_level, titled
from gaot_formulas.precision import shown
from gaot_formulas.together import together

_SHOWN_ROWS = 100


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


def check(work: Work) -> Json:
    table, settings = keywords_of("check", work.texts("check"))
    source = work.file("check") or ""
    checks = check_formulas(formulas_of(work), source, TableOptions(**table), **settings)
    checks.save(folder := new_folder(work, "check") / "updated")
    macros, address = template("parts.html").module, link(work, folder)
    return {
        "page": render("check", sections=checks.sections, macros=macros, link=address),
        "report": f"{address}/report.html",
        "updated": folder if checks.formulas else None,
    }


def symbols(work: Work) -> Json:
    formulas = together(formulas_of(work))
    inputs = [variable for formula in formulas for variable in formula.inputs]
    return {
        "results": [(f.output.symbol, titled(f.output)) for f in formulas],
        "inputs": list({v.symbol: titled(v) for v in inputs if not v.category}.items()),
    }


def design(work: Work) -> Json:
    boxes, more = work.texts(MIX_BOXES), work.texts("design")
    texts = {key: boxes.get(key, []) + more.get(key, []) for key in (*boxes, *more)}
    settings = keywords_of("design", texts)[1]
    near = "anywhere" if settings.pop("anywhere", False) else None
    try:
        found = design_mix(formulas_of(work), near=near, **settings)
    except GoalsNotMet as failure:
        if not failure.nearest:
            raise
        return _mixes(failure.nearest) | {"problem": Problem(str(failure), "goals")}
    path = new_folder(work, "design") / ("trials.xlsx" if found.job == "trials" else "mixes.xlsx")
    found.save(path)
    outcome = _mixes(found) | {"file": link(work, path)}
    if found.job == "trade-off":
        save_trade_off(found, path.with_suffix(".png"))
        outcome["picture"] = link(work, path.with_suffix(".png"))
    return outcome


def _mixes(found: Design) -> Json:
    return {
        "lines": list(found.notes),
        "headings": ["", *map(str, found.blocks[0].columns)],
        "blocks": [[[*map(str, row)] for row in b.itertuples(name=None)] for b in found.blocks],
    }
