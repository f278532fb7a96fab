"""Which way each input is expected to move the result, as bits that the kernels carry along."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gaot_formulas import GaotError
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.learning.trends import signs_alone

_BITS = 63


class Trends(NamedTuple):
    """By symbol, an input's bit, and the sign of the way that counts as rising.

    `required` has the bits of declared trends, and `expected` those that an input shows alone.
    """

    bits: Mapping[str, int] = {}
    signs: Mapping[str, int] = {}
    required: int = 0
    expected: int = 0

    @staticmethod
    def of(data: TrainingData, target: np.ndarray) -> "Trends":
        declared, symbols = data.trends, [variable.symbol for variable in data.inputs]
        if len(declared) >= _BITS:
            raise GaotError(f"The tree search takes fewer than {_BITS} trends.")
        alone = dict(zip(symbols, signs_alone(data.X, target).tolist(), strict=True))
        bits = {symbol: 1 << place for place, symbol in enumerate(declared)}
        # In a wide table, inputs with no declared trend share bits.
        others = (symbol for symbol in symbols if symbol not in declared)
        bits |= {s: 1 << (len(bits) + n % (_BITS - len(bits))) for n, s in enumerate(others)}
        signs = {symbol: declared.get(symbol) or alone[symbol] or 1 for symbol in symbols}
        expected = sum({bits[symbol] for symbol in symbols if alone[symbol] == signs[symbol]})
        return Trends(bits, signs, (1 << len(declared)) - 1, expected)
