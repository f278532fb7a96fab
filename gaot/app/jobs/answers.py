"""Which of the user's clicks apply to the table as it is now.

A role, unit or trend belongs to its column. While that column is absent or not in use, the answer
is kept but neither shown nor in force.
"""

from collections.abc import Sequence
from dataclasses import replace

from gaot.app.values import ROLES, TRENDS, Texts, keywords_of, pairs_in, table_keys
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
    if ends := "".join(texts.get("bounds", ())):
        kept["bounds"] = [":".join(end or "auto" for end in ends.split(":"))]
    return table, {key: typed for key, typed in kept.items() if typed}


def with_trends_of(each: Sequence[Measurements], names: dict[str, str], texts: Texts) -> Texts:
    """Only the trends of these results and their inputs. `names` has the file's name for each."""
    known: dict[str, str] = {}
    for data in each:
        for column in map(str, data.X):
            name, target = names.get(column, column), str(data.y.name)
            known[name] = column
            known[f"{names[target]}: {name}"] = f"{target}: {column}" if each[1:] else column
    trends = {key: [known[x] for x in texts.get(key, ()) if x in known] for key in TRENDS}
    return {key: typed for key, typed in (texts | trends).items() if typed}


def names_in_file(table: Table, data: Measurements) -> dict[str, str]:
    """By the name that a column has once its unit is converted."""
    return dict(zip((role.name for role in data.roles), table.columns, strict=True))
