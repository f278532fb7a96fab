"""The loops over rows. Each takes lanes by their offsets and compiles to vector instructions."""

import numpy as np

from gaot.evolution.kernels.workspace import BASIS, BLOCK, LANE, Workspace
from gaot_formulas.numerics.jit import lean
from gaot_formulas.numerics.vector_maths import exp32, log32, sine32, tanh32

_F = np.float32
_U = np.uint64
# Stands for ln 0, so that 0 to a positive power comes out as 0.
LOG_OF_ZERO = _F(-1e4)


@lean
def affine(w: Workspace, out: int, a: int, scale: float, shift: float) -> None:
    cells = w.cells
    for i in range(w.blocks * BLOCK):
        cells[_U(out + i)] = cells[_U(a + i)] * _F(scale) + _F(shift)


@lean
def add(w: Workspace, out: int, a: int, b: int, scale: float) -> None:
    """a + scale·b"""
    cells = w.cells
    for i in range(w.blocks * BLOCK):
        cells[_U(out + i)] = cells[_U(a + i)] + cells[_U(b + i)] * _F(scale)


@lean
def accumulate(w: Workspace, out: int, a: int, scale: float) -> None:
    """`add` in place, where the overlap would make `add` fall back to scalar code."""
    cells = w.cells
    for i in range(w.blocks * BLOCK):
        cells[_U(out + i)] += cells[_U(a + i)] * _F(scale)


@lean
def rescale(w: Workspace, out: int, scale: float) -> None:
    cells = w.cells
    for i in range(w.blocks * BLOCK):
        cells[_U(out + i)] *= _F(scale)


@lean
def multiply(w: Workspace, out: int, a: int, b: int, scale: float, shift: float) -> None:
    """(scale·a + shift)·b"""
    cells = w.cells
    for i in range(w.blocks * BLOCK):
        cells[_U(out + i)] = (cells[_U(a + i)] * _F(scale) + _F(shift)) * cells[_U(b + i)]


@lean
def divide(w: Workspace, out: int, a: int, b: int, scale: float) -> None:
    """scale·a/b. Only slopes meet b = 0, as at the foot of a root, and there a is 0 too."""
    cells = w.cells
    for i in range(w.blocks * BLOCK):
        divisor = cells[_U(b + i)]
        cells[_U(out + i)] = _F(scale) * cells[_U(a + i)] / (divisor if divisor != 0 else _F(1))


@lean
def log(w: Workspace, out: int, a: int) -> None:
    cells = w.cells
    for i in range(w.blocks * BLOCK):
        value = log32(cells[_U(a + i)])
        cells[_U(out + i)] = value if value > LOG_OF_ZERO else LOG_OF_ZERO


@lean
def exp(w: Workspace, out: int, a: int, scale: float) -> None:
    cells = w.cells
    for i in range(w.blocks * BLOCK):
        exponent = cells[_U(a + i)] * _F(scale)
        value = exp32(exponent)
        cells[_U(out + i)] = value if exponent > _F(-80) else _F(0)


@lean
def tanh(w: Workspace, out: int, a: int) -> None:
    cells = w.cells
    for i in range(w.blocks * BLOCK):
        cells[_U(out + i)] = tanh32(cells[_U(a + i)])


@lean
def sine(w: Workspace, out: int, a: int, half_turns: float) -> None:
    cells = w.cells
    for i in range(w.blocks * BLOCK):
        cells[_U(out + i)] = sine32(cells[_U(a + i)], _F(half_turns))


@lean
def choose(w: Workspace, out: int, a: int, b: int, if_less: int, otherwise: int) -> None:
    """`if_less` where a < b, else `otherwise`."""
    cells = w.cells
    for i in range(w.blocks * BLOCK):
        first, second = cells[_U(if_less + i)], cells[_U(otherwise + i)]
        cells[_U(out + i)] = first if cells[_U(a + i)] < cells[_U(b + i)] else second


@lean
def dot(w: Workspace, a: int, b: int) -> float:
    cells = w.cells
    total = _F(0)
    for i in range(w.blocks * BLOCK):
        total += cells[_U(a + i)] * cells[_U(b + i)]
    return np.float64(total)


@lean
def project_off(w: Workspace, lane: int, columns: int) -> None:
    """Takes from a lane its part along the first basis columns, noted in `overlap[columns]`.

    Four columns at a time halve the loads, which are what limits it.
    """
    cells = w.cells
    for k in range(0, columns - 3, 4):
        q = BASIS + k * LANE
        a = b = c = d = _F(0)
        for i in range(w.blocks * BLOCK):
            value = cells[_U(lane + i)]
            a += value * cells[_U(q + i)]
            b += value * cells[_U(q + LANE + i)]
            c += value * cells[_U(q + 2 * LANE + i)]
            d += value * cells[_U(q + 3 * LANE + i)]
        for i in range(w.blocks * BLOCK):
            cells[_U(lane + i)] -= (
                a * cells[_U(q + i)]
                + b * cells[_U(q + LANE + i)]
                + c * cells[_U(q + 2 * LANE + i)]
                + d * cells[_U(q + 3 * LANE + i)]
            )
        w.overlap[columns, k], w.overlap[columns, k + 1] = a, b
        w.overlap[columns, k + 2], w.overlap[columns, k + 3] = c, d
    for k in range(columns & ~3, columns):
        w.overlap[columns, k] = dot(w, lane, BASIS + k * LANE)
        accumulate(w, lane, BASIS + k * LANE, -w.overlap[columns, k])
