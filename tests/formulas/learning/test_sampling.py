import numpy as np
import pytest

from gaot_formulas.learning.sampling import sample_rows
from gaot_formulas.learning.selection import sparse_fit

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(size=(20_000, 3))


def test_ordinary_rows_give_the_first_rows():
    chosen, weights = sample_rows(X, X[:, 0], np.ones(len(X)), 500)
    assert chosen.tolist() == list(range(500))
    assert (weights == 1).all()


def test_rare_rows_are_held_and_the_sample_stays_fair():
    rare = np.arange(len(X)) % 2000 == 1999
    chosen, weights = sample_rows(np.c_[X, rare], X[:, 0], np.ones(len(X)), 500)
    assert len(set(chosen)) == 500
    assert rare[chosen].sum() == 10
    assert np.average(rare[chosen], weights=weights) == pytest.approx(rare.mean())


def test_a_sparse_fit_finds_columns_that_help_only_together():
    features = np.c_[X[:100], X[:100, 0] + 0.01 * RANDOM.normal(size=100)]
    fit = sparse_fit(features, 7 * (features[:, 3] - features[:, 0]) + 2)
    assert dict(zip(fit.columns, fit.weights, strict=True)) == pytest.approx({0: -7, 3: 7})
    assert fit.intercept == pytest.approx(2)
