"""Which trees the search may write, given the user's choice of operators."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from gaot.evolution.genes import GENES, named, operator_set
from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.mutation import FACTOR, JOIN, WRAP
from gaot.evolution.programs import Program

Recipe = tuple[int, ...]

_WAVES: dict[Recipe, int] = {
    (k.SIN,): 2,
    (k.COS,): 2,
    (k.TAN,): 1,
    (k.SCALE, k.SIN): 2,
    (k.SCALE, k.COS): 1,
    (k.SCALE, k.TAN): 2,
    (k.SCALE, k.SHIFT, k.SIN): 2,
    (k.ABS,): 1,
    (k.SHIFT, k.ABS): 3,
}
# Instructions that follow an input, a subtree or two subtrees, and how often each is tried.
_RECIPES: dict[int, dict[Recipe, int]] = {
    FACTOR: {
        (): 16,
        (k.INVERSE,): 5,
        (k.POWER,): 8,
        (k.LOG,): 3,
        (k.SHIFT,): 6,
        (k.SQUARE,): 1,
        (k.SHIFT, k.LOG): 1,
        (k.SHIFT, k.INVERSE): 2,
        (k.SHIFT, k.SQUARE): 1,
        (k.ROOT,): 1,
        (k.SCALE, k.EXP): 4,
        (k.SCALE, k.TANH): 1,
        (k.SCALE, k.SHIFT, k.TANH): 4,
        (k.SQUARE, k.NEGATE, k.SHIFT, k.POWER): 1,
        **_WAVES,
        (k.CONSTANT, k.LEAST): 3,
        (k.CONSTANT, k.GREATEST): 3,
    },
    WRAP: {
        (k.POWER,): 8,
        (k.SHIFT,): 8,
        (k.LOG,): 4,
        (k.INVERSE,): 4,
        (k.SQUARE,): 3,
        (k.SHIFT, k.LOG): 2,
        (k.SHIFT, k.INVERSE): 3,
        (k.SHIFT, k.SQUARE): 2,
        (k.SHIFT, k.POWER): 1,
        (k.NEGATE, k.SHIFT, k.LOG): 1,
        (k.ROOT,): 1,
        (k.EXP,): 1,
        (k.SCALE, k.EXP): 4,
        (k.TANH,): 1,
        (k.SCALE, k.TANH): 3,
        (k.SCALE, k.SHIFT, k.TANH): 3,
        (k.SHIFT, k.TANH): 1,
        **_WAVES,
        (k.CONSTANT, k.LEAST): 3,
        (k.CONSTANT, k.GREATEST): 3,
    },
    JOIN: {
        (k.MULTIPLY,): 20,
        (k.SCALE, k.ADD): 12,
        (k.ADD,): 4,
        (k.INVERSE, k.MULTIPLY): 2,
        (k.NEGATE, k.ADD): 1,
        (k.RAISE,): 1,
        (k.SCALE, k.LEAST): 2,
        (k.SCALE, k.GREATEST): 2,
    },
}

# The operator that each instruction prints.
_NEEDS = {
    k.INSTRUCTIONS[gene.operator]: name
    for name, gene in GENES.items()
    if name not in ("sub", "div", "sqrt")
} | {
    k.SHIFT: "add",
    k.NEGATE: "sub",
    k.SCALE: "mul",
    k.INVERSE: "div",
    k.POWER: "pow",
    k.SQUARE: "pow",
    k.ROOT: "sqrt",
}

_POWERS = (k.POWER, k.SQUARE, k.ROOT, k.EXP, k.RAISE, k.INVERSE)
_WEIGHTED = (k.SCALE, k.NEGATE)
_SUMS = (k.ADD, k.SHIFT)
# Operands that would be a longer way to write something else, or hard to read.
_NEVER_HOLDS: dict[int, Iterable[int]] = {
    k.TERM: (*_SUMS, *_WEIGHTED),
    k.SHIFT: (k.SHIFT,),
    k.SCALE: (*_SUMS, *_WEIGHTED),
    k.NEGATE: (*_SUMS, *_WEIGHTED),
    k.MULTIPLY: _WEIGHTED,
    k.POWER: (*_POWERS, *_WEIGHTED),
    k.ROOT: (*_POWERS, *_WEIGHTED),
    k.SQUARE: (*_POWERS, *_WEIGHTED, k.MULTIPLY),
    k.INVERSE: (*_POWERS, *_WEIGHTED, k.MULTIPLY),
    k.EXP: (k.SHIFT, k.LOG),
    k.LOG: (*_POWERS, k.LOG, k.NEGATE),
    k.RAISE: (k.POWER, k.SQUARE, k.ROOT, k.EXP, k.RAISE),
    k.ABS: (k.ABS, k.SQUARE, k.EXP, k.POWER, *_WEIGHTED),
    **dict.fromkeys((k.TANH, k.SIN, k.COS, k.TAN), (k.TANH, k.SIN, k.COS, k.TAN, k.NEGATE)),
}


@dataclass(frozen=True)
class Grammar:
    """`genes` are the operators that a tree may hold.

    Unless they are forbidden, a formula may also print tanh around a step, and exp as a power of e.
    """

    genes: Collection[str]
    implied: Collection[str] = ()

    @staticmethod
    def of(extra: Iterable[str], forbidden: Iterable[str]) -> "Grammar":
        genes = operator_set(extra, forbidden)
        implied = {"tanh"} if {"add", "mul"} <= {*genes} else set()
        implied |= {"exp", "sqrt"} if "pow" in genes else set()
        return Grammar(genes, implied - (named(forbidden) - {"sqrt"}))

    def allows(self, program: Program) -> bool:
        """For a program that no kernel has checked."""
        needed = {_NEEDS[op] for op in program[0].tolist() if op in _NEEDS}
        if np.any(np.isin(program[0], (k.POWER, k.ROOT))):
            needed |= {"pow", "div"}
        return needed <= {*self.genes, *self.implied}

    @property
    def has_waves(self) -> bool:
        return not {"sin", "cos", "tan"}.isdisjoint(self.genes)

    @property
    def has_steps(self) -> bool:
        return "tanh" in (*self.genes, *self.implied)


def load_grammar(w: k.Workspace, grammar: Grammar) -> None:
    """Lets a workspace write readable trees with these operators."""
    operators = {*grammar.genes, *grammar.implied}
    allowed = {op for op, name in _NEEDS.items() if name in operators} | {k.CONSTANT}
    w["is_readable"], w["may_divide"], w["may_raise"] = True, "div" in operators, "pow" in operators
    w["may_bend"], w["may_bend_all"] = grammar.has_steps, "tanh" in grammar.genes
    w["may_hold"][:] = True
    w["may_hold"][:, k.CONSTANT] = False
    w["may_hold"][[k.LEAST, k.GREATEST], k.CONSTANT] = True
    for parent, children in _NEVER_HOLDS.items():
        w["may_hold"][parent, list(children)] = False
    w["may_hold"][list(_NEEDS.keys() - allowed)] = False
    w["recipe_ops"][:] = -1
    for kind, recipes in _RECIPES.items():
        urn = [r for r, count in recipes.items() if allowed.issuperset(r) for _ in range(count)]
        # Two subtrees must be joined by something, if only to be turned down.
        urn = urn or list(recipes)
        w["recipe_count"][kind] = len(urn)
        for row, recipe in zip(w["recipe_ops"][kind], urn, strict=False):
            row[: len(recipe)] = recipe
