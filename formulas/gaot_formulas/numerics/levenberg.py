"""Levenberg–Marquardt, for kernels and for plain Python alike."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.numerics.jit import inlined, kernel

MAX_DAMPING = 1e10


@kernel
def solve_damped(
    normal: Floats, right: Floats, damping: float, factor: Floats, solution: Floats
) -> bool:
    """Solves (normal + damping·I)·solution = right by Cholesky; False if not positive definite.

    It reads the lower triangle of `normal`, as many rows as `solution` has, and fills `factor`.
    """
    count = len(solution)
    for i in range(count):
        for j in range(i + 1):
            total = normal[i, j]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            if j < i:
                factor[i, j] = total / factor[j, j]
            elif total + damping > 0.0:
                factor[i, i] = np.sqrt(total + damping)
            else:
                return False
        total = right[i]
        for k in range(i):
            total -= factor[i, k] * solution[k]
        solution[i] = total / factor[i, i]
    for i in range(count - 1, -1, -1):
        solution[i] /= factor[i, i]
        for k in range(i):
            solution[k] -= factor[i, k] * solution[i]
    return True


@inlined
def levenberg_marquardt(
    cost: Callable[[Any, Floats], float],
    linearise: Callable[[Any, Floats, Floats, Floats], float],
    problem: Any,
    parameters: Floats,
    work: Floats,
    steps: int,
    damping: float,
    tolerance: float,
) -> tuple[float, float]:
    """Lowers a sum of squares by changing `parameters` in place; returns (cost, damping).

    `cost(problem, p)` is the sum at p, or NaN where p is not allowed. `linearise(problem, p,
    normal, gradient)` returns it too, and fills JᵀJ and Jᵀe (e = predicted − measured). `work` is
    scratch of shape (2, P + 2, P) or larger. It stops after `steps` steps, after one that gains
    less than the share `tolerance`, or when the damping passes MAX_DAMPING. The damping rule is
    that of MATLAB's trainlm. With Python callbacks, call `levenberg_marquardt.py_func`.
    """
    count = len(parameters)
    normal, factor = work[0], work[1]
    gradient, step, trial = normal[-1, :count], factor[-1, :count], factor[-2, :count]
    best = np.inf
    for _ in range(steps):
        start = linearise(problem, parameters, normal, gradient)
        best = start
        while damping <= MAX_DAMPING:
            if solve_damped(normal, gradient, damping, factor, step):
                for k in range(count):
                    trial[k] = parameters[k] - step[k]
                reached = cost(problem, trial)
                if reached < start:
                    best = reached
                    for k in range(count):
                        parameters[k] = trial[k]
                    damping = max(damping * 0.1, 1e-20)
                    break
                if reached - start < tolerance * start * 0.01:
                    break  # Flat here: more damping would only repeat this.
            damping *= 10.0
        if not start - best > tolerance * start:
            break
    return best, damping
