from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_regression
from typer.testing import CliRunner

from gaot import GaotError, describe, load_dataset
from gaot.cli import app
from gaot.report.description import description
from gaot.studies.sample import sample_of


def creep_design():
    """The creep paper's twelve mixes at its eleven ages; its strains are not published."""
    groups = [(400, 0.45, 665, 1107), (350, 0.50, 680, 1132), (320, 0.55, 688, 1145)]
    rows = [
        (age, binder * (1 - slag), binder * slag, ratio, fine, coarse)
        for binder, ratio, fine, coarse in groups
        for slag in (0, 0.2, 0.4, 0.6)
        for age in (0, 1, 3, 7, 14, 21, 28, 56, 90, 120, 150)
    ]
    return pd.DataFrame(rows, columns=["t", "C", "G", "w/b", "Fa", "Ca"])


def test_the_creep_papers_reference_values():
    X = creep_design()
    table = describe(X, X["t"].rename("any target")).iloc[:-1]
    assert list(table["mean"]) == pytest.approx([44.55, 249.67, 107, 0.5, 677.67, 1128], abs=0.005)
    expected = [0.795, 0.937, 0.905, 0.793, 0.769, 0.767]
    assert list(table["shapiro_w"]) == pytest.approx(expected, abs=0.0005)
    printed = " ".join(description(sample_of(X, X["t"].rename("any target"))).lines(1000))
    assert "above 3.91" in printed
    assert "w/b and Fa (1.00)" in printed


def test_the_slump_papers_table_with_slag_and_fly_ash_put_right():
    table = describe(*load_dataset("slump"))
    expected = {
        "Cement": (137, 374, 229.9, 78.9),
        "Slag": (0, 193, 78.0, 60.5),
        "Fly ash": (0, 260, 149.0, 85.4),
        "Water": (160, 240, 197.2, 20.2),
        "SP": (4.4, 19, 8.5, 2.8),
        "Coarse Aggr.": (708, 1049.9, 884.0, 88.4),
        "Fine Aggr.": (640.6, 902, 739.6, 63.3),
    }
    for name, values in expected.items():
        assert list(table.loc[name, ["min", "max", "mean", "sd"]]) == pytest.approx(
            values, abs=0.05
        )
    assert table.loc["Slump", "sd"] ** 2 == pytest.approx(76.57, abs=0.01)


def test_correlations_with_ties_against_their_definitions():
    X, y = load_dataset("slump")
    table = describe(X, y).iloc[:-1]
    first, second = np.array(list(combinations(range(len(y)), 2))).T
    for name in X:
        a, b = (np.sign(v.to_numpy()[first] - v.to_numpy()[second]) for v in (X[name], y))
        assert table.loc[name, "kendall"] == pytest.approx(a @ b / np.sqrt((a @ a) * (b @ b)))
        assert table.loc[name, "spearman"] == pytest.approx(X[name].rank().corr(y.rank()))
    assert pytest.approx(np.array(f_regression(X, y))) == table[["f", "f_p"]].to_numpy().T


@pytest.mark.filterwarnings("error")
def test_what_is_not_defined_is_nan():
    y = np.arange(6.0)
    X = pd.DataFrame({"flat": 1.0, "exact": 1e-30 * y, "gaps": [1, np.nan, 3, 2, np.nan, 5]})
    X["empty"] = np.nan
    table = describe(X, y)
    assert table.loc[["flat", "empty"], ["shapiro_w", "spearman", "f"]].isna().all(axis=None)
    assert table.loc["exact", "f"] == np.inf
    assert table.loc["exact", "shapiro_w"] == pytest.approx(table["shapiro_w"].iloc[-1])
    assert (table.loc["gaps", "rows"], table.loc["gaps", "spearman"]) == (4, pytest.approx(0.8))
    assert "nan" not in str(description(sample_of(X[["flat", "exact"]], y)))
    with pytest.raises(GaotError, match="one number for each row"):
        describe(X, y[:3])


def test_the_command_keeps_odd_names_as_text(tmp_path):
    X, y = load_dataset("slump")
    X = X.iloc[:, :3].set_axis(["=1+1", "<script>a</script>", r"$\bad$"], axis=1)
    X.assign(Slump=y).to_csv(tmp_path / "t.csv", index=False)
    arguments = ["describe", str(tmp_path / "t.csv"), "--out", str(tmp_path / "out")]
    assert "Shapiro-Wilk" in CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and "<script>" not in page
    assert "\n=1+1" not in (tmp_path / "out/statistics.csv").read_text(encoding="utf-8")
    assert r"$\bad$" in (tmp_path / "out/figures/scatter.svg").read_text(encoding="utf-8")
