import re

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from typer.testing import CliRunner

from gaot import Formula, GaotError, TableOptions, compare, load_dataset, load_measurements
from gaot import reproduce as reproduce_study
from gaot.cli import app
from gaot.report.papers.common import claim


def reproduce(study, data=None):
    return reproduce_study(study, data, quick=True, n_jobs=1, cache=False)


def test_slump_prints_the_errors_of_the_equations_that_it_saves(tmp_path):
    arguments = ["reproduce", "slump", "--quick", "--jobs", "1", "--no-cache", "--out", tmp_path]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    printed = " ".join(result.stdout.split())
    assert "do not judge the paper by it" in printed
    assert "alo paper 400 4.81 3.81 3.78 3.03 32,785" in printed
    assert "21.84 cm as printed and 16.55 cm" in printed

    X, y = load_dataset("slump")
    formula = Formula.load(tmp_path / "best-network/formula.json")
    assert " ".join(str(formula).split()) in printed
    test = np.random.default_rng(0).permutation(103)[82:]
    error = np.sqrt(np.mean((formula.predict(X) - y).iloc[test] ** 2))
    assert f"{error:.2f} cm on the test rows" in printed

    swept, curves = (pd.read_csv(tmp_path / f"{n}.csv") for n in ("populations", "convergence"))
    assert list(curves.iloc[-1, 1:]) == pytest.approx(list(swept["train_rmse"]), rel=1e-4)
    best = swept.loc[swept["train_rmse"].idxmin()]
    assert f"{best['method'].upper()} with {best['population']} agents" in printed
    assert (tmp_path / "figures/convergence.png").exists()


def test_gaot_gives_a_verdict_against_each_rival():
    study = reproduce("gaot")
    errors = study.tables["scores"].groupby("method")["test_rmse"].mean()
    for rival in ("linear", "quadratic", "bpnn"):
        gap = float(re.search(rf"{rival} +(\S+) +\d of 3", str(study))[1])
        assert gap == pytest.approx(errors["gaot-paper"] - errors[rival], rel=0.01)
    assert "The claim" in str(study)


def test_creep_on_a_users_table(tmp_path):
    X, y = load_dataset("strength")
    X.assign(Mix=X["Cement"], Strength=y).iloc[::8].to_csv(tmp_path / "own.csv", index=False)
    study = reproduce("creep", load_measurements(tmp_path / "own.csv", TableOptions(group="Mix")))
    printed = " ".join(study.lines(1000))
    assert "own.csv" in printed and "stand-in" not in printed and "flatter" not in printed
    assert re.search(r" fa .* 2,260", printed)
    assert study.tables["topologies"]["validation_mae"].is_monotonic_increasing

    ages = np.array([0, 1, 3, 7, 14, 21, 28, 56, 90])
    strains = np.array([106, 123, 145, 162, 181, 196, 204, 235, 261])
    for law in study.tables["creep-laws"].itertuples():
        errors = Formula.parse(law.formula).predict(ages) - strains
        assert np.sqrt(np.mean(errors**2)) == pytest.approx(law.rmse)
        assert law.rmse < 4 and law.rmse < law.leave_one_out_rmse
    study.save(tmp_path / "out")
    assert (tmp_path / "out/creep-law/formula.xlsx").exists()


@pytest.mark.parametrize(
    ("champion", "rivals", "verdict"),
    [
        ("line", ["flat"], "holds here"),
        ("flat", ["line"], "does not hold"),
        ("line", ["twin"], "is not confirmed"),
        ("line", ["flat", "twin"], "holds only in part"),
    ],
)
def test_verdicts(champion, rivals, verdict):
    X = np.random.default_rng(0).random((60, 2))
    methods = {"line": LinearRegression(), "twin": LinearRegression(), "flat": DummyRegressor()}
    comparison = compare(X[:, :1], X @ [10, 1], methods, splits=5, n_jobs=1, cache=False)
    _, sentence = claim(comparison, champion, rivals)
    assert sentence.startswith(f"The claim {verdict}")


@pytest.mark.parametrize(
    ("study", "table", "message"),
    [
        ("other", None, "gaot, slump, creep"),
        ("slump", "flow", "gaot compare"),
        ("creep", "creep", "30"),
    ],
)
def test_bad_requests(study, table, message):
    with pytest.raises(GaotError, match=message):
        reproduce(study, table and load_measurements(table))
