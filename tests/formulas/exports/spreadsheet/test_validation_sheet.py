"""Rows set aside, and gaps in ranges, as LibreOffice calculates them."""

from functools import partial

import numpy as np
import openpyxl
import pytest

from export_samples import gapped
from gaot.verify.libreoffice import recalculate
from gaot_formulas import GaotError
from gaot_formulas.exports import TARGETS, Validation
from outside import program

X = np.array([[1, 2], [2, 3], [0.1, 4], [3, 1], [4, 0], [0, 5], [-1, 6]], dtype=float)
ERRORS = np.array([1, -1, 50, 2, -2, 0, 3.0])
REASONS = [None, "", "=Offset 0.1; all others are 1 to 4", np.nan, "", "Offset 0", ""]


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    program("soffice")
    folder, formula = tmp_path_factory.mktemp("workbook"), gapped()
    validation = Validation(
        X,
        np.nan_to_num(formula.predict(X)) + ERRORS,
        [0, 0, 0, 1, 1, 0, 0],
        row_numbers=[5, 6, 8, 9, 10, 11, 12],
        labels=[f"TM-{k}" for k in range(7)],
        label_name="Mix",
        set_aside=REASONS,
    )
    TARGETS["workbook"].write(formula, folder / "f.xlsx", validation=validation, batch=X[2:])
    return recalculate([folder / "f.xlsx"], folder)[0]


def test_rows_keep_their_numbers_labels_and_reasons(sheets):
    assert [row[:3] for row in sheets["Validation"][21:25]] == [
        ["Row", "Set", "Mix"],
        [11, "Set aside: Offset 0", "TM-5"],
        [8, f"Set aside: {REASONS[2]}", "TM-2"],
        [5, "Fitted", "TM-0"],
    ]
    assert "holds your measurements" in sheets["Calculator"][1][0]


def test_errors_are_stated_with_and_without_the_rows_set_aside(sheets):
    headings, counts, rmse = (row[2:6] for row in sheets["Validation"][2:5])
    assert headings == ["Fitted", "Held out", "Both", "With the rows set aside"]
    sets = [[0, 1, 6], [3, 4], [0, 1, 3, 4, 6], [0, 1, 2, 3, 4, 6]]
    assert counts == [*map(len, sets)]
    assert rmse == pytest.approx([np.sqrt(np.mean(ERRORS[rows] ** 2)) for rows in sets])


def test_a_value_in_a_gap_is_flagged(sheets):
    outside = "Outside valid range"
    assert [row[5] for row in sheets["Batch"][7:12]] == [outside, outside, "OK", outside, "OK"]
    assert [row[6] for row in sheets["Calculator"][4:6]] == [outside, "OK"]


def test_labels_of_the_wrong_length_are_refused(tmp_path):
    with pytest.raises(GaotError, match="labels must have one entry"):
        gapped().to_workbook(tmp_path / "f.xlsx", Validation(X, ERRORS, labels=["a"]))


@pytest.mark.filterwarnings("ignore:Print area")
def test_errors_are_weighted_as_the_fit_was(tmp_path):
    program("soffice")
    rows, formula, weights = [0, 1, 3, 4, 6], gapped(), np.array([1, 4, 0.5, 2, 3])
    errors, y = ERRORS[rows], formula.predict(X[rows]) + ERRORS[rows]
    formula.to_workbook(tmp_path / "f.xlsx", Validation(X[rows], y, weights=weights))
    mean = partial(np.average, weights=weights)
    r_squared = 1 - mean(errors**2) / mean((y - mean(y)) ** 2)
    expected = pytest.approx([mean(errors**2) ** 0.5, mean(abs(errors)), mean(errors), r_squared])
    stored = openpyxl.load_workbook(tmp_path / "f.xlsx", data_only=True)["Validation"]
    assert [stored.cell(row, 3).value for row in range(5, 9)] == expected
    sheet = recalculate([tmp_path / "f.xlsx"], tmp_path)[0]["Validation"]
    assert [row[2] for row in sheet[4:8]] == expected
