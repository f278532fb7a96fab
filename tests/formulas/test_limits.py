"""No formula or band gives a value that its quantity cannot have."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from algebra_cases import noise, uniform
from gaot import Formula, GAOTRegressor, PolynomialRegressor, load_dataset
from gaot_formulas import Variable
from gaot_formulas.limits import limits_of
from netexport import NetRegressor

LEARNERS = [
    GAOTRegressor(effort=0.05, max_size=25),
    GAOTRegressor(mode="paper", effort=0.05, max_size=25),
    NetRegressor(max_size=40),
    PolynomialRegressor(1, max_size=20),
    PolynomialRegressor(2),
]


def everywhere(formula):
    ends = [(v.low, v.high) for v in formula.inputs]
    inside = np.random.default_rng(0).uniform(*np.transpose(ends), (5000, len(ends)))
    return np.vstack([list(product(*ends)), inside])


@pytest.mark.parametrize("model", LEARNERS, ids=repr)
@pytest.mark.parametrize(("table", "highest"), [("strength", np.inf), ("slump", 30)])
def test_predictions_and_bands_are_possible_all_over_the_ranges(model, table, highest):
    X, y = load_dataset(table)
    model.fit(X, y).calibrate(X, y, held_out=True)
    for formula in (model.formula_, *getattr(model, "front_", ())):
        values = formula.predict(everywhere(formula))
        assert 0 <= values.min() <= values.max() <= highest
        assert formula.size <= (model.max_size or np.inf)
    low, high = model.formula_.predict_interval(everywhere(model.formula_))
    assert 0 <= low.min() <= high.max() <= highest


def test_a_bound_is_printed_only_where_it_is_needed_and_wanted():
    X = uniform(50, a=(5, 10), b=(0, 1))
    X["b"] = X.a - 1 - X.b
    line = PolynomialRegressor(1)
    assert str(line.fit(X, (2 * X.a + 3).rename("y")).formula_) == "y = 2*a + 3"
    assert line.fit(X, X.a - X.b).formula_.floor == 0
    assert line.set_params(bounds=None).fit(X, X.a - X.b).formula_.floor is None


@pytest.mark.parametrize(
    ("name", "unit", "low", "high", "limits"),
    [
        ("Slump (mm)", "mm", 0, 250, (0, 300)),
        ("Slump", "in", 2, 9, (0, 12)),
        ("Setzmaß", "", 40, 220, (0, 300)),
        ("Slump", "", 4, 22, (0, 30)),
        ("Slump", "mm", 500, 700, (0, None)),
        ("Slump flow", "cm", 20, 29, (0, None)),
        ("Peak", "°C", 3, 20, (None, None)),
        ("Moment", "kNm", -3, 20, (None, None)),
    ],
)
def test_limits(name, unit, low, high, limits):
    assert limits_of(Variable(name, "y", unit, low, high)) == limits


@pytest.mark.parametrize("model", [PolynomialRegressor(1), GAOTRegressor(effort=0.05)], ids=repr)
def test_controls_at_100_make_no_ceiling(model):
    mixes = [
        (0, 0),
        (10, 0),
        (20, 0),
        (30, 0),
        (40, 0),
        (20, 3),
        (30, 6),
        (40, 6),
        (40, 9),
        (50, 9),
    ]
    rows = [(age, *mix) for age in (3, 7, 28, 56, 90) for mix in mixes]
    X = pd.DataFrame(rows, columns=["Age", "Ash", "Silica"])
    y = 100 - 0.6 * X.Ash + 1.5 * X.Silica + 0.3 * noise(50) * (X.Ash > 0)
    assert model.fit(X, y).formula_.predict([[28, 10, 9]]) == pytest.approx(107.5, abs=0.7)


def test_a_pile_up_stays_if_it_improves_the_fit_and_goes_if_not():
    X = uniform(100, x=(0, 10))
    assert PolynomialRegressor(1).fit(X, np.minimum(X.x, 7)).formula_.ceiling == 7
    stray = np.where(np.arange(100) < 6, 25, X.x)
    assert PolynomialRegressor(1).fit(X, stray).formula_.ceiling is None


@pytest.mark.parametrize("correction", ["term", "factor"])
def test_a_correction_keeps_the_bounds_trends_and_ranges(correction):
    ranges = {"W": (160, 240), "SP": (4, 19)}
    base = Formula.parse("y = max(0, min(280, 3*W + 2*SP - 480))", ranges=ranges)
    base = replace(base, trends={"W": 1})
    X = uniform(15, W=(185, 220), SP=(6, 12))
    y = base.predict(X) - 40 + 10 * noise(15)
    corrected = GAOTRegressor(base=base, correction=correction, effort=0.05).fit(X, y).formula_
    assert (corrected.floor, corrected.ceiling, corrected.trends) == (0, 280, {"W": 1})
    assert {v.name: (v.low, v.high) for v in corrected.inputs} == ranges


@pytest.mark.parametrize(
    ("name", "ceiling"),
    [
        ("Slump at 30 min", 300),
        ("60 min slump", 300),
        ("Setzmaß 45 min", 300),
        ("Slump flow at 30 min", None),
    ],
)
def test_a_slump_is_one_whenever_it_is_measured(name, ceiling):
    assert limits_of(Variable(name, "s", "mm", 10, 280)) == (0, ceiling)


def test_a_ceiling_may_leave_the_floor_automatic():
    X = pd.DataFrame({"a": np.arange(30.0), "b": np.arange(30.0) % 5})
    y = pd.Series((X["a"] / 4) ** 2 + 0.1, name="Slump (cm)")
    formulas = (PolynomialRegressor(bounds=(low, 40)).fit(X, y).formula_ for low in ("auto", None))
    assert [(each.floor, each.ceiling) for each in formulas] == [(0, 40), (None, 40)]


def test_a_given_ceiling_outlasts_a_bases_own():
    X = pd.DataFrame({"a": np.arange(-20.0, 80)})
    y = X["a"].clip(0, 45).rename("Slump (mm)")
    base = replace(Formula.parse("Slump = a + 1", X, output=y), ceiling=100.0)
    model = GAOTRegressor(effort=0.02, bounds=("auto", 45), base=base, correction="term").fit(X, y)
    assert model.formula_.ceiling == 45
