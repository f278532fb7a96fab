"""Small pruned networks from netexport, written as sums of trees with a step for each neuron."""

from dataclasses import replace

import numpy as np

from gaot.evolution import programs
from gaot.evolution.kernels import workspace as k
from gaot.evolution.problem import Problem
from gaot.evolution.programs import Code, Program, leaf
from gaot_formulas.arrays import Flags, Floats
from netexport.training.automatic import quick_network
from netexport.training.rows import Rows
from netexport.training.screening import promising_inputs

_MAX_ROWS, _MAX_INPUTS = 640, 25
# Over a narrower ratio than this, a logarithm is as good as a straight line.
_LEAST_RATIO = 3.0
# A few neurons cannot follow a target that goes this many weighted deviations from its mean.
_MAX_REACH = 1e3


def are_wide(X: Floats) -> Flags:
    """Which columns are positive, and span enough for their logarithm to be of use."""
    return np.asarray((X.min(axis=0) > 0) & (X.max(axis=0) > _LEAST_RATIO * X.min(axis=0)))


def networks_for(problem: Problem) -> "dict[str, Networks]":
    kinds = {name: Networks(problem, name == "logs") for name in ("inputs", "logs")}
    return {name: each for name, each in kinds.items() if each.is_useful}


class Networks:
    """Trains on a problem's columns or, `on_logarithms`, on the logarithms of the wide ones."""

    def __init__(self, problem: Problem, on_logarithms: bool) -> None:
        self.problem = problem
        columns, rows = problem.columns, slice(_MAX_ROWS)
        X, weights = problem.matrix[rows].copy(), problem.weights[rows]
        is_wide = np.array([c.low > 0 for c in columns]) & are_wide(X)
        is_log = is_wide & on_logarithms
        X[:, is_log] = np.log(X[:, is_log])
        means, deviations = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
        X, y = (X - means) / deviations, (problem.target[rows] - problem.mean) / problem.deviation
        required = problem.trends.required
        rises = np.array([bool(column.rises & required) for column in columns])
        falls = np.array([bool(column.falls & required) for column in columns])
        usable = np.flatnonzero(~(rises & falls))
        kept = usable[promising_inputs(X[:, usable], y, weights, _MAX_INPUTS)]
        is_tame = np.abs(y).max() < _MAX_REACH
        self.is_useful = bool(is_tame and (is_log[kept].any() if on_logarithms else len(kept)))
        self._means, self._deviations = means[kept], deviations[kept]
        self._leaves = [leaf(c, k.LOG) if is_log[c] else leaf(c) for c in kept.tolist()]
        trends = 1.0 * rises - falls
        sizes = np.array([c.size for c in columns]) + is_log
        censored = problem.censored[rows]
        limits = _limit(y[censored < 0], -np.inf), _limit(y[censored > 0], np.inf)
        self._rows = Rows(X[:, kept], y, weights, limits, trends[kept], sizes[kept])

    def train(
        self,
        neurons: int,
        size: float | None,
        seed: int,
        rows: Flags | None = None,
        looseness: float = 1.0,
    ) -> tuple[list[Program], float]:
        """The trees and the intercept of a network fitted to those `rows`, or to all.

        It is pruned to `size` nodes, or with None left whole.
        """
        fitted = self._rows if rows is None else self._rows[rows[:_MAX_ROWS]]
        fitted = replace(fitted, looseness=looseness)
        *hidden, output = quick_network(fitted, neurons, size, np.random.default_rng(seed))
        weights, intercept = output.weights[0], float(output.biases[0])
        if not hidden:
            parts, intercept = self._unscaled(weights, intercept)
            return [programs.tree(*part) for part in parts], intercept
        trees = []
        for row, bias, weight in zip(hidden[0].weights, hidden[0].biases, weights, strict=True):
            if weight and row.any():
                parts, shift = self._unscaled(row, bias)
                neuron = [*programs.weighted_sum(parts), (k.SHIFT, shift), (k.TANH, 1.0)]
                trees.append(programs.tree(neuron, weight))
        return trees, intercept

    def _unscaled(self, weights: Floats, bias: float) -> tuple[list[tuple[Code, float]], float]:
        weights = weights / self._deviations
        parts = [part for part in zip(self._leaves, weights.tolist(), strict=True) if part[1]]
        return parts, bias - float(weights @ self._means)


def _limit(at_bound: Floats, absent: float) -> float:
    """Under a correction the bound differs from row to row, and a network does without it."""
    return float(at_bound[0]) if len(at_bound) and np.ptp(at_bound) == 0 else absent
