"""The top of an expression, with unknowns for all below it: the only thing that sympy is shown.

sympy's time has no bound of its own, so a sketch has one on its size. Fitted constants are unknowns
too. They then stay out of sympy's arithmetic, and the same few sketches come up again and again.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import sympy

from gaot_formulas.evaluation import evaluate
from gaot_formulas.expression import Call, Expr, Number, Symbol, call, node_count, substitute
from gaot_formulas.shapes import operands
from gaot_formulas.symbolic import SYMPY_CLASSES

_MAX_NODES = 80
_OPERATOR_OF = {kind: operator for operator, kind in SYMPY_CLASSES.items()}


class Sketch:
    """`levels` names the kinds of node that are shown at each depth, as in "add / mul pow"."""

    def __init__(self, expression: Expr, levels: str) -> None:
        self._names: dict[Expr, str] = {}
        self._shape = self._drawn(expression, [level.split() for level in levels.split("/")])

    def _drawn(self, node: Expr, levels: list[list[str]]) -> Expr:
        shown = levels[0] if levels else []
        if isinstance(node, Number) and (node.value in (-1, 0, 1) or "number" in shown):
            return node
        if isinstance(node, Call) and "whole" in shown and whole_exponent(node):
            return Call("pow", (self._drawn(node.args[0], levels[1:]), node.args[1]))
        if isinstance(node, Call) and node.operator in shown:
            return Call(node.operator, tuple(self._drawn(arg, levels[1:]) for arg in node.args))
        return Symbol(self._names.setdefault(node, f"u{len(self._names):02}"))

    def rewritten(self, rewrite: Callable[[Any], Any], keep_domain: bool) -> Expr | None:
        """What sympy makes of it, if that holds for unknowns of either sign."""
        shape = _rewritten(self._shape, rewrite) if node_count(self._shape) <= _MAX_NODES else None
        if shape is None:
            return None
        values = {
            name: part.value if isinstance(part, Number) else row
            for (part, name), row in zip(self._names.items(), _trial_values(), strict=False)
        }
        old, new = np.broadcast_arrays(evaluate(self._shape, values), evaluate(shape, values))
        is_defined = np.isfinite(old)
        if keep_domain and (is_defined != np.isfinite(new)).any():
            return None
        old, new = old[is_defined], new[is_defined]
        if not (np.abs(new - old) <= 1e-9 * (np.abs(old) + 1)).all():
            return None
        return substitute(shape, {name: part for part, name in self._names.items()})


def whole_exponent(node: Expr) -> int:
    """The exponent of a small whole power, whose kind is "whole"; 0 for any other node."""
    exponent = operands(node, "pow")[1:]
    return next((n for n in (-2, -1, 2, 3, 4) if exponent == (Number(n),)), 0)


@cache
def _trial_values() -> Any:
    rng, shape = np.random.default_rng(0), (_MAX_NODES, 48)
    return rng.uniform(0.5, 2, shape) * rng.choice([-1, 0, 1], shape, p=[0.3, 0.1, 0.6])


@lru_cache(maxsize=4096)
def _rewritten(shape: Expr, rewrite: Callable[[Any], Any]) -> Expr | None:
    try:
        return _ours(rewrite(_theirs(shape)))
    except (KeyError, ValueError):  # An infinity, or a function that formulas do not have.
        return None


def _theirs(node: Expr) -> Any:
    if isinstance(node, Call):
        return SYMPY_CLASSES[node.operator](*map(_theirs, node.args))
    if isinstance(node, Number):
        return sympy.Rational(repr(node.value))
    assert isinstance(node, Symbol)
    return sympy.Symbol(node.name, real=True)


def _ours(node: Any) -> Expr:
    if node.is_Rational:
        return Number(float(node))
    if node.is_Symbol:
        return Symbol(node.name)
    args = node.args
    if node.is_Add or node.is_Mul:
        # Unknowns are numbered as they were written, which sympy's own order forgets.
        args = sorted(args, key=lambda arg: (arg.is_Add, sorted(s.name for s in arg.free_symbols)))
    return call(_OPERATOR_OF[type(node)], *map(_ours, args))
