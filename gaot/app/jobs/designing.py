"""The design of a mix, from a box for each result and ingredient."""

import math

from gaot.app.jobs.answers import opened, options_of
from gaot.app.jobs.saving import link, new_folder
from gaot.app.jobs.stored import entry_of, formulas_of
from gaot.app.store import Work
from gaot.app.values import Json, Problem, Texts, keywords_of, pairs_in, spelled_for, with_points
from gaot.design import Design, GoalsNotMet, design_mix
from gaot.design.measured import columns_in
from gaot.design.space import Space
from gaot.predicting.inputs import labels_in
from gaot.report.mixes import save_trade_off
from gaot.tables.options import TableOptions
from gaot.tables.reading import Table
from gaot.tables.selecting.blocks import with_blocks_filled
from gaot.tables.selecting.converting import with_units_converted
from gaot_formulas import GaotError
from gaot_formulas.concrete.mix import concrete_in
from gaot_formulas.exports.legend import titled

# The last so many rows of a table are offered as mixes to adjust.
_MOST_MIXES = 2000


def symbols(work: Work) -> Json:
    """The rows of the boxes. `keys` has each input's, by the name that the profiler gives it."""
    space = Space(formulas_of(work))
    numbers = [v for v in space.inputs if not v.category]
    concrete = concrete_in(space.inputs)
    return {
        "results": [(v.symbol, titled(v)) for v in space.outputs],
        "inputs": [(v.symbol, titled(v)) for v in numbers],
        "labels": [(column, list(space.label_values(column))) for column in space.text_columns],
        "keys": {v.name: v.symbol for v in numbers} | {name: name for name in space.text_columns},
        "is_concrete": bool(concrete and concrete.effective_water),
    }


def _table(work: Work) -> tuple[Table, TableOptions]:
    entry = entry_of(work)
    table, texts = opened(work.path(entry.request.source), entry.in_force)
    table, options = with_units_converted(table, options_of(texts))
    return with_blocks_filled(table, table.find_all([*options.zero, *options.unknown])), options


def mixes(work: Work) -> dict[int, str]:
    """By their position, the names of the rows of the table that the formulas come from."""
    table = _table(work)[0]
    labels = labels_in(table)
    return {
        k: f"Row {table.rows[k]}" + ("" if labels is None else f": {labels.iloc[k]}")
        for k in range(len(table.rows))[-_MOST_MIXES:]
    }


def mix(work: Work, position: int) -> dict[str, str]:
    """What that row has for each input, by its symbol or its column of labels."""
    space, (table, options) = Space(formulas_of(work)), _table(work)
    values = {k: x[position] for k, x in columns_in(table, space, options).items()}
    known = {k: x for k, x in values.items() if math.isfinite(x)}
    amounts = {
        space.inputs[k].symbol: f"{x:.10g}" for k, x in known.items() if k not in space.labels
    }
    for column, at in space.text_columns.items():
        for label, flags in space.label_values(column).items():
            amounts |= {column: label} if list(flags) == [known.get(k) for k in at] else {}
    return amounts


@spelled_for("design")
def design(work: Work, texts: Texts, is_adjusting: bool) -> Json:
    settings = keywords_of("design", texts | {"from": []})[1]
    near = "anywhere" if settings.pop("anywhere", False) else None
    if is_adjusting:
        if not (amounts := pairs_in(texts, "from")):
            raise GaotError("Pick the mix to adjust, or type its amounts under “Now”.", "start")
        settings["start"] = {name: with_points(x, "start") for name, x in amounts.items()}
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
