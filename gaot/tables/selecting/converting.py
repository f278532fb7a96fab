"""The columns that the user wants in another unit."""

from dataclasses import replace

import numpy as np

from gaot.tables.options import TableOptions
from gaot.tables.reading.table import Table
from gaot_formulas.errors import GaotError, spell
from gaot_formulas.names.naming import name_variables
from gaot_formulas.unit_names import split_unit
from gaot_formulas.variable import Variable

# Fewer than a float has, so that 0.1 + 0.2 shows as 0.3.
_DIGITS = 13


def with_units_converted(table: Table, options: TableOptions) -> tuple[Table, TableOptions]:
    """Also the options, with the new units in place of any that they gave those columns."""
    if not options.convert:
        return table, options
    from gaot_formulas.units import conversion  # Pint is slow to load.

    units = {table.find(name): unit for name, unit in (options.units or {}).items()}
    columns, notes, names = dict(table.columns), [], {name: name for name in table.columns}
    for wanted, unit in options.convert.items():
        column = columns[name := table.find(wanted)]
        old = name_variables([name], {}, {name: units.pop(name, column.unit)})[0].unit
        if column.is_text or not old or not column.filled.any():
            advice = f"If it holds numbers, give their unit with {spell('units')}."
            raise GaotError(f"{name!r} has no unit to convert from. {advice}", "convert")
        low, high = float(np.nanmin(column.numbers)), float(np.nanmax(column.numbers))
        try:
            factor, offset = conversion(old, unit, Variable(name, "x", old, low, high))
        except GaotError as error:
            error.setting = "convert"
            raise
        numbers = np.char.mod(f"%.{_DIGITS}g", factor * column.numbers + offset).astype(float)
        columns[name] = replace(column, numbers=numbers, unit=unit, percent=None)
        # A name that kept the old unit would match, and misread, the old column.
        stem, in_name = split_unit(name)
        names[name] = f"{stem} ({unit})" if in_name else name
        if list(names.values()).count(names[name]) > 1:
            raise GaotError(f"The table has a column {names[name]!r} already.", "convert")
        units[names[name]] = unit
        notes.append(f"Converted {stem} from {old} to {unit}.")
    converted = replace(
        table,
        columns={names[name]: column for name, column in columns.items()},
        positions={names[name]: place for name, place in table.positions.items()},
        symbols={names.get(name, name): symbol for name, symbol in table.symbols.items()},
        notes=(*table.notes, *notes),
    )
    return converted, replace(options, units=units, convert={})
