"""A dense regression network with its scaling: everything needed to predict from raw inputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gaot_formulas import Formula, GaotError, Variable
from gaot_formulas.arrays import Floats
from gaot_formulas.formula import ACTIVATIONS
from gaot_formulas.names.input_columns import input_columns
from gaot_formulas.names.naming import name_variables
from netexport.equations import equations

_NUMPY_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda x: x,
    "tansig": np.tanh,
    "logsig": lambda x: 0.5 * np.tanh(0.5 * x) + 0.5,
    "relu": lambda x: np.maximum(0.0, x),
}


def _finite(values: ArrayLike, what: str) -> Floats:
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise GaotError(f"The {what} must be numbers, in rows of equal length.") from None
    if not np.isfinite(array).all():
        raise GaotError(f"The {what} hold a value that is not a finite number.")
    return array


class Layer:
    """`activation(weights @ x + biases)`; `weights` has one row for each neuron."""

    def __init__(self, weights: ArrayLike, biases: ArrayLike, activation: str = "linear") -> None:
        self.weights = np.atleast_2d(_finite(weights, "weights"))
        self.biases = _finite(biases, "biases").ravel()
        self.activation = activation
        if self.weights.ndim != 2 or not self.weights.size:
            raise GaotError(f"The weights must be a matrix, not of shape {self.weights.shape}.")
        if len(self.biases) != len(self.weights):
            raise GaotError(
                f"A layer has {len(self.weights)} rows of weights but {len(self.biases)} biases; "
                "give one row and one bias for each neuron."
            )
        if activation not in ACTIVATIONS:
            raise GaotError(f"Unknown activation {activation!r}; use {', '.join(ACTIVATIONS)}.")

    def __call__(self, values: Floats) -> Floats:
        return _NUMPY_ACTIVATIONS[self.activation](values @ self.weights.T + self.biases)

    def __repr__(self) -> str:
        return f"Layer({self.weights.tolist()}, {self.biases.tolist()}, {self.activation!r})"


class Scaling:
    """`gain * value + shift`, with one gain and one shift for each column."""

    def __init__(self, gain: ArrayLike, shift: ArrayLike) -> None:
        self.gain = _finite(gain, "scaling gains").ravel()
        self.shift = _finite(shift, "scaling shifts").ravel()
        if len(self.gain) != len(self.shift):
            raise GaotError(f"A scaling has {len(self.gain)} gains but {len(self.shift)} shifts.")

    @staticmethod
    def min_max(lows: ArrayLike, highs: ArrayLike) -> Scaling:
        """Maps each range onto [−1, 1], as MATLAB's mapminmax does; a constant maps to 0."""
        low, high = _finite(lows, "ranges"), _finite(highs, "ranges")
        gain = 2 / np.where(high > low, high - low, 2.0)
        return Scaling(gain, -gain * (low + high) / 2)

    def __call__(self, values: Floats) -> Floats:
        scaled = values * self.gain
        scaled += self.shift
        return scaled

    def inverse(self) -> Scaling:
        if not self.gain.all():
            raise GaotError("A scaling with a gain of zero cannot be undone.")
        return Scaling(1 / self.gain, -self.shift / self.gain)

    def then(self, following: Scaling) -> Scaling:
        """This scaling and the `following` one, as one."""
        return Scaling(self.gain * following.gain, following(self.shift))

    def __repr__(self) -> str:
        return f"Scaling({self.gain.tolist()}, {self.shift.tolist()})"


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """`output_scaling(last layer(… first layer(input_scaling(raw inputs))))`.

    So `output_scaling` leads from the last layer to the user's units. `inputs` and `outputs` hold
    names, units and ranges, and default to x1, x2, … and y. `about` passes to the formulas, and so
    do `floor` and `ceiling`, which bound every output.
    """

    layers: Sequence[Layer]
    input_scaling: Scaling | None = None
    output_scaling: Scaling | None = None
    inputs: Sequence[Variable] = ()
    outputs: Sequence[Variable] = ()
    about: Mapping[str, Any] = field(default_factory=dict)
    floor: float | None = None
    ceiling: float | None = None

    def __post_init__(self) -> None:
        if not self.layers:
            raise GaotError("A network needs at least one layer.")
        for number, layer in enumerate(self.layers[1:], start=2):
            if layer.weights.shape[1] != self.sizes[number - 1]:
                raise GaotError(
                    f"Layer {number} has {layer.weights.shape[1]} weights for each neuron, but "
                    f"layer {number - 1} has {self.sizes[number - 1]} neurons."
                )
        for side, count, scaling, variables in (
            ("input", self.sizes[0], self.input_scaling, self.inputs),
            ("output", self.sizes[-1], self.output_scaling, self.outputs),
        ):
            if scaling and len(scaling.gain) != count:
                raise GaotError(
                    f"The {side} scaling is for {len(scaling.gain)} values, "
                    f"but the network has {count} {side}s."
                )
            if variables and len(variables) != count:
                raise GaotError(f"The network has {count} {side}s, but {len(variables)} are named.")
        self._name_the_unnamed()

    def _name_the_unnamed(self) -> None:
        inputs = [v.name for v in self.inputs] or [f"x{k + 1}" for k in range(self.sizes[0])]
        outputs = [v.name for v in self.outputs] or [f"y{k + 1}" for k in range(self.sizes[-1])]
        if not self.outputs and len(outputs) == 1 and "y" not in inputs:
            outputs = ["y"]
        symbols = {v.name: v.symbol for v in (*self.inputs, *self.outputs)}
        named = _distinct_variables([*inputs, *outputs], symbols)
        object.__setattr__(self, "inputs", tuple(self.inputs or named[: len(inputs)]))
        object.__setattr__(self, "outputs", tuple(self.outputs or named[len(inputs) :]))

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of inputs, then of the neurons in each layer, such as (7, 6, 1)."""
        return (self.layers[0].weights.shape[1], *(len(layer.biases) for layer in self.layers))

    def named(self, inputs: Sequence[str] = (), outputs: Sequence[str] = ()) -> Network:
        """A copy whose inputs and outputs have these headers, and the ranges they had."""
        new = (inputs or [v.name for v in self.inputs], outputs or [v.name for v in self.outputs])
        variables = _distinct_variables([*new[0], *new[1]], {})
        copy = replace(self, inputs=variables[: len(new[0])], outputs=variables[len(new[0]) :])
        ranged = [
            replace(variable, low=old.low, high=old.high)
            for variable, old in zip(variables, (*self.inputs, *self.outputs), strict=True)
        ]
        return replace(copy, inputs=ranged[: len(new[0])], outputs=ranged[len(new[0]) :])

    def predict(self, X: Any) -> Floats:
        """Values for a DataFrame by column name, or an array in input order.

        The result has one column for each output, or is flat if there is one output.
        """
        columns = input_columns(self.inputs, X, {v.symbol for v in self.inputs})
        values = np.column_stack(list(columns.values()))
        for stage in (self.input_scaling, *self.layers, self.output_scaling):
            values = stage(values) if stage else values
        if (self.floor, self.ceiling) != (None, None):
            values = np.clip(values, self.floor, self.ceiling)
        return values[:, 0] if len(self.outputs) == 1 else values

    def to_formula(self, output: int | str = 0, *, fold_scaling: bool = True) -> Formula:
        """One output, by position or name, as equations in the raw inputs.

        Neurons are the steps Z1 … Zn. Scaling is folded into the weights, or with
        `fold_scaling=False` written as steps of its own, which leaves the weights as they are.
        """
        names = [v.name for v in self.outputs]
        if output not in names and output not in range(len(names)):
            listed = ", ".join(f"{k} ({name})" for k, name in enumerate(names))
            raise GaotError(f"The network has no output {output!r}; it has: {listed}.")
        index = names.index(output) if isinstance(output, str) else output
        result, steps = equations(self, index, fold_scaling)
        inputs, bounds = tuple(self.inputs), (self.floor, self.ceiling)
        return Formula(inputs, self.outputs[index], result, steps, *bounds, about=self.about)

    def draw(self, ax: Any = None) -> Any:
        """A matplotlib Figure of the neurons and the links whose weights are not zero."""
        from netexport.drawing import draw_network

        return draw_network(self, ax)

    def __repr__(self) -> str:
        activations = ", ".join(layer.activation for layer in self.layers)
        return f"<Network {'-'.join(map(str, self.sizes))}: {activations}>"


def _distinct_variables(names: list[str], symbols: Mapping[str, str]) -> list[Variable]:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise GaotError(f"The name {repeated[0]!r} is given to two of the inputs and outputs.")
    return name_variables(names, symbols)
