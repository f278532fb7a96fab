"""Simple exponents, and no constant term, wherever the rows cannot tell them from the fitted ones.

Laws often have such values exactly, so each is worth some misfit: the more, the more closely the
rows pin the constant down. Misfits here are in twice the log-likelihood.
"""

import math
from collections.abc import Collection, Iterator

import numpy as np

from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.refitting.least_squares import Objective, Problem
from gaot_formulas.rounding.plan import Plan
from gaot_formulas.tape import Constant

ALL_ROLES = ("exponent", "offset", "weight")
_DENOMINATORS = (1, 2, 3, 10)
# Exponents known to within this are worth more as simple ones.
_SHARP = 0.1
_STEPS, _TOLERANCE = 12, 1e-4


def simple_constants(
    problem: Problem, objective: Objective, free: Flags, misfit: float, roles: Collection[str]
) -> tuple[Floats, Flags]:
    """The fitted constants, and which are still free. `misfit` is the loss that counts as 1."""

    def fitted(start: Floats, free: Flags) -> tuple[Floats, float]:
        constants = problem.minimise(objective, start, free, _STEPS, _TOLERANCE)
        if not problem.is_safe(constants):
            constants = problem.minimise(objective, start, free, _STEPS // 2, _TOLERANCE, True)
        loss = objective.value(problem.predict(constants)) / misfit
        return constants, loss if problem.is_safe(constants) else math.inf

    constants, loss = fitted(problem.start, free)
    refused: set[tuple[int, float]] = set()
    while True:
        curvature, slope = problem.quadratic(objective, constants)
        if not np.isfinite(curvature).all():
            return constants, free
        plan = Plan(constants, free, curvature, slope, np.zeros(len(free)))
        sharpness = np.array(plan.prices()[0]) / misfit
        options = [
            (sharpness[k] * (value - constants[k]) ** 2 - worth, worth, k, value)
            for k in np.flatnonzero(free).tolist()
            for value, worth in _options(problem.tape.constants[k], constants[k], sharpness[k])
            if (k, value) not in refused and problem.tape.constants[k].role in roles
        ]
        if not options or min(options)[0] > 0:
            return constants, free
        _, worth, position, value = min(options)
        plan.fix(position, value, 0.0)
        # Far from the fit, the plan's straight line can lead out of the domain.
        starts = plan.constants, np.where(plan.free, constants, plan.constants)
        start = min(starts, key=lambda each: objective.value(problem.predict(each)))
        simpler, reached = fitted(start, plan.free)
        if reached <= loss + worth:
            constants, loss, free = simpler, reached, plan.free
        else:
            refused.add((position, value))


def _options(constant: Constant, value: float, sharpness: float) -> Iterator[tuple[float, float]]:
    """Simple values, each with the misfit that it is worth. `sharpness` is 1 ÷ its variance."""
    if constant.role == "exponent":
        worth = 2 + 2 * math.log1p(_SHARP * math.sqrt(sharpness))
        for parts in _DENOMINATORS:
            nearest = math.copysign(max(round(abs(value) * parts), 1) / parts, value)
            yield nearest, worth / math.sqrt(parts)
    elif constant.role == "offset" and constant.linear:
        yield 0.0, 6.0
    elif (
        constant.role == "weight"
        and not constant.linear
        and abs(math.log(abs(value) + 1e-300)) < 0.3
    ):
        yield math.copysign(1, value), 2.0
