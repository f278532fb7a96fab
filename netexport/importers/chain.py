"""Builds a Network from operations in the order that a file applies them."""

from collections.abc import Sequence
from copy import copy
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
        self._bounds: tuple[float, float] | None = None

    def copy(self) -> "Chain":
        other = copy(self)
        other._layers = list(self._layers)
        return other

    @staticmethod
    def joined(branches: Sequence["Chain"]) -> "Chain":
        """The values of branches that part after their last activation, side by side."""
        ends = [branch._take_linear_end() for branch in branches]
        trunk = branches[0]
        if any(branch._layers != trunk._layers for branch in branches):
            raise GaotError("It branches; each layer must feed the next one only.")
        trunk.project(np.vstack([e.weights for e in ends]), np.hstack([e.biases for e in ends]))
        return trunk

    def _take_linear_end(self) -> Layer:
        """Removes all that follows the last activation, and returns it as one map."""
        self._bounds_to_neurons()
        end = self._waiting or Layer(np.eye(self.width or 0), np.zeros(self.width or 0))
        while self._layers and self._layers[-1].activation == "linear":
            end = _composed(self._layers.pop(), end)
        if not self._layers and (scaling := self._input_scaling):
            end = _composed(Layer(np.diag(scaling.gain), scaling.shift), end)
            self._input_scaling = None
        self._waiting, self.width = None, end.weights.shape[1]
        return end

    def choose(self, columns: ArrayLike) -> None:
        """Keeps only those values, in that order."""
        bounds, self._bounds = self._bounds, None
        self.project(np.eye(self.width or 0)[np.asarray(columns)])
        self._bounds = bounds

    def clip(self, low: float, high: float) -> None:
        """The floor and ceiling of the formula, unless more follows. Either may be infinite."""
        if low >= high:
            raise GaotError(f"It clips its values to the empty range {low:g} to {high:g}.")
        self._bounds_to_neurons()
        self._bounds = (low, high) if np.isfinite([low, high]).any() else None

    def _bounds_to_neurons(self) -> None:
        """Inside a network, a clipped x is low + relu(x - low) - relu(x - high)."""
        if self._bounds is None:
            return
        (low, high), self._bounds = self._bounds, None
        if np.isfinite(low) and np.isfinite(high):
            ones = np.eye(self.width or 0)
            self.project(np.vstack([ones, ones]), np.repeat([-low, -high], len(ones)))
            self.activate("relu")
            self.project(np.hstack([ones, -ones]), np.full(len(ones), low))
        else:
            sign, bound = (1.0, low) if np.isfinite(low) else (-1.0, high)
            self.scale(sign, -sign * bound)
            self.activate("relu")
            self.scale(sign, bound)

    def scale(self, gain: ArrayLike, shift: ArrayLike) -> None:
        """`gain * values + shift`, with one number for each value or one for all."""
        gain, shift = np.ravel(gain), np.ravel(shift)
        width = self.width or max(len(gain), len(shift))
        check_width(width)
        for part in (gain, shift):
            if len(part) not in (1, width):
                raise GaotError(f"A scaling has {len(part)} numbers for {self._place(width)}.")
        self.project(np.eye(width) * gain, np.zeros(width) + shift)

    def add(self, shift: Floats) -> None:
        """The biases of a layer that has none yet, or else a scaling."""
        self._bounds_to_neurons()
        last = self._layers[-1] if self._layers and not self._waiting else None
        is_bare = last is not None and last.activation == "linear" and not last.biases.any()
        if last and is_bare and len(shift) == self.width:
            self._layers[-1] = Layer(last.weights, shift)
        else:
            self.scale(1.0, shift)

    def project(self, matrix: ArrayLike, shift: ArrayLike | None = None) -> None:
        """A linear map that is no layer of neurons, such as a choice of columns."""
        layer = self._next(matrix, shift)
        self._waiting = self._after_waiting(layer)

    def dense(self, weights: ArrayLike, biases: ArrayLike | None = None) -> None:
        """A layer, with a row of `weights` for each neuron."""
        layer = self._next(weights, biases)
        if not self._layers and self._waiting and _only_scales(self._waiting.weights):
            matrix, used = self._waiting.weights, self._waiting.weights != 0
            gain = np.where(used.any(axis=0), matrix.sum(axis=0), 1.0)
            if (gain != 1).any() or self._waiting.biases.any():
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
        self._bounds_to_neurons()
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
            elif self._layers[-1].activation == "linear":
                self._layers[-1] = _composed(self._layers[-1], waiting)
            else:
                self._layers.append(waiting)
        network = Network(self._layers, self._input_scaling, output_scaling)
        floor, ceiling = (b if np.isfinite(b) else None for b in self._bounds or (np.inf, np.inf))
        return replace(
            network,
            floor=floor,
            ceiling=ceiling,
            inputs=_ranged(network.inputs, input_ranges),
            outputs=_ranged(network.outputs, output_ranges),
            about={"method": method, "network": "-".join(map(str, network.sizes))},
        )

    def _next(self, weights: ArrayLike, biases: ArrayLike | None) -> Layer:
        self._bounds_to_neurons()
        layer = Layer(weights, np.zeros(len(np.atleast_2d(weights))) if biases is None else biases)
        rows, columns = layer.weights.shape
        check_width(max(rows, columns))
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


def check_width(width: int) -> None:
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
