"""Gives every column its role: by the user's word first, and then by the evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gaot.tables.options import TableOptions
from gaot.tables.reading.table import Table
from gaot.tables.selecting.bookkeeping import bookkeeping
from gaot.tables.selecting.gaps import gap_notes, read_gaps, with_zeros
from gaot.tables.selecting.results import doubtful_inputs, other_results
from gaot.tables.selecting.roles import (
    ColumnRole,
    Role,
    evident_role,
    evident_target,
    is_constant,
    labels_of,
    why_no_input,
)
from gaot.tables.selecting.rows import too_costly
from gaot.tables.selecting.uncertainties import uncertainties
from gaot_formulas.errors import GaotError, spell
from gaot_formulas.names.naming import listing


@dataclass(frozen=True)
class Choice:
    """`table` has 0 where `zero` says that a gap means none. `weighing` is one column or none."""

    table: Table
    target: str
    roles: Mapping[str, ColumnRole]
    weighing: Sequence[str]
    ignored: Sequence[str]
    zero: Mapping[str, str]
    notes: Sequence[str]

    def named(self, *roles: Role) -> list[str]:
        return [name for name, column in self.roles.items() if column.role in roles]

    def left_out_lines(self) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for name, role, reason in self.roles.values():
            if role not in ("input", "target") and name not in self.weighing:
                by_reason.setdefault(reason, []).append(name)
        return [f"Left out: {listing(names, 8)} ({why})." for why, names in by_reason.items()]


def is_switched_off(setting: str | Sequence[str] | None) -> bool:
    return "none" in map(str.casefold, [setting] if isinstance(setting, str) else setting or ())


def choose_columns(
    table: Table, options: TableOptions, target: str | None, targets: Sequence[str]
) -> Choice:
    """`target` is one of the `targets` that the user named, or None if it is to be found."""
    named = table.find_all(options.inputs)
    zero, unknown = table.find_all(options.zero), table.find_all(options.unknown)
    if both := [name for name in zero if name in unknown]:
        raise GaotError(f"{both[0]!r} is in both {spell('zero')} and {spell('unknown')}.", "zero")
    told = _told_roles(table, options, named)
    target = target or _find_target(table, told, bool(named))
    _check_target(table, target, told)
    told |= {name: ColumnRole(name, "result", "another target") for name in targets}
    told[target] = ColumnRole(target, "target")
    roles = {name: told.get(name) or evident_role(table, name) for name in table.columns}
    given = [name for name, column in told.items() if column.role == "input"]
    weighing = [name for name, column in told.items() if column.role in ("weights", "uncertainty")]

    texts = [name for name in given if table.columns[name].is_text and name not in unknown]
    labelled = {name: table.columns[name].with_dash_label() for name in texts}
    table = replace(table, columns={**table.columns, **labelled})

    def undecided() -> list[str]:
        return [name for name in roles if roles[name].role == "input" and name not in told]

    def decide(role: Role, reasons: Mapping[str, str]) -> None:
        roles.update({name: ColumnRole(name, role, why) for name, why in reasons.items()})

    if named:
        roles |= {
            name: _not_named(table, roles[name], target) for name in roles if name not in told
        }
        roles = {name: roles[name] for name in (*given, *roles)}
    elif not table.is_bundled:
        numeric = [name for name in given if not table.columns[name].is_text]
        decide("result", _copies(table, target, undecided(), of_target=True))
        decide("unused", _copies(table, target, undecided(), of_target=False))
        decide("uncertainty", _uncertainties(table, target, undecided()))
        ids = [name for name in undecided() if why_no_input(table, name)]
        results = other_results(table, target, [n for n in undecided() if n not in ids], numeric)
        why = f"measured along with the target; {spell('include')} uses it"
        decide("result", dict.fromkeys(results, why))
        decide("bookkeeping", bookkeeping(table, target, undecided(), numeric))

    readings = read_gaps(table, target, [*given, *undecided()], zero, unknown)
    as_read, table = table, replace(table, columns=with_zeros(table.columns, readings))
    decide("unused", {n: "constant" for n in undecided() if is_constant(table.columns[n])})
    labels = [name for name in roles if roles[name].role == "labels"]
    costly = too_costly(table, target, [*given, *weighing], undecided(), labels)
    decide("unused", costly)

    inputs = [name for name in roles if roles[name].role == "input"]
    readings = {name: how for name, how in readings.items() if name in (*inputs, target)}
    notes = [
        *gap_notes(as_read, readings),
        *_unknown_notes(table, [name for name in (*inputs, *costly) if name not in unknown]),
        *([] if named else _result_notes(table, [n for n in inputs if n not in given], target)),
    ]
    choice = Choice(table, target, roles, weighing, table.find_all(options.ignore), readings, notes)
    if not inputs:
        advice = f"No column is left to predict {target!r} from; use {spell('inputs')}."
        raise GaotError(" ".join([advice, *choice.left_out_lines()]), "inputs")
    return choice


def _told_roles(table: Table, options: TableOptions, named: Sequence[str]) -> dict[str, ColumnRole]:
    if options.weights and options.uncertainty:
        raise GaotError(f"Give {spell('weights')} or {spell('uncertainty')}, not both.", "weights")
    asked = [*named, *table.find_all(options.include), *table.find_all(options.categorical)]
    groups = [] if is_switched_off(options.group) else table.find_all(options.group or ())
    told = {name: ColumnRole(name, "input") for name in asked}
    told |= {name: ColumnRole(name, "unused", "ignored") for name in table.find_all(options.ignore)}
    told |= {
        name: ColumnRole(name, "group", "groups the rows") for name in groups if name not in asked
    }
    if wanted := options.weights or options.uncertainty:
        role: Role = "weights" if options.weights else "uncertainty"
        if table.columns[name := table.find(wanted)].is_text:
            raise GaotError(f"{name!r} holds text, and {spell(role)} needs numbers.", role)
        told[name] = ColumnRole(name, role, "weighs the rows")
    return told


def _find_target(table: Table, told: Mapping[str, ColumnRole], are_inputs_named: bool) -> str:
    if table.is_bundled:
        return list(table.columns)[-1]
    free = [
        name
        for name, column in table.columns.items()
        if name not in told and not why_no_input(table, name) and not is_constant(column)
    ]
    if are_inputs_named and len(free) == 1:
        return free[0]
    if len(free) > 2 and free[-1] in uncertainties(table, free[-2], [*free[:-2], free[-1]]):
        free.pop()
    return evident_target(table, free)


def _check_target(table: Table, target: str, told: Mapping[str, ColumnRole]) -> None:
    if target in told:
        raise GaotError(
            f"{target!r} is the target, so it cannot be an input, a group, a weight or ignored.",
            "target",
        )
    if (column := table.columns[target]).is_text or not column.filled.any():
        held = f"text, such as {labels_of(column)[0][:40]!r}" if column.filled.any() else "nothing"
        raise GaotError(
            f"The target {target!r} holds {held}; a formula predicts numbers.", "target"
        )


def _not_named(table: Table, column: ColumnRole, target: str) -> ColumnRole:
    """It keeps the role that it evidently has, for those who look at what was left out."""
    name, role, _ = column
    if role == "input":
        is_result = table.positions[name] > table.positions[target] or other_results(
            table, target, [name], ()
        )
        role = "bookkeeping" if why_no_input(table, name) else "result" if is_result else "unused"
    return ColumnRole(name, role, f"not in {spell('inputs')}")


def _copies(table: Table, target: str, names: Sequence[str], of_target: bool) -> dict[str, str]:
    copies, by_start = {}, dict[bytes, str]()
    for name in (target, *names):
        numbers = table.columns[name].numbers
        first = by_start.setdefault(numbers[:1000].tobytes(), name)
        is_wanted = first != name and (first == target) == of_target
        if is_wanted and np.array_equal(numbers, table.columns[first].numbers, equal_nan=True):
            copies[name] = f"the same as {first}"
    return copies


def _uncertainties(table: Table, target: str, names: Sequence[str]) -> dict[str, str]:
    advice = f"; {spell('uncertainty')} weighs the rows by it"
    return {
        name: f"the uncertainty of {owner}{advice if owner == target else ''}"
        for name, owner in uncertainties(table, target, names).items()
    }


def _unknown_notes(table: Table, names: Sequence[str]) -> Iterator[str]:
    columns = {name: table.columns[name] for name in names if not table.columns[name].is_text}
    if gappy := [
        name
        for name, column in columns.items()
        if (column.dashes | column.blanks).mean() > 0.1 and np.fmin.reduce(column.numbers) > 0
    ]:
        yield (
            f"Read a dash or blank in {listing(gappy, 8)} as not known. Where it means that none "
            f"was used, name the column in {spell('zero')}."
        )


def _result_notes(table: Table, inputs: Sequence[str], target: str) -> Iterator[str]:
    if doubtful := doubtful_inputs(table, inputs, target):
        yield (
            f"Check: {listing(doubtful, 8)} may be measured results too. A formula that needs a "
            f"result as an input is of little use; {spell('ignore')} leaves it out."
        )
