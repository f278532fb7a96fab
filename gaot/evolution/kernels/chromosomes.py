"""Scores the paper's 31-gene chromosomes, by turning each into a program."""

import math

import numpy as np

from gaot.evolution import genes
from gaot.evolution.kernels import workspace as k
from gaot.evolution.kernels.enclosure import enclose
from gaot.evolution.kernels.interpreter import evaluate
from gaot.evolution.kernels.lanes import accumulate, affine, dot, multiply
from gaot.evolution.kernels.mutation import emit
from gaot.evolution.kernels.outline import outline
from gaot.evolution.kernels.workspace import use_all_rows
from gaot_formulas.arrays import Floats
from gaot_formulas.numerics.jit import kernel, lean

_COMPOUND = {"sub": (k.NEGATE, k.ADD), "div": (k.INVERSE, k.MULTIPLY), "sqrt": (k.ROOT,)}
_LOWEST = min(genes.NAMES)
# By gene code less _LOWEST: the number of operands, and up to two instructions.
_MEANING = np.full((genes.CONSTANT - _LOWEST, 3), -1)
for _name, _code in genes.CODES.items():
    _ops = _COMPOUND.get(_name) or (k.INSTRUCTIONS[genes.GENES[_name].operator],)
    _row = (1 if _code in genes.UNARY else 2, *_ops)
    _MEANING[_code - _LOWEST, : len(_row)] = _row


@lean
def _translate(w: k.Workspace, chromosome: Floats, codes: Floats) -> None:
    slot = k.CANDIDATE
    w.length[slot] = 0
    position, descending = 1, True
    while position:
        code = int(codes[int(chromosome[2 * position - 2])])
        if code == genes.CONSTANT:
            emit(w, slot, k.CONSTANT)
            w.constants[slot, w.length[slot] - 1] = chromosome[2 * position - 1]
        elif code > genes.CONSTANT:
            emit(w, slot, k.INPUT + code - genes.FIRST_INPUT)
        elif descending:
            position *= 2
            continue
        else:
            for column in range(1, 3):
                op, last = _MEANING[code - _LOWEST, column], w.length[slot] - 1
                if op == k.RAISE and w.ops[slot, last] == k.CONSTANT:
                    w.ops[slot, last] = k.POWER  # Its base may reach zero.
                elif op >= 0:
                    emit(w, slot, op)
        parent = position // 2
        descending = (
            position % 2 == 0
            and _MEANING[int(codes[int(chromosome[2 * parent - 2])]) - _LOWEST, 0] == 2
        )
        position = position + 1 if descending else parent
    emit(w, slot, k.TERM)


@kernel
def score_chromosomes(
    space: k.Workspace, chromosomes: Floats, codes: Floats, scores: Floats
) -> None:
    """Writes each one's RMSE and a bound on its printed size. Infinite RMSE means unfit.

    A chromosome alternates a gene, as a position in `codes`, and its constant.
    """
    w = space[()]
    use_all_rows(w)
    for row in range(len(chromosomes)):
        _translate(w, chromosomes[row], codes)
        outline(w, k.CANDIDATE)
        root = w.term_node[0]
        scores[row, 0], scores[row, 1] = np.inf, w.size[root - 1]
        # A constant tree would crowd out the rest early on, and the mean is as good.
        if not enclose(w) or w.falls[root] & w.required or w.low[root] == w.high[root]:
            continue
        evaluate(w)
        affine(w, k.PREDICTED, w.value_at[root], 1.0 / w.target_scale, -w.target_offset)
        accumulate(w, k.PREDICTED, k.TARGET, -1.0)
        multiply(w, k.RESIDUAL, k.PREDICTED, k.ROOT_WEIGHTS, 1.0, 0.0)
        error = dot(w, k.RESIDUAL, k.RESIDUAL)
        if error < np.inf:
            scores[row, 0] = w.target_scale * math.sqrt(error / w.row_count)
