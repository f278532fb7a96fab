"""Puts all the numbers of a column of percentages on one scale."""

from dataclasses import replace

import numpy as np

from gaot.tables.options import ReadOptions
from gaot.tables.reading.columns import Column
from gaot.tables.reading.table import Table, row_list
from gaot_formulas.arrays import Flags
from gaot_formulas.percentages import shifted


def with_percentages_settled(table: Table, options: ReadOptions) -> Table:
    """A column that stays mixed is left for `Table.check_numbers`, in case it is not used."""
    percents, fractions = table.find_all(options.percents), table.find_all(options.fractions)
    columns, notes = dict(table.columns), []
    for name, column in table.columns.items():
        if column.percent is None or column.is_text:
            continue
        if name in fractions:
            numbers = column.numbers.copy()
            numbers[column.percent] = shifted(numbers[column.percent], -2)
            unit = "" if "%" in column.unit else column.unit
            columns[name] = replace(column, numbers=numbers, percent=None, unit=unit)
            continue
        bare = column.bare_among_percents
        stored = _stored_fractions(column) if bare.any() and name not in percents else bare & False
        if stored is None:
            continue
        numbers = column.numbers.copy()
        numbers[stored] = shifted(numbers[stored], 2)
        for rows in (stored, bare & ~stored):
            if rows.any():
                first = int(rows.argmax())
                notes.append(
                    f"{name} has no % sign in {row_list(table.rows[rows])}; "
                    f"took {column.numbers[first]:g} as {numbers[first]:g}%."
                )
        unit = column.unit if "%" in column.unit else "%"
        # Once the user has named the column, no formula's range is to second-guess it.
        percent = None if name in percents else ~np.isnan(numbers)
        columns[name] = replace(column, numbers=numbers, percent=percent, unit=unit)
    return replace(table, columns=columns, notes=(*table.notes, *notes))


def _stored_fractions(column: Column) -> Flags | None:
    """Which bare numbers are percentages that lost their format, or None if that is unclear."""
    bare = column.bare_among_percents
    shown = np.abs(column.numbers[column.percent])
    shown = np.log10(shown[shown > 0])
    stored = np.zeros(len(bare), bool)
    if column.unit and "%" not in column.unit:
        return None
    if not len(shown):
        return stored
    sizes = np.log10(np.abs(column.numbers[bare]))
    # How many powers of ten each reading lies from the percentages.
    typed, scaled = (np.abs(s - s.clip(shown.min(), shown.max())) for s in (sizes, sizes + 2))
    is_typed, is_stored = (
        (near < 1) & (far - near > 0.7) for near, far in ((typed, scaled), (scaled, typed))
    )
    if (is_typed | is_stored).all():
        stored[bare] = is_stored
    elif is_typed.any() != is_stored.any() and (scaled if is_stored.any() else typed).max() < 1.5:
        stored[bare] = is_stored.any()
    else:
        return None
    return stored
