"""From a table and the user's options to the inputs and target that a method fits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from gaot.tables.options import TableOptions
from gaot.tables.reading import open_table
from gaot.tables.reading.table import Table, counted, row_list
from gaot.tables.selecting.doubts import doubts
from gaot.tables.selecting.placeholders import without_placeholders
from gaot.tables.selecting.roles import (
    MOST_LABELS,
    ColumnRole,
    doubtful_inputs,
    evident_target,
    is_another_output,
    labels_of,
    why_no_input,
)
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.names.input_columns import indicator
from gaot_formulas.names.naming import SYMBOL, find_name, listing, matching_names, name_variables
from gaot_formulas.names.unit_names import split_unit
from gaot_formulas.variable import Category, Variable

_OUTPUT_REASON = "measured along with the target; --include uses it"


@dataclass(frozen=True)
class Measurements:
    """Complete rows of float columns. Every Series and DataFrame here is indexed like `X`.

    `X.attrs` has "symbols", "units", "categories" and "zero" (see `gaps.with_zeros`). `summary`
    says what was read, used and left out, and `name` is the file's name or the bundled name.

    groups: a number shared by the rows that are held out together; `grouping` says why they are.
    rows: each row's number in the file.
    labels: the table's own name for each row, such as TM-021, or "" where it has none.
    weights: how much each row's squared error counts, with a mean of 1.
    roles: what became of each of the table's columns, in their order.
    left_out: the values of the columns that are not used, as numbers or as text.
    """

    X: pd.DataFrame
    y: "pd.Series[float]"
    groups: "pd.Series[int] | None"
    summary: tuple[str, ...]
    name: str
    rows: "pd.Series[int] | None" = None
    labels: "pd.Series[str] | None" = None
    grouping: str = ""
    weights: "pd.Series[float] | None" = None
    roles: tuple[ColumnRole, ...] = ()
    left_out: pd.DataFrame = field(default_factory=pd.DataFrame)


def load_each_target(
    source: str | PathLike[str], options: TableOptions, min_rows: int = 5
) -> list[Measurements]:
    """Measurements for each target that is named. None of them is an input of another."""
    named = [options.target] if isinstance(options.target, str) else list(options.target or ())
    return [
        load_measurements(
            source,
            replace(options, target=one, ignore=[*options.ignore, *(n for n in named if n != one)]),
            min_rows,
        )
        for one in named
    ] or [load_measurements(source, replace(options, target=None), min_rows)]


def load_measurements(
    source: str | PathLike[str], options: TableOptions | None = None, min_rows: int = 5
) -> Measurements:
    """Reads a file or a bundled table and chooses its target, inputs and rows."""
    options = options or TableOptions()
    table = open_table(source, options)
    _check_enough_rows(table, len(table.rows), min_rows)
    if not options.missing:
        table = without_placeholders(table)
    table = table.with_text(_find_all(table, options.categorical))
    group = table.find(options.group) if options.group else None
    target, inputs, left_out = _choose_columns(table, options, group)
    table.check_numbers([*inputs, target])
    kept, row_note = _complete_rows(table, [*inputs, target], min_rows)

    values, categories = _input_values(table, inputs, kept)
    variables = [
        replace(variable, category=categories.get(variable.name))
        for variable in _variables(table, [*values, target], options)
    ]
    X = pd.DataFrame(values)
    y = pd.Series(table.columns[target].numbers[kept], name=target)
    X.attrs = y.attrs = {
        "symbols": {v.name: v.symbol for v in variables},
        "units": {v.name: v.unit for v in variables},
        "categories": categories,
    }
    summary = [
        *table.summary(),
        f"Target: {_described(variables[-1])}",
        f"Inputs: {listing(map(_described, variables[:-1]), 40)}",
        *_left_out_lines(left_out),
        row_note,
    ]
    if not options.inputs and (doubtful := doubtful_inputs(table, inputs, target)):
        summary.append(
            f"Check: {listing(doubtful, 8)} may be measured results too. A formula that needs a "
            "result as an input is of little use; --ignore leaves it out."
        )
    too_empty = [name for name, reason in left_out.items() if reason.startswith("empty in")]
    summary += doubts(table, [*inputs, *too_empty], target)
    groups = _group_numbers(table, group, kept) if group else None
    rows = pd.Series(table.rows[kept])
    return Measurements(X, y, groups, tuple(summary), Path(source).name, rows)


def _find_all(table: Table, texts: Iterable[str]) -> list[str]:
    """The columns in lists like "a,b", where a name may have commas of its own."""
    found = []
    for text in [texts] if isinstance(texts, str) else texts:
        parts = text.split(",")
        while parts:
            heads = ((end, ",".join(parts[:end]).strip()) for end in range(len(parts), 1, -1))
            end, name = next(
                ((end, head) for end, head in heads if matching_names(head, list(table.columns))),
                (1, parts[0].strip()),
            )
            found += [table.find(name)] if name else []
            parts = parts[end:]
    return list(dict.fromkeys(found))


def _choose_columns(
    table: Table, options: TableOptions, group: str | None
) -> tuple[str, list[str], dict[str, str]]:
    """The target, the inputs, and why each column that the user did not mention is left out."""
    named = _find_all(table, options.inputs)
    added = _find_all(table, options.include) + _find_all(table, options.categorical)
    asked = list(dict.fromkeys([*named, *added]))
    ignored = _find_all(table, options.ignore)
    reasons = {name: why_no_input(table, name) for name in table.columns if name not in asked}
    reasons |= dict.fromkeys(ignored, "ignored") | ({group: "groups the rows"} if group else {})
    if options.target is not None:
        target = table.find(options.target)
    elif table.grid is None:
        target = list(table.columns)[-1]
    else:
        free = [name for name, reason in reasons.items() if not reason]
        target = free[0] if named and len(free) == 1 else evident_target(table, free)
    if target in (*asked, *ignored, group):
        raise GaotError(f"{target!r} is the target, so it cannot be an input, a group or ignored.")
    if (column := table.columns[target]).is_text or not column.filled.any():
        held = f"text, such as {labels_of(column)[0][:40]!r}" if column.filled.any() else "nothing"
        raise GaotError(f"The target {target!r} holds {held}; a formula predicts numbers.")
    reasons.pop(target, None)
    if named:
        inputs = [name for name in asked if name not in ignored]
        reasons = {name: "not in --inputs" for name in reasons if name not in inputs}
    else:
        for name in reasons:
            if not reasons[name] and is_another_output(name, target):
                reasons[name] = _OUTPUT_REASON
        free = [name for name, reason in reasons.items() if not reason]
        reasons |= _copies(table, target, free)
        reasons |= _too_empty(table, [target, *asked], [n for n in free if not reasons[n]])
        inputs = [name for name in table.columns if name != target and not reasons.get(name)]
    left_out = {name: reason for name, reason in reasons.items() if reason and name not in inputs}
    if not inputs:
        why = " ".join(_left_out_lines(left_out))
        raise GaotError(
            f"No column is left to predict {target!r} from; use --inputs. {why}".strip()
        )
    return target, inputs, left_out


def _copies(table: Table, target: str, names: Sequence[str]) -> dict[str, str]:
    copies, by_start = {}, dict[bytes, str]()
    for name in (target, *names):
        numbers = table.columns[name].numbers
        first = by_start.setdefault(numbers[:1000].tobytes(), name)
        if first != name and np.array_equal(numbers, table.columns[first].numbers, equal_nan=True):
            copies[name] = f"the same as {first}"
    return copies


def _too_empty(table: Table, required: Sequence[str], optional: Sequence[str]) -> dict[str, str]:
    """The emptiest columns, for as long as they cost over a third of the rows."""
    usable = np.logical_and.reduce([table.columns[name].filled for name in required])
    gaps = {name: usable & ~table.columns[name].filled for name in optional}
    counts = {name: int(gap.sum()) for name, gap in gaps.items()}
    total, lost, reasons = int(usable.sum()), np.zeros(len(usable), bool), {}
    for name in sorted(optional, key=counts.__getitem__):
        with_it = lost | gaps[name]
        is_only_input = name == min(optional, key=counts.__getitem__) and len(required) == 1
        if 3 * with_it.sum() > total and 10 * counts[name] > total and not is_only_input:
            reasons[name] = f"empty in {counts[name]:,} of {total:,} rows; --include uses it"
        else:
            lost = with_it
    return reasons


def _complete_rows(table: Table, used: Sequence[str], min_rows: int) -> tuple[Flags, str]:
    gaps = {name: ~table.columns[name].filled for name in used}
    kept: Flags = ~np.logical_or.reduce(list(gaps.values()))
    count, note = int(kept.sum()), ""
    if not kept.all():
        counts = sorted(((int(gap.sum()), n) for n, gap in gaps.items()), key=lambda p: -p[0])
        where = listing((f"{name} {number:,}" for number, name in counts if number), 5)
        note = f" Dropped {row_list(table.rows[~kept])} for missing values ({where})."
    _check_enough_rows(table, count, min_rows, note)
    return kept, f"Rows: {count:,} of {len(kept):,} used.{note}"


def _check_enough_rows(table: Table, count: int, min_rows: int, note: str = "") -> None:
    if count < min_rows:
        raise GaotError(
            f"Too few rows: {table.description} has {counted(count, 'usable row')}, and at least "
            f"{min_rows} are needed.{note}"
        )


def _input_values(
    table: Table, inputs: Sequence[str], kept: Flags
) -> tuple[dict[str, Floats], dict[str, Category]]:
    """A column of labels gives a 0/1 input for each label but the commonest."""
    values, categories = {}, {}
    for name in inputs:
        column = table.columns[name] if kept.all() else table.columns[name].rows(kept)
        if not column.is_text:
            values[name] = column.numbers
            continue
        labels = labels_of(column)
        if not 2 <= len(labels) <= MOST_LABELS:
            raise GaotError(
                f"Column {name!r} has {counted(len(labels), 'different text')}, such as "
                f"{labels[0][:40]!r}; 0/1 inputs are made from 2 to {MOST_LABELS} labels."
            )
        for label in sorted(labels[1:]):
            category = Category(name, label, tuple(sorted(labels)))
            values[f"{name} = {label}"] = indicator(category, column.texts())
            categories[f"{name} = {label}"] = category
    return values, categories


def _variables(table: Table, names: Sequence[str], options: TableOptions) -> list[Variable]:
    def by_name(given: Mapping[str, str]) -> dict[str, str]:
        return {find_name(key, names, "column in use"): text for key, text in given.items()}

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
    variables = name_variables([*names, *others], symbols, units | by_name(options.units))
    return variables[: len(names)]


def _group_numbers(table: Table, group: str, kept: Flags) -> "pd.Series[int]":
    """A row with no group is a group of its own."""
    labels = pd.Series(table.columns[group].rows(kept).texts(), dtype=object).str.casefold()
    codes, distinct = pd.factorize(labels)
    alone = codes < 0
    codes[alone] = len(distinct) + np.arange(alone.sum())
    return pd.Series(codes, name=group)


def _described(variable: Variable) -> str:
    if category := variable.category:
        return f"{variable.symbol} = 1 if {category.column} is {category.value!r} else 0"
    stem = split_unit(variable.name)[0]
    symbol = "" if variable.symbol == stem else f"{variable.symbol} = "
    return f"{symbol}{stem} ({variable.unit})" if variable.unit else f"{symbol}{stem}"


def _left_out_lines(left_out: Mapping[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        by_reason.setdefault(reason, []).append(name)
    return [f"Left out: {listing(names, 8)} ({why})." for why, names in by_reason.items()]
