"""Output transforms: the scale on which the trees are summed.

A product is a sum of logarithms. Where a result grows many times over, what changes it does so in
proportion, which the cube of a sum says without repeating the steep part in every term.
"""

from typing import NamedTuple

import numpy as np

from gaot_formulas.arrays import Floats


class Link(NamedTuple):
    """The sum is this `root` of the result, where 0 stands for the logarithm."""

    root: int
    has_constant: bool = True

    def linearised(self, y: Floats, weights: Floats, near: Floats) -> tuple[Floats, Floats]:
        """A target and weights on this scale, whose errors are those of `y` for a fit `near` it."""
        if self.root == 1:
            return y, weights
        near = np.maximum(near, y[y > 0].min())
        value = near ** (1 / self.root) if self.root else np.log(near)
        slope = self.root * near / value if self.root else near
        return value + (y - near) / slope, slope**2 * weights


SUM, BARE_SUM, CUBE, PRODUCT = Link(1), Link(1, has_constant=False), Link(3), Link(0)
