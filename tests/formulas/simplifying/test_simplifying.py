import numpy as np
import pytest
from hypothesis import given, settings

from algebra_cases import boxes, expressions, over, points_in
from gaot_formulas import Formula
from gaot_formulas.expression import Symbol
from gaot_formulas.intervals import is_finite
from gaot_formulas.simplifying import simplify


def simplified(text, **options):
    formula = Formula.parse(text, ["x", "y"], output="f", ranges={"x": (1, 2), "y": (1, 2)})
    return str(simplify(formula, **options)).removeprefix("f = ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2*x + 3*x - y + y", "5*x"),
        ("x*x*x*y", "x^3*y"),
        ("3*(0.7*x + 2) + 1", "2.1*x + 7"),
        ("x*ln(y + 1) + y*ln(y + 1)", "ln(y + 1)*(x + y)"),
        ("4*(x/2)^2", "x^2"),
        ("6/(2*x + 4)", "3/(x + 2)"),
        ("ln(exp(x))", "x"),
        ("(x + y)*(x - y) + y*y", "x^2"),
        ("x^2 + 2*x*y + y^2", "(x + y)^2"),
        ("max(x, max(1, max(x, 2))) + y", "max(2, x) + y"),
    ],
)
def test_shorter_forms(text, expected):
    assert simplified(text) == expected


@pytest.mark.parametrize("text", ["x/x", "sqrt(x)^2", "sqrt(x^2)", "exp(ln(x))", "y + 0*ln(x)"])
def test_the_domain_is_neither_widened_nor_narrowed(text):
    assert simplified(text) == text


def test_short_constants_stay_short():
    assert simplified("2/(3*x + 4)") == "2/(3*x + 4)"
    assert simplified("2/(3*x + 4)", keep_short=False).startswith("0.666666")


def test_deeply_nested_powers_and_quotients_end_with_the_same_value():
    x, y = Symbol("x"), Symbol("y")
    expression = x
    for k in range(30):
        expression = (2.1 * (expression + y) / (x + k)) ** (1 / (y + 0.3)) + (x + y + 1) ** 4 * 1e-4
    formula = over(expression)
    points = points_in(formula)
    np.testing.assert_allclose(simplify(formula).predict(points), formula.predict(points), 1e-10)


@settings(max_examples=300)
@given(expressions, boxes)
def test_value_size_and_proof_are_kept(expression, box):
    formula = over(expression, box)
    short, points = simplify(formula, keep_short=False), points_in(formula)
    assert short.size <= formula.size
    if is_finite(formula, 30):
        assert is_finite(short)
        np.testing.assert_allclose(short.predict(points), formula.predict(points), 1e-9, 1e-9)
