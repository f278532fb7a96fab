import numpy as np
import pytest
from hypothesis import given, settings

from algebra_cases import boxes, expressions, over, points_in
from gaot_formulas import Formula, Step
from gaot_formulas.expression import Symbol, add, call
from gaot_formulas.intervals import is_finite
from gaot_formulas.simplifying import largest_size, simplify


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
        ("x + x", "2*x"),
        ("-100*(x - y)/x", "100*(y - x)/x"),
        ("(x + y)*(y + x)", "(x + y)^2"),
        ("(x*y)^2*x", "x^3*y^2"),
        ("(x/y)^2*y", "x^2/y"),
        ("x*y + 3 + y*x", "2*x*y + 3"),
        ("tanh(x + y + x)", "tanh(2*x + y)"),
        ("exp(0.3*x*x)", "exp(0.3*x^2)"),
        ("y/(x*x)", "y/x^2"),
        ("y/x/x", "y/x^2"),
        ("x*sqrt(x)", "x^1.5"),
        ("(0.955^x)^3", "0.955^(3*x)"),
        ("(x^1.5)^3", "x^4.5"),
        ("(x^2*exp(y))^3", "x^6*exp(3*y)"),
        ("exp(x)^2", "exp(2*x)"),
        ("exp(x)*y*exp(2*x)", "exp(3*x)*y"),
        ("exp(x)/exp(y)", "exp(x - y)"),
        ("2^x*3^x", "6^x"),
        ("2^x*2^y", "2^(x + y)"),
        ("ln(x) + 2*ln(x)", "3*ln(x)"),
        ("abs(exp(x))", "exp(x)"),
        ("1/(1/x)*ln(x)", "x*ln(x)"),
        ("sin(x)^2 + cos(x)^2 + y", "y + 1"),
        ("y*sin(x)/cos(x)", "y*tan(x)"),
        ("pi*x + x*pi", "2*pi*x"),
        ("sin(x*pi/180) + sin(x*pi/180)", "2*sin(x*pi/180)"),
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


@pytest.mark.parametrize(
    "text",
    [
        "x/x",
        "sqrt(x)^2",
        "sqrt(x^2)",
        "exp(ln(x))",
        "y + 0*ln(x)",
        "ln(x) + ln(y)",
        "sqrt((x + 5)^2)",
    ],
)
def test_the_domain_is_neither_widened_nor_narrowed(text):
    assert simplified(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [("2*exp(4.5*ln(x) - 300/y)", "2*x^4.5*exp(-300/y)"), ("2*exp(ln(x) + y)", "2*x*exp(y)")],
)
def test_while_it_is_fitted_a_logarithm_leaves_an_exponential(text, expected):
    assert simplified(text, may_widen=True) == expected


def test_what_cannot_be_done_does_not_hold_back_the_rest():
    assert simplified("x/x + y + y") == "x/x + 2*y"
    is_a_plain_sum = lambda formula: "(" not in str(formula)  # noqa: E731
    assert simplified("x*y + x*x*x + 3*x*y + y", accepts=is_a_plain_sum) == "4*x*y + x^3 + y"


def test_a_typed_formula_can_keep_its_shape():
    typed = "96/8.2^(1.5*x) + 2*(x + 3)/4 + x*y"
    assert simplified(f"{typed} + exp(0.3*y*y)", keep_shape=True) == f"{typed} + exp(0.3*y^2)"


def test_repeats_are_joined_in_a_formula_too_large_to_search():
    x, y = Symbol("x"), Symbol("y")
    bends = (call("tanh", 2 * (k * x + y + 3) + y * x + 1) for k in range(2, 200))
    text = str(simplify(over(add(*bends, call("exp", 0.3 * x * x), *[y] * 100))))
    assert text.endswith("exp(0.3*x^2) + 100*y")


def test_pi_is_never_multiplied_out():
    assert "pi" in simplified("0.123456789*sin(x*pi/180)*y*y", keep_short=False)
    assert "180" in simplified("0.123456789*sin(x*pi/180)*y*y", keep_short=False)


def test_a_network_is_simplified_within_its_layers():
    x, y, z = map(Symbol, "xyZ")
    steps = (Step("Z", 2 * x + 2 * y + x * 0.5, "tansig", 1), Step("V", 3 * x + 3 * y, "tansig", 1))
    short = simplify(over(z + z + Symbol("V"), steps=steps))
    assert (short.result, short.steps[1]) == (2 * z + Symbol("V"), steps[1])
    assert short.steps[0].expression == 2.5 * x + 2 * y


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


@settings(max_examples=150)
@given(expressions, boxes)
def test_value_size_and_proof_are_kept(expression, box):
    formula = over(expression, box)
    short, points = simplify(formula, keep_short=False), points_in(formula)
    assert short.size <= largest_size(formula)
    if is_finite(formula, 30):
        assert is_finite(short)
        np.testing.assert_allclose(short.predict(points), formula.predict(points), 1e-9, 1e-9)
