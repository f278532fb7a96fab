from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from gaot import FormRegressor, Formula, GaotError, load_dataset
from gaot.cli import app
from gaot_formulas import Band, Step, Variable
from gaot_formulas.expression import Symbol
from gaot_formulas.intervals import obeys_trends
from gaot_formulas.units import check_dimensions, conversion, dimensions_of, is_consistent
from netexport import published_slump_network

POUNDS_PER_YARD = 0.9144**3 / 0.45359237
PSI = 1e6 * 0.0254**2 / (0.45359237 * 9.80665)


@pytest.mark.parametrize(
    ("source", "target", "factor", "offset"),
    [
        ("kg/m³", "lb/yd³", POUNDS_PER_YARD, 0),
        ("Kg/m3", "pcy", POUNDS_PER_YARD, 0),
        ("kg m-3", "lbs per cy", POUNDS_PER_YARD, 0),
        ("N/mm2", "psi", PSI, 0),
        ("mpa", "ksi", PSI / 1000, 0),
        ("in", "cm", 2.54, 0),
        ("°C", "deg F", 1.8, 32),
        ("µm/m", "%", 1e-4, 0),
        ("days", "h", 24, 0),
        ("kNm", "N·m", 1000, 0),
    ],
)
def test_spellings(source, target, factor, offset):
    assert conversion(source, target) == pytest.approx((factor, offset), rel=1e-13)


@pytest.mark.parametrize("unit", ["kg", "bags", "(m", "9**9**9", "m^99", "ton", "dB"])
def test_what_cannot_be_converted_is_refused(unit):
    with pytest.raises(GaotError):
        conversion(unit, "m")


def test_dimensions():
    units = {"d": "mm", "fc": "MPa", "rho": "%", "n": "", "F": ""}
    variables = [Variable(name, name, unit) for name, unit in units.items()]
    exponents, scales = dimensions_of(variables, [Step("F", Symbol("fc") * Symbol("d") ** 2)])
    assert exponents[:, :3].tolist() == [[1, 0, 0], [-1, 1, -2], [0, 0, 0], [0, 0, 0], [1, 1, -2]]
    assert scales.tolist() == [1e-3, 1e6, 0.01, 1, 1]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("V = 0.3*max(0, fc)*d*sqrt(A)*ln(A/d^2)", None),
        ("V = pi*fc*A*sin(pi*d^2/A)", None),
        ("V = fc*A*tan(d)", "tan takes length"),
        ("V = fc*d", "but its formula is"),
        ("V = fc*(A + d)", "adds or compares"),
        ("V = fc*A + 3", "adds or compares"),
        ("V = fc*A*ln(d)", "ln takes length"),
    ],
)
def test_consistency(text, problem):
    units = {"V": "kN", "fc": "MPa", "d": "mm", "A": "mm2"}
    formula = Formula.parse(text, ["fc", "d", "A"], units=units)
    assert is_consistent(formula) == (problem is None)
    if problem:
        with pytest.raises(GaotError, match=problem):
            check_dimensions(formula)


@pytest.mark.parametrize("fold", [True, False])
def test_a_converted_formula_makes_the_same_physical_predictions(fold):
    X, y = load_dataset("strength")
    model = FormRegressor("a*ln(t + 1)/b^(W/(C + S)) + c*sqrt(W - 121.8)", bounds=(5, 70))
    formula = model.fit(X, y).calibrate(X, y, held_out=True).formula_
    converted = formula.convert("us", fold)
    in_pounds = X.to_numpy() * ([POUNDS_PER_YARD] * 7 + [1])
    is_inside = (X.Water > 122).to_numpy()
    ours = np.array([converted.predict(in_pounds), *converted.predict_interval(in_pounds)])
    theirs = PSI * np.array([formula.predict(X), *formula.predict_interval(X)])
    np.testing.assert_allclose(ours[:, is_inside], theirs[:, is_inside], rtol=1e-11)
    assert converted.inputs[0].high == pytest.approx(540 * POUNDS_PER_YARD, rel=1e-4)
    assert [v.unit for v in converted.inputs[-2:]] == ["lb/yd³", "days"]
    assert obeys_trends(converted)


def test_gaps_and_bands_that_are_ratios_convert():
    formula = Formula.parse("F = 3/d", units={"d": "cm", "F": "kN"}, ranges={"d": (-5, 5)})
    signed = replace(formula.inputs[0], gap=(-1.0, 2.0))
    formula = replace(formula, inputs=(signed,), band=Band(0.9, 0.1, ratio=1.2))
    converted = formula.convert(["d=mm", "kN=N"])
    assert converted.inputs[0].gap == (-10, 20)
    edges = 1000 * np.array(formula.predict_interval([3]))
    np.testing.assert_allclose(converted.predict_interval([30]), edges)


def test_a_network_keeps_its_layers():
    network = published_slump_network(scaled=True).to_formula()
    converted = network.convert({"kg/m3": "lb/yd3", "cm": "in"})
    X = load_dataset("slump")[0].to_numpy()
    np.testing.assert_allclose(
        converted.predict(X * POUNDS_PER_YARD) * 2.54, network.predict(X), 1e-9
    )
    assert (converted.size, converted.steps[0].layer) == (network.size, 1)


def test_temperatures_and_names_that_hold_a_unit():
    formula = Formula.parse(
        "2*T + 5", ["T (°C)"], output="Peak (°C)", ranges={"T": (10, 30), "Peak": (25, 65)}
    )
    converted = replace(formula, band=Band(0.9, 4, 0.1)).convert({"°C": "°F"})
    assert converted.predict({"T (°F)": 68})[0] == pytest.approx(113)
    assert converted.predict_interval([68])[1][0] == pytest.approx(113 + 1.8 * 8.5)
    with pytest.raises(GaotError, match="takes °F"):
        converted.predict({"T (°C)": 20})


@pytest.mark.parametrize(
    ("units", "message"),
    [({"MPa": "psi"}, "no quantity or unit"), ({"n": "m"}, "does not know"), ("metric", "us, si")],
)
def test_a_conversion_that_would_do_nothing_is_refused(units, message):
    with pytest.raises(GaotError, match=message):
        Formula.parse("n*d", units={"d": "mm"}).convert(units)


def test_parse_and_convert_commands(tmp_path):
    typed, inches = tmp_path / "typed", tmp_path / "inches"
    parse = ["parse", "L = 3*d", "--unit", "d=mm", "--unit", "L=cm", "--out", str(typed)]
    convert = ["convert", str(typed / "formula.json"), "--to", "us", "--out", str(inches)]
    for arguments in (parse, convert):
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert str(Formula.load(inches / "formula.json")) == "L = 30*d"
    assert "earlier results" in str(CliRunner().invoke(app, convert).exception)
