"""Linear regression that keeps only the columns that earn their place."""

import math
from typing import NamedTuple

import numpy as np

from gaot_formulas.arrays import Floats, Integers

# Errors below this share of the variance are rounding.
_EXACT = 1e-22


class SparseFit(NamedTuple):
    """`unexplained` is a share of the target's variance."""

    columns: Integers
    weights: Floats
    intercept: float
    unexplained: float

    def predict(self, features: Floats) -> Floats:
        return np.asarray(features[:, self.columns] @ self.weights + self.intercept)

    def left_out(self, features: Floats, target: Floats, weights: Floats | None = None) -> Floats:
        """What the same columns predict for each row of the fit, weighted by the other rows."""
        design = np.column_stack([np.ones(len(target)), features[:, self.columns]])
        basis = np.linalg.qr(design if weights is None else design * np.sqrt(weights)[:, None])[0]
        others_share = np.maximum(1 - np.einsum("ij,ij->i", basis, basis), 1e-12)
        return np.asarray(target - (target - self.predict(features)) / others_share)


@np.errstate(all="ignore")
def sparse_fit(
    features: Floats, target: Floats, weights: Floats | None = None, most: int = 20
) -> SparseFit:
    """Adds the best column again and again, and then drops the idlest, by Schwarz's criterion.

    Adding goes on past columns that gain nothing, since two may help only together.
    """
    rows = len(target)
    shares = np.ones(rows) if weights is None else weights
    table = np.column_stack([features, target])
    means = np.average(table, axis=0, weights=shares)
    table = (table - means) * np.sqrt(shares / shares.max())[:, None]
    sizes = np.linalg.norm(table, axis=0)
    table = np.nan_to_num(table / sizes, posinf=0.0, neginf=0.0)
    # Picking among many columns needs rows to spare, and trying all of a few hardly any.
    count = features.shape[1]
    chosen = _forward(table.copy(), min(most + 4, count if count + 2 <= rows else rows // 3))
    price = math.log(rows) + 2 * math.log(max(features.shape[1] / 8, 1))
    while chosen:
        inverse = np.linalg.pinv(table[:, chosen])
        fitted = inverse @ table[:, -1]
        error = float(np.sum((table[:, chosen] @ fitted - table[:, -1]) ** 2))
        costs = fitted**2 / np.sum(inverse**2, axis=1)
        evidence = (rows - len(chosen)) * math.log1p(costs.min() / (error + _EXACT))
        if len(chosen) <= most and evidence > price:
            fitted *= sizes[-1] / sizes[chosen]
            return SparseFit(np.array(chosen), fitted, means[-1] - means[chosen] @ fitted, error)
        del chosen[int(costs.argmin())]
    return SparseFit(np.zeros(0, dtype=np.int64), np.zeros(0), means[-1], 1.0)


def _forward(table: Floats, count: int) -> list[int]:
    """Columns in the order that they explain the last one. It overwrites `table`."""
    chosen: list[int] = []
    while len(chosen) < count:
        squares = np.einsum("ij,ij->j", table, table)
        is_new = squares[:-1] > 1e-14
        if not is_new.any() or squares[-1] < _EXACT:
            break
        best = int(np.argmax(np.where(is_new, (table[:, -1] @ table)[:-1] ** 2 / squares[:-1], -1)))
        chosen.append(best)
        table -= np.outer(table[:, best], table[:, best] @ table / squares[best])
    return chosen
