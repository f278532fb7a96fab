"""Small questions about the shape of an expression."""

from collections.abc import Mapping

from gaot_formulas.expression import Call, Expr, Number, mul, node_count, walk


def is_call(node: Expr, *operators: str) -> bool:
    return isinstance(node, Call) and node.operator in operators


def operands(node: Expr, operator: str = "mul") -> tuple[Expr, ...]:
    """The arguments if the node is this operator, else the node alone."""
    return node.args if isinstance(node, Call) and node.operator == operator else (node,)


def weighted(term: Expr) -> tuple[float, Expr]:
    """A term's numeric factor, and the rest of it."""
    first, *rest = operands(term)
    return (first.value, mul(*rest)) if isinstance(first, Number) else (1.0, term)


def charged_nodes(node: Expr, step_sizes: Mapping[str, int] | None = None) -> int:
    """Nodes, with one more for each repeat, since k·x·x must become k·x², and W + W + 1 2·W + 1."""
    chains = (p.args for p in walk(node) if isinstance(p, Call) and p.operator in ("add", "mul"))
    return node_count(node, step_sizes) + sum(len(args) - len(set(args)) for args in chains)
