"""Which trees the search may write, given the user's choice of operators."""

from collections.abc import Collection, Iterable

from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.mutation import FACTOR, JOIN, WRAP

Recipe = tuple[int, ...]

# Instructions that follow an input, a subtree or two subtrees, and how often each is tried.
_RECIPES: dict[int, dict[Recipe, int]] = {
    FACTOR: {
        (): 16,
        (k.INVERSE,): 5,
        (k.POWER,): 8,
        (k.GROWTH,): 4,
        (k.LOG,): 3,
        (k.SHIFT,): 6,
        (k.SQUARE,): 1,
        (k.SHIFT, k.LOG): 1,
        (k.SHIFT, k.INVERSE): 2,
        (k.SHIFT, k.SQUARE): 1,
        (k.ROOT,): 1,
        (k.SCALE, k.EXP): 4,
        (k.SCALE, k.TANH): 2,
        (k.SCALE, k.SHIFT, k.TANH): 2,
        (k.CONSTANT, k.LEAST): 3,
        (k.CONSTANT, k.GREATEST): 3,
    },
    WRAP: {
        (k.POWER,): 8,
        (k.SHIFT,): 8,
        (k.GROWTH,): 5,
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
    k.SHIFT: "add",
    k.ADD: "add",
    k.NEGATE: "sub",
    k.SCALE: "mul",
    k.MULTIPLY: "mul",
    k.INVERSE: "div",
    k.POWER: "pow",
    k.GROWTH: "pow",
    k.SQUARE: "pow",
    k.RAISE: "pow",
    k.LOG: "ln",
    k.ROOT: "sqrt",
    k.EXP: "exp",
    k.TANH: "tanh",
    k.LEAST: "min",
    k.GREATEST: "max",
}

_POWERS = (k.POWER, k.GROWTH, k.SQUARE, k.ROOT, k.EXP, k.RAISE, k.INVERSE)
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
    k.GROWTH: (k.SHIFT, k.LOG, *_WEIGHTED),
    k.EXP: (k.SHIFT, k.LOG),
    k.LOG: (*_POWERS, k.LOG, k.NEGATE),
    k.RAISE: (k.POWER, k.GROWTH, k.SQUARE, k.ROOT, k.EXP, k.RAISE),
    k.TANH: (k.TANH, k.NEGATE),
}


def load_grammar(w: k.Workspace, operators: Collection[str]) -> None:
    """Lets a workspace write readable trees with these operators."""
    allowed = {op for op, name in _NEEDS.items() if name in operators} | {k.CONSTANT}
    if "pow" in operators:
        allowed.add(k.ROOT)
    if "exp" in operators:
        allowed.discard(k.GROWTH)
    w["is_readable"], w["may_divide"], w["may_raise"] = True, "div" in operators, "pow" in operators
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
