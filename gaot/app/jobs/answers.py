"""Which of the user's clicks apply to the table as it is now.

A role, unit or trend belongs to its column. While that column is absent or not in use, the answer
is kept but neither shown nor in force.
"""

from collections.abc import Sequence
from dataclasses import replace

from gaot.app.values import (
    BOUNDS_FOR,
    ROLES,
    TRENDS,
    Texts,
    bounds_in,
    keywords_of,
    pairs_in,
    table_keys,
)
from gaot.tables.options import TableOptions
from gaot.tables.reading import Table, open_table
from gaot.tables.selecting.measurements import Measurements


def options_of(texts: Texts) -> TableOptions:
    """A mistake in any other setting does not keep the table from being read."""
    own = {key: texts[key] for key in table_keys("fit") & texts.keys()}
    return TableOptions(**keywords_of("fit", own)[0])


def opened(source: str, texts: Texts) -> tuple[Table, Texts]:
    """The table, and the texts without those for columns that it lacks."""
    options = options_of(texts)
    table, kept = open_table(source, replace(options, units={}, convert={})), dict(texts)
    for key in ROLES:
        kept[key] = [name for name in texts.get(key, ()) if name in (*table.columns, "none")]
    for key in ("unit", "convert"):
        pairs = pairs_in(texts, key).items()
        kept[key] = [f"{name}={unit}" for name, unit in pairs if name in table.columns]
    return table, {key: typed for key, typed in kept.items() if typed}


def results_in(each: Sequence[Measurements]) -> list[str]:
    return [f"{data.y.name} in {data.y.attrs['units'][data.y.name]}" for data in each]


def for_results(each: Sequence[Measurements], table: Table, texts: Texts) -> Texts:
    """With only the bounds and trends of these results and their inputs."""
    # The file's name for each column, by the one that it has once its unit is converted.
    names = dict(zip((role.name for role in each[0].roles), table.columns, strict=True))
    ends = bounds_in(texts, results_in(each))
    bounds = [":".join(end or "auto" for end in ends.split(":"))] * bool(ends)
    known: dict[str, str] = {}
    for data in each:
        for column in map(str, data.X):
            name, target = names.get(column, column), str(data.y.name)
            known[name] = column
            known[f"{names[target]}: {name}"] = f"{target}: {column}" if each[1:] else column
    trends = {key: [known[x] for x in texts.get(key, ()) if x in known] for key in TRENDS}
    kept = texts | trends | {"bounds": bounds, BOUNDS_FOR: []}
    return {key: typed for key, typed in kept.items() if typed}
