"""Samples of large tables that do not miss the few rows in which something happens."""

import numpy as np

from gaot_formulas.arrays import Floats, Integers

# A row is rare if it is this many deviations from the mean of a column.
_RARE = 5.0
_MOST_OF_A_COLUMN = 32
_LARGEST_RARE_SHARE = 0.25


def sample_rows(X: Floats, y: Floats, weights: Floats, count: int) -> tuple[Integers, Floats]:
    """The rare rows spread among the first of the others, and the weight of each.

    The rows must be in a random order. A rare row stands only for itself, and the others for all
    that were left out too.
    """
    rarity = np.zeros(len(y))
    for column in (*X.T, y):
        distances = np.abs(column - column.mean())
        (far,) = np.nonzero(distances > _RARE * np.sqrt(np.mean(distances**2)))
        far = far[np.argsort(-distances[far], kind="stable")[:_MOST_OF_A_COLUMN]]
        # By rank, so that many columns share the places evenly.
        rarity[far] = np.maximum(rarity[far], 1 / np.arange(1, len(far) + 1))
    (rare,) = np.nonzero(rarity)
    rare = rare[np.argsort(-rarity[rare], kind="stable")[: int(_LARGEST_RARE_SHARE * count)]]
    common = np.setdiff1d(np.arange(count), rare)[: count - len(rare)]
    stands_for = (len(y) - len(rare)) / len(common)
    places = np.linspace(0, len(common), len(rare), endpoint=False).astype(np.int64)
    chosen = np.insert(common, places, rare)
    return chosen, np.insert(weights[common], places, weights[rare] / stands_for)
