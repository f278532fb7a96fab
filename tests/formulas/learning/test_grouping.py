"""Specimens are found from the inputs, and designed experiments are left alone."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from gaot import load_dataset
from gaot_formulas.learning.grouping import find_groups
from gaot_formulas.learning.splits import holdout


def mixes(count, columns=4):
    return np.random.default_rng(0).integers(100, 400, (count, columns)).astype(float)


def crossed(rows, *levels):
    return np.array([[*row, *rest] for row in rows for rest in product(*levels)], float)


def test_no_held_out_mix_of_the_strength_table_is_fitted():
    X, _ = load_dataset("strength")
    groups = find_groups(X)
    assert "differ only in Age" in groups.sentence
    fitted, held = holdout(X, groups=groups.labels)
    mix = X.drop(columns="Age").apply(tuple, axis="columns")
    assert not set(mix[fitted]) & set(mix[held])
    assert len(held) == pytest.approx(206, abs=5)


@pytest.mark.parametrize(
    ("X", "size"),
    [
        (crossed(mixes(20), [5, 10, 15]), 3),
        (crossed(mixes(20, 2), [5, 10, 15]), 3),
        (crossed(mixes(10), np.linspace(0, 1, 200)), 200),
        (crossed(mixes(20), [5, 10, 15], [20, 40]), 6),
        (crossed([[]], [0.4, 0.5, 0.6], [0, 15, 30], [7, 28, 90]), 3),
        (np.c_[crossed(mixes(20), [5, 10, 15]), np.sin(np.arange(60))], 3),
    ],
)
def test_specimens_in_any_order(X, size):
    order = np.random.default_rng(1).permutation(len(X))
    assert find_groups(X[order]).labels.tolist() == pd.factorize(order // size)[0].tolist()


@pytest.mark.parametrize(
    "X",
    [
        crossed([[]], *[range(3)] * 3),
        crossed([[]], *[range(2)] * 6),
        crossed([[]], range(4), range(5), range(20)),
        crossed([[]], range(20), range(20)),
        crossed(mixes(12, 5), range(4), range(3), range(5)),
        crossed(mixes(4), [7, 28, 90]),
        mixes(100),
        mixes(100, 1),
        np.random.default_rng(0).integers(0, 5, (300, 4)),
        np.c_[np.repeat(np.arange(1, 11), 6)[:, None] ** [1, 2, 4], mixes(60, 2)],
        np.ones((30, 3)),
    ],
)
def test_designs_and_small_tables_have_no_groups(X):
    assert find_groups(X) is None
