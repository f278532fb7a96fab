"""Rows that disobey the law together, as in a narrow peak, show a flaw of the law and no error."""

import numpy as np
from scipy.stats import binom

from gaot.tables.suspects.explanations import DOUBTFUL
from gaot.tables.suspects.survey import Survey
from gaot_formulas.arrays import Flags

_FEWEST = 3
_MOST_OF_EACH = 2000
_BY_CHANCE = 1e-5


def in_regimes(survey: Survey) -> Flags:
    """The rows in any box of the inputs where most rows disobey, and more than chance allows."""
    judged = survey.usable & ~survey.novel
    odd = judged & (survey.misfit > DOUBTFUL)
    if np.count_nonzero(odd) < _FEWEST:
        return np.zeros(len(odd), bool)
    # Slow to load, and predicting never needs it.
    from sklearn.tree import DecisionTreeClassifier

    # Errors scatter evenly, so the tree need see only some; all rows are then counted.
    groups = [np.flatnonzero(flags) for flags in (odd, judged & ~odd)]
    wildest = groups[0][np.argsort(-survey.misfit[groups[0]])[:_MOST_OF_EACH]]
    calm = groups[1][np.argsort(survey.hashes[groups[1]])[: 10 * _MOST_OF_EACH]]
    rows = np.concatenate([wildest, calm])
    rows = rows[np.argsort(survey.hashes[rows])]
    inputs = survey.law.inputs(survey.table[rows])
    tree = DecisionTreeClassifier(
        criterion="entropy", max_leaf_nodes=16, min_samples_leaf=_FEWEST, random_state=0
    ).fit(inputs, odd[rows])
    leaves = np.concatenate(
        [
            tree.apply(survey.law.inputs(survey.table[start : start + 50_000]))
            for start in range(0, len(odd), 50_000)
        ]
    )
    sizes, odd_ones = np.bincount(leaves, judged), np.bincount(leaves, odd)
    elsewhere = (odd.sum() - odd_ones + 1) / (judged.sum() - sizes + 1)
    by_chance = binom.sf(odd_ones - 1, sizes, np.minimum(elsewhere, 1))
    found: Flags = ((2 * odd_ones > sizes) & (by_chance < _BY_CHANCE))[leaves]
    return found & judged
