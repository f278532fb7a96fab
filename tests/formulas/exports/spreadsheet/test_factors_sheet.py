import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gaot.verify.libreoffice import recalculate
from gaot_formulas import Formula
from gaot_formulas.exports import Validation
from outside import program

pytestmark = pytest.mark.filterwarnings("ignore:Print area cannot be set")

NAME = "=Sheet1!A1"


def tables_in(rows):
    """By the heading of each table's arguments, its pairs of numbers."""
    tables = {}
    for argument, value, *_ in rows:
        if isinstance(argument, str) and value:
            pairs = tables[argument] = {}
        elif value:
            pairs[argument] = value
    return tables


def test_the_tables_are_live_and_span_the_rows_that_were_kept(tmp_path):
    program("soffice")
    X = pd.DataFrame({"W": [150, 180, 200, 200], "C": [500, 300, 250, 25], NAME: [3, 28, 90, 7]})
    X.attrs["symbols"] = {NAME: "t"}
    formula = Formula.parse("wb = W/C; k = (0.5/wb)^1.3; fc = 36*k*t/(5.6 + 0.8*t)", X)
    tests = Validation(X, formula.predict(X), set_aside=["", "", "", "mistyped"])
    paths = [tmp_path / "f.xlsx", tmp_path / "typed.xlsx"]
    formula.to_workbook(paths[0], tests)
    with zipfile.ZipFile(paths[0]) as archive:
        charts = [archive.read(name) for name in archive.namelist() if "charts/chart" in name]
    assert sum(b"Factors!$B$" in chart for chart in charts) == 2
    assert not any(b"<c:f>Sheet1" in chart for chart in charts)
    stored = tables_in(openpyxl.load_workbook(paths[0], data_only=True)["Factors"].values)
    book = openpyxl.load_workbook(paths[0])
    book["Factors"]["A6"], book["Factors"]["A7"] = 0.25, None
    book.save(paths[1])

    calculated, typed = (sheets["Factors"] for sheets in recalculate(paths, tmp_path))
    for tables in (stored, tables_in(calculated)):
        assert list(tables) == ["wb", f"{NAME} t"]
        (wb, k), (t, k_t) = (np.array(list(pairs.items())).T for pairs in tables.values())
        np.testing.assert_allclose(wb, np.linspace(0.3, 0.8, 11))
        np.testing.assert_allclose(k, (0.5 / wb) ** 1.3)
        assert t.tolist() == [3, 5, 10, 20, 50, 90]
        np.testing.assert_allclose(k_t, t / (5.6 + 0.8 * t))
    assert (typed[5][1], typed[6][1]) == (pytest.approx(2**1.3), "")
