"""Which formula is recommended, and how far that choice flatters its error.

In each style it is the shortest within noise of the best. Of those two it is the plain one, unless
the free one is clearly far better.

The allowance is the bootstrap bias correction of Tsamardinos, Greasidou and Borboudakis (2018),
which needs no more fits: the choice is made again on resampled groups of out-of-fold
predictions, and judged on the groups that were left out.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gaot_formulas.arrays import Flags, Floats, Integers
from gaot_formulas.plain import FREE_LEAD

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
    handicaps: Floats | float = 1.0
    is_plain: Flags | bool = False

    @classmethod
    def of(cls, losses: Floats, weights: Floats, groups: Integers, sizes: Integers) -> "Losses":
        """From the finite loss of each row under each formula."""
        groups = pd.factorize(groups)[0] % _MOST_GROUPS
        totals = np.bincount(groups, weights).astype(np.float64)
        means = np.column_stack([np.bincount(groups, weights * c) / totals for c in losses.T])
        # Scaled, since their squares are taken.
        return cls(means / means.mean(axis=0).min(), totals, sizes, len(groups))

    def judged(self, faults: Floats, is_plain: Flags) -> "Losses":
        """`faults` are added to the logarithm of each loss, in choosing alone."""
        return replace(self, handicaps=np.exp(faults), is_plain=is_plain)

    def choice(self, counts: Floats | None = None) -> int:
        """The column to recommend, if each group had been drawn `counts` times."""
        return self.picks(counts)[0]

    @np.errstate(over="ignore")
    def picks(self, counts: Floats | None = None) -> list[int]:
        """That column, and then the best of the other style, if there is one."""
        counts = np.ones(len(self.weights)) if counts is None else counts
        shares = self.weights / (counts @ self.weights)
        losses = self.means * self.handicaps
        means = (counts * shares) @ losses

        def standard_error(values: Floats) -> Floats:
            return np.sqrt((counts * shares**2) @ (values - (counts * shares) @ values) ** 2)

        def margin(rivals: Floats, best: int) -> Floats:
            # One wild prediction inflates the paired error as much as the difference, so the best
            # formula's own standard error caps it.
            paired = standard_error(rivals - losses[:, [best]])
            return np.asarray(np.minimum(paired, standard_error(losses[:, best])))

        def shortest(among: Flags) -> int:
            own = np.where(among, means, np.inf)
            best = int(own.argmin())
            noise = margin(losses, best) * np.where(self.sizes > 1, _STANDARD_ERRORS, 1.0)
            # The best of many near-copies leads by luck, though their paired error is tiny.
            least = own[best] * max(_LEAST_MARGIN, 1 / math.sqrt(2 * self.rows))
            is_close = own <= own[best] + np.maximum(noise, least)
            return int(np.where(self.sizes <= self.sizes[is_close].min(), own, np.inf).argmin())

        is_plain = np.broadcast_to(self.is_plain, means.shape)
        # A fault makes a formula less welcome, but does not make the average as good as it.
        is_open = self.sizes > 1
        if not (np.any(self.handicaps != 1) and self._beats_the_average(counts)):
            is_open = np.ones_like(is_open)
        styles = is_plain & is_open, ~is_plain & is_open
        picks = [shortest(among) for among in styles if among.any()]
        if picks[1:]:
            plain, free = picks
            needed = FREE_LEAD**2 * losses[:, [plain]]
            doubt = _STANDARD_ERRORS * margin(needed, free)[0]
            is_ahead = means[free] + doubt < FREE_LEAD**2 * means[plain]
            if self.sizes[plain] == 1:
                # The average explains nothing, so it holds no place against what clearly beats it.
                is_ahead = shortest(~is_plain | (self.sizes == 1)) != plain
            return picks[::-1] if is_ahead else picks
        return picks

    def _beats_the_average(self, counts: Floats) -> bool:
        unjudged = replace(self, handicaps=1.0, is_plain=False)
        return bool(self.sizes.min() == 1 and self.sizes[unjudged.choice(counts)] > 1)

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
