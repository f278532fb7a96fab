"""Test sets and splits of the user's choice, and tables as Python passes them."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import GroupKFold, KFold, LeaveOneGroupOut, cross_val_predict
from typer.testing import CliRunner

import gaot
from gaot import GaotError
from gaot.cli import app

QUICK = {"n_jobs": 1, "cache": False}
INPUTS = ["d (mm)", "fc"]


def slabs(sizes=(40, 12, 5, 23), seed=0):
    random, count = np.random.default_rng(seed), sum(sizes)
    d, fc = random.uniform(100, 300, count), random.uniform(20, 60, count)
    labs = np.repeat(["Aachen", "Moe, J.", "Graf", "Zürich"][: len(sizes)], sizes)
    shape = random.choice(["square", "circular"], count, p=[0.6, 0.4])
    scatter = random.normal(0, np.where(labs == "Graf", 30, 10))
    load = 2 * d + 5 * fc + 25 * (shape == "circular") + scatter
    return pd.DataFrame({"Lab": labs, "Shape": shape, "d (mm)": d, "fc": fc, "V (kN)": load})


TABLE, NEW = slabs(), slabs((15,), seed=1).assign(Lab="Leeds")
X, Y = TABLE[INPUTS], TABLE["V (kN)"]
PLAIN = {"plain": LinearRegression()}


def test_unequal_splits_are_pooled():
    study = gaot.compare(X, Y, PLAIN, groups=TABLE["Lab"], splits="groups", **QUICK)
    theirs = cross_val_predict(LinearRegression(), X, Y, groups=TABLE["Lab"], cv=LeaveOneGroupOut())
    pooled = study.summary["test_rmse"][0]
    assert pooled == pytest.approx(rmse(Y, theirs))
    assert study.means["test_rmse"][0] == pytest.approx(study.scores["test_rmse"].mean())
    assert pooled != pytest.approx(study.scores["test_rmse"].mean(), rel=0.05)
    assert study.predictions["plain"].to_numpy() == pytest.approx(theirs)
    graf = study.by_group.set_index("group").loc["Graf"]
    assert graf["rmse"] == pytest.approx(rmse(Y[52:57], theirs[52:57]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("splitter", [KFold(4, shuffle=True, random_state=1), GroupKFold(3)])
def test_any_splitter_gives_its_own_splits(splitter):
    labs = TABLE["Lab"] if isinstance(splitter, GroupKFold) else None
    study = gaot.compare(X, Y, PLAIN, groups=labs, splits=splitter, **QUICK)
    theirs = cross_val_predict(LinearRegression(), X, Y, groups=labs, cv=splitter)
    assert study.measures["rmse"][0] == pytest.approx(rmse(Y, theirs))
    fit = gaot.fit(X, Y, "linear", groups=labs, splits=splitter, n_jobs=1)
    assert fit.folds == splitter.n_splits
    assert fit.unseen.rows.tolist() == [row for _, test in study.splits for row in test]


def test_splits_that_part_groups_are_pointed_out():
    study = gaot.compare(X, Y, PLAIN, groups=TABLE["Lab"], splits=KFold(9), **QUICK)
    assert "share their group" in repr(study)


def test_a_test_set_is_scored_whole_and_chooses_nothing():
    # Its results are all alike, so by them the plain average would win; one is a gross error.
    flat = NEW.assign(**{"V (kN)": [*[Y.mean()] * 14, 9e4]})
    studies = [
        gaot.compare(X, Y, ["mean", "linear"], add=PLAIN, test=test, **QUICK)
        for test in (NEW, flat, (NEW[INPUTS].to_numpy(), NEW["V (kN)"].to_numpy()))
    ]
    theirs = LinearRegression().fit(X, Y).predict(NEW[INPUTS])
    for study, test in zip(studies, (NEW, flat, NEW), strict=True):
        errors = study.summary.set_index("method")["test_rmse"]
        assert errors["plain"] == pytest.approx(rmse(test["V (kN)"], theirs))
        assert study.recommended == "linear"
        assert study.predictions["use"].value_counts().to_dict() == {"fitted": 80, "test": 15}
    assert studies[0].first_fit("linear")[0] == studies[1].first_fit("linear")[0]
    fits = [gaot.fit(X, Y, "quadratic", test=test, n_jobs=1) for test in (NEW, flat)]
    assert fits[0].formula == fits[1].formula == gaot.fit(X, Y, "quadratic", n_jobs=1).formula
    expected = rmse(NEW["V (kN)"], fits[0].formula.predict(NEW))
    assert fits[0].formula.about["held_out"]["rmse"] == pytest.approx(expected)


def test_a_test_table_is_read_in_the_units_and_labels_of_the_first():
    other = NEW.rename(columns={"d (mm)": "d (m)"}).iloc[:, ::-1].copy()
    other["d (m)"] /= 1000
    other.loc[0, "Shape"], other.loc[1, "fc"] = "hexagonal", np.nan
    fit = gaot.fit(TABLE, "V (kN)", "linear", categorical=["Shape"], test=other, n_jobs=1)
    expected = rmse(NEW["V (kN)"][2:], fit.formula.predict(NEW[2:]))
    assert fit.formula.about["held_out"]["rmse"] == pytest.approx(expected)
    assert "Dropped rows 2" in repr(fit)


def test_rows_that_the_test_table_repeats_are_not_fitted():
    fit = gaot.fit(X, Y, "linear", test=TABLE[:10], n_jobs=1)
    assert (len(fit.fitted), len(fit.held_out)) == (70, 10)


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        ({"group": "Lab", "test_group": "moe, j."}, range(40, 52)),
        ({"groups": TABLE["Lab"], "test_group": ["Graf", "Moe, J."]}, range(40, 57)),
        ({"test_group": "Graf,Zürich"}, range(52, 80)),
        ({"groups": np.arange(80) // 20, "test_group": 0}, range(20)),
    ],
)
def test_named_groups_are_the_test_set(settings, rows):
    fit = gaot.fit(TABLE, "V (kN)", "linear", n_jobs=1, **settings)
    assert fit.held_out.tolist() == list(rows)
    assert not set(fit.unseen.rows) & set(rows)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group": "Lab", "test_group": "Grav"}, "no group 'Grav'.*Graf"),
        ({"test_group": "Paris"}, "Name the column"),
        ({"test": NEW.drop(columns="fc")}, "In the test table.*fc"),
        ({"test": NEW.drop(columns="V (kN)")}, "In the test table.*V"),
        ({"test": TABLE}, "leaves only 0"),
        ({"test": NEW, "test_group": "Graf"}, "not both"),
        ({"test": NEW, "holdout": 0.2}, "test set already"),
        ({"splits": "groups"}, "needs groups"),
        ({"splits": [([0, 1], [999])]}, "from 0 to 79"),
        ({"splits": KFold(200)}, "KFold cannot split"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(GaotError, match=message):
        gaot.fit(TABLE, "V (kN)", "linear", n_jobs=1, **settings)


def test_a_frame_with_text_and_gaps_is_read_as_its_file_is(tmp_path):
    gappy = TABLE.drop(columns="Lab").set_axis([f"T{k}" for k in range(80)])
    gappy.loc["T3", "fc"] = gappy.loc["T7", "Shape"] = gappy.loc["T9", "V (kN)"] = None
    gappy.to_csv(tmp_path / "slabs.csv", index=False)
    quick = {"method": "linear", "n_jobs": 1}
    from_file = gaot.fit(tmp_path / "slabs.csv", "V (kN)", categorical=["Shape"], **quick)
    from_frame = gaot.fit(gappy.iloc[:, :-1], gappy["V (kN)"], **quick)
    assert str(from_frame.formula) == str(from_file.formula)
    assert from_frame.sample.data.X.index.equals(gappy.dropna().index)
    assert "Shape = circular" in from_frame.sample.data.X


def test_weights_groups_and_positions_follow_their_rows_past_a_gap():
    gappy, weights = X.assign(fc=X["fc"].mask(X.index == 2)), np.arange(1.0, 81)
    split = [(np.arange(60), np.arange(60, 80))]
    study = gaot.compare(
        gappy, Y, PLAIN, sample_weight=weights, groups=TABLE["Lab"], splits=split, **QUICK
    )
    fitted = np.delete(np.arange(60), 2)
    theirs = LinearRegression().fit(X.iloc[fitted], Y[fitted], weights[fitted]).predict(X[60:])
    expected = rmse(Y[60:], theirs, sample_weight=weights[60:])
    assert study.summary["test_rmse"][0] == pytest.approx(expected)
    assert study.by_group["group"].tolist() == ["Zürich"]


def test_equations_keep_their_names_and_choose_by_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("slabs.csv", index=False)
    NEW.to_excel("new.xlsx", index=False)
    forms = ['EC2 = 2*d + 5*fc + if(Shape = "circular", 25, 0)', "Mine = a*d", "V = 3*d"]
    words = "compare slabs.csv --methods linear --group Lab --test new.xlsx --jobs 1 --no-cache"
    done = CliRunner().invoke(
        app, [*words.split(), "--target=V (kN)", *(f"--form={form}" for form in forms)]
    )
    assert done.exit_code == 0, done.output
    lines = pd.read_csv("slabs-compare/predictions.csv").query("use == 'test'")
    assert list(lines.columns[-4:]) == ["linear", "EC2", "Mine", "equation"]
    by_hand = 2 * NEW["d (mm)"] + 5 * NEW["fc"] + 25 * (NEW["Shape"] == "circular")
    assert lines["EC2"].to_numpy() == pytest.approx(by_hand.to_numpy())
    assert set(lines["Lab"]) == {"Leeds"}


@pytest.mark.parametrize("name", ["XGBoost", "LightGBM", "CatBoost"])
def test_boosters_run_quietly_and_write_nothing(name, tmp_path, monkeypatch, capfd):
    pytest.importorskip(name.lower())
    monkeypatch.chdir(tmp_path)
    awkward = X.set_axis(["d [mm]", "fc,cyl <28>"], axis=1)
    study = gaot.compare(awkward, Y, ["mean", name.lower()], splits=2, **QUICK)
    assert study.summary["method"][0] == name
    assert not list(tmp_path.iterdir())
    assert not capfd.readouterr().out


def test_a_booster_that_is_not_installed_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(GaotError, match="pip install lightgbm"):
        gaot.compare(X, Y, "LightGBM", **QUICK)
