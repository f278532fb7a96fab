import numpy as np
import pytest

from export_samples import network
from gaot_formulas import Formula
from gaot_formulas.exports.lookup import lookups_of
from gaot_formulas.round_values import round_values

RANGES = {"a": (1, 365), "b": (2, 4), "c": (10, 20), "d": (0, 30)}


def parsed(text):
    return Formula.parse(text, list(RANGES), ranges=RANGES)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "s = b + 0.5*c; r = d/s; k = (0.5 + r)^1.3; m = a/(5.6 + 0.8*a); y = 36*k*m",
            {"r": lambda r: (0.5 + r) ** 1.3, "a": lambda a: a / (5.6 + 0.8 * a)},
        ),
        (
            "y = 0.01*a^1.5*(100*b*c)^(1/3)",
            {"a": lambda a: a**1.5, "b*c": lambda u: np.cbrt(100 * u)},
        ),
        ("k = ((a + 180)/380)^0.5; y = 0.2*k*b*a", {"a": lambda a: np.sqrt((a + 180) / 380)}),
        (
            "s = c + 1.8*b; y = max(0, 12 + 10*tanh((s - 19)/5))",
            {"s": lambda s: np.tanh((s - 19) / 5)},
        ),
        ("y = 3*a/(5 + a)*exp(-b/c)", {"a": lambda a: a / (5 + a), "b/c": lambda u: np.exp(-u)}),
        ("k = 1 + ln(c); p = 2*k*b; y = p + 0.9*d", {"c": lambda c: 1 + np.log(c)}),
        ("k = 1 + d^2; y = b/k", {"d": lambda d: 1 + d**2}),
        ("r = b/c; k = 0.5/r; y = 3*k", {"r": lambda r: 0.5 / r}),
        ("y = 2*a*b/c + d + 1", {}),
        ("y = tanh(a*exp(b) + d)*c^2", {}),
        ("z = tanh(a + ln(b)); y = c^2/(z + 2)^2", {}),
        ("y = a^2 + b^2 + c^2 + d^2", {}),
        ("y = 2.5", {}),
    ],
)
def test_factors_are_found_from_the_structure(text, expected):
    factors = lookups_of(parsed(text))
    assert [factor.quantity for factor in factors] == list(expected)
    for factor, function in zip(factors, expected.values(), strict=True):
        np.testing.assert_allclose(factor(factor.arguments), function(factor.arguments))


def test_a_network_has_none_and_nor_has_a_formula_without_ranges():
    assert lookups_of(network(1, [1])) == lookups_of(Formula.parse("y = x^2*exp(a/b)")) == []


def test_a_quantity_spans_its_rows_or_else_the_valid_ranges():
    formula = parsed("y = sqrt(b*c)")
    [wide] = lookups_of(formula)
    [seen] = lookups_of(formula, {"b": np.array([2.0, 4.0]), "c": np.array([20.0, 12.5])})
    assert wide.arguments.tolist() == list(range(20, 81, 5))
    assert seen.arguments.tolist() == list(range(40, 51))


def test_a_table_is_finer_where_the_curve_is_steep():
    [factor] = lookups_of(parsed("y = b*(1.08 - 0.08*exp(-d/2))"))
    assert factor.arguments.tolist() == [0, 1, 2, 3, 4, 5, 10, 15, 20, 25, 30]


def test_round_values_stay_within_the_range():
    assert round_values(1, 365).tolist() == [1, 2, 5, 10, 20, 50, 100, 200, 365]
    assert round_values(-0.2345, 0.8).tolist()[:4] == [-0.23, -0.2, -0.1, 0]
    assert round_values(1e-3, 1e6).tolist() == [10.0**k for k in range(-3, 7)]
