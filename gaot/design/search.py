"""Minimises under constraints with scipy's SLSQP, from many starts.

Every function takes a matrix with a row for each mix, so one call gives a whole Jacobian.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from gaot_formulas.arrays import Flags, Floats

Function = Callable[[Floats], Floats]

# In the units of `Constraint.slack`: how far inside the solver aims, so that it ends inside.
_MARGIN = 1e-8
_STEP = 1e-6
_STARTS = 10
# Where nothing meets the constraints, SLSQP would spend hundreds on each start's line searches.
_MOST_POINTS = 110


@dataclass(frozen=True)
class Constraint:
    """`slack` has a column for each condition, of order 1 and not negative where it holds.

    If `is_equality`, it must be zero to within `tolerance`.
    """

    name: str
    slack: Function
    is_equality: bool = False
    tolerance: float = 1e-5

    def shortfall(self, mixes: Floats) -> Floats:
        slack = np.nan_to_num(self.slack(mixes), nan=-1e6)
        missing = np.abs(slack) - self.tolerance if self.is_equality else -slack
        return np.asarray(np.maximum(missing, 0.0).sum(axis=1))


def holds(constraints: Sequence[Constraint], mixes: Floats) -> Flags:
    return np.asarray(shortfall_of(constraints, mixes) == 0)


def shortfall_of(constraints: Sequence[Constraint], mixes: Floats) -> Floats:
    return sum((c.shortfall(mixes) for c in constraints), np.zeros(len(mixes)))


class Search:
    """Over the box from `lows` to `highs`. Starts are chosen among `samples`."""

    def __init__(self, lows: Floats, highs: Floats, samples: Floats) -> None:
        self.lows, self.highs, self._samples = lows, highs, samples
        self.free = np.flatnonzero(highs > lows)
        self._widths = (highs - lows)[self.free]

    def shares(self, mixes: Floats) -> Floats:
        """The free inputs, from 0 to 1 over their ranges."""
        return (mixes - self.lows)[..., self.free] / self._widths

    def _mixes(self, shares: Floats) -> Floats:
        mixes = np.tile(self.lows, (len(shares), 1))
        mixes[:, self.free] += shares * self._widths
        return mixes.clip(self.lows, self.highs)

    def best(self, objective: Function, constraints: Sequence[Constraint]) -> Floats | None:
        """The mix with the least objective that meets the constraints, if any is found."""
        values = np.nan_to_num(objective(self._samples), nan=0.0)
        scale = float(values.std()) or 1.0
        starts = self._starts(values / scale, constraints)
        ends = [self._descend(lambda m: objective(m) / scale, constraints, s) for s in starts]
        mixes = np.vstack([self._mixes(np.array(ends)), self._mixes(starts)])
        mixes = mixes[holds(constraints, mixes)]
        return mixes[np.argmin(np.nan_to_num(objective(mixes), nan=np.inf))] if len(mixes) else None

    def exists(self, constraints: Sequence[Constraint], guide: Function) -> bool:
        """Whether any mix meets the constraints. A sample that does spares the search."""
        return (
            bool(holds(constraints, self._samples).any())
            or self.best(guide, constraints) is not None
        )

    def nearest(self, mixes: Floats, constraints: Sequence[Constraint]) -> Floats:
        """For each mix, the nearest that meets the constraints, where one is found."""

        def distance_from(start: Floats) -> Function:
            return lambda others: ((self.shares(others) - start) ** 2).sum(axis=1)

        ends = [self._descend(distance_from(s), constraints, s) for s in self.shares(mixes)]
        found = self._mixes(np.array(ends))
        return found[holds(constraints, found)]

    def _starts(self, values: Floats, constraints: Sequence[Constraint]) -> Floats:
        """The most promising sample, and then those of the better ones that lie farthest apart."""
        order = np.argsort(values + 30 * shortfall_of(constraints, self._samples))
        pool = self.shares(self._samples[order[: len(order) // 8 + 1]])
        chosen, distances = [0], np.full(len(pool), np.inf)
        while len(chosen) < _STARTS:
            distances = np.minimum(distances, np.linalg.norm(pool - pool[chosen[-1]], axis=1))
            chosen.append(int(distances.argmax()))
        return pool[list(dict.fromkeys(chosen))]

    def _descend(
        self, objective: Function, constraints: Sequence[Constraint], start: Floats
    ) -> Floats:
        if not len(start):
            return start
        remembered: dict[bytes, list[tuple[Floats, Floats]]] = {}

        def linearised(point: Floats) -> list[tuple[Floats, Floats]]:
            """Values and Jacobians of the objective, the inequalities and the equalities."""
            if point.tobytes() not in remembered:
                inside = point.clip(0, 1)
                steps = np.where(inside > 0.5, -_STEP, _STEP)
                mixes = self._mixes(np.vstack([inside, inside + np.diag(steps)]))
                none = np.empty((len(mixes), 0))
                blocks = [
                    objective(mixes)[:, None],
                    np.hstack([none, *(c.slack(mixes) for c in constraints if not c.is_equality)])
                    - _MARGIN,
                    np.hstack([none, *(c.slack(mixes) for c in constraints if c.is_equality)]),
                ]
                blocks = [
                    np.nan_to_num(block, nan=-1e6, posinf=1e6, neginf=-1e6) for block in blocks
                ]
                remembered[point.tobytes()] = [(b[0], (b[1:] - b[0]).T / steps) for b in blocks]
            return remembered[point.tobytes()]

        points = [start]

        def value(point: Floats) -> float:
            if len(remembered) > _MOST_POINTS:
                raise StopIteration
            return float(linearised(point)[0][0][0])

        with suppress(StopIteration):
            result = minimize(
                value,
                start,
                jac=lambda point: linearised(point)[0][1][0].copy(),
                method="SLSQP",
                bounds=[(0.0, 1.0)] * len(start),
                constraints=[
                    {
                        "type": kind,
                        "fun": lambda p, k=k: linearised(p)[k][0],
                        "jac": lambda p, k=k: linearised(p)[k][1],
                    }
                    for k, kind in ((1, "ineq"), (2, "eq"))
                    if len(linearised(start)[k][0])
                ],
                callback=lambda point: points.append(point.copy()),
                options={"maxiter": 60, "ftol": 1e-9},
            )
            points.append(result.x)
        return np.asarray(np.nan_to_num(points[-1]).clip(0, 1))
