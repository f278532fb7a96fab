"""Builds a Network from operations in the order that a file applies them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gaot_formulas import GaotError, Variable
from gaot_formulas.arrays import Floats
from netexport.network import Layer, Network, Scaling

MAX_WIDTH = 1_000
MAX_WEIGHTS = 20_000


class Chain:
    """Scalings and other linear maps wait, as `matrix @ values + shift`, for the next layer.

    Before the first layer they become the input scaling, after the last the output scaling, and
    elsewhere they are folded into weights. The first operation sets `width` if it is not given.
    """

    def __init__(self, width: int | None = None) -> None:
        self.width = width
        self._layers: list[Layer] = []
        self._input_scaling: Scaling | None = None
        self._waiting: Layer | None = None

    def scale(self, gain: ArrayLike, shift: ArrayLike) -> None:
        """`gain * values + shift`, with one number for each value or one for all."""
        gain, shift = np.ravel(gain), np.ravel(shift)
        width = self.width or max(len(gain), len(shift))
        _check_width(width)
        for part in (gain, shift):
            if len(part) not in (1, width):
                raise GaotError(f"A scaling has {len(part)} numbers for {self._place(width)}.")
        self.project(np.eye(width) * gain, np.zeros(width) + shift)

    def add(self, shift: Floats) -> None:
        """The biases of a layer that has none yet, or else a scaling."""
        last = self._layers[-1] if self._layers and not self._waiting else None
        is_bare = last is not None and last.activation == "linear" and not last.biases.any()
        if last and is_bare and len(shift) == self.width:
            self._layers[-1] = Layer(last.weights, shift)
        else:
            self.scale(1.0, shift)

    def project(self, matrix: ArrayLike, shift: ArrayLike | None = None) -> None:
        """A linear map that is no layer of neurons, such as a choice of columns."""
        self._waiting = self._after_waiting(self._next(matrix, shift))

    def dense(self, weights: ArrayLike, biases: ArrayLike | None = None) -> None:
        """A layer, with a row of `weights` for each neuron."""
        layer = self._next(weights, biases)
        if not self._layers and self._waiting and _only_scales(self._waiting.weights):
            matrix, used = self._waiting.weights, self._waiting.weights != 0
            gain = np.where(used.any(axis=0), matrix.sum(axis=0), 1.0)
            self._input_scaling = Scaling(gain, self._waiting.biases @ used)
            layer = Layer(layer.weights @ used, layer.biases)
        else:
            layer = self._after_waiting(layer)
        self._waiting = None
        self._layers.append(layer)
        if sum(layer.weights.size for layer in self._layers) > MAX_WEIGHTS:
            raise GaotError(f"It has over {MAX_WEIGHTS:,} weights, too many to write as a formula.")

    def activate(self, activation: str) -> None:
        if activation == "linear":
            return
        if not self._layers or self._layers[-1].activation != "linear":
            if self.width is None:
                raise GaotError("It applies an activation before any weights.")
            self.dense(np.eye(self.width))
        last = self._layers[-1]
        if self._waiting:
            last, self._waiting = _composed(last, self._waiting), None
        self._layers[-1] = Layer(last.weights, last.biases, activation)

    def network(self, method: str, input_ranges: Any = None, output_ranges: Any = None) -> Network:
        """Ranges are a (low, high) pair for each value, or None."""
        if not self._layers:
            raise GaotError("It has no layer of weights.")
        output_scaling = None
        if waiting := self._waiting:
            gain = waiting.weights.diagonal()
            if np.array_equal(waiting.weights, np.diag(gain)):
                output_scaling = Scaling(gain, waiting.biases)
            else:
                self._layers.append(waiting)
        network = Network(self._layers, self._input_scaling, output_scaling)
        return replace(
            network,
            inputs=_ranged(network.inputs, input_ranges),
            outputs=_ranged(network.outputs, output_ranges),
            about={"method": method, "network": "-".join(map(str, network.sizes))},
        )

    def _next(self, weights: ArrayLike, biases: ArrayLike | None) -> Layer:
        layer = Layer(weights, np.zeros(len(np.atleast_2d(weights))) if biases is None else biases)
        rows, columns = layer.weights.shape
        _check_width(max(rows, columns))
        if self.width not in (None, columns):
            raise GaotError(
                f"Layer {len(self._layers) + 1} has {columns} weights for each neuron, which "
                f"does not fit {self._place(self.width)}."
            )
        self.width = rows
        return layer

    def _after_waiting(self, layer: Layer) -> Layer:
        return _composed(self._waiting, layer) if self._waiting else layer

    def _place(self, width: int | None) -> str:
        count = len(self._layers)
        return f"the {width} neurons of layer {count}" if count else f"the {width} inputs"


def _check_width(width: int) -> None:
    if width > MAX_WIDTH:
        raise GaotError(f"It is {width:,} values wide; a formula takes at most {MAX_WIDTH:,}.")


def _composed(first: Layer, second: Layer) -> Layer:
    return Layer(second.weights @ first.weights, second.weights @ first.biases + second.biases)


def _only_scales(matrix: Floats) -> bool:
    """Whether each result is a multiple of an input of its own."""
    used = matrix != 0
    return bool((used.sum(axis=1) == 1).all() and (used.sum(axis=0) <= 1).all())


def _ranged(variables: Sequence[Variable], ranges: Any) -> Sequence[Variable]:
    if np.shape(ranges) != (len(variables), 2):
        return variables
    return [
        replace(variable, low=low, high=high) if -np.inf < low <= high < np.inf else variable
        for variable, (low, high) in zip(variables, np.asarray(ranges, float).tolist(), strict=True)
    ]
