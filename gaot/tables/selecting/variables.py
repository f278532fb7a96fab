"""The inputs' values, and the symbols and units that they get in a formula."""

from collections.abc import Mapping, Sequence

from gaot.tables.options import TableOptions
from gaot.tables.reading.table import Table, counted
from gaot.tables.selecting.evidence import FEW
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.names import words
from gaot_formulas.names.input_columns import indicator
from gaot_formulas.names.naming import SYMBOL, find_name, name_variables
from gaot_formulas.unit_names import split_unit
from gaot_formulas.variable import Category, Variable


def input_values(
    table: Table, inputs: Sequence[str], kept: Flags
) -> tuple[dict[str, Floats], dict[str, Category]]:
    """A column of labels gives a 0/1 input for each label but the commonest."""
    values, categories = {}, {}
    for name in inputs:
        column = table.columns[name] if kept.all() else table.columns[name].rows(kept)
        if not column.is_text:
            values[name] = column.numbers
            continue
        if not 2 <= len(labels := column.labels) <= FEW:
            raise GaotError(
                f"Column {name!r} has {counted(len(labels), 'different text')}, such as "
                f"{labels[0][:40]!r}; 0/1 inputs are made from 2 to {FEW} labels."
            )
        for label in sorted(labels[1:]):
            category = Category(name, label, tuple(sorted(labels)))
            values[f"{name} = {label}"] = indicator(category, column.texts())
            categories[f"{name} = {label}"] = category
    return values, categories


def variables_of(
    table: Table, names: Sequence[str], categories: Mapping[str, Category], options: TableOptions
) -> list[Variable]:
    def by_name(given: Mapping[str, str]) -> dict[str, str]:
        """What is said of a column that is not in use, as of another target, is passed over."""
        known = list(dict.fromkeys([*names, *table.columns]))
        found = {find_name(key, known): text for key, text in given.items()}
        return {name: text for name, text in found.items() if name in names}

    chosen = by_name(options.symbols)
    for name, symbol in chosen.items():
        if not SYMBOL.fullmatch(symbol):
            raise GaotError(
                f"{symbol!r} cannot be the symbol of {name!r}: use a letter from A to Z, then "
                "letters, digits or underscores."
            )
        if list(chosen.values()).count(symbol) > 1:
            raise GaotError(f"The symbol {symbol} is given to two columns.")
    by_symbol = {symbol: name for name, symbol in ({**table.symbols, **chosen}).items()}
    by_symbol |= {symbol: name for name, symbol in chosen.items()}
    symbols = {name: symbol for symbol, name in by_symbol.items()}
    units = {name: table.columns[name].unit if name in table.columns else "" for name in names}
    # No symbol should read as the name of a column that was left out.
    others = [name for name in table.columns if name not in names and SYMBOL.fullmatch(name)]
    others = [name for name in others if not words.is_only(name, "clock")]
    variables = name_variables(
        [*names, *others], symbols, units | by_name(options.units), categories
    )
    return variables[: len(names)]


def described(variable: Variable) -> str:
    """The 0/1 inputs of one text column are described alike."""
    if category := variable.category:
        return f"{category.column} ({counted(len(category.known), 'label')})"
    stem = split_unit(variable.name)[0]
    symbol = "" if variable.symbol == stem else f"{variable.symbol} = "
    return f"{symbol}{stem} ({variable.unit})" if variable.unit else f"{symbol}{stem}"
