"""What a user can say about a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gaot.options import check


@dataclass(frozen=True)
class ReadOptions:
    """Where the table is in its file, and how it is spelled. `read_table` describes each."""

    sheet: str | int | None = None
    header_row: int | None = None
    cell_range: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    missing: Sequence[str | float] = ()
    transpose: bool = field(default=False, kw_only=True)
    date_order: str | None = field(default=None, kw_only=True)
    zero: Sequence[str] = field(default=(), kw_only=True)
    unknown: Sequence[str] = field(default=(), kw_only=True)
    percents: Sequence[str] = field(default=(), kw_only=True)
    fractions: Sequence[str] = field(default=(), kw_only=True)
    drop_rows: Sequence[int] = field(default=(), kw_only=True)
    where: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    symbols: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    units: Mapping[str, str] = field(default_factory=dict, kw_only=True)

    def __post_init__(self) -> None:
        check(vars(self))
        for name in {"drop_rows", "keep_rows"} & vars(self).keys():
            # One number, an array or a set, as a tuple that can be compared and saved.
            rows = () if (given := getattr(self, name)) is None else given
            rows = rows if hasattr(rows, "__iter__") else [rows]
            object.__setattr__(self, name, tuple(map(int, rows)))


@dataclass(frozen=True)
class TableOptions(ReadOptions):
    """Also which columns and rows to use. The manual's page of settings describes each."""

    target: str | Sequence[str] | None = None
    inputs: Sequence[str] = ()
    include: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()
    group: str | Sequence[str] | None = None
    keep_suspects: bool = False
    weights: str | None = None
    uncertainty: str | None = None
    keep_rows: Sequence[int] = field(default=(), kw_only=True)
    convert: Mapping[str, str] = field(default_factory=dict, kw_only=True)
