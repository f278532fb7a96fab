"""From a table and the user's options to the inputs and target that a method fits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from gaot.tables.options import TableOptions
from gaot.tables.reading import Source, open_table
from gaot.tables.reading.table import Table
from gaot.tables.selecting.blocks import with_blocks_filled
from gaot.tables.selecting.choosing import Choice, choose_columns, is_switched_off
from gaot.tables.selecting.context import label_columns
from gaot.tables.selecting.converting import with_units_converted
from gaot.tables.selecting.dating import first_date
from gaot.tables.selecting.groups import evident_groups, given_groups, group_names, too_few_groups
from gaot.tables.selecting.identifiers import CODES
from gaot.tables.selecting.placeholders import without_placeholders
from gaot.tables.selecting.roles import ColumnRole
from gaot.tables.selecting.row_choice import chosen_rows
from gaot.tables.selecting.rows import check_enough_rows, complete_rows, row_labels, row_weights
from gaot.tables.selecting.variables import described, input_values, variables_of
from gaot_formulas.arguments import expect
from gaot_formulas.arrays import Flags, Integers
from gaot_formulas.errors import GaotError, ask, spell
from gaot_formulas.learning.grouping import Grouping
from gaot_formulas.names.input_columns import label_text
from gaot_formulas.names.naming import listing


@dataclass(frozen=True)
class Measurements:
    """Complete rows of float columns. Every Series and DataFrame here is indexed like `X`.

    `X.attrs` has "symbols", "units", "categories", "percentages" and "zero" (see `gaps`). `summary`
    says what was read, used and left out, and `name` is the file's name or the bundled name.

    groups: a number shared by the rows that are held out together; `grouping` says why they are.
    rows: each row's number in the file.
    labels: the table's own name for each row, such as TM-021, or "" where it has none.
    weights: how much each row's squared error counts, with a mean of 1.
    roles: what became of each of the table's columns, in their order.
    left_out: the values of the columns that are not used, as numbers or as text.
    group_names: by its number, what `group_columns` or the user call each group, where known.
    is_test: the rows that the user keeps for testing.
    dates: when each row was tested or made, NaT where it is not known, if the table has dates.
    label_columns: the text of each column of a few labels, input or not, with "" for none.
    dropped: by column, the numbers of the rows that the user dropped.
    options: those with which the table was read.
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
    keep_suspects: bool = False
    group_names: tuple[str, ...] = ()
    group_columns: tuple[str, ...] = ()
    is_test: Flags | None = None
    options: TableOptions | None = None
    dates: "pd.Series[pd.Timestamp] | None" = None
    label_columns: pd.DataFrame = field(default_factory=pd.DataFrame)
    dropped: dict[str, list[float]] = field(default_factory=dict)

    def taken(self, positions: Integers, index: "pd.Index[Any] | None" = None) -> "Measurements":
        """Those rows alone, under their own index or another."""
        index = self.X.index[positions] if index is None else index
        parts: dict[str, Any] = {
            name: part.iloc[positions].set_axis(index)
            for name, part in vars(self).items()
            if isinstance(part, pd.Series | pd.DataFrame) and len(part)
        }
        return replace(self, **parts)

    def grouped(self, labels: Any) -> "Measurements":
        """By a label for each row. A row with none is a group of its own."""
        given = pd.Series(labels)
        if len(given) != len(self.y):
            raise GaotError(f"There are {len(self.y)} rows but {len(given)} group labels.")
        codes, names = pd.factorize(given)
        alone = int((codes < 0).sum())
        codes[codes < 0] = len(names) + np.arange(alone)
        return replace(
            self,
            groups=pd.Series(codes, self.X.index, name=given.name),
            group_names=(*map(label_text, names.tolist()), *[""] * alone),
            group_columns=() if given.name is None else (str(given.name),),
            grouping="",
            summary=tuple(line for line in self.summary if line != self.grouping),
        )


def load_measurements(
    source: Source, options: TableOptions | None = None, min_rows: int = 5
) -> Measurements:
    """Reads a file or a bundled table and chooses its target, inputs and rows."""
    first, *others = load_each_target(source, options or TableOptions(), min_rows)
    if others:
        raise GaotError(
            f"This takes one target, not {len(others) + 1}: name one, as in "
            f"{spell('target', first.y.name)}.",
            "target",
        )
    return first


