"""Laws of every size: over many decades, signed, steep, tiny differences and rare rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy

from gaot import GaotError, GAOTRegressor
from gaot_formulas.intervals import is_finite
from netexport import NetRegressor

CASES = Path(__file__).parent / "cases"


def case(name):
    table = pd.read_csv(CASES / f"{name}.csv")
    return table.iloc[:, :-1], table.iloc[:, -1]


def fitted(X, y, **settings):
    return GAOTRegressor(**{"effort": 0.2} | settings).fit(X, y).formula_


def drawn(rows=200, seed=0, **ranges):
    """Even in the logarithm, and with a random sign where the first end is negative."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            name: np.exp(random.uniform(np.log(abs(low)), np.log(high), rows))
            * (random.choice([-1, 1], rows) if low < 0 else 1)
            for name, (low, high) in ranges.items()
        }
    )


def values(law, X):
    symbols = {name: sympy.Symbol(name) for name in X}
    return sympy.lambdify([*symbols.values()], sympy.sympify(law, symbols))(*X.to_numpy().T)


def noise(rows, seed=1):
    return np.random.default_rng(seed).normal(size=rows)


@pytest.mark.parametrize(
    ("name", "law", "size"),
    [
        ("gravity", "6.674e-11*m1*m2/r**2", 7),
        ("cantilever", "2083.3333*P*L**3/(E*I)", 12),
        ("difference", "4000*(L0 - L1)", 7),
    ],
)
@pytest.mark.parametrize("loss", ["auto", "squared"])
def test_tabulated_laws_come_back(name, law, size, loss):
    X, y = case(name)
    formula = fitted(X, y, loss=loss, bounds=None)
    assert formula.predict(X) == pytest.approx(values(law, X), rel=1e-5)
    assert formula.size <= size


@pytest.mark.parametrize("loss", ["auto", "squared", "relative", "robust"])
@pytest.mark.parametrize(
    ("law", "ranges", "size"),
    [
        ("a*b*c/d", {"a": (0.1, 10), "b": (1e-4, 0.01), "c": (-1e-3, 0.1), "d": (-0.01, 1)}, 7),
        ("3e80*a*b**4/c**3", {"a": (1e-30, 1e-28), "b": (-1e-11, 1e-9), "c": (-1, 100)}, 9),
        ("5e20*a/b**2 + 7*c**2", {"a": (-10, 1e3), "b": (1e9, 1e11), "c": (1, 100)}, 12),
        ("a/(1 - 2e-9*b)", {"a": (1e9, 1e11), "b": (-1e5, 1e7)}, 10),
    ],
)
def test_an_exact_law_is_found_under_any_loss(law, ranges, size, loss):
    X, unseen = drawn(**ranges), drawn(seed=1, **ranges)
    formula = fitted(X, values(law, X), loss=loss)
    assert formula.predict(unseen) == pytest.approx(values(law, unseen), rel=1e-6)
    assert formula.size <= size
    assert is_finite(formula)


def test_only_a_divisor_gets_a_gap_at_zero():
    X = drawn(a=(-0.1, 10), b=(-0.1, 10))
    formula = fitted(X, X.a / X.b)
    outside = formula.outside_range({"a": [0.0], "b": [0.01]})
    assert (outside["a"][0], outside["b"][0]) == (False, True)


def test_an_input_that_runs_through_zero_is_not_divided_by():
    X = pd.DataFrame({"a": np.random.default_rng(0).uniform(-1, 1, 200)})
    assert np.isfinite(fitted(X, 1 / X.a, effort=0.05).predict({"a": [0.0]})).all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("law", "low", "high", "size"),
    [("1e7*exp(-6000/x)", 250, 600, 8), ("1e18*x**-6", 50, 400, 7), ("3*x**9", 1, 4, 7)],
)
def test_steep_noisy_laws_hold_beyond_their_range(law, low, high, size, seed):
    X = drawn(seed=seed, x=(low, high), idle=(1, 2))
    model = GAOTRegressor(effort=0.2).fit(X, values(law, X) * np.exp(0.02 * noise(200, 10 + seed)))
    beyond = drawn(x=(0.7 * low, 1.5 * high), idle=(1, 2))
    assert model.predict(beyond) == pytest.approx(values(law, beyond), rel=0.05)
    assert model.formula_.size <= size
    assert model.formula_.about["loss"] == model.loss_ == "log"


