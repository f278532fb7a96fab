"""Expands and factors small polynomials with sympy.

sympy's time has no bound of its own, so only polynomials of bounded size reach it. It is not even
imported for fitted constants, which never cancel or factor.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from gaot_formulas.expression import Call, Expr, Number, add, mul, power
from gaot_formulas.rounding.short_numbers import significant_digits

_MAX_TERMS = 24
_MAX_DEGREE = 6
_MAX_UNKNOWNS = 4
_MAX_DIGITS = 3


def is_small_polynomial(terms: Sequence[Expr]) -> bool:
    """Whether the sum is within the bounds, and has the repeats that expanding or factoring needs.

    Its unknowns are its largest parts that are not sums, products or small whole powers.
    """
    leaves: list[Expr] = []
    count, degree = _extent(Call("add", tuple(terms)), leaves)
    numbers = [leaf.value for leaf in leaves if isinstance(leaf, Number)]
    unknowns = Counter(leaf for leaf in leaves if not isinstance(leaf, Number))
    return (
        3 <= count <= _MAX_TERMS
        and 2 <= degree <= _MAX_DEGREE
        and len(unknowns) <= _MAX_UNKNOWNS
        and min(unknowns.values()) > 1
        and all(significant_digits(n) <= _MAX_DIGITS and 1e-6 < abs(n) < 1e6 for n in numbers)
    )


def polynomial_forms(terms: Sequence[Expr]) -> Iterator[Expr]:
    """The sum multiplied out, and factored, in exact rational arithmetic."""
    import sympy

    unknowns: dict[Expr, Any] = {}

    def exact(node: Expr) -> Any:
        if isinstance(node, Number):
            return sympy.Rational(round(node.value * 10**9), 10**9)
        if isinstance(node, Call) and node.operator in ("add", "mul"):
            return (sympy.Add if node.operator == "add" else sympy.Mul)(*map(exact, node.args))
        if isinstance(node, Call) and (exponent := _whole_exponent(node)):
            return exact(node.args[0]) ** exponent
        return unknowns.setdefault(node, sympy.Symbol(f"u{len(unknowns)}"))

    def ours(node: Any) -> Expr:
        if node.is_Number:
            return Number(float(node))
        if node.is_Symbol:
            return next(part for part, symbol in unknowns.items() if symbol == node)
        args = [ours(arg) for arg in node.args]
        return power(*args) if node.is_Pow else (add if node.is_Add else mul)(*args)

    expanded = sympy.expand(sympy.Add(*map(exact, terms)))
    yield ours(expanded)
    yield ours(sympy.factor(expanded))


def _whole_exponent(node: Call) -> int:
    exponent = node.args[-1]
    if node.operator == "pow" and isinstance(exponent, Number) and exponent.value in (2, 3, 4):
        return int(exponent.value)
    return 0


def _extent(node: Expr, leaves: list[Expr]) -> tuple[int, int]:
    """Bounds on the terms and the degree once multiplied out. It adds to `leaves`."""
    if isinstance(node, Call) and node.operator in ("add", "mul"):
        counts, degrees = zip(*(_extent(arg, leaves) for arg in node.args), strict=True)
        if node.operator == "add":
            return sum(counts), max(degrees)
        return min(math.prod(counts), _MAX_TERMS + 1), sum(degrees)
    if isinstance(node, Call) and (exponent := _whole_exponent(node)):
        count, degree = _extent(node.args[0], leaves)
        return min(math.comb(count + exponent - 1, exponent), _MAX_TERMS + 1), degree * exponent
    leaves.append(node)
    return 1, int(not isinstance(node, Number))
