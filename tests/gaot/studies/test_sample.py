"""Suspect rows, groups and weights, from a file or a DataFrame to what a study says."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from gaot import AutoRegressor, Formula, GaotError, TableOptions, compare, fit, load_measurements
from outside import shared_file
from study_cases import made_table

pytestmark = pytest.mark.usefixtures("few_folds")
ONCE = {"n_jobs": 1, "cache": False, "splits": 3}


def case(name):
    return shared_file(f"cases/{name}")


def one_line(result):
    return " ".join(str(result).split())


def rmse(errors, weights=None):
    return np.sqrt(np.average(np.square(errors), weights=weights))


def test_typos_are_named_everywhere_and_shape_no_range(gaot, tmp_path):
    table = f"'{case('typos.csv')}' --target Slump"
    fitted, _ = gaot(f"fit {table} --method linear --out fit")
    compared, _ = gaot(f"compare {table} --methods linear --splits 2 --no-cache --out compare")
    described, _ = gaot(f"describe {table} --out describe")
    pages = [path.read_text("utf-8") for path in tmp_path.glob("*/report.html")]
    assert len(pages) == 3
    for text in (fitted, compared, described, *pages):
        assert "Row 22, TM-021: Water" in text
        assert "Row 72, TM-071: Cement" in text
    assert "workbook holds your measurements" in fitted
    cement, _, _, water, *_ = Formula.load("fit").inputs
    assert (cement.low, water.high) == (137, 240)
    assert pd.read_csv("describe/statistics.csv")["max"][3] == 240
    sheets = openpyxl.load_workbook("fit/formula.xlsx")
    lines = [" ".join(map(str, row)) for sheet in sheets for row in sheet.values]
    assert any("TM-021" in line and "all others" in line for line in lines)

    kept, _ = gaot(f"fit {table} --method linear --keep-suspects --out kept")
    assert Formula.load("kept").inputs[3].high == 1960
    assert "Set aside" not in kept
    assert "Row 22, TM-021: Water" in kept


@pytest.mark.parametrize(
    ("name", "target", "row", "r2"),
    [("typo_slump.csv", "Slump", 32, 0.25), ("typo_fit.csv", "Strength", 5, 0.95)],
)
def test_a_slip_in_the_target_does_not_cost_the_formula(name, target, row, r2):
    data = load_measurements(case(name), TableOptions(target=target))
    result = fit(data, method="linear", n_jobs=1)
    assert list(data.rows[result.suspects.index]) == [row]
    assert "W" in {v.symbol for v in result.formula.used_inputs}
    assert result.formula.about["fitted"]["r2"] > r2


@pytest.fixture
def slipped():
    X, y = made_table()
    X.index = y.index = [f"mix {k}" for k in range(80)]
    y["mix 7"] *= 100
    return X, y


def test_errors_are_given_with_and_without_the_rows_set_aside(slipped):
    X, y = slipped
    result = fit(X, y, "linear", holdout=0.2, n_jobs=1)
    assert list(result.suspects.index) == ["mix 7"]
    assert "Index mix 7" in str(result)
    assert sorted([7, *result.fitted, *result.held_out]) == list(range(80))
    errors, about = (result.formula.predict(X) - y).to_numpy(), result.formula.about
    assert about["held_out"]["rmse"] == pytest.approx(rmse(errors[result.held_out]))
    whole = rmse([about["held_out"]["rmse"], errors[7]], [79, 1])
    assert about["with_set_aside"]["rmse"] == pytest.approx(whole)
    assert f"set aside counted in, it is {whole:.3g}" in one_line(result)
    again = fit(X, y, form=result.formula)
    np.testing.assert_array_equal(again.held_out, result.held_out)

    study = compare(X, y, ["linear", LinearRegression()], **ONCE)
    assert (study.summary["test_rmse"] < 0.15).all()
    np.testing.assert_allclose(study.summary["test_rmse_with_set_aside"], whole, rtol=0.01)
    assert (compare(X, y, "linear", keep_suspects=True, **ONCE).summary["test_rmse"] > 10).all()


def test_the_estimator_sets_suspects_aside_and_takes_weights(slipped):
    X, y = slipped
    y.iloc[40:] += 3
    model = AutoRegressor({"effort": 0.01}).fit(X, y, sample_weight=np.repeat([1, 1e-6], 40))
    assert list(model.suspects_.index) == ["mix 7"]
    assert rmse((model.predict(X) - y)[8:40]) < 0.15


def test_readings_of_one_specimen_are_held_out_together(gaot):
    printed, _ = gaot(f"fit '{case('readings.csv')}' --target Ra --method quadratic --out fit")
    assert "held out together" in printed
    assert Formula.load("fit").about["cross_validation"]["r2"] < 0.2

    table = pd.read_csv(case("readings.csv"))
    X, y = table[["a", "b", "c", "Reading"]], table["Ra"]
    result = fit(X, y, "linear", n_jobs=1)
    assert "held out together" in one_line(result)
    assert {*table["Specimen"][result.held_out]}.isdisjoint(table["Specimen"][result.fitted])
    recall = KNeighborsRegressor(1)
    assert compare(X, y, recall, **ONCE).summary["test_r2"][0] < 0.2
    assert compare(X, y, recall, groups="none", **ONCE).summary["test_r2"][0] > 0.5


@pytest.fixture
def two_labs():
    """The second half reads 2 too high, and counts for almost nothing."""
    X, y = made_table()
    return X, y + np.repeat([0, 2], 40), np.repeat([1, 1e-4], 40)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "linear"},
        {"method": "net"},
        {"form": "k*a + m*b + n"},
        {"form": "k*a", "correction": "term", "effort": 0.02},
    ],
)
def test_weights_reach_the_fit_the_folds_and_the_scores(two_labs, options):
    X, y, weights = two_labs
    result = fit(X, y, sample_weight=weights, holdout=0.2, n_jobs=1, **options)
    errors, rows = (result.formula.predict(X) - y).to_numpy(), result.held_out
    assert rmse(errors[:40]) < 0.35  # Without weights it is about 1.
    assert result.summary["test_rmse"][0] < 0.35
    about = result.formula.about
    assert about["held_out"]["rmse"] == pytest.approx(rmse(errors[rows], weights[rows]))
    assert "weighted RMSE" in one_line(result)


def test_weights_in_a_comparison_and_its_store(two_labs, tmp_path):
    X, y, weights = two_labs
    methods = ["linear", "Ridge", KNeighborsRegressor()]
    plain, weighted = (
        compare(X, y, methods, sample_weight=w, **ONCE | {"cache": tmp_path})
        for w in (None, weights)
    )
    before, after = (study.summary.set_index("method")["test_rmse"] for study in (plain, weighted))
    assert before["linear"] > 0.8
    assert max(after["linear"], after["Ridge"]) < 0.25
    assert "fitted without them: KNeighborsRegressor." in str(weighted)


def test_a_column_of_uncertainties_weights_the_command(gaot, two_labs):
    X, y, weights = two_labs
    X.assign(u=weights**-0.5, y=y).to_csv("labs.csv", index=False)
    assert not gaot("fit labs.csv --target y --uncertainty u --method linear --out fit")[1]
    assert rmse((Formula.load("fit").predict(X) - y)[:40]) < 0.2


def test_a_row_with_no_weight_shapes_nothing():
    X, y = made_table()
    X.iloc[3, 0] = 7.0
    result = fit(X, y, "linear", sample_weight=np.arange(80) != 3, n_jobs=1)
    assert result.formula.inputs[0].high < 5


@pytest.mark.parametrize("weights", [[1, 2], [-1] * 80, [np.nan] * 80, [0] * 80, ["a"] * 80])
def test_bad_weights_are_refused(weights):
    with pytest.raises(GaotError) as refusal:
        fit(*made_table(), sample_weight=weights)
    assert refusal.value.setting == "sample_weight"


def test_the_calculator_states_one_error_and_the_report_both(slipped, tmp_path):
    fit(*slipped, "linear", splits=2, n_jobs=1).save(tmp_path / "fit")
    report, calculator = (
        (tmp_path / f"fit/{page}.html").read_text("utf-8") for page in ("report", "calculator")
    )
    assert "set aside counted in" in report
    assert "Typical error" in calculator
    assert "set aside counted in" not in calculator
