"""The shortest formula within noise of the best, and how far that choice flatters its error.

The allowance is the bootstrap bias correction of Tsamardinos, Greasidou and Borboudakis (2018),
which needs no more fits: the choice is made again on resampled groups of out-of-fold
predictions, and judged on the groups that were left out.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gaot_formulas.arrays import Floats, Integers

_RESAMPLINGS = 400
# More groups than this are merged, which changes no mean and no standard error.
_MOST_GROUPS = 500
# A whole standard error cost a tenth of the accuracy on slump. A constant still gets it, since a
# formula that explains nothing misleads.
_STANDARD_ERRORS = 0.5
# However many rows there are, 1% of the error (2% of its square) is not worth a longer formula.
_LEAST_MARGIN = 0.02


@dataclass(frozen=True, eq=False)
class Losses:
    """`means` has a row for each group of rows and a column for each formula, shortest first."""

    means: Floats
    weights: Floats
    sizes: Integers
    rows: int

    @classmethod
    def of(cls, losses: Floats, weights: Floats, groups: Integers, sizes: Integers) -> "Losses":
        """From the finite loss of each row under each formula."""
        groups = pd.factorize(groups)[0] % _MOST_GROUPS
        totals = np.bincount(groups, weights).astype(np.float64)
        means = np.column_stack([np.bincount(groups, weights * c) / totals for c in losses.T])
        # Scaled, since their squares are taken.
        return cls(means / means.mean(axis=0).min(), totals, sizes, len(groups))

    def choice(self, counts: Floats | None = None) -> int:
        """The column to recommend, if each group had been drawn `counts` times."""
        counts = np.ones(len(self.weights)) if counts is None else counts
        shares = self.weights / (counts @ self.weights)
        means = (counts * shares) @ self.means
        best = int(means.argmin())

        def standard_error(values: Floats) -> Floats:
            with np.errstate(over="ignore"):
                return np.sqrt((counts * shares**2) @ (values - (counts * shares) @ values) ** 2)

        # One wild prediction inflates the paired error as much as the difference, so the best
        # formula's own standard error caps it.
        paired = standard_error(self.means - self.means[:, [best]])
        margin = np.minimum(paired, standard_error(self.means[:, best]))
        margin *= np.where(self.sizes > 1, _STANDARD_ERRORS, 1.0)
        # The best of many near-copies leads by luck, though their paired error is tiny.
        least = means[best] * max(_LEAST_MARGIN, 1 / math.sqrt(2 * self.rows))
        is_close = means <= means[best] + np.maximum(margin, least)
        return int(np.where(self.sizes <= self.sizes[is_close].min(), means, np.inf).argmin())

    def flattery(self, seed: int) -> float:
        """The factor, 1 or more, by which the chosen formula's loss should be raised."""
        count, chosen = len(self.weights), self.choice()
        draws = np.random.default_rng(seed).multinomial(count, [1 / count] * count, _RESAMPLINGS)
        logs = []
        for counts in draws[(draws == 0).any(axis=1)]:
            left_out = (self.weights * (counts == 0)) @ self.means
            logs.append(math.log(left_out[self.choice(counts)] / left_out[chosen]))
        # On the logarithms, so that a rival's one wild prediction does not decide it.
        return max(1.0, math.exp(np.mean(logs))) if logs else 1.0
