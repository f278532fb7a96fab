"""Forms whose constants chance would not find, and forms in degrees."""

import numpy as np
import pandas as pd
import pytest

from gaot import FormRegressor
from outside import shared_file

PEAK = "a*exp(-((x-m)/s)^2/2)"


def fitted(form, x, y, noise=0.01):
    y = y + np.random.default_rng(1).normal(0, noise * y.std(), len(y))
    model = FormRegressor(form).fit(pd.DataFrame({"x": x}), pd.Series(y, name="y"))
    assert model.score(pd.DataFrame({"x": x}), y) > 1 - 2 * noise**2 - 1e-9
    return model.constants_["estimate"].to_dict()


def case(name, form):
    table = pd.read_csv(shared_file(f"cases/{name}.csv"))
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    model = FormRegressor(form).fit(X, y)
    assert model.score(X, y) > 0.99
    return model


def test_a_narrow_peak_far_from_zero():
    found = case("narrow_peak", "a*exp(-((f-m)/s)^2/2)").constants_["printed"]
    assert [found.a, found.m - 915e6, found.s] == pytest.approx([12, 3000, 12000], rel=0.02)


def test_a_sine_wave():
    assert "sin(" in str(case("sine", "a*t*sin(w*t + p) + c").formula_)


@pytest.mark.parametrize("form", ["a*F*tan(Angle)", "a*F*tan(Angle*pi/180)"])
def test_degrees_are_converted_once(form):
    assert str(case("angle", form).formula_) == "V = F*tan(Angle*pi/180)"


def test_a_derived_angle_is_in_degrees_too():
    X = pd.DataFrame({"A (deg)": np.linspace(10, 80, 20)})
    y = 3 * np.tan(np.radians(X["A (deg)"] / 2)).rename("y")
    model = FormRegressor("a*tan(half)", derived={"half": "A/2"}).fit(X, y)
    assert str(model.formula_).endswith("y = 3*tan(half*pi/180)")


@pytest.mark.parametrize(
    ("form", "start", "width", "law"),
    [
        (PEAK, -5e4, 10.0, lambda u: 3 * np.exp(-(((u - 0.8) / 0.02) ** 2) / 2)),
        (PEAK + " + c", 6e-7, 1e-10, lambda u: 9 - 3 * np.exp(-(((u - 0.3) / 0.05) ** 2))),
        ("a*exp(-k*(m-x)^2)", 1e6, 500.0, lambda u: np.exp(-(((u - 0.6) / 0.05) ** 2))),
        ("z = (x-m)/s; a/(1 + z^2)", 2.4e9, 1e5, lambda u: 1 / (1 + ((u - 0.4) / 0.03) ** 2)),
        ("a/(1 + exp(-(x-m)/s))", 1.7e9, 3600.0, lambda u: 5 / (1 + np.exp(-(u - 0.5) / 0.04))),
        ("a*sin(w*x + p) + c", 0.0, 3.0, lambda u: 2 * np.sin(230 * u + 1) + 7),
        ("a*sin(2*pi*(x - t0)/T) + b*x + c", 1990.0, 30.0, lambda u: np.sin(188 * u) + 9 * u),
        ("a*exp(-k*x)*cos(2*pi*f*x)", 0.0, 0.02, lambda u: np.exp(-3 * u) * np.cos(70 * u)),
        ("a*sin(w*x) + b*sin(v*x)", 0.0, 50.0, lambda u: np.sin(40 * u) + 0.6 * np.sin(110 * u)),
        ("a*sin(w*x)^2", 0.0, 1e4, lambda u: 4 * np.sin(33 * u) ** 2),
        ("a*sin(w*x)", 0.0, 1e3, lambda u: 4 * np.sin(2 * u)),
    ],
)
def test_peaks_steps_and_waves_at_any_scale(form, start, width, law):
    shares = np.random.default_rng(0).random(200)
    fitted(form, start + width * shares, law(shares))


def test_of_equal_fits_the_plainest_is_given():
    x = np.linspace(0, 10, 120)
    found = fitted("a*sin(w*x + p)", x, 2 * np.sin(9 * x + 0.5), noise=0)
    assert found == pytest.approx({"a": 2, "w": 9, "p": 0.5})


@pytest.mark.parametrize("loss", ["squared", "log"])
@pytest.mark.parametrize("form", ["a*x", "a*x^b", "min(50, a*x + b)"])
def test_a_first_guess_beyond_a_ceiling_is_no_dead_end(form, loss):
    X = pd.DataFrame({"x": np.linspace(200, 1200, 40)})
    y = np.minimum(0.05 * X["x"], 50).rename("y")
    model = FormRegressor(form, bounds=(None, 50), loss=loss).fit(X, y)
    assert model.predict(X) == pytest.approx(y.to_numpy())
