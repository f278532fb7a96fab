"""What a user can say about a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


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
    zero: Sequence[str] = field(default=(), kw_only=True)
    unknown: Sequence[str] = field(default=(), kw_only=True)
    percents: Sequence[str] = field(default=(), kw_only=True)
    fractions: Sequence[str] = field(default=(), kw_only=True)


@dataclass(frozen=True)
class TableOptions(ReadOptions):
    """Also which columns to use.

    `include` adds columns that the default leaves out, and `categorical` adds columns of labels or
    codes as 0/1 inputs. `symbols` and `units` are by column name.
    """

    target: str | Sequence[str] | None = None
    inputs: Sequence[str] = ()
    include: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()
    group: str | Sequence[str] | None = None
    symbols: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    keep_suspects: bool = False
    weights: str | None = None
    uncertainty: str | None = None
