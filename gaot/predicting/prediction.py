"""A formula's value for each row of a table, or the reason why it has none."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from gaot.tables.options import ReadOptions
from gaot.tables.reading import open_table
from gaot.tables.reading.cells import number_and_unit, spelled
from gaot.tables.reading.columns import Column
from gaot.tables.reading.table import Table, counted
from gaot.tables.selecting.placeholders import without_placeholders
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.formula import Formula
from gaot_formulas.names.input_columns import holds_labels, indicator, match_columns
from gaot_formulas.names.naming import find_name, listing, matching_names
from gaot_formulas.names.unit_names import same_unit, split_unit
from gaot_formulas.variable import Variable


@dataclass(frozen=True)
class Predictions:
    """For each row of `table`: the value, the edges of its band if there is one, and a note.

    A value is NaN where there is none. `inputs` and `conversions` say how columns were used,
    and `X` holds them by the input's name, in the formula's units.
    """

    formula: Formula
    table: Table
    values: Floats
    band: tuple[Floats, Floats] | None
    notes: Any
    outside: Flags
    inputs: tuple[str, ...]
    conversions: tuple[str, ...]
    X: Mapping[str, Floats]

    def summary(self) -> list[str]:
        count, total = int(np.isfinite(self.values).sum()), len(self.values)
        outcome = f"Predicted {count:,} of {counted(total, 'row')}."
        if count < total:
            outcome += " The note column says why the others have no result."
        if outside := int(self.outside.sum()):
            outcome += f" Outside the range of validity, and flagged: {counted(outside, 'row')}."
        inputs = f"Inputs: {listing(self.inputs) or 'none'}"
        return [*self.table.summary(), inputs, *self.conversions, outcome]


def predict_table(
    formula: Formula, source: str | PathLike[str], options: ReadOptions | None = None
) -> Predictions:
    """Finds the inputs by name, in any order, and converts those that are in other units."""
    options = options or ReadOptions()
    table = open_table(source, options)
    if not options.missing:
        table = without_placeholders(table)
    return _predict(formula, table)


def predict_one(formula: Formula, typed: Mapping[str, str]) -> Predictions:
    """For values typed by name or symbol, such as {"W": "200", "Cement": "500 lb/yd3"}."""
    names = list(dict.fromkeys(_column_name(v) for v in formula.inputs))
    by_label = {v.symbol: v.name for v in formula.inputs} | {name: name for name in names}
    labelled = {v.category.column for v in formula.inputs if v.category}
    columns: dict[str, Column] = {}
    for key, text in typed.items():
        meant = {by_label[label] for label in matching_names(key, list(by_label))}
        name = meant.pop() if len(meant) == 1 else by_label[find_name(key, list(by_label), "input")]
        if name in columns:
            raise GaotError(f"{name} is given twice.")
        if name in labelled:
            columns[name] = Column(np.full(1, np.nan), np.zeros(1, int), (text,), is_text=True)
        else:
            columns[name] = _typed_number(key, text)
    for variable in formula.used_inputs:
        if variable.name in columns and columns[variable.name].unit and not variable.unit:
            raise GaotError(
                f"The formula does not know the unit of {variable.name}, so it cannot convert. "
                "Type a bare number, in the unit of the table that it was fitted to."
            )
    absent = (v for v in formula.used_inputs if not columns.keys() & {v.name, _column_name(v)})
    if wanted := list(dict.fromkeys(map(_placeholder, absent))):
        raise GaotError(f"The formula also needs {listing(wanted)}.")
    columns = columns or {"": Column(np.zeros(1))}
    positions = {name: position for position, name in enumerate(columns)}
    return _predict(formula, Table("the values", columns, positions, np.ones(1, int), 0))


def _column_name(variable: Variable) -> str:
    return variable.category.column if variable.category else variable.name


def _placeholder(variable: Variable) -> str:
    if category := variable.category:
        return f"{category.column}=... ({' or '.join(map(repr, category.known))})"
    stem = split_unit(variable.name)[0]
    about = ", ".join(text for text in (stem, variable.unit) if text not in ("", variable.symbol))
    return f"{variable.symbol}=... ({about})" if about else f"{variable.symbol}=..."


def _typed_number(key: str, text: str) -> Column:
    number, unit = text, split_unit(key)[1]
    if not spelled(text).is_number and (parts := number_and_unit(text)) and parts[1]:
        number, unit = parts
    point, comma = spelled(number)
    if point > comma:
        raise GaotError(f"{key}={text} could be {point:g} or {comma:g}; write one of those.")
    if not spelled(number).is_number:
        raise GaotError(f"{key}={text} is not a number.")
    return Column(np.array([comma if np.isnan(point) else point]), unit=unit)


def _predict(formula: Formula, table: Table) -> Predictions:
    headers = _headers(formula, table)
    notes = np.full(len(table.rows), "", dtype=object)
    inputs: dict[str, Floats] = {}
    conversions, explained = [], set()
    for variable, header in headers.items():
        column = table.columns[header]
        if variable.category and holds_labels(variable, header):
            values = indicator(variable.category, column.texts())
            problem = f"is not one of {listing(map(repr, variable.category.known))}"
        else:
            column = _as_numbers(table, header)
            values, problem = _in_unit(column, header, variable), "is not a number"
            if not same_unit(column.unit, variable.unit):
                conversions.append(f"Converted {header} from {column.unit} to {variable.unit}.")
            elif column.unit and not variable.unit:
                conversions.append(f"Took {header} as it is: the formula has no unit for it.")
        inputs[variable.name] = values
        if header not in explained and np.isnan(values).any():
            explained.add(header)
            name = split_unit(header)[0]
            _add_note(notes, ~column.filled, f"{name} is missing")
            unusable = np.isnan(values) & column.filled
            texts = column.rows(unusable).texts()
            _add_note(notes, unusable, [f"{name} {text[:40]!r} {problem}" for text in texts])
    used = (h if h == _column_name(v) else f"{h} as {_column_name(v)}" for v, h in headers.items())
    matches = tuple(dict.fromkeys(used))

    # A constant formula takes its number of rows from any column.
    X = inputs or {"": np.zeros(len(notes))}
    values = formula.predict(X)
    _add_note(notes, np.isnan(values) & (notes == ""), "The formula has no value at these inputs")
    values[notes != ""] = np.nan
    outside = np.zeros(len(notes), bool)
    for name, flags in formula.outside_range(X).items():
        (v,) = (v for v in formula.inputs if v.name == name)
        limits = f"{v.low:g} to {v.high:g} {v.unit}".strip()
        _add_note(notes, flags, f"{split_unit(name)[0]} is outside the valid range ({limits})")
        outside |= flags & ~np.isnan(values)
    band = formula.band_around(values) if formula.band else None
    return Predictions(formula, table, values, band, notes, outside, matches, tuple(conversions), X)


def _headers(formula: Formula, table: Table) -> dict[Variable, str]:
    names, needed = list(table.columns), {v.symbol for v in formula.used_inputs}
    if table.header_row is not None or {v.name for v in formula.inputs} <= set(names):
        return match_columns(formula.inputs, names, needed)
    order = list(dict.fromkeys(map(_column_name, formula.inputs)))
    if len(order) != len(names):
        raise GaotError(
            f"{table.description} has no header, so it needs exactly the formula's "
            f"{counted(len(order), 'input')} in order: {listing(order)}."
        )
    return {v: names[order.index(_column_name(v))] for v in formula.used_inputs}


def _as_numbers(table: Table, header: str) -> Column:
    """Also the few numbers of a column that is mostly words. A doubt about 1,040 stops all."""
    column = table.columns[header]
    if column.codes is None or not column.has_words.any():
        return column
    point, comma = np.array([spelled(word) for word in column.words]).T
    is_doubtful = (np.abs(point - comma) > 0)[column.codes] & column.has_words
    if not column.is_text:
        if is_doubtful.any():
            raise GaotError(table.stray_text(header, int(is_doubtful.argmax())))
        return column
    numbers = np.fmax(point, comma)[column.codes]
    return replace(
        column, numbers=np.where(column.has_words & ~is_doubtful, numbers, column.numbers)
    )


def _in_unit(column: Column, header: str, variable: Variable) -> Floats:
    if same_unit(column.unit, variable.unit):
        return column.numbers
    from gaot_formulas.units import conversion

    try:
        factor, offset = conversion(column.unit, variable.unit)
    except GaotError as error:
        raise GaotError(
            f"Column {header!r} is in {column.unit}, but the formula takes {variable.unit}. {error}"
        ) from None
    return column.numbers * factor + offset


def _add_note(notes: Any, rows: Flags, text: str | list[str]) -> None:
    if rows.any():
        earlier = notes[rows]
        earlier[earlier != ""] += "; "
        notes[rows] = earlier + np.array(text, dtype=object)
