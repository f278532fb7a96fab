"""The values that a constant might be rounded to, most welcome first."""

import math
from collections.abc import Iterator

from gaot_formulas.expression import Expr, Number, map_leaves
from gaot_formulas.tape import Role


def significant_digits(value: float) -> int:
    """Of the shortest decimal that reads back as `value`: 1 for 3000 and for 0.003."""
    return len(repr(abs(value)).partition("e")[0].replace(".", "").strip("0"))


def without_fuzz(expression: Expr) -> Expr:
    """With 2.1 for the 2.0999999999999996 that 3·0.7 gives."""

    def cleaned(leaf: Expr) -> Expr:
        if not isinstance(leaf, Number):
            return leaf
        short = float(f"{leaf.value:.12g}")
        return Number(short) if abs(short - leaf.value) <= 4 * math.ulp(short) else leaf

    return map_leaves(expression, cleaned)


def short_values(value: float, max_digits: int = 17) -> Iterator[float]:
    """With 1, 2, … significant digits: the nearest number, then the one on the other side."""
    for digits in range(1, max_digits + 1):
        text = f"{value:.{digits - 1}e}"
        nearest = float(text)
        yield nearest
        if nearest == value:
            return
        last_place = 10.0 ** (int(text.partition("e")[2]) - digits + 1)
        other = nearest - last_place if nearest > value else nearest + last_place
        if other := float(f"{other:.{digits - 1}e}"):
            yield other


def plain_values(value: float, role: Role) -> list[tuple[int, float]]:
    """Values that make the formula itself plainer, each with its rank; 0 is the most welcome."""
    if role == "exponent":
        if not abs(value) < 100:
            return []
        fractions = (1, 2, 3) if abs(value) < 2 else (1, 2)
        return list(enumerate(round(value * parts) / parts for parts in fractions))
    if role == "base":
        return [(0, 1.0)]
    values = [(0, 0.0)] if role in ("weight", "offset") else []
    if role in ("weight", "factor") and 0.7 < abs(value) < 1.4:
        values.append((1, 1.0 if value > 0 else -1.0))
    return values
