import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from algebra_cases import data_of, noise, uniform
from gaot import FormRegressor, Formula, GaotError, load_dataset
from gaot_formulas.expression import Symbol
from gaot_formulas.intervals import obeys_trends
from gaot_formulas.learning.derived import with_derived
from gaot_formulas.rounding import round_formula

WB = {"wb": 'Water / (Cement + Slag + "Fly ash")'}


def test_estimates_and_standard_errors_agree_with_scipy():
    X, y = (part[:9] for part in load_dataset("creep"))
    model = FormRegressor("e0 + a*t^b/(c + t^b)").fit(X, y)
    estimates, covariance = curve_fit(
        lambda t, e0, a, b, c: e0 + a * t**b / (c + t**b), X.Age, y, [100, 400, 0.5, 20]
    )
    assert list(model.constants_.index) == ["e0", "a", "b", "c"]
    np.testing.assert_allclose(model.constants_.estimate, estimates, rtol=1e-3)
    np.testing.assert_allclose(model.constants_.standard_error, np.diag(covariance) ** 0.5, 1e-2)
    e0, a, b, c = model.constants_.printed
    np.testing.assert_allclose(model.predict(X), e0 + a * X.Age**b / (c + X.Age**b))


@pytest.mark.parametrize(
    ("form", "constants", "ends"),
    [
        ("A/B^x", {"A": 96, "B": 8.2}, (0.3, 0.9)),
        ("a*x^b/(c + x^b)", {"a": 2.35, "b": 0.6, "c": 10}, (0, 1000)),
        ("a*exp(-b/x)", {"a": 4e6, "b": 5000}, (270, 350)),
        ("a*(1 - exp(-k*x)) + c", {"a": 3e-4, "k": 0.002, "c": -1e-4}, (10, 2000)),
        ("a/(1 + exp(-k*(x - m)))", {"a": 29, "k": 0.08, "m": 190}, (140, 240)),
        ("a*exp(-(x/tau)^n)", {"a": 50, "tau": 4000, "n": 1.5}, (100, 9000)),
    ],
)
def test_known_laws_are_found_with_no_starting_values(form, constants, ends):
    X = uniform(40, x=ends)
    y = Formula.parse(form, constants=constants).predict(X)
    assert FormRegressor(form).fit(X, y).constants_.printed.to_dict() == constants


def test_log_errors_match_a_line_in_log_space():
    X = uniform(x=(1, 1000))
    y = 3 * X.x**1.4 * np.exp(0.3 * noise(200))
    (slope, _), covariance = np.polyfit(np.log(X.x), np.log(y), 1, cov=True)
    found = FormRegressor("a*x^n", loss="log").fit(X, y).constants_.loc["n"]
    assert (found.estimate, found.standard_error) == pytest.approx(
        (slope, covariance[0, 0] ** 0.5), 1e-4
    )


def test_constants_that_cannot_be_told_apart_say_so():
    X = uniform(x=(1, 2))
    errors = FormRegressor("a*b*x + c").fit(X, X.x + noise(200)).constants_.standard_error
    assert np.isinf(errors).tolist() == [True, True, False]


def test_exact_data_leave_no_dust():
    X = uniform(x=(1, 2))
    assert FormRegressor("a*x + b").fit(X, np.ones(200)).constants_.printed.tolist() == [0, 1]


def test_typed_numbers_stay_and_an_equation_alone_is_scored():
    X, y = load_dataset("strength")
    assert (
        str(FormRegressor("96.527/8.2^(1.5*W/C)").fit(X, y).formula_) == "fc = 96.527/8.2^(1.5*W/C)"
    )
    assert "/8.2345^(W/C)" in str(FormRegressor("k/8.2345^(W/C)").fit(X, y).formula_)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"form": "a*Watr"}, "Did you mean 'Water'"),
        ({"form": "a/Slag"}, "not finite"),
        ({"form": "a*fc"}, "quantity to predict"),
        ({"form": "W = a*C"}, "the target is Strength"),
        ({"form": "a*W", "start": {"b": 1}}, "form lacks"),
        ({"form": "a*W + b", "monotonic": {"Water": 1}}, "declared trends"),
        ({"form": "a*r", "derived": {"r": "Water/Slag"}}, "r is not finite"),
        ({"form": "a*W", "derived": {"W": "Water/Cement"}}, "name that no column has"),
        ({"form": "a*r", "derived": {"r": "Water/"}}, "In the derived input r"),
        ({"form": "a*wb", "derived": WB, "monotonic": {"W": 1, "C": 1}}, "break the trend"),
    ],
)
def test_refusals_name_the_cause(settings, message):
    with pytest.raises(GaotError, match=message):
        FormRegressor(**settings).fit(*load_dataset("strength"))


def test_a_derived_column_has_the_range_of_the_box_and_the_trend_it_must_obey():
    X, y = load_dataset("strength")
    definitions = {"B": "C + S + F", "wb": "W/B", "unused": "CA/FA"}
    data = with_derived(data_of(X, y, monotonic={"Water": -1, "Cement": 1}), definitions)
    wb = data.inputs[-2]
    np.testing.assert_allclose(data.X[:, -2], data.X[:, 3] / data.X[:, :3].sum(axis=1))
    assert wb.high == pytest.approx(X.Water.max() / X.Cement.min())
    assert data.trends == {"W": -1, "C": 1, "B": 1, "wb": -1}
    formula = round_formula(data.formula(12.3 / Symbol("wb") + 1), data)
    assert str(formula).startswith("B = C + S + F\nwb = W/B\nout = ")
    assert [v.name for v in formula.inputs] == list(X)
    assert formula.trends == {"W": -1, "C": 1}
    assert obeys_trends(formula)


def test_a_form_that_names_no_input_is_refused():
    X = pd.DataFrame({"t": np.arange(12.0)})
    with pytest.raises(GaotError, match=r"uses no input.*The inputs are: t\."):
        FormRegressor("a*sin(b*x + c)").fit(X, np.sin(X.t))
