import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from algebra_cases import expressions, over, points_in
from gaot import load_dataset
from gaot_formulas import Formula, GaotError
from gaot_formulas.intervals import is_finite


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -4),
        ("x^x^y", 256),
        ("x**-1", 0.5),
        ("x/y/2", 1 / 3),
        ("= 2·x × y − 1", 11),
        ("f = 3x² + y⁻¹", 12 + 1 / 3),
        ("(x + 1)(y - 1) ÷ 4", 1.5),
        ("2[x + √(y + 1)]", 8),
        ("SQRT(x*8) + ln(y) + log10(1e3) + log(8, x)", 10 + math.log(3)),
        ("e^(-x) + π", math.exp(-2) + math.pi),
        ("MIN(x; y) + max(1, x, y) + abs(-x)", 7),
        ("r = x/y\nq = r +\n 1; q*r", 10 / 9),
        ("8^(1/3)*x^(y/3)", 4),
    ],
)
def test_values(text, expected):
    assert Formula.parse(text, ["x", "y"]).predict([2, 3])[0] == pytest.approx(expected)


def test_names_are_inputs_unless_they_are_constants():
    assert [v.name for v in Formula.parse("a*x^2").inputs] == ["a", "x"]
    assert str(Formula.parse("a*x^2", constants={"a": 0.5})) == "y = 0.5*x^2"
    names = ["N", "S", "E", "I", "beta", "lambda", "e", "pi", "ρ"]
    assert Formula.parse("+".join(names), names).predict(np.ones(9))[0] == 9


def test_a_table_gives_names_symbols_units_and_ranges():
    X, y = load_dataset("slump")
    formula = Formula.parse('max(0, water/(C + Slag + "Fly ash"))', X, output=y)
    assert str(formula) == "Slump = max(0, W/(C + S + F))"
    assert (formula.floor, formula.output.unit, formula.inputs[3].high) == (0, "cm", 240)
    np.testing.assert_allclose(formula.predict(X), X.Water / X.iloc[:, :3].sum(axis=1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Water^^2", "Water^ >>>^2"),
        ("2*(Water + 1", "not closed. See character 3"),
        ("Water + 1)", "never opened"),
        ("log(Water)", "ln or log10"),
        ("0,5*Water", "decimals with a point"),
        ("1/2Water", "Use * or brackets"),
        ("Water^2 Cement", "Use * or brackets"),
        ("Watr + 1", "Did you mean 'Water'"),
        ("Water Cement", "Water*Cement"),
        ("erf(Water)", "no function erf"),
        ('"Fly ash + 1', "not closed"),
        ("Water/0", "no finite value"),
        ("9^9^9^9", "no finite value"),
        ("Water.real", "in quotes"),
        ("open('x')", "no function open"),
        ("Water = 1; Water", "already has a meaning"),
        ("", "Expected a number"),
        ("(" * 1000 + "1", "nest at most"),
        ("-" * 1000 + "1", "nest at most"),
        ("1+" * 30_000, "at most 50,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes_are_pointed_at(text, message):
    with pytest.raises(GaotError) as error:
        Formula.parse(text, ["Water", "Cement"])
    assert message in str(error.value)
    assert "\n" not in str(error.value)


@settings(max_examples=150)
@given(expressions)
def test_the_printed_text_reads_back(expression):
    formula = over(expression)
    assume(is_finite(formula, 30))
    points = points_in(formula, 20)
    again = Formula.parse(str(formula), formula.inputs)
    np.testing.assert_allclose(again.predict(points), formula.predict(points), 1e-9, 1e-12)


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*'x2.e()[]+-*/^,;="²⁻√ \n_é٣½', "ln", "min", "1e400"]), max_size=9)
)
def test_any_text_gives_a_formula_or_one_clear_error(pieces):
    try:
        formula = Formula.parse("".join(pieces))
    except GaotError as error:
        assert str(error).isprintable()
    else:
        assert Formula.parse(str(formula), formula.inputs).inputs == formula.inputs
