"""What a fitted program's constants and values say about how it will read in print."""

import math

from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.lanes import dot
from gaot_formulas.numerics.jit import lean

# A constant beyond this power of ten, either way, needs a reference value: x/r for x.
_ORDINARY_DECADES, _REFERENCE_NODES = 4.0, 2
# A tanh that varies less is a line in disguise or, with a constant to cancel it, an exponential.
_LEAST_BEND_VARIANCE = 0.1**2
# A tanh whose argument varies more is a jump. Each factor of e costs as an input does, or this.
_GENTLE_VARIANCE, _LEAST_JUMP_COST = 2.0**2, 0.01


@lean
def reference_nodes(w: k.Workspace) -> int:
    """The nodes that the program in hand needs, to print only constants of ordinary size.

    Without this charge the search saves nodes by writing a + 270000·b for a/1000 + 270·b. It sets
    `oddness` to the powers of ten by which they are too large or too small, in trees that hold a
    sum. The constant before a plain product may be a physical one.
    """
    total, w.oddness, oddness, has_sum = 0, 0.0, 0.0, False
    for node in range(w.length[w.slot]):
        op, c = w.ops[w.slot, node], w.constants[w.slot, node]
        # The power of ten by which a node's value in the table's units exceeds the kernel's.
        below, decades = w.decades[max(node - 1, 0)], 0.0
        if op >= k.INPUT:
            decades = w.input_decades[op - k.INPUT]
        elif op == k.MULTIPLY:
            decades = w.decades[w.left[node]] + below
        elif op == k.POWER or k.INVERSE <= op <= k.ROOT:
            decades = c * below
        elif op == k.ADD:
            decades = w.decades[w.left[node]]
            total += _REFERENCE_NODES * (decades != below)
        elif op == k.NEGATE or op == k.SHIFT:
            decades = below
        w.decades[node] = decades
        # Beside a bare input, a constant is as large as the input's unit makes it.
        if (op <= k.SCALE or op == k.TERM) and w.ops[w.slot, node - 1] < k.INPUT:
            size = math.log10(abs(c) * (w.target_scale if op == k.TERM else 1.0) + 1e-300)
            size += below if op == k.SHIFT else -below
            total += _REFERENCE_NODES * (abs(size) > _ORDINARY_DECADES)
            oddness += max(abs(size) - _ORDINARY_DECADES, 0.0)
        has_sum |= op == k.ADD or op == k.SHIFT
        if op == k.TERM:
            w.oddness, oddness, has_sum = w.oddness + has_sum * oddness, 0.0, False
    return total


@lean
def is_product(w: k.Workspace) -> bool:
    """Whether the program in hand is one product of powers, with no input in it twice.

    Over decades an exponential is as likely as a power, and counts as one.
    """
    ops = w.ops[w.slot]
    for node in range(w.length[w.slot] - 1):
        op = ops[node]
        is_power = (op == k.POWER or k.INVERSE <= op <= k.ROOT) and ops[node - 1] >= k.INPUT
        is_growth = op == k.EXP or (op == k.SCALE and ops[node + 1] == k.EXP)
        if not (op >= k.INPUT or op == k.MULTIPLY or is_power or (is_growth and w.hidden_error)):
            return False
        for earlier in range(node if op >= k.INPUT else 0):
            if ops[earlier] == op:
                return False
    return True


@lean
def is_line(w: k.Workspace) -> bool:
    return bool(w.length[w.slot] == 2 * w.term_count)


@lean
def _variance(w: k.Workspace, node: int) -> float:
    values, rows = w.value_at[node], w.blocks * k.BLOCK
    return float(dot(w, values, values) / rows - (dot(w, values, k.ONES) / rows) ** 2)


@lean
def has_flat_bend(w: k.Workspace) -> bool:
    """After `evaluate`, whether some tanh hardly varies over the rows."""
    for node in range(w.length[w.slot]):
        if w.ops[w.slot, node] == k.TANH and _variance(w, node) < _LEAST_BEND_VARIANCE:
            return True
    return False


@lean
def jump_charge(w: k.Workspace) -> float:
    """After `evaluate`, what the program in hand adds to the log error for each steep tanh.

    A jump can be put between any two rows, so it fits a batch's luck where a gentle bend cannot.
    """
    total = 0.0
    for node in range(w.length[w.slot]):
        if w.ops[w.slot, node] == k.TANH:
            total += math.log(max(_variance(w, node - 1) / _GENTLE_VARIANCE, 1.0))
    return float(max(w.input_cost, _LEAST_JUMP_COST) * total)
