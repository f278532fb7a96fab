"""A gap is read as none or as not known, by the evidence."""

import numpy as np
import pandas as pd
import pytest

from gaot import GaotError, PolynomialRegressor, TableOptions
from gaot.predicting import predict_table
from gaot.tables.reading import open_table
from gaot.tables.selecting.gaps import with_zeros
from gaot_formulas.errors import Question
from lab_logs import Lab, load, marked


@pytest.fixture(params=range(5))
def lab(request):
    return Lab(seed=request.param)


@pytest.mark.parametrize("mark", ["-", "—", ""])
def test_an_alloy_without_an_element(lab, mark):
    none, carbon = lab.some(0.3), lab.between(0.1, 0.8, 2)
    nickel = lab.between(0.5, 4, 1) * ~none
    hardness = lab.measured(150 + 200 * carbon + 30 * nickel)
    data = load({"Углерод": carbon, "Никель": marked(nickel, none, mark), "HB": hardness}, "HB")
    np.testing.assert_array_equal(data.X["Никель"], nickel)


def test_a_blank_that_other_amounts_make_up_for(lab):
    none, sugar = lab.some(0.25), lab.between(10, 20)
    rye = lab.between(15, 40) * ~none
    table = {"Frumento": 100 - rye - sugar, "Segale": marked(rye, none, ""), "Zucchero": sugar}
    data = load({**table, "Volume": lab.measured(500 + 10 * sugar)}, "Volume")
    np.testing.assert_array_equal(data.X["Segale"], rye)


def test_one_dose_or_a_dash_is_no_constant(lab):
    none, water = lab.some(0.5), lab.between(20, 60)
    crop = lab.measured(water + 15 * ~none)
    data = load({"Riego": water, "Abono": marked([50] * 60, none), "Cosecha": crop}, "Cosecha")
    assert set(data.X["Abono"]) == {0, 50}


@pytest.mark.parametrize("mark", ["-", "", "n/a"])
@pytest.mark.parametrize(
    ("name", "low", "high", "effect"),
    [("Woda", 160, 200, 0), ("Czas", 20, 80, 1), ("Profondeur (mm)", 5, 80, 0)],
)
def test_what_was_not_measured_stays_unknown(lab, mark, name, low, high, effect):
    gaps, a, b = lab.some(0.2), lab.between(10, 50), lab.between(low, high)
    data = load({"a": a, name: marked(b, gaps, mark), "y": lab.measured(a + effect * b)}, "y")
    assert data.X[name].tolist() == b[~gaps].tolist()


def test_a_stray_blank_and_a_placeholder_are_not_none(lab):
    cement, ash = lab.between(250, 450), lab.between(40, 150)
    table = {
        "Cement": cement,
        "Fly ash": marked(ash, lab.count == 9, ""),
        "y": lab.measured(cement),
    }
    assert len(load(table, "y").y) == 59
    table["Fly ash"] = marked(marked(ash, lab.count < 15), lab.count == 30, -9999)
    data = load(table, "y")
    assert (len(data.y), (data.X["Fly ash"] == 0).sum()) == (59, 14)


@pytest.mark.parametrize("mark", ["-", "", "n/a"])
@pytest.mark.parametrize("none", [0, "-"])
def test_a_property_of_what_is_absent(lab, mark, none):
    plain, resin = lab.some(0.25), lab.between(40, 60)
    fibres, length = lab.between(1, 8, 1) * ~plain, lab.among(12, 13, 14)
    table = {
        "Harz": resin,
        "Anteil": marked(fibres, plain, none),
        "Länge": marked(length, plain, mark),
    }
    data = load({**table, "Zug": lab.measured(resin + fibres * length / 4)}, "Zug")
    np.testing.assert_array_equal(data.X[["Anteil", "Länge"]].T, [fibres, length * ~plain])


def test_a_question_where_nothing_decides():
    lab = Lab(80)
    gaps, a, b = lab.some(0.25), lab.between(10, 20), lab.between(2, 10, 1)
    # The rows with gaps behave as if they lay halfway between none and the typical value.
    y = lab.measured(a + np.where(gaps, b[~gaps].mean() / 2, b), 0.15)
    table = {"a": a, "Kalk": marked(b, gaps, ""), "y": y}
    with pytest.raises(Question, match="'Kalk' has a blank in 20 rows") as asked:
        load(table, "y")
    answers = [load(table, "y", **{a.setting: a.value}) for a in asked.value.answers]
    assert [len(data.y) for data in answers] == [80, 60]
    with pytest.raises(GaotError, match="in both"):
        load(table, "y", zero=["Kalk"], unknown=["Kalk"])


def test_no_class_of_tests_is_lost_in_silence():
    lab = Lab()
    kind, load_, wet = (
        np.tile(["oak", "ash", "elm", "fir"], 15),
        lab.between(1, 9),
        lab.between(8, 20),
    )
    table = {"Wood": kind, "Load": load_, "Moisture": marked(wet, kind == "fir", "")}
    data = load({**table, "Sag": lab.measured(load_ * wet)}, "Sag")
    assert any("every test with Wood = fir" in line for line in data.summary)
    idle = load({**table, "Sag": lab.measured(load_)}, "Sag")
    assert (list(idle.X), len(idle.y)) == (["Load"], 60)


def test_new_rows_are_read_as_the_fitted_ones_were():
    text = b"ash,slag,fume,rca,absorption,water\n,,-,0,,-\n-,-,,300,,170\nn/a,5,5,-,-,170\n"
    table = open_table(text, TableOptions())
    zero = {"absorption": "without rca", "ash": "gaps", "slag": "dashes", "rca": "gaps"}
    columns = with_zeros(table.columns, zero, may_be_zero=["fume"])
    nan = np.nan
    np.testing.assert_array_equal(
        np.transpose([column.numbers for column in columns.values()]),
        [[0, nan, 0, 0, 0, nan], [0, 0, nan, 300, nan, 170], [nan, 5, 5, 0, 0, 170]],
    )


@pytest.mark.parametrize("mark", ["/", "―", "－"])
def test_other_marks_for_none(mark):
    lab = Lab()
    none, cement, ash = lab.some(0.4), lab.between(280, 420), lab.between(30, 110)
    table = {"水泥": cement, "粉煤灰": marked(ash, none, mark)}
    data = load({**table, "强度": lab.measured(cement + ash * ~none)}, "强度")
    assert data.X["粉煤灰"].tolist() == (ash * ~none).tolist()


@pytest.mark.parametrize("labels", [("TiN", "DLC", "–"), ("TiN", "TiN", "-")])
def test_a_dash_among_labels_is_a_label(labels):
    lab = Lab()
    force, coating = lab.between(40, 90), lab.among(*labels)
    is_bare = coating == labels[-1]
    table = {"Load": force, "Coating": coating, "Wear": force + 30 * is_bare}
    data = load(table, "Wear", categorical=["Coating"])
    formula = PolynomialRegressor(degree=1).fit(data.X, data.y).formula_
    predicted = predict_table(formula, pd.DataFrame(table).to_csv(index=False)).values
    assert predicted == pytest.approx(table["Wear"], rel=0.01)
    if "DLC" in labels:
        assert len(load(table, "Wear", include=["Coating"], unknown=["Coating"]).X) == sum(~is_bare)
