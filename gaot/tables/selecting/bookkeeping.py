"""Numbers that say which row this is, and nothing about the test: IDs, years and replicas."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gaot.tables import words
from gaot.tables.reading.table import Table
from gaot.tables.selecting.evidence import explains, sample, steady_share, unexplained
from gaot_formulas.arrays import Floats
from gaot_formulas.errors import Answer, Question
from gaot_formulas.learning.grouping import FEWEST_GROUPS, specimens

IDS = "row numbers or IDs"
_YEARS = "years that date the rows"
_REPLICAS = "counts repeated readings"


def suspected(table: Table, name: str) -> str:
    """What a column looks like on its own, before its bearing on the target is known."""
    column, text = table.columns[name], words.plain(name)
    values = column.numbers[~np.isnan(column.numbers)]
    if not len(values) or (values[:100] % 1).any() or (values % 1).any():
        return ""
    if values.min() >= 1850 and values.max() <= 2050:
        is_recent = values.min() >= 1950 and values.max() <= 2035 and (values % 5).any()
        if words.YEAR.search(name.casefold() + " " + text) or (is_recent and not column.unit):
            return _YEARS
    if column.unit:
        return ""
    if words.is_named_as_id(name):
        return IDS
    if words.REPLICA.fullmatch(text) and values.min() in (0, 1) and _is_dense(values):
        return _REPLICAS
    could_count = len(table.columns) > 2 and (
        table.positions[name] == _first(table) or len(values) >= 20
    )
    return IDS if could_count and not _is_stepped(table, name) and _counts_rows(values) else ""


def bookkeeping(
    table: Table, target: str, names: Sequence[str], given: Sequence[str]
) -> dict[str, str]:
    """The reason for each of `names` that is bookkeeping. `given` are inputs in any case."""
    looks = {name: reason for name in names if (reason := suspected(table, name))}
    plain = [name for name in (*given, *names) if name not in looks]
    looks |= _block_counters(table, [name for name in plain if name in names], plain)
    others = [table.columns[name].numbers for name in plain if name not in looks]
    return {
        name: reason
        for name, reason in looks.items()
        if not _is_a_quantity(table, name, reason, target, others)
    }


def _is_a_quantity(
    table: Table, name: str, reason: str, target: str, others: Sequence[Floats]
) -> bool:
    values, y = table.columns[name].numbers, table.columns[target].numbers
    is_named = words.is_named_as_id(name)
    if is_named and _is_dense(values[~np.isnan(values)]):
        return False
    if reason == _YEARS and (
        words.PUBLICATION.search(words.plain(name)) or _is_cited(table, values)
    ):
        return False
    if not others and not is_named:
        return True
    if not explains(values, y, others, below=0.8 if is_named else 0.6):
        return False
    if not (_is_sorted(y) and _is_rough(y)):
        return True
    # In a table that was sorted by its target, any counter follows the target.
    if unexplained(y, [*others, values]) < 0.3 * min(
        unexplained(y, [values]), unexplained(y, others)
    ):
        return True
    if is_named or reason != IDS or unexplained(y, others) < 0.3 or _skips(values):
        return False
    raise Question(
        f"{name!r} counts 1, 2, 3, … and {target!r} is in the same order. Is it a quantity, or "
        "the row number of a sorted table?",
        name,
        [
            Answer("it is a quantity", "include", [name]),
            Answer("it numbers the rows", "ignore", [name]),
        ],
    )


def _block_counters(table: Table, names: Sequence[str], inputs: Sequence[str]) -> dict[str, str]:
    """Columns that number the specimens (1, 1, 2, 2, …) or their readings (1, 2, 1, 2, …)."""
    found = {}
    numbers = {name: table.columns[name].numbers for name in inputs}
    counters = [
        name
        for name in names
        if not table.columns[name].unit
        and not _is_stepped(table, name)
        and np.isin(numbers[name][0], (0, 1))
        and not (numbers[name] % 1).any()
        and _is_dense(numbers[name])
    ]
    for name in counters:
        values, rest = numbers[name], [numbers[other] for other in inputs if other != name]
        is_blocks = values.max() >= FEWEST_GROUPS and (np.diff(values) >= 0).all()
        if is_blocks and len(rest) > 1 and steady_share(pd.factorize(values)[0], rest) >= 0.5:
            found[name] = IDS
        elif _only_takes_turns(values, rest):
            found[name] = _REPLICAS
    if readings := [name for name in counters if name not in found and numbers[name][0] == 1]:
        rest_names = [name for name in inputs if name not in found]
        head = np.column_stack([numbers[name][:20_000] for name in rest_names])
        _, varying = specimens(np.nan_to_num(head), [""] * len(rest_names)) or (None, [])
        found |= {rest_names[k]: _REPLICAS for k in varying if rest_names[k] in readings}
    return found


def _only_takes_turns(values: Floats, others: Sequence[Floats]) -> bool:
    """1, 2, 1, 2, … unless another input stands still meanwhile at one of a design's few levels."""
    turn = int(values.max())
    rounds, places = np.divmod(np.arange(len(values)), max(turn, 1))
    is_cyclic = 2 <= turn <= len(values) / 4 and (values == places + 1).all()
    if not is_cyclic or not others:
        return False
    factors = [other for other in others if len(pd.unique(other)) < FEWEST_GROUPS]
    return not steady_share(rounds, factors)


def _first(table: Table) -> int:
    return next(iter(table.positions.values()))


def _is_stepped(table: Table, name: str) -> bool:
    return bool(words.STEPPED.fullmatch(words.plain(name))) and table.header_row is not None


def _is_dense(values: Floats) -> bool:
    """Whether few whole numbers are skipped, as IDs skip few and sizes many."""
    return bool(len(pd.unique(values)) >= 0.8 * (np.ptp(values) + 1))


def _skips(values: Floats) -> bool:
    values = values[~np.isnan(values)]
    return bool(np.ptp(values) + 1 > len(values))


def _counts_rows(values: Floats) -> bool:
    if len(values) < 4 or np.ptp(values) > 1.25 * len(values):
        return False
    is_shuffled_count = values.min() in (0, 1) and not _skips(values)
    is_count = values.min() % 100 <= 2 and _is_sorted(values)
    return len(pd.unique(values)) == len(values) and bool(is_shuffled_count or is_count)


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _is_rough(y: Floats) -> bool:
    """Sorted measurements rise by uneven steps, and a law by steps like their neighbours."""
    steps = np.abs(np.diff(y[~np.isnan(y)]))
    return bool(np.median(np.abs(np.diff(steps))) > 0.5 * np.median(steps))


def _is_cited(table: Table, years: Floats) -> bool:
    """Whether a column of texts, such as "Moe (1961)", holds the same years."""
    rows = sample(years)[:50]
    return any(
        sum(f"{years[row]:.0f}" in column.word(row) for row in rows) > len(rows) / 2
        for column in table.columns.values()
        if column.is_text
    )
