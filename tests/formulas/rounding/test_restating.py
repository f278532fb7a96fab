"""Formulas as an engineer would sign them."""

import numpy as np
import pandas as pd
import pytest

from algebra_cases import data_of, noise, numbers_in, typed, uniform
from gaot.methods.regression import PolynomialRegressor
from gaot_formulas import Formula
from gaot_formulas.refitting import loss_on
from gaot_formulas.rounding import round_formula
from gaot_formulas.simplifying import simplify

MIXES = uniform(300, W=(160, 240), S=(10, 190), T=(250, 600), t=(1, 30))


def finished(start, law=None, scatter=0.02, room=20, X=MIXES):
    y = typed(law or start, data_of(X, X.iloc[:, 0])).predict(X) * (1 + scatter * noise(len(X)))
    data = data_of(X, y, bounds=None)
    start = typed(start, data)
    formula = round_formula(start, data, "relative", accepts=lambda f: f.size <= start.size + room)
    assert loss_on(formula, data, "relative") <= 1.0201 * loss_on(start, data, "relative") + 1e-25
    assert simplify(formula) == formula
    assert formula.size <= start.size + room
    return formula


@pytest.mark.parametrize(
    ("start", "wanted"),
    [
        ("1.4e7*S/W^3.5", "*S/(W/200)^3.5"),
        ("3e9*S/W^4 + 50", "*S/(W/200)^4 + 50"),
        ("2e-7*W^3.3", "*(W/200)^3.3"),
        ("6e12*S/(W^5 + 2.3e11)", "*S/((W/200)^5 + 0.7"),
        ("3e-9*S*(W^4 - 2e8)", "*S*((W/200)^4 - 0.1"),
        ("2e-6*S*((W - 190)^4 + 3e5)", "*S*(((W - 190)/20)^4 + 1."),
        ("4e5*S*(exp(-0.04*W) + 0.0004)", "*S*(exp(-(W - 200)/25) + 1."),
        ("1.2e-5*S*(W + 160000*ln(t) + 240000)", "*ln(t) + 2."),
        ("1e-60*W^27", "*(W/200)^27"),
        ("80*0.9048^t", "80*exp(-t/10)"),
        ("80*(0.9889^t)^3", "*exp(-t/30)"),
        ("1.2e5*0.9608^W", "*exp(-(W - 200)/25)"),
        ("1.2e5*0.9608^W*1.0112^S", "exp(-(W - 200)/25 + S/"),
        ("1e7*exp(-6000/T)", "1e7*exp(-6000/T)"),
        ("1e7*(exp(-3000/T) + 0.001)^2", "*(exp(-"),
        ("1e18*W^-6", "1e18/W^6"),
        ("2e-9*S*W^3", "2e-9*S*W^3"),
        ("96/8.2^(t/10)", "exp(-0.21"),
        ("3*t^2.5/t + S + S", "3*t^1.5 + 2*S"),
    ],
)
def test_constants_are_of_ordinary_size_unless_they_are_a_law(start, wanted):
    assert wanted in str(finished(start))


def test_a_reference_is_not_added_past_the_size_limit():
    assert "/W^3.5" in str(finished("1.4e7*S*W^-3.5", room=1))


@pytest.mark.parametrize(
    ("start", "law"),
    [
        ("5.4e-10*W^1.5", "5.4e-10*W^1.5"),
        ("100*1.05^t", "100*1.05^t"),
        ("100*0.96078^t", "100*exp(-t/25)"),
        ("1000*S*W^3.0000074/T + 1083.4*S*W^2.9999931/T^1.000002", "2083.333*S*W^3/T"),
    ],
)
def test_an_exact_law_keeps_its_plain_form(start, law):
    assert str(finished(start, law, scatter=0)) == f"out = {law}"


def test_an_endless_factor_gets_six_digits():
    data = data_of(MIXES, 1e5 / 48 * MIXES.S * MIXES.W**3, bounds=None)
    assert str(round_formula(typed("2080*S*W^3.001", data), data)) == "out = 2083.333*S*W^3"


def test_rows_saved_with_six_digits_give_whole_exponents():
    X = 10 ** uniform(30, m=(22, 25), r=(8, 10))
    y = (6.674e-11 * X.m / X.r**2).map("{:.6g}".format).astype(float)
    data = data_of(X, y, bounds=None)
    short = round_formula(typed("6.7e-11*m^1.001/r^2.002", data), data, "relative")
    assert str(short) == "out = 6.674e-11*m/r^2"


@pytest.mark.parametrize("degree", [1, 2])
def test_regression_on_an_exact_line_gives_the_line(degree):
    X = pd.DataFrame({"x": np.arange(1.0, 9)})
    assert str(PolynomialRegressor(degree).fit(X, 2 * X.x + 3).formula_).endswith("= 2*x + 3")


@pytest.mark.parametrize(
    "text",
    ["exp(-0.3*t)", "0.04*W + 3", "exp(-0.04/T)", "1/(0.02*W + 3)", "exp(-W/(25*T))", "W/30"],
)
def test_a_factor_is_printed_as_a_divisor_only_where_that_reads_better(text):
    assert str(simplify(Formula.parse(f"y = {text}"))) == f"y = {text}"


@pytest.mark.parametrize("start", ["1.4e7*S/W^3.5", "1.2e5*0.9608^W"])
def test_references_survive_printing_and_conversion(start):
    short = finished(start)
    again = Formula.parse(str(short), list(MIXES), units={"W": "kg/m3"})
    np.testing.assert_allclose(again.predict(MIXES), short.predict(MIXES), 1e-13)
    converted = again.convert({"W": "lb/yd3"})
    in_pounds = MIXES.assign(W=MIXES.W * 0.9144**3 / 0.45359237)
    np.testing.assert_allclose(converted.predict(in_pounds), short.predict(MIXES), 1e-12)
    assert max(numbers_in(converted)) < 1000
