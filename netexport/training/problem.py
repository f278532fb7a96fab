"""One shape of network on one set of rows: what every trainer works on."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaot_formulas.arrays import Flags, Floats
from netexport.network import Layer
from netexport.training import kernels
from netexport.training.rows import Rows


class Problem:
    """A network is one vector of weights: layer by layer, each neuron's weights and its bias.

    Inputs and neurons are numbered in one run. For each weight, `neuron` is the neuron it feeds,
    `source` is where it comes from (−1 for a bias), and `signs` is the sign it must have, or 0.
    """

    def __init__(self, rows: Rows, hidden: Sequence[int], activation: str = "tansig") -> None:
        self.rows, self.hidden, self.activation = rows, tuple(hidden), activation
        self.inputs = rows.X.shape[1]
        self.sizes = np.array([self.inputs, *hidden, 1], dtype=np.int64)
        starts = np.cumsum([0, *self.sizes])
        self._wiring = np.array(
            [
                (neuron, source)
                for layer in range(1, len(self.sizes))
                for neuron in range(starts[layer], starts[layer + 1])
                for source in (*range(starts[layer - 1], starts[layer]), -1)
            ]
        )
        self.neuron, self.source = self._wiring.T
        self.count = len(self.neuron)
        # Under trends the output rises with every other neuron and falls with the rest. Since
        # activations only rise, signs that agree with this along every path prove the trends.
        turns = np.resize([1.0, -1.0], sum(hidden)) * rows.trends.any()
        directions = np.r_[rows.trends, turns, 1.0, 0.0]
        self.signs = directions[self.source] * directions[self.neuron]
        self._values = np.zeros((starts[-1], rows.blocks.shape[2]), dtype=np.float32)
        self.arguments = (
            rows.blocks,
            self.sizes,
            kernels.HIDDEN_ACTIVATIONS.index(activation),
            np.array(rows.limits, dtype=np.float32),
            self._values,
        )

    def on(self, rows: Rows) -> "Problem":
        return Problem(rows, self.hidden, self.activation)

    def rmse(self, population: Floats) -> Floats:
        """The error of each row of weights, in the scaled target's units."""
        population = np.ascontiguousarray(np.atleast_2d(population), dtype=np.float64)
        totals = np.zeros(len(population))
        kernels.score_population(population, *self.arguments, totals)
        return np.sqrt(totals / len(self.rows))

    def matrices(self, weights: NDArray[Any]) -> list[NDArray[Any]]:
        """A view for each layer, with a row for each neuron and the biases in the last column."""
        shapes = [(after, before + 1) for before, after in pairwise(self.sizes)]
        parts = np.split(weights, np.cumsum([rows * columns for rows, columns in shapes[:-1]]))
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def layers(self, weights: Floats) -> list[Layer]:
        activations = [self.activation] * len(self.hidden) + ["linear"]
        return [
            Layer(matrix[:, :-1], matrix[:, -1], activation)
            for matrix, activation in zip(self.matrices(weights), activations, strict=True)
        ]

    def outputs(self, weights: Floats, X: Floats) -> Floats:
        """Before the floor and ceiling."""
        for layer in self.layers(weights):
            X = layer(X)
        return X[:, 0]

    def with_signs(self, weights: Floats) -> Floats:
        return np.where(weights * self.signs < 0, -weights, weights)

    def nguyen_widrow(self, random: np.random.Generator) -> Floats:
        """Starting weights that spread the neurons' active regions over inputs in [−1, 1]."""
        weights = random.uniform(-1, 1, self.count)
        for matrix in self.matrices(weights)[:-1]:
            neurons, sources = len(matrix), matrix.shape[1] - 1
            norm = (2.8 if self.activation == "logsig" else 1.4) * neurons ** (1 / sources)
            matrix[:, :-1] *= norm / np.linalg.norm(matrix[:, :-1], axis=1, keepdims=True)
            spread = np.linspace(-1, 1, neurons) if neurons > 1 else 0.0
            matrix[:, -1] = norm * spread * np.sign(matrix[:, 0])
        return self.with_signs(weights)


class Descent:
    """Lowers (squared errors + Σ decay·weight²) over the weights in `free`; the others are zero."""

    def __init__(
        self,
        problem: Problem,
        weights: Floats,
        decay: Floats | float = 0.0,
        free: Flags | None = None,
        damping: float = 0.005,
    ) -> None:
        self.problem, self.damping = problem, damping
        self.free = np.ones(problem.count, dtype=bool) if free is None else free
        self.positions = np.flatnonzero(self.free)
        self.parameters = weights[self.free]
        self.decay = (np.zeros(problem.count) + decay)[self.free]
        count, values = len(self.parameters), problem.arguments[-1]
        # The kernels work in tiles, which reach up to four places past the end.
        self._work = np.zeros((2, count + 6, count + 4))
        self._gradient = np.zeros(count + 4)
        self.arguments: Any = (
            *problem.arguments,
            np.zeros_like(values),
            np.zeros((count + 4, values.shape[1]), dtype=np.float32),
            np.zeros(problem.count),
            np.column_stack([self.positions, problem._wiring[self.free]]),
            self.decay,
            problem.signs[self.free],
        )

    @property
    def weights(self) -> Floats:
        weights = np.zeros(self.problem.count)
        weights[self.free] = self.parameters
        return weights

    @property
    def penalty(self) -> float:
        return float(self.decay @ self.parameters**2)

    def run(self, steps: int, tolerance: float = 1e-5) -> float:
        """Takes Levenberg–Marquardt steps and returns the cost."""
        cost, self.damping = kernels.descend(
            self.arguments, self.parameters, self._work, steps, self.damping, float(tolerance)
        )
        return cost

    def curvature(self) -> tuple[float, Floats]:
        """The cost, and the lower triangle of JᵀJ + decay."""
        count = len(self.parameters)
        cost = kernels.linearise(self.arguments, self.parameters, self._work[0], self._gradient)
        return cost, self._work[0, :count, :count]