def load_each_target(
    source: Source, options: TableOptions, min_rows: int = 5
) -> list[Measurements]:
    """Measurements for each target that is named. None of them is an input of another."""
    expect("options", options, TableOptions, "a TableOptions")
    expect("min_rows", min_rows, Integral, "a whole number")
    table, stated = open_table(source, options), options
    if not is_switched_off([str(mark) for mark in options.missing]):
        table = without_placeholders(table)
    table, options = with_units_converted(table, options)
    targets = table.find_all(options.target or ())
    check_enough_rows(table, len(table.rows), min_rows)
    if len(targets) > 1 and options.uncertainty:
        raise GaotError(
            f"{spell('uncertainty')} belongs to one target; fit the targets one at a time.",
            "uncertainty",
        )
    table = with_blocks_filled(
        table, [*targets, *table.find_all([*options.zero, *options.unknown])]
    )
    table = table.with_text(table.find_all(options.categorical))
    rows = np.flatnonzero(np.isin(table.rows, options.drop_rows))
    dropped = {name: c.numbers[rows].tolist() for name, c in table.columns.items() if len(rows)}
    table = chosen_rows(table, options)
    named: Sequence[str | None] = targets or [None]
    choices = [choose_columns(table, options, target, targets) for target in named]
    ask(question for choice in choices for question in choice.questions)
    each = (_measurements(choice, options, min_rows) for choice in choices)
    return [replace(data, dropped=dropped, options=stated) for data in each]


def _measurements(choice: Choice, options: TableOptions, min_rows: int) -> Measurements:
    table, target, inputs = choice.table, choice.target, choice.named("input")
    weighing = choice.weighing
    used = [*inputs, target, *weighing]
    table.check_numbers(used)
    kept, row_notes = complete_rows(
        table, used, choice.named("weights"), choice.named("label"), min_rows
    )

    titled = {choice.titles.get(name, name): table.columns[name] for name in inputs}
    titled_table = replace(table, columns=titled | dict(table.columns))
    values, categories = input_values(titled_table, list(titled), kept)
    variables = variables_of(titled_table, [*values, target], categories, options)
    X = pd.DataFrame(values)
    y = pd.Series(table.columns[target].numbers[kept], name=target)
    X.attrs = y.attrs = {
        "symbols": {v.name: v.symbol for v in variables},
        "units": {v.name: v.unit for v in variables},
        "categories": categories,
        "percentages": [name for name in table.percentages if name in (*inputs, target)],
        "zero": {name: how for name, how in choice.zero.items() if name in inputs},
    }
    weights, weight_notes = None, list[str]()
    if weighing:
        weights, weight_notes = row_weights(
            table, weighing[0], target, kept, bool(options.uncertainty)
        )
    labels, first = label_columns(table, kept), first_date(choice.dated)
    grouping = _grouping(choice, options, kept, X, labels)
    named = choice.named("group")
    if not is_switched_off(options.group):
        named = table.find_all(options.group or ()) or named
    summary = [
        *table.summary(),
        f"Target: {described(variables[-1])}",
        f"Inputs: {listing(dict.fromkeys(map(described, variables[:-1])), 40)}",
        *choice.lines(of_inputs=False),
        *row_notes,
        *weight_notes,
        *(filter(None, [grouping.sentence]) if grouping else too_few_groups(X)),
        *choice.notes,
        *choice.lines(of_inputs=True),
    ]
    return Measurements(
        X,
        y,
        pd.Series(grouping.labels, name=", ".join(choice.named("group")) or None)
        if grouping
        else None,
        tuple(summary),
        table.name,
        rows=pd.Series(table.rows[kept]),
        labels=row_labels(table, choice.named("identifier", "group", "unused"), kept),
        grouping=grouping.sentence if grouping else "",
        weights=weights,
        roles=tuple(choice.roles.values()),
        left_out=_values(table, [name for name in table.columns if name not in used], kept),
        keep_suspects=options.keep_suspects,
        group_names=group_names(table, named, kept, grouping.labels) if grouping and named else (),
        group_columns=tuple(named),
        options=options,
        dates=pd.Series(choice.dated[first].dates[kept], name=first) if first else None,
        label_columns=labels,
    )


def _grouping(
    choice: Choice, options: TableOptions, kept: Flags, X: pd.DataFrame, labels: pd.DataFrame
) -> Grouping | None:
    if is_switched_off(options.group):
        # One group for each row, so that no later step looks for groups either.
        return Grouping(np.arange(len(X)), "")
    if options.group:
        return given_groups(choice.table, choice.table.find_all(options.group), kept)
    names = choice.named("identifier", "label", is_told=False)
    labels = labels[[name for name in choice.named("input", "label") if name in labels]]
    known = [name for name in names if choice.roles[name].reason == CODES]
    grouping, name = evident_groups(choice.table, names, kept, X, labels, known)
    choice.decide([ColumnRole(name, "group", "groups the rows")] if name else [])
    return grouping


def _values(table: Table, names: Sequence[str], kept: Flags) -> pd.DataFrame:
    columns = {name: table.columns[name].rows(kept) for name in names}
    values = {name: c.texts() if c.is_text else c.numbers for name, c in columns.items()}
    return pd.DataFrame(values, index=pd.RangeIndex(int(kept.sum())), copy=False)
