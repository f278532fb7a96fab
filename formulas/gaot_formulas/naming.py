"""Symbols and units from column headers."""

import re
from collections.abc import Iterable, Mapping, Sequence

from gaot_formulas.variable import Variable

SYMBOL = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


def unused_symbol(wanted: str, taken: Iterable[str]) -> str:
    """`wanted`, with a number after it if it is taken."""
    used, symbol, number = set(taken), wanted, 1
    while symbol in used:
        number += 1
        symbol = f"{wanted}_{number}"
    return symbol


def name_variables(
    names: Sequence[str],
    symbols: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
) -> list[Variable]:
    """A Variable with a distinct symbol for each header. `symbols` and `units` override by name."""
    chosen = {name: symbol for name, symbol in (symbols or {}).items() if name in names}
    for name in names:
        if name not in chosen:
            wanted = "_".join(SYMBOL.findall(name)) or "x"
            chosen[name] = unused_symbol(wanted, chosen.values())
    return [Variable(name, chosen[name], (units or {}).get(name, "")) for name in names]
