"""How long, and how far from an ordinary size, a formula's constants are."""

import math

from gaot_formulas.expression import Expr, Number, map_leaves, walk
from gaot_formulas.shapes import is_call, weighted

# Constants between these powers of ten are read at a glance.
_ORDINARY = (-3, 4)
# The longest divisor that stands for its reciprocal, as 30 does in W/30.
DIVISOR_DIGITS = 6
# Added to a temperature in each unit, it counts from absolute zero. It is never fitted or rounded.
ABSOLUTE_ZEROS = {"°C": 273.15, "°F": 459.67}


def significant_digits(value: float) -> int:
    """Of the shortest decimal that reads back as `value`: 1 for 3000 and for 0.003."""
    return len(repr(abs(value)).partition("e")[0].replace(".", "").strip("0"))


def without_fuzz(expression: Expr, last_places: int = 4) -> Expr:
    """With 2.1 for the 2.0999999999999996 that 3·0.7 gives, and 5/3 for 5·(1/3)."""

    def cleaned(leaf: Expr) -> Expr:
        if not (isinstance(leaf, Number) and math.isfinite(leaf.value)):
            return leaf
        plain = float(f"{leaf.value:.12g}"), float(f"{3 * leaf.value:.3g}") / 3
        near = (x for x in plain if abs(x - leaf.value) <= last_places * math.ulp(x))
        return Number(next(near, leaf.value))

    return map_leaves(expression, cleaned)


def divisor_for(factor: float, is_scale: bool = False) -> float | None:
    """The number to divide by instead of multiplying, if that reads better.

    W/30 always does. W/25 reads better than 0.04·W only as a scale: in exp, or under an exponent.
    """
    size, digits = abs(factor), significant_digits(factor)
    if not 1e-300 < size <= 0.5 or not (is_scale or digits >= 13):
        return None
    most = max(3, digits + 2 * (digits >= 15)) if is_scale else DIVISOR_DIGITS
    divisors = (float(f"{1 / size:.{length}g}") for length in range(1, most + 1))
    return next((divisor for divisor in divisors if 1 / divisor == size), None)


def longest_constant(node: Expr) -> int:
    """The most significant digits of any constant as printed: W/30 and x^(1/3) have one."""
    numbers = {abs(leaf.value) for leaf in walk(node) if isinstance(leaf, Number)} - {1 / 3, 2 / 3}
    weights = {abs(weighted(part)[0]) for part in walk(node) if is_call(part, "mul")}
    printed = ((divisor_for(n) or n) if n in weights else n for n in numbers)
    return max(map(significant_digits, printed), default=0)


def oddness(value: float) -> float:
    """By how many powers of ten it is too large or too small to be read at a glance."""
    size = math.log10(abs(value)) if value else 0.0
    return max(_ORDINARY[0] - size, size - _ORDINARY[1], 0.0)
