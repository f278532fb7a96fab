"""What users really pass to an estimator and to `Formula.predict`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from gaot import FormRegressor, Formula, GaotError, PolynomialRegressor

X = pd.DataFrame({"W": [150.0, 170, 180, 200, 220, 240], "C": [300.0, 420, 280, 350, 390, 310]})
y = pd.Series(2 * X.W - 0.5 * X.C, name="Slump (cm)")
LAW = Formula.parse("2*W - 0.5*C", ["W", "C"])


def model(form="a*W + b*C", **settings):
    return FormRegressor(form, **settings)


def test_a_row_of_a_table_is_read_by_name():
    row = X.iloc[0]
    assert LAW.predict(row[::-1]).tolist() == [150]
    assert LAW.predict(pd.Series([150, 300])).tolist() == [150]
    with pytest.raises(GaotError, match="needs a column 'W'"):
        LAW.predict(row.rename({"W": "Sand"}))


def test_one_input_tells_a_row_from_a_column():
    double = Formula.parse("2*W")
    assert double.predict(X.iloc[0]).tolist() == [300]
    assert double.predict(pd.Series([1, 2], index=["mix A", "mix B"])).tolist() == [2, 4]


@pytest.mark.parametrize(("labels", "form"), [([0, 1], "a*x1 + b*x2"), (["W", 1], 'a*W + b*"1"')])
def test_labels_that_are_not_text_may_come_in_any_order(labels, form):
    table = X.set_axis(labels, axis=1)
    np.testing.assert_allclose(model(form).fit(table, y).predict(table.iloc[:, ::-1]), y)


def test_dicts_and_a_one_column_target():
    fitted = model().fit(X.to_dict("list"), y.to_frame())
    assert fitted.formula_.output.unit == "cm"
    assert fitted.predict({"C": 300, "W": 150}) == pytest.approx([150])


def test_a_column_in_another_unit_is_refused():
    metric, imperial = X.copy(), X.copy()
    metric.attrs["units"], imperial.attrs["units"] = {"W": "kg/m³"}, {"W": "lb/yd³"}
    with pytest.raises(GaotError, match="lb/yd³"):
        model().fit(metric, y).predict(imperial)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (X.assign(C=X.C.mask(X.C > 380)), r"'C' is missing \(NaN\) or infinite in 2 of the 6"),
        (X.assign(C="much"), "'C' holds something that is not a number"),
        (X[["W", "C", "C"]], "Two columns are named 'C'"),
    ],
)
def test_a_bad_column_is_named(table, message):
    with pytest.raises(GaotError, match=message):
        model().fit(table, y)
    if "missing" not in message:
        with pytest.raises(GaotError, match=message):
            model().fit(X, y).predict(table)


def test_only_a_needed_column_must_be_unique():
    assert LAW.predict(X.assign(note=1)[["note", "W", "C", "note"]])[0] == 150
    with pytest.raises(GaotError, match="Two columns are named 'W'"):
        LAW.predict(X[["W", "C", "W"]])


def test_an_infinite_bound_is_no_bound():
    assert str(model(bounds=(0, np.inf)).fit(X, y).formula_) == "Slump = max(0, 2*W - 0.5*C)"
    assert model(bounds=(-np.inf, 400)).fit(X, y).formula_.floor is None
    with pytest.raises(GaotError, match="finite"):
        replace(LAW, ceiling=np.inf)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bounds": 0}, r"\(floor, ceiling\)"),
        ({"bounds": (0, 1, 2)}, r"\(floor, ceiling\)"),
        ({"bounds": (np.nan, None)}, "finite"),
        ({"monotonic": ["W"]}, "dict by input"),
        ({"monotonic": {"W": 1, 0: -1}}, "both a rising and a falling"),
        ({"valid_range": {"W": 300}}, "two numbers"),
        ({"valid_range": {"W": (None, 300)}}, "two numbers"),
        ({"start": [1, 2]}, "dict of numbers"),
        ({"start": {"a": "big"}}, "dict of numbers"),
    ],
)
def test_a_setting_of_the_wrong_shape_is_named(settings, message):
    with pytest.raises(GaotError, match=message):
        model(**settings).fit(X, y)


def test_a_missing_measurement_cannot_calibrate():
    with pytest.raises(GaotError, match="missing"):
        model().fit(X, y).calibrate(X, y.mask(y > 300), held_out=True)


def test_a_new_fit_forgets_the_old_held_out_predictions():
    assert not hasattr(model().fit(X, y).calibrate(X, y).fit(X, -y), "held_out_predictions_")


def test_equal_formulas_are_one_key():
    assert len({LAW, Formula.parse("2*W - 0.5*C", ["W", "C"]), Formula.parse("2*W")}) == 2


def test_a_row_that_lacks_a_value_gives_nan_and_spares_the_others():
    X = pd.DataFrame({"a": [1.0, 2, 3, 5], "b": [2.0, 1, 4, 4]})
    model = PolynomialRegressor(1).fit(X, X.a + 2 * X.b)
    np.testing.assert_allclose(model.predict(X.assign(a=[1, None, 3, 5])), [5, np.nan, 11, 13])


@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler])
def test_a_formula_behind_a_scaler_claims_no_units(scaler):
    X = pd.DataFrame({"Water (kg/m3)": [160.0, 175, 200, 240], "Age (days)": [7.0, 3, 90, 28]})
    y = X["Water (kg/m3)"] + X["Age (days)"]
    pipeline = make_pipeline(scaler().set_output(transform="pandas"), PolynomialRegressor(1))
    np.testing.assert_allclose(pipeline.fit(X, y).predict(X), y, 1e-4)
    assert "kg" not in pipeline[-1].formula_.to_text()
    assert "kg" in PolynomialRegressor(1).fit(X, y).formula_.to_text()
