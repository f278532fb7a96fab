"""What a fitted program's constants and values say about how it will read in print."""

import math

from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.lanes import dot
from gaot_formulas.numerics.jit import lean

# A constant beyond this power of ten, either way, needs a reference value: x/r for x.
_ORDINARY_DECADES, _REFERENCE_NODES = 4.0, 2
# A tanh that varies less is a line in disguise or, with a constant to cancel it, an exponential.
_LEAST_BEND_VARIANCE = 0.1**2


@lean
def reference_nodes(w: k.Workspace) -> int:
    """The nodes that the program in hand needs, to print only constants of ordinary size.

    Without this charge the search saves nodes by writing a + 270000·b for a/1000 + 270·b.
    """
    total = 0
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
    return total


@lean
def is_plain(w: k.Workspace) -> bool:
    """Whether the program in hand is a straight line, or one product of powers of the inputs."""
    if w.length[w.slot] == 2 * w.term_count:
        return True
    for node in range(w.length[w.slot] - 1):
        op = w.ops[w.slot, node]
        is_power = op == k.POWER or k.INVERSE <= op <= k.ROOT
        if not (op >= k.INPUT or op == k.MULTIPLY or (is_power and w.first[node] == node - 1)):
            return False
    return True


@lean
def has_flat_bend(w: k.Workspace) -> bool:
    """After `evaluate`, whether some tanh hardly varies over the rows."""
    rows = w.blocks * k.BLOCK
    for node in range(w.length[w.slot]):
        if w.ops[w.slot, node] == k.TANH:
            values = w.value_at[node]
            mean = dot(w, values, k.ONES) / rows
            if dot(w, values, values) / rows - mean * mean < _LEAST_BEND_VARIANCE:
                return True
    return False
