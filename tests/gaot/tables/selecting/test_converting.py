"""Fitting a column in another unit than its file's."""

import numpy as np
import pytest

from gaot import GaotError, TableOptions, fit, load_measurements

PSI = 6894.757293168361e-6
ROWS = [(10 + k, 3 * (k % 7), 2 * k + k % 7 + 5) for k in range(30)]
TABLE = "\n".join(["Air temp (°C),Depth,Strength (MPa)", *(f"{a},{b},{c}" for a, b, c in ROWS)])


def test_numbers_names_and_units_change_together():
    convert = {"Air temp": "°F", "Depth": "m", "Strength": "psi"}
    options = TableOptions(target="Strength (MPa)", units={"Depth": "cm"}, convert=convert)
    data = load_measurements(TABLE, options)
    assert data.X.attrs["units"] == {"Air temp (°F)": "°F", "Depth": "m", "Strength (psi)": "psi"}
    wanted = np.array(ROWS) * [1.8, 0.01, 1 / PSI] + [32, 0, 0]
    assert np.c_[data.X, data.y] == pytest.approx(wanted, rel=1e-12)


def test_a_test_table_in_the_files_units_is_converted_too():
    lines = TABLE.splitlines()
    first, second = ("\n".join([lines[0], *part]) for part in (lines[1:22], lines[22:]))
    result = fit(first, "Strength", "linear", convert={"Strength": "psi"}, test=second, n_jobs=1)
    held_out = result.sample.measured[result.held_out]
    assert held_out == pytest.approx([row[2] / PSI for row in ROWS[21:]])


@pytest.mark.parametrize(
    ("convert", "cause"), [({"Depth": "m"}, "no unit"), ({"Strength": "m"}, "cannot be converted")]
)
def test_what_cannot_be_converted_is_refused(convert, cause):
    with pytest.raises(GaotError, match=cause) as refusal:
        load_measurements(TABLE, TableOptions(target="Strength", convert=convert))
    assert refusal.value.setting == "convert"


def test_the_unit_of_a_column_that_is_not_in_use_is_passed_over():
    options = TableOptions(target="Strength", ignore=["Depth"], units={"Depth": "cm"})
    assert list(load_measurements(TABLE, options).X) == ["Air temp (°C)"]
    with pytest.raises(GaotError, match="no column 'Width'"):
        load_measurements(TABLE, TableOptions(target="Strength", units={"Width": "cm"}))
