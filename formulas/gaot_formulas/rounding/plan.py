"""What fixing constants will cost, on the quadratic model of the loss.

The others make up for each change, as in Hassibi and Stork's optimal brain surgeon.
"""

from dataclasses import dataclass

import numpy as np

from gaot_formulas.arrays import Flags, Floats


@dataclass(frozen=True)
class Choice:
    """One constant fixed: all constants after it, and the loss added by the plan so far."""

    position: int
    constants: Floats
    cost: float


class Plan:
    """Choices on the quadratic model, in which the free constants follow each one."""

    def __init__(
        self, constants: Floats, free: Flags, curvature: Floats, slope: Floats, stiffness: Floats
    ) -> None:
        self.constants, self.free = constants, free.copy()
        self.choices: list[Choice] = []
        self.cost = 0.0
        self._slope = slope
        self._stiffness = stiffness + 1e-13 * curvature.diagonal() + 1e-200
        units = 1 / np.sqrt(curvature.diagonal() + self._stiffness)
        scales = np.outer(units * free, units * free)
        scaled = (curvature + np.diag(self._stiffness)) * scales + np.diag(~free)
        self._inverse = np.linalg.inv(scaled) * scales

    def prices(self) -> tuple[list[float], list[float]]:
        """For each constant a and b, such that moving it by d adds a·d² + b·d to the loss."""
        spread = np.maximum(self._inverse.diagonal(), 1e-300)
        square = np.maximum(1 / spread - self._stiffness, 0.0)
        return square.tolist(), (2 * (self._inverse @ self._slope) / spread).tolist()

    def price(self, position: int, value: float, prices: tuple[list[float], list[float]]) -> float:
        move = value - float(self.constants[position])
        return prices[0][position] * move * move + max(prices[1][position] * move, 0.0)

    def fix(self, position: int, value: float, price: float) -> None:
        column = self._inverse[position].copy()
        following = column / max(column[position], 1e-300) * self.free
        self.constants = self.constants + following * (value - self.constants[position])
        self.constants[position] = value
        self._inverse -= following[:, None] * column
        self.free[position] = False
        self.cost += price
        self.choices.append(Choice(position, self.constants, self.cost))
