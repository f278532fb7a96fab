"""Minimises under constraints with scipy's SLSQP, from many starts.

Every function takes a matrix with a row for each mix, so one call gives a whole Jacobian.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from gaot_formulas.arrays import Flags, Floats

Function = Callable[[Floats], Floats]

# In the units of `Constraint.slack`: how far inside the solver aims, so that it ends inside.
_MARGIN = 1e-8
_STEP = 1e-6
_STARTS = 10
_ROUNDING_TRIALS = 3000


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
    return np.asarray(_shortfall(constraints, mixes) == 0)


def _shortfall(constraints: Sequence[Constraint], mixes: Floats) -> Floats:
    return sum((c.shortfall(mixes) for c in constraints), np.zeros(len(mixes)))


class Search:
    """Over the box from `lows` to `highs`. Starts are chosen among `samples`."""

    def __init__(self, lows: Floats, highs: Floats, samples: Floats) -> None:
        self._lows, self._highs, self._samples = lows, highs, samples
        self._free = np.flatnonzero(highs > lows)
        self._widths = (highs - lows)[self._free]

    def shares(self, mixes: Floats) -> Floats:
        """The free inputs, from 0 to 1 over their ranges."""
        return (mixes - self._lows)[..., self._free] / self._widths

    def _mixes(self, shares: Floats) -> Floats:
        mixes = np.tile(self._lows, (len(shares), 1))
        mixes[:, self._free] += shares * self._widths
        return mixes.clip(self._lows, self._highs)

    def best(self, objective: Function, constraints: Sequence[Constraint]) -> Floats | None:
        """The mix with the least objective that meets the constraints, if any is found."""
        values = np.nan_to_num(objective(self._samples), nan=0.0)
        scale = float(values.std()) or 1.0
        starts = self._starts(values / scale, constraints)
        ends = [self._descend(lambda m: objective(m) / scale, constraints, s) for s in starts]
        mixes = np.vstack([self._mixes(np.array(ends)), self._mixes(starts)])
        mixes = mixes[holds(constraints, mixes)]
        return mixes[np.argmin(np.nan_to_num(objective(mixes), nan=np.inf))] if len(mixes) else None

    def _starts(self, values: Floats, constraints: Sequence[Constraint]) -> Floats:
        """The most promising sample, and then those of the better ones that lie farthest apart."""
        order = np.argsort(values + 30 * _shortfall(constraints, self._samples))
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

        result = minimize(
            lambda point: linearised(point)[0][0][0],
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
            options={"maxiter": 60, "ftol": 1e-9},
        )
        return np.asarray(np.nan_to_num(result.x).clip(0, 1))

    def rounded(
        self, mix: Floats, objective: Function, constraints: Sequence[Constraint], spans: Floats
    ) -> Floats:
        """The best mix nearby in amounts that can be weighed, which still meets the constraints.

        Amounts go in steps of about a thousandth of `spans`, or finer where they must.
        """
        rng = np.random.default_rng(0)
        reach = rng.choice([0.5, 1.0, 2.0, 4.0], (_ROUNDING_TRIALS, 1))
        moves = rng.uniform(-1, 1, (_ROUNDING_TRIALS, len(self._free))) * reach
        coarsest = np.floor(np.log10(spans[self._free] / 500))
        for finer in range(6):
            per_unit = 10.0 ** (finer - coarsest)
            trials = np.tile(mix, (_ROUNDING_TRIALS, 1))
            trials[:, self._free] = np.round(mix[self._free] * per_unit + moves) / per_unit
            trials = trials.clip(self._lows, self._highs)
            if len(trials := trials[holds(constraints, trials)]):
                nearness = np.abs(self.shares(trials) - self.shares(mix)).sum(axis=1)
                chosen = trials[np.lexsort((nearness, objective(trials)))[0]]
                return np.asarray(chosen + 0.0)
        return mix
