from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from algebra_cases import (
    data_of,
    expressions,
    noise,
    numbers_in,
    over,
    points_in,
    typed,
    uniform,
)
from gaot_formulas import Step
from gaot_formulas.constants import significant_digits
from gaot_formulas.expression import Symbol, add
from gaot_formulas.intervals import is_finite, obeys_trends
from gaot_formulas.learning.losses import LOSSES
from gaot_formulas.refitting import loss_on, refit
from gaot_formulas.rounding import round_formula
from gaot_formulas.simplifying import largest_size


def rounded(text, X, y, **options):
    data = data_of(X, y)
    return round_formula(typed(text, data), data, **options)


def test_a_small_constant_keeps_its_digits():
    X = uniform(E=(190_000, 210_000))
    formula = rounded("0.000419*E + 0.3", X, 0.00042 * X.E)
    assert str(formula) == "out = 0.00042*E"
    assert formula.predict([200_000])[0] == pytest.approx(84, rel=1e-14)


@pytest.mark.parametrize("ends", [(9990, 10_010), (5000, 15_000)])
@pytest.mark.parametrize("regularised", [False, True])
def test_cancelling_constants_keep_the_digits_that_matter(ends, regularised):
    X = uniform(a=ends, b=ends)
    y = 1000.0004 * X.a - 1000 * X.b
    formula = rounded("1000.0004*a - 1000*b", X, y, regularised=regularised)
    assert str(formula) == "out = 1000.0004*a - 1000*b"
    assert formula.predict([10_000, 10_000])[0] == pytest.approx(4, abs=1e-8)


def test_refitting_is_in_double_precision():
    X = uniform(a=(0, 50), b=(0, 50)).round() + 16_777_216
    formula = rounded("1.0000001*a - 0.9999999*b", X, X.a - X.b)
    assert str(formula) == "out = a - b"
    assert formula.predict([16_777_217, 16_777_216])[0] == 1


@pytest.mark.parametrize(
    ("start", "law"),
    [
        ("0.49*m^1.01*v^1.98*h^0.01 + 0.001*h + 0.02", "0.5*m*v^2"),
        ("6.1*m^0.48/v^0.51 + 0.01*ln(h)", "6.28*sqrt(m)/sqrt(v)"),
        ("2.1*m^0.35 - 0.9*v*(h + 0.05)", "2*m^(1/3) - v*h"),
        ("9.7*m*h^1.02*1.001^v", "9.81*m*h"),
        ("95*exp(-0.31*v) + 0.1", "96*exp(-0.3*v)"),
    ],
)
def test_exact_data_give_back_the_plain_law(start, law):
    X = uniform(m=(1, 10), v=(1, 10), h=(1, 10))
    y = typed(law, data_of(X, X.m)).predict(X)
    assert str(rounded(start, X, y)) == f"out = {law}"


@pytest.mark.parametrize("loss", LOSSES)
def test_noisy_data_give_few_digits_within_one_percent(loss):
    X = uniform(500, x=(1, 20), z=(1, 5), idle=(1, 2))
    data = data_of(X, (3.14159 * X.x**1.97 + 27.1828 * X.z) * (1 + 0.1 * noise(500)))
    fitted = refit(typed("3*x^1.9 + 25*z + 0.1*idle", data), data, loss)
    short = round_formula(fitted, data, loss)
    assert loss_on(short, data, loss) <= 1.01**2 * loss_on(fitted, data, loss)
    assert max(map(significant_digits, numbers_in(short))) <= 3
    assert "x^2 " in str(short)
    assert "idle" not in str(short)


def test_a_regularised_network_is_shortened_but_not_trained():
    rng = np.random.default_rng(0)
    X = uniform(60, a=(100, 300), b=(0, 20), c=(700, 1000))
    centred = [(Symbol(name), X[name].mean(), X[name].std()) for name in X]
    steps = []
    for k in range(4):
        terms = [
            (w / sd * s, -w / sd * m)
            for w, (s, m, sd) in zip(rng.normal(size=3), centred, strict=True)
        ]
        steps.append(Step(f"Z{k}", add(*(part for term in terms for part in term)), "tansig", 1))
    result = add(*(5 * rng.normal() * Symbol(step.symbol) for step in steps), 10.123456)
    network = data_of(X, X.a).formula(result, steps)
    data = data_of(X, 1.3 * network.predict(X) + noise(60))
    short = round_formula(network, data, regularised=True)
    error = loss_on(network, data) ** 0.5
    assert np.sqrt(np.mean((short.predict(X) - network.predict(X)) ** 2)) < 0.15 * error
    assert loss_on(short, data) ** 0.5 <= 1.01 * error
    assert max(map(significant_digits, numbers_in(short))) <= 4
    assert {(step.activation, step.layer) for step in short.steps} == {("tansig", 1)}
    assert loss_on(round_formula(network, data), data) ** 0.5 < 0.7 * error


def test_rounding_does_not_step_over_the_edge_of_the_domain():
    X = uniform(x=(1.96, 9))
    data = data_of(X, np.sqrt(X.x - 1.955) + 0.1 * noise(200), valid_range={"x": (1.96, 9)})
    short = round_formula(typed("sqrt(x - 1.955123)", data), data, regularised=True)
    assert is_finite(short)
    assert max(map(significant_digits, numbers_in(short))) <= 3


def test_a_term_that_a_sample_would_miss_is_kept():
    X = uniform(12_000, x=(0, 1), rare=(0, 0))
    data = data_of(X, 2 * X.x + 0.01 * noise(12_000))
    data.X[-3:, 1], data.y[-3:] = 1, data.y[-3:] + 50
    assert str(round_formula(typed("2.01*x + 49.9*rare", data), data)) == "out = 2*x + 50*rare"


@settings(max_examples=120)
@given(expressions, expressions, st.booleans(), st.sampled_from([0, 0.02, 0.5]))
def test_every_promise_holds_for_random_formulas(first, second, regularised, scatter):
    formula = over(1.23456 * first - 0.0789 * second + 0.4321, trends={"x": 1})
    assume(is_finite(formula, 30))
    formula = formula if obeys_trends(formula, 30) else replace(formula, trends={})
    X = uniform(60, x=(1, 2), y=(1, 2), z=(1, 2))
    exact = formula.predict(X)
    assume(np.abs(exact).max() < 1e9)
    data = data_of(X, exact + scatter * exact.std() * noise(60))
    short = round_formula(formula, data, regularised=regularised)
    allowed = 1.01 * loss_on(formula, data) ** 0.5 + 1e-11 * (np.abs(exact).max() + 1)
    assert loss_on(short, data) ** 0.5 <= allowed
    assert short.size <= largest_size(formula)
    assert obeys_trends(short)
    assert np.isfinite(short.predict(points_in(short))).all()
