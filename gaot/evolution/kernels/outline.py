"""What follows from a program's shape alone: printed size, layers, and whether it reads well."""

import numpy as np

from gaot.evolution.kernels.workspace import (
    ADD,
    CONSTANT,
    EXP,
    GROWTH,
    INPUT,
    INVERSE,
    LOG,
    MULTIPLY,
    NEGATE,
    POWER,
    RAISE,
    ROOT,
    SCALE,
    SHIFT,
    SQUARE,
    TANH,
    TERM,
    Workspace,
    mix,
)
from gaot_formulas.numerics.jit import lean

# A subtree of n layers takes room 2**n. A chain of sums or products can be balanced, so it takes
# the room of its operands, rounded up to a power of two (Kraft's inequality).
_LEAF_ROOM = 2
_FIVE_LAYERS = 32
_MAX_NESTING = 2


def _table(values: dict[int, int]) -> np.ndarray:
    return np.array([values.get(op, 0) for op in range(INPUT + 1)])


_SUM, _PRODUCT = 1, 2
_CHAIN = _table({ADD: _SUM, SHIFT: _SUM} | dict.fromkeys((MULTIPLY, SCALE, NEGATE, TERM), _PRODUCT))
_PRINTS_NUMBER = _table(
    dict.fromkeys((SHIFT, SCALE, POWER, GROWTH, NEGATE, INVERSE, SQUARE, ROOT, TERM), 1)
)
_IS_POWER = _table(dict.fromkeys((POWER, GROWTH, SQUARE, ROOT, EXP, RAISE), 1))
_OPERAND_OF = _table(
    dict.fromkeys((ADD, SHIFT, SCALE, NEGATE), _SUM)
    | dict.fromkeys((MULTIPLY, POWER, INVERSE, SQUARE, ROOT), _PRODUCT)
)
_NESTS = _IS_POWER | _table({LOG: 1, TANH: 1})


@lean
def _whole_room(w: Workspace, node: int) -> int:
    room = _LEAF_ROOM
    while room < w.room[node] + (0 if w.has_numerator[node] else _LEAF_ROOM):
        room *= 2
    return room


@lean
def outline(w: Workspace, slot: int) -> int:
    """Takes a program in hand; returns the printed size of its terms, or -1 if it is not allowed.

    `key` becomes a hash that ignores constants and the order of sums and products, and
    `freedom` a charge for each input and fitted constant, since each is a chance to fit noise.
    """
    w.slot = slot
    w.is_fresh = w.term_count = w.parameter_count = w.key = 0
    total = inputs = 0
    for node in range(w.length[slot]):
        op = min(w.ops[slot, node], INPUT)
        chain = _CHAIN[op]
        size, room, key = 1 + _PRINTS_NUMBER[op], 0, np.uint64(0)
        numerator = nesting = power = 0
        parameter = np.int64(op <= CONSTANT)
        if parameter:
            w.parameter_node[w.parameter_count] = node
            w.parameter_term[w.parameter_count] = w.term_count
            w.parameter_count += 1
        first = child = node
        operands = 0 if op == INPUT or op == CONSTANT else 2 if op >= ADD else 1
        for operand in range(operands):
            child = first - 1
            first = w.first[child]
            child_op = min(w.ops[slot, child], INPUT)
            if not w.may_hold[op, child_op]:
                return -1
            is_exponent = op == GROWTH or op == EXP or (op == RAISE and operand == 0)
            if is_exponent and w.has_power[child] and w.is_readable:
                return -1
            joins = chain != 0 and chain == _CHAIN[child_op]
            size += w.size[child] - joins
            key += (
                w.hash[child] if joins else mix(w.hash[child] + np.uint64(op == RAISE and operand))
            )
            if op != TERM and (joins or (chain == _PRODUCT and child_op == INVERSE)):
                room += w.room[child]
                numerator |= w.has_numerator[child]
            else:
                whole = _whole_room(w, child)
                room = room + whole if chain or op == INVERSE else max(room, 2 * whole)
                numerator |= op != INVERSE
            nesting = max(nesting, w.nesting[child])
            power |= w.has_power[child]
            parameter |= w.has_parameter[child]
        if operands == 0:
            room, numerator = _LEAF_ROOM, 1
            if op == INPUT:
                size = w.input_size[w.ops[slot, node] - INPUT]
                inputs += 1
        elif chain and operands == 1 and op != TERM:
            room, numerator = room + _LEAF_ROOM, 1
        w.left[node], w.first[node], w.size[node] = child, first, size
        w.room[node], w.has_numerator[node], w.has_parameter[node] = room, numerator, parameter
        w.nesting[node], w.has_power[node] = nesting + _NESTS[op], power | _IS_POWER[op]
        w.hash[node] = key + mix(np.uint64(w.ops[slot, node] + 7))
        if op == TERM:
            if w.is_readable and (room > _FIVE_LAYERS or nesting > _MAX_NESTING):
                return -1
            w.term_node[w.term_count] = node
            w.term_count += 1
            w.key += mix(w.hash[node])
            total += size
    w.freedom = w.input_cost * inputs + w.parameter_cost * (w.parameter_count + w.term_count)
    return total


@lean
def repeats_input(w: Workspace) -> bool:
    """Whether one sum or product has an input twice, as in x + 2·x or x·x^2."""
    ops = w.ops[w.slot]
    last = w.length[w.slot] - 1
    w.chain[last] = 0
    for node in range(last, -1, -1):
        # A chain is known by its top node and, in the two lowest bits, its kind.
        op, chain = ops[node], w.chain[node]
        if op >= INPUT:
            for later in range(node + 1, last):
                if ops[later] == op and w.chain[later] == chain:
                    return True
        elif op != CONSTANT:
            kind = _OPERAND_OF[op]
            is_bare = op == ADD or op == MULTIPLY or op == SHIFT or ops[node - 1] >= INPUT
            if kind == _PRODUCT and not w.may_raise:
                kind = 0
            if chain & 3 != kind or not is_bare:
                chain = 4 * node + kind * is_bare
            for child in (w.left[node], node - 1):
                w.chain[child] = chain if kind else 4 * child
    return False
