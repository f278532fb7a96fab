"""Small questions about the shape of an expression."""

from gaot_formulas.expression import Call, Expr, Number, mul


def is_call(node: Expr, *operators: str) -> bool:
    return isinstance(node, Call) and node.operator in operators


def operands(node: Expr, operator: str = "mul") -> tuple[Expr, ...]:
    """The arguments if the node is this operator, else the node alone."""
    return node.args if isinstance(node, Call) and node.operator == operator else (node,)


def weighted(term: Expr) -> tuple[float, Expr]:
    """A term's numeric factor, and the rest of it."""
    first, *rest = operands(term)
    return (first.value, mul(*rest)) if isinstance(first, Number) else (1.0, term)
