"""Follows the values of each row through the nodes of an ONNX graph that only move them about."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaot_formulas import GaotError
from netexport.importers.chain import Chain

# Stands for any number of rows. Few layers are as wide, so a mix-up of the two shows.
SOME_ROWS = 37


@dataclass(frozen=True)
class Tensor:
    """What `chain` computes for `rows` rows, laid out as `places` shows.

    `places` has the tensor's shape, and counts the values row by row, so a node that reshapes or
    picks values can be run on it. It is None until the width is known.
    """

    chain: Chain
    rows: int
    places: Any

    @staticmethod
    def of(chain: Chain, rows: int, shape: Sequence[int] | None = None) -> "Tensor":
        if chain.width is None:
            return Tensor(chain, rows, None)
        return Tensor(chain, rows, np.arange(rows * chain.width).reshape(shape or (rows, -1)))

    def following(self, chain: Chain) -> "Tensor":
        """The result of arithmetic on this tensor, which changes at most the last axis."""
        if self.places is None or not self.places.ndim:
            return Tensor.of(chain, self.rows)
        is_kept = self.places.size == self.rows * (chain.width or 0)
        return Tensor.of(
            chain, self.rows, self.places.shape if is_kept else (*self.places.shape[:-1], -1)
        )

    def in_order(self, is_output: bool = False) -> Chain:
        """A chain of its own for the values that each row now has. An output may be flattened."""
        chain = self.chain.copy()
        if self.places is None or chain.width is None:
            return chain
        count, spare = divmod(self.places.size, self.rows)
        if count and not spare and (is_output or count in (1, *self.places.shape[-1:])):
            columns = self.places.reshape(self.rows, count) - chain.width * np.c_[: self.rows]
            if (columns == columns[0]).all() and 0 <= columns.min() <= columns.max() < chain.width:
                if columns[0].tolist() != list(range(chain.width)):
                    chain.choose(columns[0])
                return chain
        raise GaotError("It reshapes its data in a way that mixes the values of different rows.")


def side_by_side(tensors: Sequence[Tensor], are_outputs: bool = False) -> Tensor:
    chains = [tensor.in_order(are_outputs) for tensor in tensors]
    return Tensor.of(chains[0] if len(chains) == 1 else Chain.joined(chains), tensors[0].rows)
