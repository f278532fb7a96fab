"""Symbols, ranges and bands as a paper prints them."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaot.verify import verify
from gaot_formulas import Band, Formula, Variable
from gaot_formulas.exports.legend import band_sentence, valid_range
from gaot_formulas.exports.typeset.symbols import in_print, symbol_parts


def test_subscripts():
    lowered = {"fc": "f c", "fy": "f y", "fck": "f ck", "fc28": "f c28", "V_Rd_c": "V Rd,c"}
    lowered |= {"sigma_cp": "σ cp", "rho_l": "ρ l", "Z12": "Z 12", "fc_0": "f c,0", "As": "A s"}
    assert {symbol: " ".join(symbol_parts(symbol)) for symbol in lowered} == lowered
    for word in ("Flow", "fuel", "pH", "Re", "FA", "Age", "Fly_ash", "x_", "a__b"):
        assert symbol_parts(word) == (word, "")


def test_documents_with_subscripts_read_back_as_the_formula():
    formula = Formula.parse("V_Rd_c = fc^2 + 2*f_c + fy*V_Rd/sigma_c_p")
    assert r"V_{\mathrm{Rd,c}} &=" in formula.to_latex()
    assert r"f_{\mathrm{y}}" in formula.to_latex()
    outcomes = {check.outcome for check in verify(formula, ["latex", "mathml", "word"], 10)}
    assert {"agrees"} <= outcomes <= {"agrees", "not run"}


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (0.3320512821, 7.318367347, "0.3321 to 7.318"),
        (136.99999999999997, 1049.9, "137 to 1049.9"),
        (-12.345678, -1.2345678, "-12.34 to -1.235"),
        (915002123.456, 915004321.987, "915002130 to 915004320"),
    ],
)
def test_ranges_are_rounded_inwards(low, high, text):
    assert valid_range(Variable("x", "x", "", low, high)) == text


@given(st.floats(-1e12, 1e12), st.floats(1e-6, 1e3))
def test_a_printed_range_is_valid_and_nearly_whole(low, share):
    high = low + share * max(abs(low), 1e-9)
    first, last = map(float, valid_range(Variable("x", "x", "", low, high)).split(" to "))
    slack = 1e-12 * max(abs(low), abs(high))
    assert low - slack <= first <= last <= high + slack
    assert last - first >= 0.97 * (high - low)


def test_bands_are_short_and_typeset():
    formula = Formula.parse("M = 2*x", units={"M": "kN*m"}, ranges={"x": (-2.5e-7, 3)})
    formula = replace(formula, band=Band(0.9, 4.17322834, 0.16812345, 1.0123456))
    figures = re.findall(r"\d\.\d+", band_sentence(formula))
    assert figures == ["1.0123", "1.0123", "4.17", "0.168"]
    page = formula.to_mathml(document=True).partition("<table>")[2]
    assert "*" not in page and "−2.5 × 10⁻⁷ to 3" in page
    assert in_print("kg/m3, N/mm^2, s^-1, CO2, m^0.5") == "kg/m³, N/mm², s⁻¹, CO2, m^0.5"


def test_named_factors_are_set_as_a_design_code_sets_them():
    formula = Formula.parse(
        "k_rho_l = rho_l^0.75; k_wb = (0.5/wb)^1.3; k_d = min(1, d/200)^(4/3); k_rho_l*k_wb*k_d",
        ranges=dict.fromkeys(["rho_l", "wb", "d"], (0.5, 2)),
    )
    assert "k_rho_l = rho_l^(3/4)" in str(formula)
    assert r"k_{\mathrm{{\rho},l}} &= {\rho}_{\mathrm{l}}^{3/4}" in formula.to_latex()
    assert ">ρ,l<" in formula.to_mathml() and ">4/3<" in formula.to_mathml()
    outcomes = {check.outcome for check in verify(formula, ["latex", "mathml", "word"], 10)}
    assert {"agrees"} <= outcomes <= {"agrees", "not run"}
