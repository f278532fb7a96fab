"""Writes an expression as genes, balancing its sums and products to save layers."""

import heapq
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from gaot.evolution.genes import CODES, CONSTANT, FIRST_INPUT, GENE_COUNT, LAYERS
from gaot.evolution.operation_tree import OperationTree
from gaot_formulas.expression import PI, Call, Expr, Number, Symbol, symbols_in
from gaot_formulas.shapes import operands, weighted


@dataclass(frozen=True)
class _Node:
    code: int
    children: tuple["_Node", ...] = ()
    constant: float = 1.0

    @property
    def layers(self) -> int:
        return 1 + max((child.layers for child in self.children), default=0)


def layers(expression: Expr) -> int:
    return _node(expression, sorted(symbols_in(expression))).layers


def encode(expression: Expr, symbols: Sequence[str], has_exp: bool = True) -> OperationTree | None:
    """The tree with this value, or None if it needs more than five layers.

    Unless the genes have `exp`, it is written as a power of e.
    """
    root = _node(expression, symbols)
    if not root.children:
        root = _Node(CODES["mul"], (root, _Node(CONSTANT)))
    if root.layers > LAYERS:
        return None
    genes, constants = [CONSTANT] * GENE_COUNT, [1.0] * GENE_COUNT
    pending = [(1, root)]
    while pending:
        position, node = pending.pop()
        if node.code == CODES["exp"] and not has_exp:
            node = _Node(CODES["pow"], (_Node(CONSTANT, constant=math.e), *node.children))
        genes[position - 1], constants[position - 1] = node.code, node.constant
        pending += enumerate(node.children, 2 * position)
    return OperationTree(genes, constants)


def weighted_terms(expression: Expr) -> list[tuple[float, Expr]]:
    """The terms of a sum, each as (weight, rest). A constant term has the rest 1."""
    return [weighted(term) for term in operands(expression, "add")]


def _node(expression: Expr, symbols: Sequence[str]) -> _Node:
    if isinstance(expression, Number):
        return _Node(CONSTANT, constant=expression.value)
    if expression == PI:
        return _Node(CONSTANT, constant=math.pi)
    if isinstance(expression, Symbol):
        return _Node(FIRST_INPUT + symbols.index(expression.name))
    assert isinstance(expression, Call)
    operator, args = expression.operator, expression.args
    if operator == "add":
        parts = [(w == -1, rest if w == -1 else w * rest) for w, rest in weighted_terms(expression)]
        return _chain([(flip, _node(part, symbols)) for flip, part in parts], "add", "sub", 0.0)
    if operator == "mul" or _divisor(expression):
        parts = [(bool(_divisor(f)), _divisor(f) or f) for f in operands(expression, "mul")]
        return _chain([(flip, _node(part, symbols)) for flip, part in parts], "mul", "div", 1.0)
    if operator in ("min", "max"):
        return _chain([(False, _node(arg, symbols)) for arg in args], operator, operator, 0.0)
    code = CODES["ln" if operator == "log" else operator]
    return _Node(code, tuple(_node(arg, symbols) for arg in args))


def _divisor(expression: Expr) -> Expr | None:
    base, *exponent = operands(expression, "pow")
    return base if exponent == [Number(-1.0)] else None


def _chain(parts: list[tuple[bool, _Node]], join: str, undo: str, neutral: float) -> _Node:
    """Joins the two shallowest parts again and again, as Huffman does. True marks one to undo."""
    if all(flipped for flipped, _ in parts):
        parts = [(False, _Node(CONSTANT, constant=neutral)), *parts]
    order = itertools.count()
    heap = sorted((node.layers, next(order), flipped, node) for flipped, node in parts)
    while len(heap) > 1:
        first, second = sorted((heapq.heappop(heap)[2:] for _ in range(2)), key=lambda p: p[0])
        node = _Node(CODES[join if first[0] == second[0] else undo], (first[1], second[1]))
        heapq.heappush(heap, (node.layers, next(order), first[0], node))
    return heap[0][3]
