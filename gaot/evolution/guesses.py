"""First formulas from regressions: on the inputs, and on their logarithms."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from gaot.evolution import programs
from gaot.evolution.kernels import workspace as k
from gaot.evolution.problem import Problem
from gaot.evolution.programs import Code, Program, leaf
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.learning.selection import SparseFit, sparse_fit

_ROWS = 512
_BELIEVED, _CLEAN = 0.1, 1e-3
_FEW_INPUTS = 6
# Where a sum of products spans decades, each product rules some rows. Fits to the nearest third
# of the rows, from random starts, find them (Rousseeuw and Van Driessen's concentration steps).
_PARTIAL_FITS, _CONCENTRATIONS = 12, 6


class Guess(NamedTuple):
    """`steepness` is its largest exponent, if it explains the rows well enough to be believed."""

    trees: list[Program]
    steepness: float = 0.0


def linear_guess(problem: Problem, cap: int) -> Guess:
    fit = sparse_fit(problem.matrix, problem.target, problem.weights, cap // 3)
    return Guess([programs.tree(leaf(column)) for column in fit.columns])


class Logarithms:
    """Regressions of ln |target|, on the rows where it is not zero."""

    def __init__(self, problem: Problem) -> None:
        rows = np.flatnonzero(problem.target)[:_ROWS]
        self._problem, self._values = problem, problem.matrix[rows]
        self._target = problem.target[rows]
        self._y = np.log(np.abs(self._target))
        self._inputs = np.flatnonzero(self._values.all(axis=0)) if len(rows) > 3 else rows[:0]
        self._logs = np.log(np.abs(self._values[:, self._inputs]))

    def typical_sizes(self) -> Floats:
        """For every row, the size that a product of powers expects of the target."""
        fit = sparse_fit(self._logs, self._y)
        with np.errstate(all="ignore"):
            logs = np.log(np.abs(self._problem.matrix[:, self._inputs]))
            expected = np.nan_to_num(fit.predict(logs))
        return np.asarray(np.exp(expected.clip(self._y.min(), self._y.max())))

    def laws(self) -> Iterator[Guess]:
        """A product of powers, with simple and with fitted exponents; and with an exponential."""
        if not len(self._inputs):
            return
        fit = sparse_fit(self._logs, self._y, most=12)
        for is_simple in (True, False):
            if factors := self._powers(fit.columns, fit.weights, is_simple):
                yield Guess([_product(factors)], _steepness(fit))
        yield from self._exponential_law()

    def partial_laws(self, random: np.random.Generator) -> Iterator[Guess]:
        """Products that each hold for part of the rows: one at a time, and then summed."""
        rows, count = self._logs.shape
        if not 0 < 6 * count < rows or count > 12:
            return
        design = np.c_[self._logs - self._logs.mean(axis=0), np.ones(rows)]
        found: dict[tuple[tuple[int, float], ...], float] = {}
        for _ in range(_PARTIAL_FITS):
            # Rows at one end of a random direction, where one product is likely to rule.
            distances = design @ random.normal(size=count + 1)
            for _ in range(_CONCENTRATIONS):
                near = np.argsort(distances)[: rows // 3]
                weights = np.linalg.lstsq(design[near], self._y[near])[0]
                distances = np.abs(design @ weights - self._y)
            if factors := self._powers(range(count), weights[:-1], is_simple=True):
                found[tuple(programs.joined(factors, k.MULTIPLY))] = distances[near].mean()
        trees = [programs.tree(list(code)) for code in sorted(found, key=found.__getitem__)[:3]]
        yield from (Guess([tree]) for tree in trees)
        if len(trees) > 1:
            yield Guess(trees)

    def _exponential_law(self) -> Iterator[Guess]:
        """Arrhenius's law, decay and the bell curve are linear in 1/x, x and x²."""
        columns, count = self._problem.columns, len(self._inputs)
        options = [
            (index, power)
            for index, column in enumerate(columns)
            for power in (1.0, 2.0, -1.0)[: 2 + column.avoids_zero]
        ]
        with np.errstate(all="ignore"):
            features = np.column_stack([self._logs, *(self._values[:, c] ** p for c, p in options)])
        fit = sparse_fit(features, self._y, most=8)
        for each in fit, *self._with_one_exponential(features, [c for c, _ in options]):
            is_log = each.columns < count
            exponent = [
                (programs.fixed_power(leaf(options[f - count][0]), options[f - count][1]), weight)
                for f, weight in zip(each.columns[~is_log], each.weights[~is_log], strict=True)
            ]
            if exponent:
                factors = self._powers(each.columns[is_log], each.weights[is_log], is_simple=False)
                growth = [*programs.weighted_sum(exponent), (k.EXP, 1.0)]
                yield Guess([_product([*factors, growth])], _steepness(each, is_log))
        is_log = fit.columns < count
        if is_log.all() or fit.unexplained > _CLEAN:
            return
        powers = fit.columns[is_log], fit.weights[is_log]
        rest = self._y - self._logs[:, powers[0]] @ (np.round(2 * powers[1]) / 2)
        single = sparse_fit(features[:, count:], rest, most=1)
        # exp(r·u) is near (1 + r·u/p)^p, whose constant is hard to find from a random start.
        for (feature, rate), power in product(
            zip(*single[:2], strict=True), (-1.0, -0.5, 0.5, 1.0)
        ):
            u = programs.fixed_power(leaf(options[feature][0]), options[feature][1])
            base = [*u, *[(k.NEGATE, -1.0)] * int(rate * power < 0), (k.SHIFT, abs(power / rate))]
            binomial = programs.fixed_power(base, power)
            yield Guess([_product([*self._powers(*powers, is_simple=True), binomial])])

    def _with_one_exponential(self, features: Floats, owners: Sequence[int]) -> list[SparseFit]:
        """The best fit with a further feature in place of the logarithm of the input that owns it.

        Picking features one by one takes ln T before 1/T, and with few rows never recovers.
        """
        count, fits = len(self._inputs), []
        for extra, owner in enumerate(owners if count <= _FEW_INPUTS else (), count):
            columns = np.append(np.flatnonzero(self._inputs != owner), extra)
            fit = sparse_fit(features[:, columns], self._y)
            fits.append(fit._replace(columns=columns[fit.columns]))
        return sorted(fits, key=lambda fit: fit.unexplained * 2 ** len(fit.columns))[:1]

    def _powers(
        self, features: Sequence[int] | np.ndarray, exponents: Floats, is_simple: bool
    ) -> list[Code]:
        factors = []
        for feature, exponent in zip(features, exponents.tolist(), strict=True):
            index = int(self._inputs[feature])
            column = self._problem.columns[index]
            parts = 1 if column.low < 0 else 2
            simple = round(parts * exponent) / parts
            if exponent < 0 and not column.avoids_zero:
                continue
            if column.low >= 0 and not is_simple and abs(exponent - simple) > 0.01:
                factors += [[*leaf(index), (k.POWER, exponent)]] * (abs(exponent) > 0.05)
            elif simple:
                factors.append(programs.fixed_power(leaf(index), simple))
        return factors


def _steepness(fit: SparseFit, is_power: Flags | slice = slice(None)) -> float:
    return float(np.abs(fit.weights[is_power]).max(initial=1)) * (fit.unexplained < _BELIEVED)


def _product(factors: Sequence[Code]) -> Program:
    return programs.tree(programs.joined(factors, k.MULTIPLY))
