"""Noisy laws over many decades, from as few rows as a laboratory has."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import gaot
from gaot import GAOTRegressor
from gaot.tables.suspects import find_suspects
from gaot_formulas.shapes import is_call
from gaot_formulas.tape import constant_count

# The ranges of the inputs, the law, and the deviation of the logarithm of a measurement.
LAWS = {
    "creep": (
        {"Stress": (40, 300), "T": (750, 1050)},
        lambda s, t: 2e3 * s**5 * np.exp(-33000 / t),
        0.1,
    ),
    "pipe": (
        {"Q": (0.001, 1), "D": (0.05, 1), "L": (10, 3000)},
        lambda q, d, length: 0.0013 * length * q**1.852 / d**4.87,
        0.04,
    ),
    "arrhenius": ({"T": (300, 600)}, lambda t: 1e7 * np.exp(-9000 / t), 0.05),
    "beam": (
        {"P": (1, 100), "L": (0.5, 8), "h": (50, 600)},
        lambda p, length, h: 3e5 * p * length**3 / h**3,
        0.03,
    ),
    "decay": ({"t": (1, 60), "c0": (1, 50)}, lambda t, c0: c0 * np.exp(-t / 5), 0.05),
}


def table(name, rows, seed):
    ranges, law, scatter = LAWS[name]
    random = np.random.default_rng([seed, rows])
    X = pd.DataFrame({k: np.exp(random.uniform(*np.log(ends), rows)) for k, ends in ranges.items()})
    y = law(*X.to_numpy().T) * np.exp(scatter * random.normal(size=rows))
    return X, pd.Series([float(f"{value:.3g}") for value in y], name="y")


def miss(formula, name, X):
    """From the law at new points within the ranges, in deviations of a measurement."""
    _, law, scatter = LAWS[name]
    points = np.exp(
        np.random.default_rng(0).uniform(np.log(X.min()), np.log(X.max()), (200, X.shape[1]))
    )
    return np.median(np.abs(np.log(formula.predict(points) / law(*points.T)))) / scatter


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize(("rows", "seed"), [(8, 0), (11, 1), (11, 2), (15, 3)])
def test_the_law_is_found(name, rows, seed):
    X, y = table(name, rows, seed)
    model = GAOTRegressor(effort=0.2).fit(X, y)
    assert model.loss_ == "log"
    assert miss(model.formula_, name, X) < 1.5


@pytest.mark.parametrize("name", ["creep", "pipe", "arrhenius"])
def test_its_stated_error_and_band_are_those_of_the_measurements(name):
    X, y = table(name, 12, 4)
    result, scatter = gaot.fit(X, y, effort=0.2, n_jobs=1), LAWS[name][2]
    assert not is_call(result.formula.result, "add")
    assert miss(result.formula, name, X) < 1.5
    assert scatter / 3 < result.chosen.error < 3 * scatter
    low, high = result.formula.predict_interval(X)
    assert (high / low < np.exp(12 * scatter)).all()


@pytest.mark.parametrize("name", LAWS)
def test_its_largest_and_smallest_rows_are_no_suspects(name):
    assert not any(find_suspects(*table(name, 8, seed)).set_aside for seed in range(12))


def test_a_slip_among_them_still_is():
    X, y = table("beam", 25, 0)
    y[3] *= 10
    assert [cell.row for cell in find_suspects(X, y).set_aside] == [3]


def test_the_one_cracked_specimen_is_no_slip():
    X, y = table("beam", 20, 0)
    y[3] *= 10
    assert not find_suspects(X.assign(Crack=1.0 * (X.index == 3)), y).set_aside


@pytest.mark.parametrize("rows", [5, 6, 8])
def test_an_exact_product_needs_few_rows(rows):
    X = pd.DataFrame(np.random.default_rng(rows).uniform(1, 5, (rows, 3)), columns=list("abc"))
    formula = GAOTRegressor(effort=0.2).fit(X, (2 * X.a * X.b**2 / X.c).rename("y")).formula_
    assert formula.predict(X + 1) == pytest.approx(2 * (X.a + 1) * (X.b + 1) ** 2 / (X.c + 1))


@pytest.mark.parametrize(("unit", "zero"), [("°C", 273.15), ("°F", 459.67)])
def test_a_rate_takes_its_temperature_from_absolute_zero(unit, zero):
    random = np.random.default_rng(0)
    degrees = random.uniform(-5, zero / 2, 30).round()
    rate = 4e6 * np.exp(-20 * zero / (degrees + zero)) * np.exp(0.02 * random.normal(size=30))
    X = pd.DataFrame({f"T ({unit})": degrees})
    formula = GAOTRegressor(effort=0.2).fit(X, pd.Series(rate, name="k")).formula_
    assert f"/(T + {zero}))" in str(formula)
    assert constant_count(formula) == 2


def test_no_formula_with_a_constant_for_each_row_is_offered():
    random = np.random.default_rng(23)
    X = pd.DataFrame(random.uniform(1, 2, (8, 3)), columns=list("abc"))
    result = gaot.fit(X, (X.a * X.b + X.c**2).rename("y"), effort=0.1, n_jobs=1)
    assert constant_count(result.formula_of("quadratic")) >= 8
    assert max(map(constant_count, result.front.formula)) < 8


def test_a_rise_in_temperature_has_no_absolute_zero():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"Temperature rise (°C)": random.uniform(5, 90, 30).round()})
    y = np.exp(X.iloc[:, 0] / 25 + 0.04 * random.normal(size=30)).rename("q")
    assert "273" not in str(GAOTRegressor(effort=0.2).fit(X, y).front_table_.formula.tolist())


@pytest.mark.parametrize(
    ("units", "wanted"), [("si", "exp(-6000/(T + 273.15))"), ({"T": "K"}, "exp(-6000/T)")]
)
def test_absolute_zero_survives_a_conversion(units, wanted):
    typed = gaot.Formula.parse("k = 30*exp(-10800/(T + 459.67))")
    temperature = replace(typed.inputs[0], name="Temperature", unit="°F", low=40.0, high=200.0)
    assert str(replace(typed, inputs=(temperature,)).convert(units)) == f"k = 30*{wanted}"


@pytest.mark.parametrize("seed", range(4))
def test_a_law_of_two_terms_is_never_0_within_its_ranges(seed):
    random = np.random.default_rng(seed)
    ends = np.log([[0.005, 1, 0.5], [2, 20, 5]])
    X = pd.DataFrame(np.exp(random.uniform(*ends, (15, 3))), columns=["v", "d", "mu"])
    y = (150 * X.mu * X.v / X.d**2 + 175 * X.v**2 / X.d) * np.exp(0.05 * random.normal(size=15))
    formula = GAOTRegressor(effort=0.5).fit(X, y.round(4).rename("y")).formula_
    assert (formula.predict(np.array(list(product(*zip(X.min(), X.max(), strict=True))))) > 0).all()


def test_a_real_offset_stays():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": np.geomspace(1.2, 60, 20)})
    y = ((2 * X.x**1.5 - 2) * np.exp(0.03 * random.normal(size=20))).rename("y")
    formula = GAOTRegressor(effort=0.3).fit(X, y).formula_
    assert formula.predict(X) == pytest.approx(2 * X.x**1.5 - 2, rel=0.05)


def test_a_power_law_with_wide_scatter_has_errors_in_proportion():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"body": np.geomspace(0.02, 5e4, 28)})
    y = (10 * X.body**0.6 * np.exp(1.2 * random.normal(size=28))).rename("brain")
    model = GAOTRegressor(effort=0.2).fit(X, y)
    assert model.loss_ == "log"
    assert np.abs(np.log(model.predict(X) / (10 * X.body**0.6))).max() < 1.5


@pytest.mark.parametrize("factor", [0.01, 10, 1000])
def test_a_slipped_result_among_twelve_rows_is_set_aside(factor):
    found = 0
    for seed in range(6):
        X, y = table("beam", 12, seed)
        y[2] *= factor
        suspects = find_suspects(X, y)
        assert [*suspects.rows, *suspects.wild_rows] == [2]
        found += len(suspects.rows)
    # Eleven rows over five decades cannot always tell a slip from a true outlier. Such a row is
    # still named and not fitted, but it counts in the error.
    assert found >= 4
