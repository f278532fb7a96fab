"""How far some columns explain another: the measure behind every choice that the values make.

Errors are left-one-out, so a column gains nothing merely by adding terms.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from gaot_formulas.arrays import Floats, Integers

_MOST_ROWS = 2000
_MOST_COLUMNS = 20
_NEIGHBOURS = 40
_FEWEST_ROWS = 6
# Below this share of the variance, what is left is rounding.
_EXACT = 1e-7


def sample(y: Floats) -> Integers:
    """Rows where `y` is known, few enough that a large table costs no more than a small one."""
    rows = np.flatnonzero(~np.isnan(y))
    if len(rows) > _MOST_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False))
    return rows


def nearest(name: str, names: Sequence[str]) -> list[str]:
    """The others among `names`; in a wide table, only the neighbours, to bound the work."""
    start = max(0, min(names.index(name) - _NEIGHBOURS // 2, len(names) - _NEIGHBOURS - 1))
    return [other for other in names[start : start + _NEIGHBOURS + 1] if other != name]


def unexplained(y: Floats, columns: Sequence[Floats], curved: bool = True) -> float:
    """The share of y's variance that the best of a few simple models leaves, from 0 to 1."""
    rows = sample(y)
    if len(rows) < _FEWEST_ROWS or not columns or np.ptp(y := _tamed(y[rows])) == 0:
        return 1.0
    X = np.column_stack([_tamed(column[rows]) for column in columns])
    X = X[:, np.ptp(X, axis=0) > 0]
    if X.shape[1] > (most := min(_MOST_COLUMNS, len(rows) // 2)):
        X = X[:, np.argsort(-np.abs(_standard(y) @ _standard(X)))[:most]]
    scales = [(X, y)]
    if y.min() > 0:
        scales.append((np.log(X, out=X.copy(), where=X.min(axis=0) > 0), np.log(y)))
    shares = [
        _left_out_error(terms, _standard(target))
        for inputs, target in scales
        for terms in _bases(_standard(inputs), curved)
    ]
    return max(min(1.0, *shares), _EXACT)


def explains(column: Floats, y: Floats, others: Sequence[Floats], below: float = 0.85) -> bool:
    """Whether `column` cuts what `others` leave of y to `below` of it, and by more than chance."""
    rows = sample(y)
    y, others = y[rows], [other[rows] for other in others]
    ratio = unexplained(y, [*others, column[rows]]) / unexplained(y, others)
    return ratio < min(below, chance(len(rows)))


def chance(rows: int) -> float:
    """A ratio of squared errors that an idle column seldom gets below."""
    return math.exp(-9 / max(rows, 1))


def likeness(first: Floats, second: Floats) -> float:
    """The size of the rank correlation, over the rows that have both."""
    rows = sample(first + second)
    ranks = pd.DataFrame({"a": first[rows], "b": second[rows]}).rank().to_numpy()
    if len(rows) < 3 or not np.ptp(ranks, axis=0).all():
        return 0.0
    return abs(float(np.corrcoef(ranks.T)[0, 1]))


def makes_up_a_total(column: Floats, others: Sequence[Floats]) -> bool:
    """Whether it only falls as the others rise, like the sand that fills up a cubic metre."""
    rows = sample(column)
    X = _standard(np.column_stack([_tamed(other[rows]) for other in others]))
    slopes = np.linalg.lstsq(X, _standard(_tamed(column[rows])), rcond=1e-3)[0]
    return bool(slopes.max() < -0.25 * slopes.min())


def steady_share(labels: Integers, columns: Sequence[Floats], below: float = 0.05) -> float:
    """The share of the columns that hardly vary among rows with one label. -1 is no label.

    `below` is the share of a column's variance that may remain among such rows.
    """
    steady = []
    for column in columns:
        known = (labels >= 0) & ~np.isnan(column)
        codes, values = pd.factorize(labels[known])[0], column[known]
        if len(values) < 2 or np.ptp(values) == 0:
            continue
        values, sizes = _standard(values), np.bincount(codes)
        within = np.sum((values - (np.bincount(codes, values) / sizes)[codes]) ** 2)
        steady.append(within < below * (len(values) - len(sizes)))
    return float(np.mean(steady)) if steady else 0.0


def _tamed(values: Floats) -> Floats:
    """With gaps filled and wild values pulled in, so that one typing error decides nothing."""
    known = values[~np.isnan(values)]
    if not len(known):
        return np.zeros(len(values))
    low, middle, high = np.quantile(known, [0.05, 0.5, 0.95], method="nearest")
    values = np.where(np.isnan(values), middle, values)
    reach = 2 * (high - low) or np.inf
    return np.asarray(np.clip(values, low - reach, high + reach))


def _standard(values: Floats) -> Floats:
    values = values / np.maximum(np.abs(values).max(axis=0), 1e-300)
    return np.asarray((values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-300))


def _bases(X: Floats, curved: bool) -> Iterator[Floats]:
    yield X
    rows, count = X.shape
    if curved and rows > 4 * count:
        yield np.c_[X, X**2]
    first, second = np.triu_indices(count)
    if curved and 1 < count <= 10 and rows > 2 * (count + len(first)):
        yield np.c_[X, X[:, first] * X[:, second]]


def _left_out_error(terms: Floats, y: Floats) -> float:
    terms = np.c_[np.ones(len(y)), terms]
    solver = np.linalg.solve(terms.T @ terms + 1e-6 * np.eye(terms.shape[1]), terms.T)
    leverage = np.einsum("ij,ji->i", terms, solver)
    errors = (y - terms @ (solver @ y)) / np.maximum(1 - leverage, 0.05)
    return float(np.mean(errors**2))
