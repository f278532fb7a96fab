"""The gene codes of Chen, Kou and Ma, "Genetic Algorithm Combining Operation Tree" (2015)."""

from collections.abc import Iterable
from typing import NamedTuple

from gaot_formulas.errors import GaotError

LAYERS = 5
GENE_COUNT = 2**LAYERS - 1
FIRST_LEAF = 2 ** (LAYERS - 1)  # N16 to N31 are the last layer.

CONSTANT = 7
FIRST_INPUT = 8


class Gene(NamedTuple):
    """`operator` is the one of an expression that it prints."""

    code: int
    operands: int
    operator: str


# Input codes run upwards without end, so the optional operators count downwards.
GENES = {
    "add": Gene(1, 2, "add"),
    "sub": Gene(2, 2, "add"),
    "mul": Gene(3, 2, "mul"),
    "div": Gene(4, 2, "mul"),
    "pow": Gene(5, 2, "pow"),
    "ln": Gene(6, 1, "log"),
    "sqrt": Gene(-1, 1, "pow"),
    "exp": Gene(-2, 1, "exp"),
    "tanh": Gene(-3, 1, "tanh"),
    "min": Gene(-4, 2, "min"),
    "max": Gene(-5, 2, "max"),
    "sin": Gene(-6, 1, "sin"),
    "cos": Gene(-7, 1, "cos"),
    "tan": Gene(-8, 1, "tan"),
    "abs": Gene(-9, 1, "abs"),
}
CODES = {name: gene.code for name, gene in GENES.items()}
NAMES = {code: name for name, code in CODES.items()}
PAPER_OPERATORS = tuple(name for name, code in CODES.items() if code > 0)
UNARY = frozenset(gene.code for gene in GENES.values() if gene.operands == 1)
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
    chosen = ({*PAPER_OPERATORS} | named(extra)) - named(forbidden)
    return tuple(name for name in CODES if name in chosen)


def named(operators: Iterable[str]) -> set[str]:
    texts = operators.split(",") if isinstance(operators, str) else operators
    names = {_SPELLINGS.get(name, name) for name in (text.strip().lower() for text in texts)}
    if unknown := sorted(names - CODES.keys()):
        raise GaotError(f"There is no operator {unknown[0]!r}; there are: {', '.join(CODES)}.")
    return names
