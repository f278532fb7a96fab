"""Values of the program in hand on each row, and their slopes along its constants."""

from gaot.evolution.kernels.lanes import add, affine, choose, divide, exp, log, multiply, tanh
from gaot.evolution.kernels.workspace import (
    ACTIVE,
    ADD,
    ADJOINTS,
    CONSTANT,
    EXP,
    GREATEST,
    GROWTH,
    INPUT,
    INPUT_LOGS,
    INPUTS,
    INVERSE,
    LANE,
    LEAST,
    LOG,
    LOGS,
    MULTIPLY,
    NEGATE,
    ONES,
    POWER,
    RAISE,
    ROOT,
    SCALE,
    SHIFT,
    SLOPES,
    SQUARE,
    TANH,
    TEMPORARY,
    TERM,
    VALUES,
    ZEROS,
    Workspace,
)
from gaot_formulas.numerics.jit import lean


@lean
def evaluate(w: Workspace) -> None:
    """Fills the lane `value_at[node]` of each node. A TERM's is its tree's, without the weight."""
    slot = w.slot
    for node in range(w.length[slot]):
        op, c = w.ops[slot, node], w.constants[slot, node]
        out = VALUES + node * LANE
        if op >= INPUT:
            w.value_at[node] = INPUTS + (op - INPUT) * LANE + w.row_start
            continue
        left = w.left[node]
        a, b = w.value_at[left], w.value_at[max(node - 1, 0)]
        if op == POWER or op == ROOT or op == LOG or op == RAISE:
            if w.ops[slot, left] >= INPUT:
                w.log_at[node] = a + INPUT_LOGS - INPUTS
            else:
                w.log_at[node] = LOGS + node * LANE
                log(w, w.log_at[node], a)
            a = w.log_at[node]
        if op == TERM or op == LOG:
            out = a
        elif op == MULTIPLY or op == SQUARE:
            multiply(w, out, a, b, 1.0, 0.0)
        elif op == POWER or op == ROOT or op == GROWTH or op == EXP:
            exp(w, out, a, c)
        elif op == SHIFT:
            affine(w, out, a, 1.0, c)
        elif op == SCALE or op == NEGATE:
            affine(w, out, a, c, 0.0)
        elif op == ADD:
            add(w, out, a, b, 1.0)
        elif op == INVERSE:
            divide(w, out, ONES, a, 1.0)
        elif op == RAISE:
            multiply(w, TEMPORARY, a, b, 1.0, 0.0)
            exp(w, out, TEMPORARY, 1.0)
        elif op == CONSTANT:
            affine(w, out, ONES, c, 0.0)
        elif op == TANH:
            tanh(w, out, a)
        else:
            choose(w, out, a, b, a if op == LEAST else b, b if op == LEAST else a)
        w.value_at[node] = out


@lean
def term_scale(w: Workspace, node: int) -> float:
    """Brings a tree's values within ±1, so that their squares stay inside float32."""
    return float(1.0 / max(-w.low[node], w.high[node]))


@lean
def differentiate(w: Workspace) -> None:
    """After `evaluate`, fills one lane of SLOPES per constant, in reverse mode.

    Each is the slope of its own tree, times `term_scale` and the ACTIVE row weights.
    """
    slot, parameter = w.slot, w.parameter_count
    for node in range(w.length[slot] - 1, -1, -1):
        if not w.has_parameter[node]:
            continue
        op, c, left = w.ops[slot, node], w.constants[slot, node], w.left[node]
        a, b, value = w.value_at[left], w.value_at[max(node - 1, 0)], w.value_at[node]
        above, below = w.adjoint_at[node], ADJOINTS + left * LANE
        is_needed = w.has_parameter[left]
        if op <= CONSTANT:
            parameter -= 1
        slope = SLOPES + parameter * LANE
        if op == TERM:
            affine(w, below, ACTIVE + w.row_start, term_scale(w, node), 0.0)
        elif op == SHIFT or op == CONSTANT:
            affine(w, slope, above, 1.0, 0.0)
            below = above
        elif op == ADD:
            below = w.adjoint_at[node - 1] = above
        elif op == MULTIPLY or op == LEAST or op == GREATEST:
            for child, other in ((left, b), (node - 1, a)):
                out = w.adjoint_at[child] = ADJOINTS + child * LANE
                if op != MULTIPLY:
                    wins, loses = (above, ZEROS) if op == LEAST else (ZEROS, above)
                    choose(w, out, w.value_at[child], other, wins, loses)
                elif w.has_parameter[child]:
                    multiply(w, out, above, other, 1.0, 0.0)
        elif op == SCALE or op == NEGATE:
            if op == SCALE:
                multiply(w, slope, above, a, 1.0, 0.0)
            if is_needed:
                affine(w, below, above, c, 0.0)
        elif op == LOG:
            divide(w, below, above, a, 1.0)
        elif op == TANH:
            multiply(w, TEMPORARY, value, value, 1.0, 0.0)
            multiply(w, below, TEMPORARY, above, -1.0, 1.0)
        else:
            # The slopes of every kind of power have its value as a factor.
            multiply(w, TEMPORARY, above, value, 1.0, 0.0)
            if op <= CONSTANT:
                multiply(w, slope, TEMPORARY, w.log_at[node] if op == POWER else a, 1.0, 0.0)
            if op == RAISE:
                out = w.adjoint_at[node - 1] = ADJOINTS + (node - 1) * LANE
                divide(w, out, TEMPORARY, a, 1.0)
                multiply(w, below, out, b, 1.0, 0.0)
                multiply(w, out, TEMPORARY, w.log_at[node], 1.0, 0.0)
            elif is_needed and (op == GROWTH or op == EXP):
                affine(w, below, TEMPORARY, c, 0.0)
            elif is_needed:
                divide(w, below, TEMPORARY, a, c)
        w.adjoint_at[left] = below
