"""The one rule for the digits of a constant, so that every target prints the same ones."""

from decimal import Decimal


def digits(value: float) -> str:
    """The shortest text that reads back as `value`, such as 12, 0.00042 or 4.2e-5."""
    number = Decimal(repr(float(value) + 0.0)).normalize()
    plain = f"{number:f}"
    is_tiny = number.adjusted() < -4
    is_huge = number.adjusted() >= 15 or plain.endswith("000000")
    return f"{number:e}".replace("+", "") if is_tiny or is_huge else plain
