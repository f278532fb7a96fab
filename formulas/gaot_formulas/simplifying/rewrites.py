"""The algebra behind `simplify`: identities that are tried from the leaves up."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from gaot_formulas.evaluation import evaluate
from gaot_formulas.expression import (
    Call,
    Expr,
    Number,
    Symbol,
    add,
    call,
    mul,
    node_count,
    power,
    symbols_in,
    walk,
)
from gaot_formulas.rounding.short_numbers import significant_digits, without_fuzz
from gaot_formulas.simplifying.polynomials import is_small_polynomial, polynomial_forms

# Parts of rewrites that are themselves rewritten, in one formula.
_BUDGET = 80
_SYMPY_CALLS = 4
# Rewrites of rewrites. A weight passed back and forth drifts in its last digit and never repeats.
_MAX_CHAIN = 4
# The search for common factors takes time quadratic in the number of terms.
_MAX_FACTORED_TERMS = 40


class Rewriter:
    """Shortens expressions. `bold` allows identities that may change where one is defined."""

    def __init__(self, bold: bool, max_digits: int) -> None:
        self._max_digits = max_digits
        self._bold = bold
        self._budget = _BUDGET
        self._sympy_calls = _SYMPY_CALLS
        self._done: dict[Expr, Expr] = {}

    def shortest(self, node: Expr, chain: int = 0) -> Expr:
        if not isinstance(node, Call) or (chain and self._budget <= 0):
            return node
        if (known := self._done.get(node)) is not None:
            return known
        self._budget -= chain > 0
        best = call(node.operator, *(self.shortest(arg, chain) for arg in node.args))
        # Entered first, so that two rewrites which undo each other cannot loop.
        self._done[node] = self._done[best] = best
        if isinstance(best, Call) and chain < _MAX_CHAIN:
            for candidate in list(self._candidates(best)):
                candidate = self.shortest(without_fuzz(candidate), chain + 1)
                if _length(candidate) < _length(best) and self._is_short(candidate):
                    best = candidate
        self._done[node] = self._done[best] = best
        return best

    def _is_short(self, node: Expr) -> bool:
        return self._max_digits >= 17 or longest_constant(node) <= self._max_digits

    def _candidates(self, node: Call) -> Iterator[Expr]:
        if not symbols_in(node):
            if math.isfinite(value := float(evaluate(node, {}))):
                yield Number(value)
        elif node.operator == "add":
            yield from self._sums(node.args)
        elif node.operator == "mul":
            yield from self._products(node)
        elif node.operator == "pow":
            yield from self._powers(*node.args)
        else:
            yield from self._functions(node)

    def _sums(self, terms: Sequence[Expr]) -> Iterator[Expr]:
        parts = [_weighted(term) for term in terms]
        if any(_is(rest, "add") for _, rest in parts):
            # a·(x + b) + c has a constant too many.
            yield add(
                *(_spread(w, rest) if _is(rest, "add") else mul(w, rest) for w, rest in parts)
            )
        if isinstance(terms[-1], Number) and any(_is(rest, "log") for _, rest in parts):
            yield add(*(_spread(weight, _without_inner_scale(rest)) for weight, rest in parts))
        if self._sympy_calls and is_small_polynomial(terms):
            self._sympy_calls -= 1
            yield from polynomial_forms(terms)
        weights: dict[frozenset[tuple[Expr, int]], tuple[float, Expr]] = {}
        for weight, rest in parts:
            key = frozenset(Counter(_args(rest, "mul")).items())
            earlier, first = weights.get(key, (0.0, rest))
            weights[key] = earlier + weight, first
        if len(weights) < len(parts):
            yield add(*(mul(w, rest) for w, rest in weights.values() if w or not self._bold))
        elif len(terms) <= _MAX_FACTORED_TERMS:
            yield from _factored(terms)

    def _products(self, node: Call) -> Iterator[Expr]:
        weight, rest = _weighted(node)
        if weight == 0 and self._bold:
            yield Number(0.0)
        factors = _args(rest, "mul")
        if not all(map(symbols_in, factors)):
            yield mul(weight, *(f if symbols_in(f) else float(evaluate(f, {})) for f in factors))
        exponents: dict[Expr, Expr] = {}
        for base, exponent in map(_raised, factors):
            exponents[base] = add(exponents[base], exponent) if base in exponents else exponent
        if len(exponents) < len(factors) and (self._bold or _whole_and_positive(factors)):
            yield mul(weight, *(power(base, exponent) for base, exponent in exponents.items()))
        if len(growths := [f for f in factors if _is(f, "exp")]) > 1:
            total = add(*(_args(growth, "exp")[0] for growth in growths))
            yield mul(weight, *(f for f in factors if f not in growths), call("exp", total))
        if weight == 1:
            return
        for k, factor in enumerate(factors):
            others = (*factors[:k], *factors[k + 1 :])
            if _is(factor, "add"):
                yield mul(_spread(weight, factor), *others)
            for scale, bare in _without_scale(factor):
                yield mul(weight * scale, *others[:k], bare, *others[k:])

    def _powers(self, base: Expr, exponent: Expr) -> Iterator[Expr]:
        if self._bold and (exponent == Number(0.0) or base == Number(1.0)):
            yield Number(1.0)
        if _is(base, "exp"):
            yield call("exp", mul(exponent, _args(base, "exp")[0]))
        if not isinstance(exponent, Number):
            weight, rest = _weighted(exponent)
            # c^(k·x) is (c^k)^x, unless that base would be unreadable.
            growth = math.log(base.value) if isinstance(base, Number) and base.value > 0 else 0.0
            if weight != 1 and 0.01 < abs(weight * growth) < 5:
                yield power(math.exp(weight * growth), rest)
            return
        inner_base, inner = _raised(base)
        if isinstance(inner, Number) and inner_base is not base:
            # (x²)^0.5 is not x.
            keeps_sign = inner.value % 2 != 0 or exponent.value.is_integer()
            if keeps_sign and (self._bold or (inner.value > 0 and inner.value.is_integer())):
                yield power(inner_base, inner.value * exponent.value)
        if _is(base, "mul") and (self._bold or exponent.value.is_integer()):
            weight, rest = _weighted(base)
            if (scale := _real_power(weight, exponent.value)) is not None:
                yield mul(scale, *(power(factor, exponent) for factor in _args(rest, "mul")))

    def _functions(self, node: Call) -> Iterator[Expr]:
        first = node.args[0]
        if node.operator in ("min", "max"):
            flat = [part for arg in node.args for part in _args(arg, node.operator)]
            numbers = [arg.value for arg in flat if isinstance(arg, Number)]
            kept: list[Expr] = (
                [Number((min if node.operator == "min" else max)(numbers))] if numbers else []
            )
            kept += dict.fromkeys(arg for arg in flat if not isinstance(arg, Number))
            yield call(node.operator, *kept) if len(kept) > 1 else kept[0]
        elif node.operator == "abs" and (_is(first, "abs") or _is(first, "exp")):
            yield first
        elif node.operator == "log" and _is(first, "exp"):
            yield _args(first, "exp")[0]
        elif node.operator == "log" and self._bold:
            base, exponent = _raised(first)
            if base is not first:
                yield mul(exponent, call("log", base))
        elif node.operator == "exp" and self._bold:
            weight, rest = _weighted(first)
            if _is(rest, "log"):
                yield power(_args(rest, "log")[0], weight)


def longest_constant(node: Expr) -> int:
    """The most significant digits of any constant; a third counts as one."""
    numbers = (abs(leaf.value) for leaf in walk(node) if isinstance(leaf, Number))
    return max((1 if n in (1 / 3, 2 / 3) else significant_digits(n) for n in numbers), default=0)


def _length(node: Expr) -> tuple[int, int]:
    """Nodes, and then mentions of symbols, so that x³ beats x·x·x."""
    nodes = list(walk(node))
    return len(nodes), sum(isinstance(part, Symbol) for part in nodes)


def _is(node: Expr, operator: str) -> bool:
    return isinstance(node, Call) and node.operator == operator


def _args(node: Expr, operator: str) -> tuple[Expr, ...]:
    """The arguments if the node is this operator, else the node alone."""
    return node.args if isinstance(node, Call) and node.operator == operator else (node,)


def _weighted(term: Expr) -> tuple[float, Expr]:
    """A term's numeric factor, and the rest of it."""
    first, *rest = _args(term, "mul")
    return (first.value, mul(*rest)) if isinstance(first, Number) else (1.0, term)


