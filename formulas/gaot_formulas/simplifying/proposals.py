"""Which of sympy's rewrites to ask for, and about which part of a node."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple

import sympy
from sympy.simplify.fu import TR5, TR2i

from gaot_formulas.constants import significant_digits
from gaot_formulas.expression import Call, Expr, Number, node_count
from gaot_formulas.shapes import is_call, operands, weighted
from gaot_formulas.simplifying.sketch import whole_exponent

# Bounds on a polynomial that is multiplied out or factored.
_MAX_TERMS = 24
_MAX_DEGREE = 6
_MAX_UNKNOWNS = 4
_MAX_DIGITS = 3
_POLYNOMIAL = "/".join(["add mul whole number"] * 6)

# `force` skips sympy's doubts about signs, which the sketch settles with numbers.
_merged = partial(sympy.powsimp, force=True)
_one_logarithm = partial(sympy.logcombine, force=True)
_without_inner_power = partial(sympy.expand_log, force=True)


class Reach(IntEnum):
    """How far to go. Each reach also does what those below it do."""

    JOIN = 0  # Like terms, like factors, and powers of powers.
    FACTOR = 1  # Common factors, which can cost a tree a layer.
    EXPAND = 2  # Multiplying out, which can cost a proof; and what may change the domain.


class Proposal(NamedTuple):
    """Rewrite a sketch of these `levels`, of the node's arguments at `positions` or of all."""

    rewrite: Callable[[Any], Any]
    levels: str
    positions: Sequence[int] = ()


def proposals(node: Call, reach: Reach) -> Iterator[Proposal]:
    bold = reach is Reach.EXPAND
    operator, first, last = node.operator, node.args[0], node.args[-1]
    if operator == "add":
        rests = [frozenset(Counter(operands(weighted(term)[1])).items()) for term in node.args]
        for rest in (rest for rest, count in Counter(rests).items() if count > 1):
            alike = [k for k, other in enumerate(rests) if other == rest]
            yield Proposal(sympy.factor_terms, "add / mul", alike)
        if reach > Reach.JOIN:
            yield from _for_sums([operands(term) for term in node.args], bold)
        if bold and _is_small_polynomial(node):
            rewrites = (sympy.expand, sympy.factor, sympy.together)
            yield from (Proposal(rewrite, _POLYNOMIAL) for rewrite in rewrites)
    elif operator == "mul":
        yield from _for_products(node.args, bold)
    elif operator == "pow":
        is_growth = is_call(first, "exp") or isinstance(operands(first, "pow")[0], Number)
        if reach is Reach.JOIN and is_growth and last == Number(-1.0):
            return  # 96/8.2^x is a plain quotient.
        if first == Number(1.0) or last == Number(0.0) or is_call(first, "pow", "exp"):
            yield Proposal(_denested, "pow / pow exp")
        elif any(is_call(factor, "pow", "exp") for factor in operands(first)):
            yield Proposal(_denested, "pow / mul / pow exp")
        elif bold and isinstance(first, Number) and isinstance(operands(last)[0], Number):
            yield Proposal(_as_exponential, "pow")
    elif operator == "exp" and is_call(operands(first)[-1], "log"):
        yield Proposal(_denested, "exp / mul log / log")
    elif operator == "exp" and any(is_call(operands(t)[-1], "log") for t in operands(first, "add")):
        yield Proposal(_each_denested, "exp / add / mul log / log")
    elif operator == "log" and is_call(first, "exp", "pow"):
        yield Proposal(_without_inner_power, "log / exp pow")
    elif operator == "abs" and is_call(first, "exp", "abs"):
        yield Proposal(sympy.sympify, "abs / exp abs")
    elif operator in ("min", "max"):
        numbers = sum(isinstance(arg, Number) for arg in node.args)
        if numbers > 1 or any(is_call(arg, operator) for arg in node.args):
            yield Proposal(sympy.sympify, f"{operator} / {operator} number / number")


