"""The trees of a plain formula: factors, each of which is one shape of one quantity."""

from collections.abc import Iterator, Sequence

from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.mutation import FACTOR, JOIN, WRAP

# The kinds of subtree. x and y are inputs, and u is any quantity.
(
    NUMBER,
    INPUT,
    WEIGHTED,  # a·x
    SUM,  # x + a·y + …
    DIVISOR,  # 1/x
    PRODUCT,  # x·y/z
    SUM_DIVISOR,  # 1/(x + a·y)
    RATIO,  # z/(x + a·y)
    CAPPED,  # min(u, c)
    POWER,  # u^n
    RATE,  # a·u
    POWER_RATE,  # a·u^n
    LINE,  # u + c, or c - u
    ARGUMENT,  # a·u + c
    NEGATED,  # -u
    LOGARITHM,  # ln u
    CURVE,  # exp(a·u^n), or tanh(a·u + c)
    PEAK,  # (u + c)²
    FALLING,  # a shape, negated
    SHIFTED,  # a shape plus a constant
    RAISED,  # a power of a line, or of something shifted
    FACTORS,
    TERM,
) = range(1, 24)

_UPRIGHT = (INPUT, SUM, PRODUCT, RATIO, CAPPED)
_POWERS = (DIVISOR, SUM_DIVISOR, POWER)
_SHAPES = (*_POWERS, LOGARITHM, CURVE, PEAK)
_BASES = (LINE, SHIFTED)
_FACTORS = (*_UPRIGHT, *_SHAPES, *_BASES, RAISED, FACTORS)

Rule = tuple[Sequence[int], Sequence[int], int]
# Instructions, the kinds of operand that they take, and the kind that they make of it.
_ON_ONE: list[Rule] = [
    ((k.SCALE,), _UPRIGHT, RATE),
    ((k.SCALE,), (INPUT,), WEIGHTED),
    ((k.SCALE,), _POWERS, POWER_RATE),
    ((k.NEGATE,), _UPRIGHT, NEGATED),
    ((k.NEGATE,), _SHAPES, FALLING),
    ((k.INVERSE,), (INPUT,), DIVISOR),
    ((k.INVERSE,), (SUM,), SUM_DIVISOR),
    ((k.POWER, k.SQUARE, k.ROOT), _UPRIGHT, POWER),
    ((k.SHIFT,), (*_UPRIGHT, NEGATED), LINE),
    ((k.SHIFT,), (WEIGHTED, RATE), ARGUMENT),
    ((k.SHIFT,), (*_SHAPES, FALLING), SHIFTED),
    ((k.LOG,), _UPRIGHT, LOGARITHM),
    ((k.EXP,), (WEIGHTED, RATE, POWER_RATE), CURVE),
    ((k.TANH,), (ARGUMENT,), CURVE),
    ((k.SQUARE,), (LINE,), PEAK),
    ((k.POWER, k.ROOT, k.INVERSE), _BASES, RAISED),
]
_IN_A_SUM: list[Rule] = [((k.TERM,), [*{*_FACTORS} - {SUM, *_BASES}], TERM)]
# As a term of ln y, a logarithm prints as a power, and anything else as an exponential.
_IN_A_LOGARITHM: list[Rule] = [
    ((k.LOG,), _BASES, TERM),
    ((k.TERM,), (INPUT, PRODUCT, RATIO, *_POWERS, PEAK, LOGARITHM, TERM), TERM),
]
_ON_TWO = [
    (k.MULTIPLY, _FACTORS, _FACTORS, FACTORS),
    (k.MULTIPLY, (INPUT, PRODUCT), (INPUT, DIVISOR), PRODUCT),
    (k.MULTIPLY, (INPUT, SUM), (SUM_DIVISOR,), RATIO),
    (k.MULTIPLY, (SUM,), (INPUT, DIVISOR), RATIO),
    (k.ADD, (INPUT, SUM), (WEIGHTED,), SUM),
    (k.LEAST, (INPUT, SUM, PRODUCT, RATIO), (NUMBER,), CAPPED),
]

_SHAPE_RECIPES = [
    (k.INVERSE,),
    (k.POWER,),
    (k.ROOT,),
    (k.LOG,),
    (k.SHIFT,),
    (k.NEGATE, k.SHIFT),
    (k.SHIFT, k.INVERSE),
    (k.SHIFT, k.SQUARE),
    (k.SHIFT, k.LOG),
    (k.NEGATE, k.SHIFT, k.LOG),
    (k.INVERSE, k.SHIFT, k.LOG),
    (k.POWER, k.SHIFT, k.LOG),
    (k.LOG, k.SHIFT),
    (k.SCALE, k.EXP),
    (k.SCALE, k.EXP, k.SHIFT),
    (k.SCALE, k.EXP, k.NEGATE, k.SHIFT),
    (k.SCALE, k.SHIFT, k.TANH),
    (k.SCALE, k.SHIFT, k.TANH, k.SHIFT),
    (k.CONSTANT, k.LEAST),
]
RECIPES: dict[int, dict[tuple[int, ...], int]] = {
    FACTOR: dict.fromkeys(_SHAPE_RECIPES, 1) | {(): 8, (k.LOG,): 4},
    WRAP: dict.fromkeys(_SHAPE_RECIPES, 1),
    JOIN: {(k.MULTIPLY,): 2, (k.INVERSE, k.MULTIPLY): 1, (k.SCALE, k.ADD): 2},
}


def productions(is_logarithm: bool) -> Iterator[tuple[int, Sequence[int], Sequence[int], int]]:
    """(instruction, left operands, right operands, kind). A later one overrules an earlier one."""
    yield from ((k.INPUT, [0], [0], INPUT), (k.CONSTANT, [0], [0], NUMBER))
    for ops, operands, kind in _ON_ONE + (_IN_A_LOGARITHM if is_logarithm else _IN_A_SUM):
        yield from ((op, operands, operands, kind) for op in ops)
    for op, left, right, kind in _ON_TWO:
        yield from ((op, left, right, kind), (op, right, left, kind))
