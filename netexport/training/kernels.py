"""Compiled forward and backward passes, in float32 over blocks of rows.

Weights are one vector: layer by layer, each neuron's weights and then its bias. `blocks` has shape
(blocks, inputs + 2, rows in a block); after the inputs come the target and the root of the row's
weight. `values` has a row for each input and neuron. `limits` is the floor and the ceiling.

A `problem` is (blocks, sizes, activation, limits, values, slopes, jacobian, weights, free, decay,
signs). Only the weights at the positions `free` change; `decay` and `signs` are theirs.
"""

from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats, Integers, Singles
from gaot_formulas.numerics.jit import inlined, kernel, subkernel
from gaot_formulas.numerics.levenberg import levenberg_marquardt
from gaot_formulas.numerics.vector_maths import tanh32

HIDDEN_ACTIVATIONS = ("tansig", "logsig", "relu")
_TANSIG, _LOGSIG, _RELU = range(3)
_F = np.float32
_ZERO, _HALF, _ONE = _F(0), _F(0.5), _F(1)


@subkernel
def _load(blocks: Singles, block: int, values: Singles) -> None:
    for k in range(blocks.shape[1] - 2):
        for r in range(blocks.shape[2]):
            values[k, r] = blocks[block, k, r]


@subkernel
def _forward(weights: Floats, sizes: Integers, activation: int, values: Singles) -> None:
    rows = values.shape[1]
    at = first = 0
    for layer in range(1, len(sizes)):
        count = sizes[layer - 1]
        for out in range(first + count, first + count + sizes[layer]):
            bias = _F(weights[at + count])
            for r in range(rows):
                values[out, r] = bias
            for k in range(0, count - 2, 3):
                a, b, c = _F(weights[at + k]), _F(weights[at + k + 1]), _F(weights[at + k + 2])
                i = first + k
                for r in range(rows):
                    values[out, r] += a * values[i, r] + b * values[i + 1, r] + c * values[i + 2, r]
            for k in range(count - count % 3, count):
                a = _F(weights[at + k])
                for r in range(rows):
                    values[out, r] += a * values[first + k, r]
            at += count + 1
            if layer == len(sizes) - 1:
                continue
            if activation == _RELU:
                for r in range(rows):
                    values[out, r] = values[out, r] if values[out, r] > _ZERO else _ZERO
            else:
                gain, shift = (_HALF, _HALF) if activation == _LOGSIG else (_ONE, _ZERO)
                for r in range(rows):
                    values[out, r] = gain * tanh32(gain * values[out, r]) + shift
        first += count


@inlined
def _is_free_of_cost(output: Any, target: Any, floor: Any, ceiling: Any) -> Any:
    """Where the measurement is at a bound, any output beyond it prints as that measurement."""
    return ((target <= floor) & (output < floor)) | ((target >= ceiling) & (output > ceiling))


@subkernel
def _squared_error(blocks: Singles, block: int, limits: Singles, values: Singles) -> float:
    """Replaces the output in `values` by the weighted error, and sums its squares."""
    last, inputs, floor, ceiling = len(values) - 1, blocks.shape[1] - 2, limits[0], limits[1]
    total = _ZERO
    for r in range(values.shape[1]):
        output, target = values[last, r], blocks[block, inputs, r]
        error = (output - target) * blocks[block, inputs + 1, r]
        error = _ZERO if _is_free_of_cost(output, target, floor, ceiling) else error
        values[last, r] = error
        total += error * error
    return float(total)


@kernel
def score_population(
    population: Floats,
    blocks: Singles,
    sizes: Integers,
    activation: int,
    limits: Singles,
    values: Singles,
    totals: Floats,
) -> None:
    """Adds each network's weighted sum of squared errors, inside the limits, to `totals`."""
    last, floor, ceiling = len(values) - 1, limits[0], limits[1]
    for block in range(len(blocks)):
        _load(blocks, block, values)
        for agent in range(len(population)):
            _forward(population[agent], sizes, activation, values)
            for r in range(values.shape[1]):
                output = floor if values[last, r] < floor else values[last, r]
                values[last, r] = ceiling if output > ceiling else output
            totals[agent] += _squared_error(blocks, block, limits, values)


