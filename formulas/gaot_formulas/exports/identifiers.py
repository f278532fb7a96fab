"""Gives each symbol a name that a target's language accepts."""

from collections.abc import Callable

from gaot_formulas.formula import Formula

# MATLAB reads 63 characters of a name, the fewest of any target.
_LONGEST = 50


def symbols_of(formula: Formula) -> list[str]:
    variables = (*formula.inputs, formula.output)
    return [v.symbol for v in variables] + [step.symbol for step in formula.steps]


def identifiers(
    formula: Formula,
    is_reserved: Callable[[str], object] = lambda name: False,
    ignore_case: bool = False,
) -> dict[str, str]:
    """Each symbol itself where that is allowed and distinct, or else with a number after it."""
    fold = str.lower if ignore_case else str
    names: dict[str, str] = {}
    taken: set[str] = set()

    def offer(symbol: str, name: str) -> None:
        if fold(name) not in taken and not is_reserved(fold(name)):
            names[symbol] = name
            taken.add(fold(name))

    symbols = symbols_of(formula)
    for symbol in symbols:
        offer(symbol, symbol[:_LONGEST])
    for symbol in symbols:
        number = 0
        while symbol not in names:
            number += 1
            offer(symbol, f"{symbol[:_LONGEST]}_{number}")
    return names
