"""What the default search learns from regressions before it evolves anything."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from gaot.evolution.guesses import Logarithms, linear_guess
from gaot.evolution.kernels.enclosure import MAX_EXPONENT
from gaot.evolution.problem import SIZE_WINDOW, Problem
from gaot.evolution.run import Run
from gaot_formulas import Formula
from gaot_formulas.constants import significant_digits
from gaot_formulas.expression import Expr, Number, Symbol, node_count, walk
from gaot_formulas.learning.losses import PROPORTIONAL
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.refitting import loss_on
from gaot_formulas.shapes import operands
from gaot_formulas.tape import constant_count, is_simple_exponent

# A target whose large values are this many times its small ones is searched for a law first.
_WIDE = 25.0
# The share by which a law may miss the typical row.
_CLOSE = 0.2
_MEASURED_DIGITS = 5
# In twice the log-likelihood, where a law is compared with what the search found.
_CONSTANT_CHARGE, _INPUT_CHARGE = 5.0, 1.5


class Opening:
    """`guesses` are sums of trees to start from, and `steepest` the largest exponent to allow.

    `has_a_law` says whether a regression on the logarithms explains the rows.
    For a wide target, `balanced` is the rows weighted so that small values count like large ones.
    """

    def __init__(self, run: Run, rows: TrainingData, problem: Problem, cap: int) -> None:
        self._frame, self._rows, self._problem = run.frame, rows, problem
        self._room = run.room
        logarithms = Logarithms(problem)
        laws = list(logarithms.laws())
        self._laws = [law.trees[0] for law in laws if run.grammar.allows(law.trees[0])]
        self.steepest = max([MAX_EXPONENT, *(math.ceil(law.steepness + 0.5) for law in laws)])
        self.has_a_law = any(law.steepness for law in laws)
        self.balanced: TrainingData | None = None
        if problem.spread > _WIDE and run.frame.base is None:
            laws += logarithms.partial_laws(np.random.default_rng(run.next_seed()))
            sizes = np.hypot(problem.target, logarithms.typical_sizes())
            sizes = (sizes / np.median(sizes)).clip(1 / SIZE_WINDOW)
            self.balanced = within_float32(replace(rows, weights=rows.weights / sizes**2))
        self.guesses = [guess.trees for guess in (linear_guess(problem, cap), *laws)]

    @cached_property
    def has_few_digits(self) -> bool:
        """Whether a sample of the results has too few to follow a law exactly."""
        return max(map(significant_digits, self._rows.y[:100].tolist())) <= _MEASURED_DIGITS

    @property
    def is_beyond_float32(self) -> bool:
        sizes = np.abs(self._frame.data.y)
        return self.balanced is not None and bool(0 < sizes.min() < sizes.max() / SIZE_WINDOW)

    @np.errstate(all="ignore")
    def close_laws(self) -> list[Expr]:
        """Those that follow the rows, each with its factor. No kernel has had to hold them."""
        laws = []
        for product in map(self._problem.expression, self._laws):
            ratios = self._problem.target / self._frame.quantity(product).predict(self._rows.X)
            factor = np.median(ratios)
            if np.median(np.abs(ratios / factor - 1)) < _CLOSE:
                laws.append(float(factor) * product)
        return laws

    def law_in_place_of(self, searched: Expr) -> Expr | None:
        """A close law, unless what the search found leads it by more than luck.

        Under errors in proportion a regression on the logarithms is the best fit of its form. The
        kernels add a constant term to it, and so prefer any rival that has a use for one.
        """
        frame, rows, count = self._frame, self._rows, len(self._rows.y)
        if frame.loss not in PROPORTIONAL or frame.base or not self.has_a_law:
            return None

        def surprise(evolved: Expr) -> float:
            formula = frame.formula(evolved)
            error = loss_on(formula, rows, frame.loss)
            return count * math.log(error + 1e-300) + _charge(formula, count)

        laws = [law for law in self.close_laws() if node_count(law) <= self._room]
        best = min([searched, *laws], key=surprise)
        return None if best is searched else best


def _charge(formula: Formula, rows: int) -> float:
    """Not by nodes, since exp(c/T) has twice those of T^c and is no freer."""
    nodes = list(walk(formula.result))
    exponents = (exponent for node in nodes for exponent in operands(node, "pow")[1:])
    # T^37 is no simple power.
    steep = sum(
        isinstance(e, Number) and abs(e.value) > MAX_EXPONENT and is_simple_exponent(e.value)
        for e in exponents
    )
    fitted, inputs = constant_count(formula) + steep, sum(isinstance(n, Symbol) for n in nodes)
    return _CONSTANT_CHARGE * fitted * rows / max(rows - fitted, 1) + _INPUT_CHARGE * inputs


def within_float32(rows: TrainingData) -> TrainingData:
    """Without the rows whose target is too large to be weighed beside the typical one."""
    sizes = np.abs(rows.y)
    kept = sizes <= SIZE_WINDOW * np.median(sizes[sizes > 0])
    return replace(rows, X=rows.X[kept], y=rows.y[kept], weights=rows.weights[kept])
