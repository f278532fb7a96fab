"""Yardsticks for how readable and sound a formula is. They share no code with the search."""

from dataclasses import replace

import numpy as np
import pandas as pd
import sympy

from gaot import Formula


def _unbounded(formula: Formula) -> Formula:
    return replace(formula, floor=None, ceiling=None)


def _is_curved(node: sympy.Expr) -> bool:
    return bool(node.args) and not (node.is_Add or node.is_Mul or (node.is_Pow and node.exp == -1))


def _nesting(node: sympy.Expr) -> int:
    return _is_curved(node) + max(map(_nesting, node.args), default=0)


def phi(formula: Formula) -> float:
    """The score that Virgolin et al. (2020) fitted to a survey, without the floor and ceiling."""
    tree = _unbounded(formula).to_sympy()
    nodes = list(sympy.preorder_traversal(tree))
    curved = sum(map(_is_curved, nodes))
    # A division is the product's operation, so the power of -1 is not one more.
    operations = curved + sum(len(n.args) - 1 for n in nodes if n.is_Add or n.is_Mul)
    return 79.1 - 0.2 * len(nodes) - 0.5 * operations - 3.4 * curved - 4.5 * _nesting(tree)


def turning_sweeps(formula: Formula, X: pd.DataFrame) -> float:
    """The share of sweeps, of each input from 40 rows, that change direction more than once."""
    rows, turns = X.sample(40, replace=len(X) < 40, random_state=0), []
    for name in X:
        swept = pd.DataFrame(np.repeat(rows.to_numpy(float), 30, axis=0), columns=X.columns)
        swept[name] = np.tile(np.linspace(X[name].min(), X[name].max(), 30), 40)
        for values in _unbounded(formula).predict(swept).reshape(40, 30):
            steps = np.diff(values)
            signs = np.sign(steps[np.abs(steps) > 1e-12 * np.abs(values).max()])
            turns.append(np.count_nonzero(np.diff(signs)) > 1)
    return float(np.mean(turns))


def wider(low: float, high: float) -> tuple[float, float]:
    """Positive ends moved out by a fifth of the logarithmic width."""
    factor = (high / low) ** 0.2 if low > 0 else 1.0
    return low / factor, high * factor


def log_uniform(low: float, high: float, rows: int, random: np.random.Generator) -> np.ndarray:
    if low <= 0:
        return random.uniform(low, high, rows)
    return np.exp(random.uniform(np.log(low), np.log(high), rows))


def fails_outside(formula: Formula, X: pd.DataFrame, y: pd.Series) -> bool:
    """Whether one of 5,000 points gives no value, or 0 or less for what was always positive."""
    random = np.random.default_rng(0)
    points = {name: log_uniform(*wider(X[name].min(), X[name].max()), 5000, random) for name in X}
    values = _unbounded(formula).predict(pd.DataFrame(points))
    return bool(not np.isfinite(values).all() or (y.min() > 0 and values.min() <= 0))
