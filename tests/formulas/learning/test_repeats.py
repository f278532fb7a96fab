import numpy as np
import pytest

from gaot import GAOTRegressor
from netexport import NetRegressor

MODELS = [GAOTRegressor(effort=0.05), NetRegressor()]
RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("model", MODELS)
def test_many_coarse_results_count_as_many(model):
    X = RANDOM.integers(2, size=(2000, 2)).astype(float)
    chance = 0.2 + 0.4 * X[:, 0]
    model.fit(X, 1.0 * (RANDOM.random(2000) < chance))
    assert model.predict(X) == pytest.approx(chance, abs=0.06)


@pytest.mark.parametrize("model", MODELS)
def test_a_table_pasted_twice_is_no_more_evidence(model):
    X = RANDOM.uniform(1, 2, (40, 2))
    y = X[:, 0] + RANDOM.normal(size=40)
    once = model.fit(X, y).formula_
    assert model.fit(np.r_[X, X], np.r_[y, y]).formula_ == once
