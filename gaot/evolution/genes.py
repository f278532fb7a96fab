"""The gene codes of Chen, Kou and Ma, "Genetic Algorithm Combining Operation Tree" (2015)."""

from collections.abc import Iterable

from gaot_formulas.errors import GaotError

LAYERS = 5
GENE_COUNT = 2**LAYERS - 1
FIRST_LEAF = 2 ** (LAYERS - 1)  # N16 to N31 are the last layer.

CONSTANT = 7
FIRST_INPUT = 8
# Input codes run upwards without end, so the optional operators count downwards.
CODES = {"add": 1, "sub": 2, "mul": 3, "div": 4, "pow": 5, "ln": 6}
PAPER_OPERATORS = tuple(CODES)
CODES |= {"sqrt": -1, "exp": -2, "tanh": -3, "min": -4, "max": -5}
NAMES = {code: name for name, code in CODES.items()}
UNARY = frozenset(CODES[name] for name in ("ln", "sqrt", "exp", "tanh"))
SIGNS = {"add": "+", "sub": "−", "mul": "×", "div": "÷", "pow": "^"}

_SPELLINGS = {sign: name for name, sign in SIGNS.items()} | {
    "-": "sub",
    "*": "mul",
    "/": "div",
    "**": "pow",
    "log": "ln",
}


def operator_set(extra: Iterable[str], forbidden: Iterable[str]) -> tuple[str, ...]:
    """The paper's operators and `extra`, less `forbidden`; by name or by sign."""
    chosen = ({*PAPER_OPERATORS} | _named(extra)) - _named(forbidden)
    return tuple(name for name in CODES if name in chosen)


def _named(operators: Iterable[str]) -> set[str]:
    texts = operators.split(",") if isinstance(operators, str) else operators
    names = {_SPELLINGS.get(name, name) for name in (text.strip().lower() for text in texts)}
    if unknown := sorted(names - CODES.keys()):
        raise GaotError(f"There is no operator {unknown[0]!r}; there are: {', '.join(CODES)}.")
    return names