@subkernel
def _backward(problem: Any, block: int) -> None:
    """Fills `slopes`, d(weighted error)/d(neuron's sum), from the values of a forward pass."""
    blocks, sizes, activation, limits, values, slopes, _, weights = problem[:8]
    rows, end, at, inputs = values.shape[1], len(values), len(weights), sizes[0]
    floor, ceiling = limits[0], limits[1]
    for r in range(rows):
        idle = _is_free_of_cost(values[end - 1, r], blocks[block, inputs, r], floor, ceiling)
        slopes[end - 1, r] = _ZERO if idle else blocks[block, inputs + 1, r]
    for layer in range(len(sizes) - 1, 1, -1):
        count = sizes[layer - 1]
        end -= sizes[layer]
        at -= sizes[layer] * (count + 1)
        for k in range(count):
            i = end - count + k
            for r in range(rows):
                slopes[i, r] = _ZERO
            for j in range(sizes[layer]):
                weight = _F(weights[at + j * (count + 1) + k])
                for r in range(rows):
                    slopes[i, r] += weight * slopes[end + j, r]
            if activation == _RELU:
                for r in range(rows):
                    slopes[i, r] = slopes[i, r] if values[i, r] > _ZERO else _ZERO
            else:
                low = _ZERO if activation == _LOGSIG else -_ONE
                for r in range(rows):
                    slopes[i, r] *= (_ONE - values[i, r]) * (values[i, r] - low)


@subkernel
def _add_products(jacobian: Singles, count: int, normal: Floats) -> None:
    """Adds the lower triangle of JᵀJ, in tiles of 2 × 4 that stay in registers."""
    for i in range(0, count, 2):
        for j in range(0, i + 2, 4):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = _ZERO
            for r in range(jacobian.shape[1]):
                a, b = jacobian[i, r], jacobian[i + 1, r]
                a0 += a * jacobian[j, r]
                b0 += b * jacobian[j, r]
                a1 += a * jacobian[j + 1, r]
                b1 += b * jacobian[j + 1, r]
                a2 += a * jacobian[j + 2, r]
                b2 += b * jacobian[j + 2, r]
                a3 += a * jacobian[j + 3, r]
                b3 += b * jacobian[j + 3, r]
            upper, lower = (a0, a1, a2, a3), (b0, b1, b2, b3)
            for k in range(4):
                normal[i, j + k] += upper[k]
                normal[i + 1, j + k] += lower[k]


@subkernel
def _adopt(problem: Any, parameters: Floats) -> float:
    """Puts `parameters` among the weights, with zero for a forbidden sign; returns their decay."""
    weights, free, decay, signs = problem[7:]
    penalty = 0.0
    for p in range(len(parameters)):
        if parameters[p] * signs[p] < 0.0:
            parameters[p] = 0.0
        weights[free[p, 0]] = parameters[p]
        penalty += decay[p] * parameters[p] * parameters[p]
    return penalty


@subkernel
def _cost(problem: Any, parameters: Floats) -> float:
    blocks, sizes, activation, limits, values, _, _, weights = problem[:8]
    total = _adopt(problem, parameters)
    for block in range(len(blocks)):
        _load(blocks, block, values)
        _forward(weights, sizes, activation, values)
        total += _squared_error(blocks, block, limits, values)
    return total


@kernel
def linearise(problem: Any, parameters: Floats, normal: Floats, gradient: Floats) -> float:
    """The cost, with half its gradient and, unless `normal` is empty, its Gauss–Newton matrix.

    Each row of `free` is a weight's position, its neuron and its source (−1 for a bias).
    """
    blocks, sizes, activation, limits, values, slopes, jacobian, weights = problem[:8]
    free, decay, signs = problem[8:]
    count, last, curved = len(parameters), len(values) - 1, len(normal) > 0
    total = _adopt(problem, parameters)
    for p in range(count):
        gradient[p] = decay[p] * parameters[p]
        if curved:
            for q in range(p):
                normal[p, q] = 0.0
            normal[p, p] = decay[p]
    for block in range(len(blocks)):
        _load(blocks, block, values)
        _forward(weights, sizes, activation, values)
        _backward(problem, block)
        total += _squared_error(blocks, block, limits, values)
        for p in range(count):
            neuron, source = free[p, 1], free[p, 2]
            product = _ZERO
            for r in range(values.shape[1]):
                slope = slopes[neuron, r] * (values[source, r] if source >= 0 else _ONE)
                jacobian[p, r] = slope
                product += slope * values[last, r]
            gradient[p] += product
        if curved:
            _add_products(jacobian, count, normal)
    for p in range(count):
        if parameters[p] == 0.0 and gradient[p] * signs[p] > 0.0:
            # Held at zero by its sign: take it out of this step.
            gradient[p] = 0.0
            if curved:
                for q in range(p):
                    normal[p, q] = 0.0
                for q in range(p + 1, count):
                    normal[q, p] = 0.0
    return total


@kernel
def descend(
    problem: Any, parameters: Floats, work: Floats, steps: int, damping: float, tolerance: float
) -> tuple[float, float]:
    """Levenberg–Marquardt steps; returns the cost and the damping."""
    return levenberg_marquardt(
        _cost, linearise, problem, parameters, work, steps, damping, tolerance
    )
