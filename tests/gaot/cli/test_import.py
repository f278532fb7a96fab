import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from gaot import Formula, GaotError, TableOptions, load_dataset
from gaot.cli import app
from gaot.report.imported import imported_findings, imported_lines
from gaot.studies.imported import import_network

UNNAMED = """\
input min: 160 0.1
input max: 240 0.9
input scaled to: 0 1
output scaling: none
layer: tansig
1.2345678 -0.87654321 0.1111111
layer: linear
10.987654 5
-3.3333333 1
"""


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    water, ratio = np.random.default_rng(0).uniform([160, 0.1], [240, 0.9], (12, 2)).T
    neuron = np.tanh(1.2345678 * (water - 160) / 80 - 0.87654321 * (ratio - 0.1) / 0.8 + 0.1111111)
    table = {"No": np.arange(1, 13), "Water (kg/m³)": water, "w/c": ratio}
    table |= {"Slump (cm)": 10.987654 * neuron + 5, "Air": 1 - 3.3333333 * neuron}
    pd.DataFrame(table).to_csv("mixes.csv", index=False)
    (tmp_path / "net.txt").write_text(UNNAMED)
    return pd.DataFrame(table)


def test_each_output_gets_a_folder_with_the_tables_names(files, tmp_path):
    result = CliRunner().invoke(app, ["import", "net.txt", "mixes.csv"], catch_exceptions=False)
    assert result.stdout.count("Typical error") == 2
    assert "Warning" not in result.stdout
    for folder, column in (("1-Slump", "Slump (cm)"), ("2-*", "Air")):
        (written,) = (tmp_path / "net-import").glob(folder)
        formula = Formula.load(written / "formula.json")
        assert formula.predict(files) == pytest.approx(files[column], abs=1e-12)
        assert (written / "report.html").exists() and (written / "formula.xlsx").exists()
    again = CliRunner().invoke(app, ["import", "net.txt", "--out", "net-import"])
    assert "earlier results" in str(again.exception)


@pytest.mark.parametrize(
    ("name", "error"), [("published-slump", 21.84), ("published-slump-scaled", 16.55)]
)
def test_the_published_network_is_checked_in_one_step(name, error):
    (result,) = import_network(name, "slump", TableOptions())
    X, y = load_dataset("slump")
    assert np.sqrt(np.mean((result.formula.predict(X) - y) ** 2)) == pytest.approx(error, abs=0.005)
    printed = " ".join(imported_lines(result, 200))
    assert f"(RMSE): {error:.3g}"[:-1] in printed
    assert "no better than guessing the mean (8.71 cm)" in printed


def test_named_inputs_are_found_in_any_order_and_their_units_checked(files):
    X, y = load_dataset("slump")
    X[X.columns[::-1]].assign(Slump=y).to_csv("reversed.csv", index=False)
    (result,) = import_network("published-slump", "reversed.csv", TableOptions())
    assert list(result.sample.data.X) == list(X)
    X.assign(**{"Slump (mm)": 10 * y}).to_csv("mm.csv", index=False)
    with pytest.raises(GaotError, match=r"in cm, but .* in mm"):
        import_network("published-slump", "mm.csv", TableOptions())


def test_swapped_inputs_are_noticed(files):
    first, _ = import_network("net.txt", "mixes.csv", TableOptions(inputs=["w/c,Water"]))
    assert "Check the order" in imported_findings(first).warnings[0]
    assert "outside the network's range" in imported_findings(first).warnings[1]


def test_rounding_is_asked_for_and_stays_close_to_the_network(files):
    names = TableOptions(inputs=["Water,w/c"], target="Slump,Air")
    exact, _ = import_network("net.txt", None, names, fold_scaling=False)
    assert "1.2345678" in str(exact.formula)
    rounded, _ = import_network("net.txt", None, names, fold_scaling=False, rounding=True)
    assert len(str(rounded.formula)) < len(str(exact.formula))
    X = np.random.default_rng(1).uniform([160, 0.1], [240, 0.9], (5000, 2))
    change = rounded.formula.predict(X) - exact.formula.predict(X)
    assert np.sqrt(np.mean(change**2)) < 0.0011 * exact.formula.predict(X).std()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("slump", {}, "`target` which 2 columns"),
        ("slump", {"target": "Slump,SP"}, "takes 2 inputs, not the 6 columns"),
        (None, {"inputs": ["a,b,c"]}, "2 inputs, but 3"),
        (None, {"sheet": "1"}, "Without a table"),
    ],
)
def test_tables_that_do_not_fit(files, table, options, message):
    with pytest.raises(GaotError, match=message):
        import_network("net.txt", table, TableOptions(**options))
