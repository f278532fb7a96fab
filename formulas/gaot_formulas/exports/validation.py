"""The measurements that a workbook checks its formula against."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Validation:
    """`X` as `Formula.predict` takes it, and the measured `y`.

    `held_out` has a flag for each row, true where the formula was not fitted to it. With None,
    nothing is claimed about any row. `row_numbers` and `labels` are the table's own. `set_aside`
    has, for each row, why it was set aside, or nothing if it was kept. With `weights`, the errors
    are weighted.
    """

    X: Any
    y: Any
    held_out: Any = None
    row_numbers: Any = None
    labels: Any = None
    label_name: str = "Label"
    set_aside: Any = None
    weights: Any = None