@pytest.mark.parametrize(("name", "exponents"), [("deflection", [1, 3, -1, -3]), ("fatigue", [-4])])
def test_scattered_power_laws_are_positive_power_laws(name, exponents):
    X, y = case(name)
    formula, middle = fitted(X, y, effort=0.1), X.median().to_numpy()
    doubled = middle * (1 + np.eye(len(middle)))
    assert np.log2(formula.predict(doubled) / formula.predict([middle])) == pytest.approx(
        exponents, abs=0.25
    )
    corners = np.where(np.indices([2] * len(middle)).reshape(len(middle), -1).T, X.min(), X.max())
    assert (formula.predict(corners) > 0).all()
    assert (NetRegressor().fit(X, y).formula_.predict(corners) > 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_line_is_a_line(seed):
    X = pd.DataFrame(np.random.default_rng(seed).uniform(0, 10, (150, 2)), columns=["a", "b"])
    formula = fitted(X, 2 * X.a + X.b + noise(150, 10 + seed), effort=0.3)
    assert sympy.Poly(formula.to_sympy()).total_degree() == 1


def test_a_product_with_a_small_difference():
    X = drawn(before=(280, 290), load=(1, 5))
    X["after"] = X.before - np.random.default_rng(2).uniform(0.001, 0.01, 200)
    y = 50 * (X.before - X.after) / X.load
    assert fitted(X, y).predict(X) == pytest.approx(y, rel=1e-6)


@pytest.mark.parametrize("model", [GAOTRegressor(effort=0.05), NetRegressor()])
def test_a_term_that_only_a_few_rows_have(model):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"Load": random.uniform(0, 10, 50_000), "Crack": 0.0})
    X.loc[:14, "Crack"] = random.uniform(1, 9, 15)
    model.fit(X, 2 * X.Load + 10 * X.Crack + 0.2 * noise(50_000))
    assert model.predict({"Load": [5.0], "Crack": [8.0]}) == pytest.approx(90, abs=1)


def test_a_sine_wave():
    X, y = case("sine")
    formula = fitted(X, y, operators=["sin"])
    assert formula.to_sympy().has(sympy.sin)
    assert formula.size <= 10
    assert np.std(formula.predict(X) - y) < 0.1 * y.std()


def test_an_angle_in_degrees_is_converted_visibly():
    X, y = case("angle")
    formula = fitted(X, y, operators=["sin", "cos", "tan"])
    assert str(formula) in ("V = F*tan(Angle*pi/180)", "V = tan(Angle*pi/180)*F")


def test_a_target_that_spans_a_hundred_decades():
    X = drawn(a=(1e-5, 1e5), b=(1, 2))
    y = 3 * X.a**10 * X.b
    for loss in ("auto", "relative"):
        assert fitted(X, y, loss=loss, effort=0.05).predict(X) == pytest.approx(y, rel=1e-6)


@pytest.mark.parametrize("model", [GAOTRegressor(effort=0.05), NetRegressor()])
@pytest.mark.parametrize(("x", "y", "advice"), [(1, 1e300, "larger"), (1e-300, 1, "smaller")])
def test_sizes_beyond_float64_are_refused_clearly(model, x, y, advice):
    X = drawn(a=(1, 5))
    with pytest.raises(GaotError, match=f"in a {advice} unit"):
        model.fit(x * X, y * X.a)


def test_a_law_with_a_pole_among_the_rows_is_not_answered_with_a_constant():
    X = drawn(a=(10, 1e3), b=(1e9, 1e11), c=(1e9, 1e11))
    assert fitted(X, values("a**2*b**4/(b**2 - c**2)**2", X)).used_inputs


def test_a_zero_that_arithmetic_left_as_dust_changes_nothing():
    X = drawn(a=(1, 5), b=(1, 5))
    y = np.abs(X.a - X.b) ** 1.5 + 0.05 * np.abs(noise(200))
    assert np.std(fitted(X, y.mask(y == y.min(), 1e-17), effort=0.1).predict(X) - y) < 0.1 * y.std()