def _for_sums(terms: Sequence[Sequence[Expr]], bold: bool) -> Iterator[Proposal]:
    having: dict[Expr, list[int]] = defaultdict(list)
    for k, factors in enumerate(terms):
        for factor in dict.fromkeys(factors):
            having[factor].append(k)
    shared = [f for f, places in having.items() if len(places) > 1 and f != Number(-1.0)]
    for factor in sorted(shared, key=lambda f: (1 - len(having[f])) * node_count(f)):
        yield Proposal(sympy.factor_terms, "add / mul", having[factor])
    # a·(x + b) + c has a constant too many.
    weighted = {k: f[1] for k, f in enumerate(terms) if len(f) == 2 and isinstance(f[0], Number)}
    if bold and (sums := [k for k, rest in weighted.items() if is_call(rest, "add")]):
        yield Proposal(sympy.expand_mul, "add mul / mul add / add", sums)
    bare = {k: f[-1] for k, f in enumerate(terms) if f[:-1] in ((), (Number(-1.0),))}
    if bold and len(logs := [k for k, term in bare.items() if is_call(term, "log")]) > 1:
        yield Proposal(_one_logarithm, "add / mul log / log", logs)
    if len(waves := [k for k, term in bare.items() if _is_wave(term)]) > 1:
        yield Proposal(TR5, "add / whole / sin cos", waves)


def _for_products(factors: Sequence[Expr], bold: bool) -> Iterator[Proposal]:
    if factors[0] == Number(0.0):
        yield Proposal(sympy.sympify, "mul")
    alike: dict[object, list[int]] = defaultdict(list)
    for k, factor in enumerate(factors):
        base, *exponent = operands(factor, "pow")
        alike["exp" if is_call(factor, "exp") else base].append(k)
        if exponent and isinstance(base, Number):
            alike["exponent", *exponent].append(k)
        inner = (
            [operands(part, "pow")[0] for part in operands(base)] if is_call(base, "mul") else []
        )
        if again := [j for j, other in enumerate(factors) if operands(other, "pow")[0] in inner]:
            yield Proposal(_denested, "mul / pow / mul / pow", sorted([k, *again]))
        if bold and isinstance(factors[0], Number) and is_call(factor, "add"):
            yield Proposal(sympy.expand_mul, "mul / add", (0, k))
    yield from (Proposal(_merged, "mul / pow exp", same) for same in alike.values() if same[1:])
    if len(waves := [k for k, factor in enumerate(factors) if _is_wave(factor)]) > 1:
        yield Proposal(TR2i, "mul / whole sin cos / sin cos", waves)


def _denested(raised: Any) -> Any:
    positive, originals = sympy.posify(raised)
    return sympy.powdenest(_merged(sympy.expand_power_base(positive), combine="exp")).xreplace(
        originals
    )


def _each_denested(raised: Any) -> Any:
    """x^c·exp(u) for exp(c·ln x + u)."""
    return sympy.Mul(*map(_denested, sympy.Mul.make_args(sympy.expand_power_exp(raised))))


def _as_exponential(raised: Any) -> Any:
    return raised.rewrite(sympy.exp)


def _is_wave(node: Expr) -> bool:
    return is_call(operands(node, "pow")[0], "sin", "cos")


def _is_small_polynomial(total: Call) -> bool:
    """Whether it is within the bounds, with repeated unknowns and constants that could cancel."""
    leaves: list[Expr] = []
    count, degree = _extent(total, leaves)
    numbers = [leaf.value for leaf in leaves if isinstance(leaf, Number)]
    unknowns = Counter(leaf for leaf in leaves if not isinstance(leaf, Number))
    return (
        3 <= count <= _MAX_TERMS
        and 2 <= degree <= _MAX_DEGREE
        and len(unknowns) <= _MAX_UNKNOWNS
        and min(unknowns.values()) > 1
        and all(significant_digits(n) <= _MAX_DIGITS and 1e-6 < abs(n) < 1e6 for n in numbers)
    )


def _extent(node: Expr, leaves: list[Expr]) -> tuple[int, int]:
    """Bounds on the terms and the degree once multiplied out. It adds to `leaves`."""
    if isinstance(node, Call) and node.operator in ("add", "mul"):
        counts, degrees = zip(*(_extent(arg, leaves) for arg in node.args), strict=True)
        if node.operator == "add":
            return sum(counts), max(degrees)
        return min(math.prod(counts), _MAX_TERMS + 1), sum(degrees)
    if exponent := abs(whole_exponent(node)):
        count, degree = _extent(operands(node, "pow")[0], leaves)
        return min(math.comb(count + exponent - 1, exponent), _MAX_TERMS + 1), degree * exponent
    leaves.append(node)
    return 1, int(not isinstance(node, Number))
