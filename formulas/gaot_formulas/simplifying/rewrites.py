"""Shortens an expression from the leaves up, with the forms that sympy proposes for each node."""

import math
from collections import Counter
from collections.abc import Iterator

from gaot_formulas.constants import longest_constant, oddness, without_fuzz
from gaot_formulas.evaluation import evaluate
from gaot_formulas.expression import (
    PI,
    Call,
    Expr,
    Number,
    Symbol,
    add,
    call,
    mul,
    node_count,
    power,
    walk,
)
from gaot_formulas.shapes import charged_nodes, is_call, operands, weighted
from gaot_formulas.simplifying.proposals import Reach, proposals
from gaot_formulas.simplifying.sketch import Sketch

# The nodes of all the forms tried for one formula. Past it, only repeats are joined.
_BUDGET = 6000
# The most arguments that are rewritten together; the rest follow in the next round.
_MAX_PARTS = 16
# Rewrites of rewrites. A weight passed back and forth drifts in its last digit and never repeats.
_MAX_CHAIN = 3


class Rewriter:
    """With `keep_references`, the 200 of a·(W/200)^b stays unless `a` is no odder for taking it."""

    def __init__(self, reach: Reach, max_digits: int, keep_references: bool) -> None:
        self._reach, self._max_digits, self._keep_references = reach, max_digits, keep_references
        self._budget = _BUDGET
        self._done: dict[Expr, Expr] = {}
        self._orders: dict[object, Expr] = {}

    def shortest(self, node: Expr, chain: int = 0) -> Expr:
        if not isinstance(node, Call) or node == PI:
            return node
        if (known := self._done.get(node)) is not None:
            return known
        if self._keep_references and _is_shifted_growth(node):
            return node
        # The 180 of x·pi/180 stays in sight.
        kept = [arg for arg in node.args if PI in node.args and _is_arithmetic(arg)]
        args = (arg if arg in kept else self.shortest(arg, chain) for arg in node.args)
        best = call(node.operator, *args)
        if isinstance(best, Call) and best.operator in ("add", "mul"):
            # y + x is written as an earlier x + y was, so that the two are seen to be equal.
            key = best.operator, frozenset(Counter(best.args).items())
            best = self._orders.setdefault(key, best)
        # Entered first, so that two rewrites which undo each other cannot loop.
        self._done[node] = self._done[best] = best
        while chain < _MAX_CHAIN and (shorter := self._shorter(best, chain)):
            best = self._done[shorter] = shorter
        self._done[node] = best
        return best

    def _shorter(self, node: Expr, chain: int) -> Expr | None:
        for candidate in filter(None, self._candidates(node)):
            self._budget -= node_count(candidate) + 10
            if self._budget < 0 and self._reach > Reach.JOIN:
                self._reach = Reach.JOIN
                return self._shorter(node, chain)
            candidate = self.shortest(without_fuzz(candidate), chain + 1)
            is_short = self._max_digits >= 17 or longest_constant(candidate) <= self._max_digits
            if is_short and _length(candidate) < _length(node):
                return candidate
        return None

    def _candidates(self, node: Expr) -> Iterator[Expr | None]:
        if not isinstance(node, Call) or node == PI:
            return
        may_fold = self._reach > Reach.JOIN
        if _is_arithmetic(node):
            yield _folded(node) if may_fold else None
            return
        is_product = node.operator == "mul" and PI not in node.args
        if may_fold and is_product and any(map(_folded, node.args)):
            yield mul(*(_folded(factor) or factor for factor in node.args))
        for rewrite, levels, positions in proposals(node, self._reach):
            places = positions[:_MAX_PARTS] or range(len(node.args))
            chosen = [node.args[k] for k in places]
            part = Call(node.operator, tuple(chosen)) if chosen[1:] or not positions else chosen[0]
            new = Sketch(part, levels).rewritten(rewrite, self._reach < Reach.EXPAND)
            if new is not None and positions:
                others = [arg for k, arg in enumerate(node.args) if k not in places]
                new = call(node.operator, *others[: places[0]], new, *others[places[0] :])
            yield new
        if may_fold:
            yield from self._with_constants_joined(node)

    def _with_constants_joined(self, node: Call) -> Iterator[Expr]:
        """6/(2·x + 4) as 3/(x + 2). sympy takes out only factors common to every term."""
        weight, rest = weighted(node)
        factors = operands(rest)
        for k, factor in enumerate(factors if weight != 1 else ()):
            for scale, bare in _without_scale(factor):
                if not self._keep_references or oddness(weight * scale) <= oddness(weight):
                    yield mul(weight * scale, *factors[:k], bare, *factors[k + 1 :])
        # ln(k·x + c) is ln(x + c/k) + ln k, whose last term can join the constant of a sum.
        has_constant = node.operator == "add" and isinstance(node.args[-1], Number)
        for k, (weight, rest) in enumerate(map(weighted, node.args if has_constant else ())):
            inside = operands(rest, "log")[0]
            for scale, bare in _without_scale(inside) if inside is not rest else ():
                if scale > 0:
                    terms = weight * call("log", bare), weight * math.log(scale)
                    yield add(*node.args[:k], *terms, *node.args[k + 1 :])