def _raised(factor: Expr) -> tuple[Expr, Expr]:
    if isinstance(factor, Call) and factor.operator == "pow":
        return factor.args[0], factor.args[1]
    return factor, Number(1.0)


def _whole_and_positive(factors: Sequence[Expr]) -> bool:
    """Whether every repeated base has such exponents, so that merging them keeps the domain."""
    counts = Counter(base for base, _ in map(_raised, factors))
    return all(
        isinstance(exponent, Number) and exponent.value > 0 and exponent.value.is_integer()
        for base, exponent in map(_raised, factors)
        if counts[base] > 1
    )


def _real_power(base: float, exponent: float) -> float | None:
    try:
        return math.pow(base, exponent) or None
    except (ArithmeticError, ValueError):
        return None


def _spread(weight: float, total: Expr) -> Expr:
    return add(*(mul(weight, term) for term in _args(total, "add")))


def _without_scale(factor: Expr) -> Iterator[tuple[float, Expr]]:
    """Ways to write a factor as a number times something that may have one constant fewer."""
    if _is(factor, "exp"):
        *terms, last = _args(_args(factor, "exp")[0], "add")
        if terms and isinstance(last, Number) and abs(last.value) < 30:
            yield math.exp(last.value), call("exp", add(*terms))
        return
    base, exponent = _raised(factor)
    if not isinstance(exponent, Number):
        return
    for weight, rest in map(_weighted, _args(base, "add")[:3]):
        scale = _real_power(weight, exponent.value)
        if weight not in (0, 1) and scale is not None and not isinstance(rest, Number):
            terms = [mul(w / weight, r) for w, r in map(_weighted, _args(base, "add"))]
            yield scale, power(add(*terms), exponent)


def _without_inner_scale(node: Expr) -> Expr:
    """ln(k·x + c) as ln(x + c/k) + ln k, whose last term can join the constant of a sum."""
    if _is(node, "log"):
        for scale, bare in _without_scale(_args(node, "log")[0]):
            if scale > 0:
                return call("log", bare) + math.log(scale)
    return node


def _factored(terms: Sequence[Expr]) -> Iterator[Expr]:
    """The sum with its most valuable common factor taken out of the terms that have it."""
    factors = [_args(term, "mul") for term in terms]
    counts = Counter(f for row in factors for f in dict.fromkeys(row) if f != Number(-1.0))
    repeated = [factor for factor, count in counts.items() if count > 1]
    if not repeated:
        return
    common = max(repeated, key=lambda factor: (counts[factor] - 1) * node_count(factor))
    inside, outside = [], []
    for term, row in zip(terms, factors, strict=True):
        if common in row:
            k = row.index(common)
            inside.append(mul(*row[:k], *row[k + 1 :]))
        else:
            outside.append(term)
    first = next(k for k, row in enumerate(factors) if common in row)
    yield add(*outside[:first], mul(common, add(*inside)), *outside[first:])
