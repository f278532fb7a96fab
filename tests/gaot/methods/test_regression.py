import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge as PlainRidge

from gaot import PolynomialRegressor, load_dataset
from gaot.methods.ridge import Ridge
from gaot_formulas.intervals import obeys_trends
from study_cases import made_table


def test_a_clean_quadratic_is_recovered_in_the_users_units():
    X, _ = made_table()
    y = (2 * X["a"] * X["b"] - 0.5 * X["c"] ** 2 + 3 * X["a"] + 7).rename("y")
    formula = PolynomialRegressor(2).fit(X, y).formula_
    assert formula.predict({"a": 10, "b": 20, "c": 4}) == pytest.approx(429, rel=1e-6)


def test_the_solution_is_scikit_learns_at_the_same_penalty():
    X, y = made_table(noise=3)
    Z, weights = X.to_numpy(), np.linspace(1, 3, len(y))
    ridge = Ridge.tuned(Z, y.to_numpy(), weights, [(0,), (1,), (2,)])
    penalty = ridge.matrix[0, 0] - np.cov(Z[:, 0], aweights=weights, ddof=0)
    plain = PlainRidge(penalty).fit(Z, y, sample_weight=weights / weights.sum())
    intercept, coefficients = ridge.solve(np.ones(3, dtype=bool), np.zeros(3))
    assert penalty > 1e-6
    np.testing.assert_allclose([intercept, *coefficients], [plain.intercept_, *plain.coef_])


def test_an_input_far_from_zero_is_printed_as_a_difference():
    years = pd.DataFrame({"year": np.arange(2000.0, 2021)})
    model = PolynomialRegressor(2).fit(years, (years["year"] - 2010) ** 2 + 5)
    assert "year - 2010" in str(model.formula_)
    assert model.formula_.predict({"year": 2013}) == pytest.approx(14)


@pytest.mark.parametrize("degree", [1, 2])
def test_trends_and_size_hold_even_against_the_data(degree):
    X, y = load_dataset("slump")
    model = PolynomialRegressor(degree, max_size=20, monotonic={"Slag": 1, "Water": 1})
    formula = model.fit(X, y).formula_
    assert 1 < formula.size <= 20
    assert obeys_trends(formula)
    assert (formula.predict(X.assign(Slag=193.0)) >= formula.predict(X.assign(Slag=0.0))).all()


def test_two_hundred_inputs_keep_the_product_that_matters():
    random = np.random.default_rng(0)
    X, new = random.normal(size=(2, 1000, 200))
    model = PolynomialRegressor(2).fit(
        X, X[:, 0] + X[:, 1] * X[:, 2] + 0.3 * random.normal(size=1000)
    )
    assert np.std(model.predict(new) - new[:, 0] - new[:, 1] * new[:, 2]) < 0.3


def test_more_terms_than_rows_do_not_interpolate_noise():
    random = np.random.default_rng(1)
    X, new = random.normal(size=(2, 30, 10))
    assert np.std(PolynomialRegressor(2).fit(X, random.normal(size=30)).predict(new)) < 0.5


def test_the_robust_loss_ignores_an_outlier():
    X, y = made_table()
    spoiled = y.where(y.index != 5, 500.0)
    predicted = PolynomialRegressor(loss="robust").fit(X, spoiled).predict(X)
    assert np.abs(predicted - y).max() < 0.6


def test_degenerate_tables_give_constants():
    X, y = made_table()
    assert str(PolynomialRegressor(2).fit(X, y * 0 + 4).formula_) == "y = 4"
    assert PolynomialRegressor(2).fit(X * 0, y).formula_.size == 1
    assert str(PolynomialRegressor(0, bounds=(50, None)).fit(X, y).formula_) == "y = 50"