def _length(node: Expr) -> tuple[int, int, int, int]:
    """Nodes; then mentions of symbols, so that 2·W beats W + W; then powers; then minus signs."""
    nodes = list(walk(node))
    return (
        charged_nodes(node),
        sum(isinstance(part, Symbol) for part in nodes),
        sum(is_call(part, "pow", "exp") for part in nodes),
        sum(weighted(part)[0] < 0 for part in nodes if isinstance(part, Call)),
    )


def _is_shifted_growth(node: Call) -> bool:
    """Whether it is like exp(-(W - 200)/25 + S/90), with nothing else to simplify."""
    rests = [operands(weighted(term)[1], "add") for term in operands(node.args[0], "add")]
    shapes = {tuple(map(type, rest)) for rest in rests}
    is_plain = shapes - {(Symbol,)} == {(Symbol, Number)}
    return node.operator == "exp" and is_plain and len({rest[0] for rest in rests}) == len(rests)


def _is_arithmetic(node: Expr) -> bool:
    """Whether it is an operation on numbers alone; pi is not one."""
    return isinstance(node, Call) and all(
        isinstance(part, Number) or (isinstance(part, Call) and part.args) for part in walk(node)
    )


def _folded(node: Expr) -> Expr | None:
    value = float(evaluate(node, {})) if _is_arithmetic(node) else math.nan
    return Number(value) if math.isfinite(value) else None


def _without_scale(factor: Expr) -> Iterator[tuple[float, Expr]]:
    """Ways to write a factor as a number times something that may have one constant fewer."""
    if is_call(factor, "exp"):
        parts = map(weighted, operands(operands(factor, "exp")[0], "add"))
        spread = add(*(w * term for w, rest in parts for term in operands(rest, "add")))
        *terms, last = operands(spread, "add")
        if terms and isinstance(last, Number) and abs(last.value) < 30:
            yield math.exp(last.value), call("exp", add(*terms))
        return
    base, exponent, *_ = *operands(factor, "pow"), Number(1.0)
    terms_of_base = [weighted(term) for term in operands(base, "add")]
    for weight, rest in terms_of_base[:3] if isinstance(exponent, Number) else ():
        scale = _folded(Call("pow", (Number(weight), exponent))) if weight not in (0, 1) else None
        if isinstance(scale, Number) and scale.value and not isinstance(rest, Number):
            # b - a, and not -a + b.
            ordered = sorted(terms_of_base, key=lambda term: term[0] / weight < 0)
            ordered = ordered if terms_of_base[0][0] / weight < 0 else terms_of_base
            yield scale.value, power(add(*(mul(w / weight, r) for w, r in ordered)), exponent)
