"""A formula that the user changes by hand, refitted and tested on the rows of its fit."""

from dataclasses import replace
from pathlib import Path

from gaot.api import Fit, fit
from gaot.app.history import Entry
from gaot.app.jobs.stored import Result, add, entry_of, results_of, same_rows
from gaot.app.store import Work
from gaot.app.values import Json, keywords_of, rows_of, table_keys, values_of, with_points
from gaot.assessment.editing import Editable, editable, names_in, with_fixed
from gaot.methods.forms.regressor import MAX_CONSTANTS
from gaot.options import METHOD_SETTINGS, command_line
from gaot.tables.selecting.variables import described
from gaot_formulas import Formula, GaotError
from gaot_formulas.constants import significant_digits
from gaot_formulas.exports.digits import digits
from gaot_formulas.exports.text import equations
from gaot_formulas.names.naming import listing
from gaot_formulas.tape import constant_count

# Of the search's settings, those that hold for an edit too.
_KEPT = ("loss", "bounds", "monotonic", "valid_range")


def _editable(work: Work, number: int, position: int) -> tuple[Fit, Editable]:
    own = results_of(work, number)[position].fit
    assert own
    if constant_count(own.formula) > MAX_CONSTANTS:
        raise GaotError(f"A formula with over {MAX_CONSTANTS} constants cannot be edited.")
    return own, editable(own.formula, own.sample.used_table[0])


def form(work: Work, number: int, position: int) -> Json:
    """The equations with letters, each letter's value, and the parts that can be dropped."""
    found = _editable(work, number, position)[1]
    constants = []
    for name, value in found.constants.items():
        fewer = significant_digits(value) - 1
        rounded = digits(float(f"{value:.{min(fewer, 3)}g}")) if fewer > 0 else ""
        constants.append({"name": name, "value": digits(value), "rounded": rounded})
    inputs = listing(dict.fromkeys(map(described, found.formula.inputs)), 30)
    parts = list(found.omissions())
    return {"text": found.text, "inputs": inputs, "constants": constants, "parts": parts}


def edit(work: Work, number: int, position: int, text: str, fixed: dict[str, str]) -> int:
    """Adds the formula of that form, with the `fixed` letters as numbers; gives its number."""
    own, found = _editable(work, number, position)
    if not (text := with_points(text).strip()):
        raise GaotError("Type the equations, or close the editor to keep the formula as it is.")
    for name, typed in (pair for pair in fixed.items() if pair[1]):
        try:
            text = with_fixed(text, name, rows_of("fit")["level"].parse([with_points(typed)]))
        except GaotError:
            raise GaotError(f"{name} needs a number such as 1250 or 0.5, not {typed!r}.") from None
    names = names_in(text)
    start = {name: x for name, x in found.constants.items() if name in names}
    earlier = own.formula.about.get("settings", {})
    settings = {name: earlier[name] for name in _KEPT if name in earlier}
    if finished := _finished(text, own):  # There is no fit to steer.
        text = "\n".join(equations(finished, in_one_line=True))
        settings = {n: settings[n] for n in settings.keys() & {"loss"}}
    entry, results = entry_of(work, number), results_of(work, number)
    same: Json = {"form": text, "start": start or None, "seed": own.setup.seed, "level": own.level}
    same |= {"splits": keywords_of("fit", entry.in_force)[1].get("splits")}
    same |= {"holdout": None if finished else own.holdout or None}
    new = fit(same_rows(own), n_jobs=1, **same, **settings)
    about = {"structure": "chosen after seeing the rows"}
    new.candidates = [
        replace(each, formula=replace(each.formula, about={**each.formula.about, **about}))
        for each in new.candidates
    ]
    results[position] = Result.of(new)
    commands = _commands(entry, same | settings) * (entry.count == 1)
    edited = entry.changed("edit", commands, {str(position): str(own.taken)})
    return add(work, replace(edited, unfitted={}), results)


def _finished(text: str, own: Fit) -> Formula | None:
    """If it has nothing left to fit: the formula, inside any limits that the user has set."""
    try:
        typed = Formula.parse(text, own.sample.data.X, output=own.sample.data.y)
    except GaotError:
        return None
    bounds = own.formula.about.get("settings", {}).get("bounds")
    ends = zip(("floor", "ceiling"), bounds if isinstance(bounds, list) else (), strict=False)
    limits: Json = {name: end for name, end in ends if isinstance(end, int | float)}
    return replace(typed, **limits)


def _commands(entry: Entry, settings: Json) -> list[str]:
    if not entry.request.source:
        return []
    rows = {row.name: row for row in rows_of("fit").values()} | METHOD_SETTINGS
    keys = {*table_keys("fit"), "test-group"} & entry.in_force.keys()
    kept = values_of("fit", {key: entry.in_force[key] for key in keys})
    given = settings | {"form": "; ".join(settings["form"].splitlines()), "out": "results"}
    given |= {"test": Path(entry.request.test).name} if entry.request.test else {}
    kept |= {rows[name]: value for name, value in given.items() if value is not None}
    return [command_line("fit", [Path(entry.request.source).name], kept)]
