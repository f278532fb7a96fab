import numpy as np
import pytest
from hypothesis import assume, given
from scipy.optimize import minimize

from algebra_cases import data_of, expressions, noise, numbers_in, over, typed, uniform
from gaot_formulas import GaotError
from gaot_formulas.intervals import is_finite, obeys_trends
from gaot_formulas.learning.losses import LOSSES, chosen_loss, loss_value, loss_weights
from gaot_formulas.refitting import loss_on, refit
from gaot_formulas.refitting.least_squares import Problem
from gaot_formulas.tape import Tape


@pytest.mark.parametrize("loss", [loss for loss in LOSSES if loss != "auto"])
def test_row_weights_give_the_gradient_of_the_loss(loss):
    measured = np.exp(noise(40))
    predicted, weights = measured * (1 + 0.6 * noise(40, 3)), np.arange(1.0, 41)
    gradient = 2 * loss_weights(loss, measured, predicted, weights) * (predicted - measured)
    differences = [
        loss_value(loss, measured, predicted + step, weights)
        - loss_value(loss, measured, predicted - step, weights)
        for step in 1e-6 * np.eye(40)
    ]
    np.testing.assert_allclose(gradient, np.array(differences) / 2e-6, rtol=1e-3, atol=1e-7)


def test_losses_are_what_their_names_say():
    measured, predicted = np.array([1.0, 100.0]), np.array([2.0, 50.0])
    assert loss_value("squared", measured, predicted) == pytest.approx(2501 / 2)
    assert loss_value("relative", measured, predicted) == pytest.approx(1.25 / 2)
    assert loss_value("log", measured, predicted) == pytest.approx(np.log(2) ** 2)
    assert loss_value("robust", np.zeros(9999), 3 * noise(9999)) == pytest.approx(9, rel=0.1)
    assert all(loss_value(loss, measured, predicted * np.nan) == np.inf for loss in LOSSES)


@pytest.mark.parametrize(
    ("loss", "words"), [("relative", "target is 0"), ("log", "above 0"), ("l1", "no loss")]
)
def test_a_loss_that_cannot_be_used_is_refused(loss, words):
    with pytest.raises(GaotError, match=words):
        chosen_loss(loss, np.ones((2, 1)), np.array([0.0, 1.0]))


@given(expressions)
@np.errstate(all="ignore")
def test_the_jacobian_matches_differences(expression):
    formula = over(1.1 * expression + 0.2)
    data = data_of(uniform(20, x=(1, 2), y=(1, 2), z=(1, 2)), np.arange(20))
    problem = Problem(Tape(formula, lambda step: True), data)
    values = formula.predict(data.X)
    assume(np.isfinite(values).all() and np.abs(values).max() < 1e4)
    np.testing.assert_allclose(problem.predict(problem.start), values, rtol=1e-12)
    exact = problem.jacobian(problem.start)
    for row, step in zip(exact, 1e-7 * np.eye(len(exact)), strict=True):
        above, below = ((problem.predict(problem.start + s) - values) / 1e-7 for s in (step, -step))
        is_smooth = np.isclose(above, -below, rtol=1e-3, atol=1e-4)
        np.testing.assert_allclose(row[is_smooth], above[is_smooth], rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("loss", [loss for loss in LOSSES if loss != "auto"])
def test_refit_reaches_the_optimum_that_scipy_finds(loss):
    X = uniform(x=(1, 50))
    data = data_of(X, (3 * X.x**0.7 + 2) * (1 + 0.05 * noise(200)))

    def of(p):
        return loss_value(loss, data.y, p[0] * data.X[:, 0] ** p[1] + p[2])

    best = minimize(of, [3, 0.7, 2], method="Nelder-Mead", options={"fatol": 1e-12}).fun
    assert loss_on(refit(typed("1.2*x^0.9 + 0.5", data), data, loss), data, loss) < 1.001 * best


def test_the_robust_loss_ignores_outliers():
    X = uniform(x=(0, 10))
    y = 2 * X.x + 1 + 0.01 * noise(200) + 300 * (np.arange(200) < 20)
    data = data_of(X, y)
    line = typed("1.5*x + 3", data)
    assert numbers_in(refit(line, data, "robust")) == pytest.approx([2, 1], abs=0.01)
    assert numbers_in(refit(line, data)) != pytest.approx([2, 1], abs=1)


def test_structural_numbers_and_kept_steps_stay():
    X = uniform(x=(1, 5), z=(1, 5))
    data = data_of(X, X.x**2.2 / X.z**0.9)
    fitted = refit(typed("r = z/3 + 0.7; 1.5*x^2/r - sqrt(z)", data), data, keep_steps=["r"])
    assert numbers_in(fitted)[:3] == [3, -1, 0.7]
    assert numbers_in(fitted)[4:] == [2, -1, -1, 0.5]
    assert numbers_in(fitted)[3] != 1.5


def test_rows_at_the_floor_do_not_bend_the_line():
    X = uniform(x=(0, 10))
    data = data_of(X, np.maximum(0, 3 * X.x - 12))
    assert numbers_in(refit(typed("2*x - 5", data), data)) == pytest.approx([3, -12])


def test_refit_keeps_trends_and_finiteness():
    X = uniform(x=(0, 4))
    data = data_of(X, -((X.x - 3) ** 2), monotonic={"x": 1})
    start = typed("2*x - 0.1*x^2 - 5", data)
    fitted = refit(start, data)
    assert obeys_trends(fitted)
    assert loss_on(fitted, data) < 0.7 * loss_on(start, data)
    data = data_of(X, 1 / (X.x + 0.5), valid_range={"x": (-0.8, 4)})
    assert is_finite(refit(typed("1.5/(x + 1)", data), data))


def test_refit_does_not_make_huge_terms_that_cancel():
    X = uniform(x=(1, 30))
    data = data_of(X, np.log(X.x))
    assert max(map(abs, numbers_in(refit(typed("2*x^0.3 - 2", data), data, steps=200)))) < 50
