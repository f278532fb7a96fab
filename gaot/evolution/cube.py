"""A steep result as the cube of a sum, in which each term acts on all the others.

Where a result grows many times over, what changes it does so in proportion. A plain sum must repeat
the steep part in every term to say that, and under a power it need not. On a ship's resistance the
cube did better than the square or the exponential, and it keeps the sum's trends and bounds.
"""

import math
from dataclasses import replace

import numpy as np

from gaot.evolution.frame import Frame
from gaot.evolution.problem import Problem
from gaot.evolution.run import Run
from gaot.evolution.summed import Evolution
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.refitting import loss_on

_POWER = 3
# The largest result over the median one, and the most variance that may be unexplained.
_LEAST_STEEPNESS, _MOST_NOISE = 4.0, 0.05


def may_be_a_cube(run: Run, evolution: Evolution) -> bool:
    """Only where it is the size that holds a formula back."""
    if run.frame.base or "pow" not in run.grammar.genes or not evolution.population:
        return False
    best, target = evolution.population[0], evolution.problem.target
    is_steep = target.min() >= 0 and target.max() > _LEAST_STEEPNESS * np.median(target)
    is_close = best.error < math.log(_MOST_NOISE) and not best.is_clean
    return bool(is_steep and is_close and 2 * best.size > evolution.cap)


def under_a_cube(problem: Problem, unexplained: float) -> Problem:
    """The cube roots of the target, weighted so that their errors stand for its own."""
    # A row near zero has no slope to speak of until it is as far off as the others are.
    typical = problem.deviation * np.sqrt(unexplained * problem.weights.mean() / problem.weights)
    slopes = (np.abs(problem.target) + typical) ** (1 - 1 / _POWER)
    roots, weights = np.cbrt(problem.target), problem.weights * slopes**2
    return replace(problem, target=roots, weights=weights, power=_POWER)


def overtakes(cube: Evolution, plain: Evolution, frame: Frame, rows: TrainingData) -> bool:
    """By the real loss, since the two searches have different targets."""

    def standing(evolution: Evolution) -> float:
        formula = frame.formula(evolution.expression(evolution.population[0]))
        error = loss_on(formula, rows, frame.loss)
        return math.log(error + 1e-300) + evolution.costs.node * formula.size

    return bool(cube.population) and standing(cube) < standing(plain)
