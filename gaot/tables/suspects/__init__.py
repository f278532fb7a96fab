"""Finds slipped decimal points, placeholders and gross errors, from the inputs and target alone."""

import numpy as np
import pandas as pd

from gaot.tables.suspects.codes import are_placeholders, looks_like_code
from gaot.tables.suspects.findings import Kind, Suspect, Suspects

__all__ = ["Kind", "Suspect", "Suspects", "are_placeholders", "find_suspects"]


def find_suspects(X: pd.DataFrame, y: "pd.Series[float]") -> Suspects:
    """X and y hold finite numbers. The result does not depend on the order of the rows."""
    found = []
    for name, column in [*X.items(), (y.name or "y", y)]:
        values = column.to_numpy(float)
        plain = values[~looks_like_code(values)]
        if len(plain) < 8:
            continue
        low, high = np.quantile(plain, [0.1, 0.9])
        slipped = (low > 0) & (high < 4 * low) & ((values > 4 * high) | (values < low / 4))
        slipped &= (values > 0) & ~looks_like_code(values)
        others = values[~slipped & ~looks_like_code(values)]
        coded = are_placeholders(values, others.min(), others.max())
        for row in np.flatnonzero(slipped | coded):
            kind: Kind = "placeholder" if coded[row] else "decimal point"
            reason = f"{name} {values[row]:g}; all others are {others.min():g} to {others.max():g}"
            found.append(Suspect(int(row), str(name), float(values[row]), kind, reason))
    return Suspects(tuple(sorted(found, key=lambda cell: cell.row)))
