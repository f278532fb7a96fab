"""Scaled training rows, laid out for the kernels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats, Singles
from gaot_formulas.learning.sampling import sample_rows

_LANES = 32
_MOST_BLOCK_ROWS = 256


@dataclass(frozen=True)
class Rows:
    """Inputs and target in the network's own scale. Their order is as good as random.

    `limits` is the floor and the ceiling, infinite where there is none. `trends` holds +1, −1 or 0
    for each input, and `input_sizes` its printed size, which is over 1 for a derived input.
    `looseness` multiplies the prior variances of the weights fitted to these rows. `evenness`
    is below 1 where the user's weights favour some of the rows.
    """

    X: Floats
    y: Floats
    weights: Floats
    limits: tuple[float, float]
    trends: Floats
    input_sizes: Floats
    looseness: float = 1.0
    evenness: float = 1.0

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, chosen: Any) -> Rows:
        return replace(self, X=self.X[chosen], y=self.y[chosen], weights=self.weights[chosen])

    def sample(self, count: int) -> Rows:
        """A fair sample that is sure to hold the rare rows."""
        if count >= len(self):
            return self
        chosen, weights = sample_rows(self.X, self.y, self.weights, count)
        return replace(self[chosen], weights=weights)

    @property
    def evidence(self) -> float:
        """How many rows of equal weight would tell as much."""
        return self.evenness * len(self)

    @cached_property
    def variances(self) -> Floats:
        """Of each input and then of the target; 1 for a constant."""
        variances = np.array([np.var(column) for column in (*self.X.T, self.y)])
        return np.where(variances > 1e-12, variances, 1.0)

    @cached_property
    def blocks(self) -> Singles:
        """Weights average 1 here. Rows of weight zero fill the last block."""
        count = -(-len(self) // _MOST_BLOCK_ROWS)
        length = _LANES * -(-len(self) // (count * _LANES))
        blocks = np.empty((count, self.X.shape[1] + 2, length), dtype=np.float32)
        padded = np.zeros(count * length, dtype=np.float32)
        roots = np.sqrt(self.weights / self.weights.mean())
        for k, column in enumerate((*self.X.T, self.y, roots)):
            padded[: len(self)] = column
            blocks[:, k] = padded.reshape(count, length)
        return blocks
