"""Shorter forms of a formula, by a fixed set of rewrites that each take bounded time.

A rewrite is kept only if it makes the expression shorter. The outcome is then checked against the
original at probe points, inside the input ranges and far outside them: it must have the same
value, and be undefined in the same places.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.formula import Formula
from gaot_formulas.intervals import is_finite, obeys_trends
from gaot_formulas.simplifying.rewrites import Rewriter, longest_constant
from gaot_formulas.tape import needed_steps

_PROBES = 48
_SHORT_DIGITS = 6


def simplify(formula: Formula, keep_short: bool = True) -> Formula:
    """The shortest form found with the same values, domain and proofs; never a larger one.

    Steps stay as they are named, and a network's layers keep their weighted sums. If
    `keep_short` and every constant is short, as after rounding, none is made much longer.
    """
    expressions = [formula.result, *(step.expression for step in formula.steps)]
    digits = max(map(longest_constant, expressions))
    max_digits = max(digits + 1, 3) if keep_short and digits <= _SHORT_DIGITS else 17
    for bold in (True, False):
        candidate = _rewritten(formula, Rewriter(bold, max_digits))
        if candidate == formula:
            break
        if candidate.size <= formula.size and _is_equivalent(candidate, formula):
            return candidate
    return formula


def _rewritten(formula: Formula, rewriter: Rewriter) -> Formula:
    steps = tuple(
        step if step.layer else replace(step, expression=rewriter.shortest(step.expression))
        for step in formula.steps
    )
    is_network = any(step.layer for step in steps)
    result = formula.result if is_network else rewriter.shortest(formula.result)
    try:
        return replace(formula, steps=needed_steps(steps, [result]), result=result)
    except ValueError:  # A constant overflowed.
        return formula


def _is_equivalent(candidate: Formula, formula: Formula) -> bool:
    points = _probe_points(formula)
    old, new = (replace(f, floor=None, ceiling=None).predict(points) for f in (formula, candidate))
    if (np.isnan(old) != np.isnan(new)).any():
        return False
    inside = old[:_PROBES][~np.isnan(old[:_PROBES])]
    scale = float(np.median(np.abs(inside))) if len(inside) else 0.0
    if (np.abs(new - old) > 1e-11 * (np.abs(old) + scale))[:_PROBES].any():
        return False
    return all(proof(candidate) or not proof(formula) for proof in _proofs(formula))


def _proofs(formula: Formula) -> list[Callable[[Formula], bool]]:
    return [is_finite, obeys_trends] if formula.trends else [is_finite]


def _probe_points(formula: Formula) -> Floats:
    """Points in the ranges, corners among them, and then points with inputs zero or negative."""
    shares, signs = _probe_pattern(len(formula.inputs))
    lows = np.array([0.5 if v.low is None else v.low for v in formula.inputs])
    highs = np.array(
        [low + 2 if v.high is None else v.high for v, low in zip(formula.inputs, lows, strict=True)]
    )
    inside = lows * (1 - shares) + highs * shares
    return np.vstack([inside, inside * signs])


@cache
def _probe_pattern(inputs: int) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(0)
    shares = np.clip(rng.uniform(-0.2, 1.2, (_PROBES, inputs)), 0, 1)
    # One input at a time, so that one undefined part does not hide another.
    signs = np.ones((_PROBES, inputs))
    for row in range(_PROBES if inputs else 0):
        signs[row, row // 2 % inputs] = -(row % 2)
    return shares, signs
