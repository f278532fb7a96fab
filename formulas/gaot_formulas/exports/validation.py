"""The measurements that a workbook checks its formula against."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Validation:
    """`X` as `Formula.predict` takes it, and the measured `y`.

    `held_out` has a flag for each row, true where the formula was not fitted to it. With None,
    nothing is claimed about any row.
    """

    X: Any
    y: Any
    held_out: Any = None
