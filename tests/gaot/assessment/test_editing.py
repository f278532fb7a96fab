"""A finished formula as a form again."""

import numpy as np
import pandas as pd
import pytest

from gaot import FormRegressor, Formula, PolynomialRegressor
from gaot.assessment.editing import editable, with_fixed

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"t": RANDOM.uniform(3, 90, 80), "T": RANDOM.uniform(5, 35, 80)})
X["W"] = RANDOM.uniform(150, 220, 80)


def fitted(text):
    formula = Formula.parse(text, X)
    formula.about["method"] = "gaot"
    return formula


@pytest.mark.parametrize(
    ("text", "form", "constants"),
    [
        ("y = 32*(t/28)^0.21", "y = a2*(t/28)^a1", [0.21, 32]),
        ("y = 7.6*t^1.5*W", "y = a1*t^1.5*W", [7.6]),
        ("y = 40*exp(-W/90) - 0.3*T", "y = a2*exp(-W/a1) - a3*T", [90, 40, 0.3]),
        (
            "k = 1 - 0.004*(T - 20); y = 33*k*(t/5)^(5/3)",
            "k = 1 - a1*(T - 20)\ny = a2*k*(t/5)^(5/3)",
            [0.004, 33],
        ),
    ],
)
def test_reference_values_stay_and_the_other_numbers_are_found_again(text, form, constants):
    formula = fitted(text)
    found = editable(formula, X)
    assert (found.text, list(found.constants.values())) == (form, constants)
    y = pd.Series(1.5 * formula.predict(X), name="y")
    again = FormRegressor(found.text, dict(found.constants), rounding=False).fit(X, y)
    assert again.predict(X) == pytest.approx(y.to_numpy(), rel=1e-6)


def test_each_factor_and_each_term_can_be_dropped():
    found = editable(fitted("x = W - 2.4*T; y = 3.3*x*t^0.21"), X)
    assert {(line, part): rest for line, part, rest in found.omissions()} == {
        ("y", "x"): "y = a3*t^a2",
        ("y", "t^a2"): "x = W - a1*T\ny = a3*x",
        ("x", "W"): "x = -a1*T\ny = a3*x*t^a2",
        ("x", "a1*T"): "x = W\ny = a3*x*t^a2",
    }


def test_a_fixed_constant_replaces_its_own_name_alone():
    assert with_fixed('a*a1^a + K["a"]', "a", -0.5) == '(-0.5)*a1^(-0.5) + K["a"]'


def test_the_numbers_of_a_derived_input_are_not_refitted():
    y = pd.Series(3 * (X["W"] + X["t"] * X["T"] / 100) + RANDOM.normal(0, 0.1, 80), name="y")
    formula = PolynomialRegressor(derived={"W_eff": "W + t*T/100"}).fit(X, y).formula_
    assert "W_eff = W + t*T/100" in editable(formula, X).text
