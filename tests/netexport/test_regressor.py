import pickle
import random
from itertools import count

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from gaot import GaotError, load_dataset
from gaot_formulas import progress, watchers
from gaot_formulas.intervals import obeys_trends
from netexport import NetRegressor
from netexport.optimisers import OPTIMISERS
from netexport.topology import most_neurons, topologies
from netexport.training.problem import Descent, Problem
from netexport.training.trainers import TRAINERS

SLUMP = load_dataset("slump")


def rmse(model, X, y):
    return float(np.sqrt(np.mean((model.predict(X) - y) ** 2)))


def quick(trainer, **settings):
    sizes = {"population": 20, "iterations": 30} if trainer in OPTIMISERS else {}
    return NetRegressor(trainer=trainer, **sizes | settings)


def two_neurons(rows, seed=0, noise=0.05):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.uniform(0, 10, (rows, 4)), columns=["a", "b", "c", "idle"])
    y = 3 * np.tanh(0.6 * X.a - 0.4 * X.b - 1) + 2 * np.tanh(X.c - 5) + 20
    return X, y + generator.normal(0, noise, rows)


@parametrize_with_checks([NetRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("activation", ["tansig", "logsig"])
def test_the_default_finds_a_known_network_and_drops_an_idle_input(activation):
    model = NetRegressor(activation=activation).fit(*two_neurons(300))
    assert [v.name for v in model.formula_.used_inputs] == ["a", "b", "c"]
    assert model.network_.sizes == (4, 2, 1)
    assert rmse(model, *two_neurons(1000, seed=1, noise=0)) < 0.02


def test_the_default_beats_linear_regression_on_unseen_slump():
    def error(model):
        folds = KFold(5, shuffle=True, random_state=0)
        return np.sqrt(
            -cross_val_score(model, *SLUMP, cv=folds, scoring="neg_mean_squared_error").mean()
        )

    assert error(NetRegressor()) < 0.85 * error(LinearRegression())


def test_noise_gets_no_neurons_and_a_line_stays_a_line():
    X, _ = two_neurons(200)
    assert not NetRegressor().fit(X, np.random.default_rng(1).normal(size=200)).formula_.steps
    line = NetRegressor().fit(X, 2 * X.a - 3 * X.b + 7)
    assert line.formula_.size == 8
    assert rmse(line, X, 2 * X.a - 3 * X.b + 7) < 1e-5


def test_a_few_readings_on_a_clean_curve_get_a_curve():
    days = np.array([[1.0], [3], [7], [14], [21], [28], [56], [90], [150]])
    creep = days[:, 0] ** 0.6 / (10 + days[:, 0] ** 0.6)
    assert NetRegressor().fit(days, creep).score(days, creep) > 0.99


def test_more_inputs_than_rows_do_not_fit_noise():
    X = np.random.default_rng(0).normal(size=(1060, 100))
    y = np.tanh(2 * X[:, 40] - X[:, 70]) + 0.1 * np.random.default_rng(1).normal(size=1060)
    model = NetRegressor().fit(X[:60], y[:60])
    assert len(model.formula_.used_inputs) < 8
    assert model.score(X[60:], y[60:]) > 0.9


def test_a_large_table_is_fitted_on_all_its_rows():
    X, y = two_neurons(40_000, noise=1.0)
    assert rmse(NetRegressor().fit(X, y), *two_neurons(1000, seed=1, noise=0)) < 0.2
    exact = NetRegressor(rounding=False).fit(X, y)
    assert rmse(exact, *two_neurons(1000, seed=1, noise=0)) < 0.03


@pytest.mark.parametrize("trainer", TRAINERS)
def test_every_trainer_learns_and_repeats_itself(trainer):
    model = quick(trainer).fit(*SLUMP)
    assert rmse(model, *SLUMP) < 7
    assert model.formula_.floor == 0
    assert model.convergence_[-1] < model.convergence_[0]
    state = np.random.get_state()[1].copy(), random.getstate()
    shuffled = SLUMP[0].sample(frac=1, random_state=1)
    assert quick(trainer).fit(shuffled, SLUMP[1][shuffled.index]).formula_ == model.formula_
    assert (np.random.get_state()[1] == state[0]).all() and random.getstate() == state[1]
    assert pickle.loads(pickle.dumps(model)).formula_ == model.formula_
    if trainer != "auto":
        assert quick(trainer, random_state=1).fit(*SLUMP).formula_ != model.formula_


def test_without_polish_the_curve_is_the_optimisers_own():
    model = quick("pso", polish=False, rounding=False, weight_limit=0.5).fit(*SLUMP)
    assert len(model.convergence_) == 30
    assert model.convergence_[-1] == pytest.approx(rmse(model, *SLUMP), rel=1e-4)
    assert max(np.abs(layer.weights).max() for layer in model.network_.layers) <= 0.5
    assert rmse(quick("pso", weight_limit=0.5).fit(*SLUMP), *SLUMP) < 0.8 * model.convergence_[-1]


def test_trainer_settings_reach_the_optimiser():
    name, default = next(iter(OPTIMISERS["pso"].settings.items()))
    usual, changed = (
        quick("pso", polish=False, trainer_settings={name: value}).fit(*SLUMP).formula_
        for value in (default, default / 2)
    )
    assert usual != changed


def test_lm_stops_six_epochs_after_its_best_validation():
    model = NetRegressor(trainer="lm").fit(*SLUMP)
    assert len(model.convergence_) == model.formula_.about["best_epoch"] + 6


def test_bpnn_decays_its_weights_more_on_noisier_rows():
    decays = [
        NetRegressor(trainer="bpnn")
        .fit(*two_neurons(60, noise=noise))
        .formula_.about["weight_decay"]
        for noise in (0.01, 5.0)
    ]
    assert decays[0] < decays[1]


def test_rounding_shortens_the_formula_for_one_per_cent():
    exact, rounded = (NetRegressor(rounding=flag).fit(*SLUMP) for flag in (False, True))
    assert len(str(rounded.formula_)) < len(str(exact.formula_)) / 2
    assert rmse(rounded, *SLUMP) <= 1.0101 * rmse(exact, *SLUMP)
    np.testing.assert_allclose(exact.network_.predict(SLUMP[0]).clip(0), exact.predict(SLUMP[0]))


@pytest.mark.parametrize("max_size", [3, 24, 45])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"hidden": (3, 2), "activation": "relu"},
        {"trainer": "lm", "activation": "logsig"},
        {"derived": {"wb": "Water / (Cement + Slag + F)", "paste": "wb * Water * SP"}},
    ],
)
def test_the_size_limit_is_the_printed_size(max_size, settings):
    model = NetRegressor(max_size=max_size, rounding=False, **settings).fit(*SLUMP)
    assert model.formula_.size <= max_size
    assert model.score(*SLUMP) > {3: -0.01, 24: 0.05, 45: 0.5}[max_size]


@pytest.mark.parametrize(
    "settings",
    [
        {"trainer": "auto"},
        {"trainer": "auto", "activation": "relu", "hidden": (4, 2)},
        {"trainer": "auto", "derived": {"wb": "Water / (Cement + Slag + F)"}},
        {"trainer": "bayes", "activation": "logsig"},
        {"trainer": "lm", "max_size": 60},
        {"trainer": "bpnn"},
        {"trainer": "alo", "polish": False},
    ],
)
def test_trends_hold_even_against_the_data(settings):
    trends = {"Water": +1, "Coarse Aggr.": -1, "SP": -1}
    model = quick(**settings, monotonic=trends, valid_range={"Water": (100, 300)})
    formula = model.fit(*SLUMP).formula_
    assert formula.trends == {"W": 1, "CA": -1, "SP": -1}
    assert obeys_trends(formula)
    assert (formula.inputs[3].low, formula.inputs[3].high) == (100, 300)
    generator = np.random.default_rng(0)
    X = pd.DataFrame({v.name: generator.uniform(v.low, v.high, 5000) for v in formula.inputs})
    for name, sign in trends.items():
        change = formula.predict(X.assign(**{name: X[name] + 1})) - formula.predict(X)
        assert (sign * change >= -1e-12).all()
    assert np.ptp(formula.predict(X)) > 5


def test_a_derived_input_is_a_step_over_raw_inputs():
    X, _ = two_neurons(200)
    y = np.tanh(X.a / (X.b + 1) - 2)
    formula = NetRegressor(derived={"ratio": "a / (b + 1)"}).fit(X, y).formula_
    assert formula.steps[0].symbol == "ratio"
    assert np.abs(formula.predict(X) - y).max() < 0.01


@pytest.mark.parametrize("loss", ["log", "relative"])
def test_relative_losses_fit_the_small_values(loss):
    generator = np.random.default_rng(0)
    X = generator.uniform(0, 3, (300, 2))
    y = np.exp(X.sum(axis=1) + generator.normal(0, 0.05, 300))
    plain, relative = (
        np.sqrt(np.mean((NetRegressor(loss=name).fit(X, y).predict(X) / y - 1) ** 2))
        for name in ("squared", loss)
    )
    assert relative < min(0.07, plain / 2)


def test_the_robust_loss_ignores_outliers():
    X, y = two_neurons(200)
    y[:15] += 40
    plain, robust = (
        rmse(NetRegressor(loss=loss).fit(X, y), *two_neurons(500, seed=1, noise=0))
        for loss in ("squared", "robust")
    )
    assert robust < 0.1 < 1 < plain


def test_sample_weights_count():
    X, y = two_neurons(200)
    y[:100] += 5
    model = NetRegressor().fit(X, y, sample_weight=np.r_[np.full(100, 1e-6), np.ones(100)])
    assert rmse(model, X[100:], y[100:]) < 0.1


def test_rows_at_the_floor_do_not_bend_the_line():
    X = np.linspace(-5, 5, 60)[:, None]
    model = NetRegressor().fit(X, np.maximum(0, 2 * X[:, 0] + 1))
    assert not model.formula_.steps
    np.testing.assert_allclose(model.predict([[-4], [3]]), [0, 7], atol=1e-4)


@pytest.mark.parametrize("trainer", ["auto", "lm", "bayes", "bpnn", "ga"])
def test_degenerate_tables(trainer):
    X, y = two_neurons(40)
    assert quick(trainer).fit(X, np.full(40, 2.5)).predict(X[:1]).tolist() == [2.5]
    used = quick(trainer).fit(X.assign(idle=7.0), y).formula_.used_inputs
    assert "idle" not in [v.name for v in used]
    assert np.isfinite(quick(trainer).fit(X[:2], y[:2]).predict(X)).all()
    assert np.isfinite(quick(trainer).fit(X * 0, y).predict(X)).all()


def test_units_do_not_matter():
    X, y = two_neurons(200)
    X, y = X * [1e-9, 1e12, 1, 1] + [0, 0, 1e7, 0], y * 1e-15
    assert NetRegressor().fit(X, y).score(X, y) > 0.999


def test_eq_6_allows_ten_neurons_for_the_creep_paper():
    assert (most_neurons(8, 92), most_neurons(8, 1000), most_neurons(8, 5)) == (10, 17, 1)
    assert topologies(2) == [(1,), (2,), (1, 1), (1, 2), (2, 1), (2, 2)]


@pytest.mark.parametrize(("hidden", "tried"), [("search", 20), ([(1,), (3,), (3, 2)], 3)])
def test_the_topology_search_keeps_the_lowest_validation_error(hidden, tried):
    X, y = two_neurons(24)
    model = NetRegressor(hidden, "lm").fit(X, y)
    scores = pd.DataFrame(model.topologies_)
    assert len(scores) == tried
    assert model.network_.sizes[1:-1] == scores.hidden[scores.validation_mae.idxmin()]


@pytest.mark.parametrize(
    ("settings", "method", "calls"),
    [
        ({"trainer": "auto", "max_size": 30}, (Descent, "run"), 60),
        ({"trainer": "bayes"}, (Descent, "run"), 3),
        ({"trainer": "lm", "hidden": "search"}, (Descent, "run"), 60),
        ({"trainer": "pso", "max_size": 30}, (Problem, "rmse"), 20),
    ],
)
def test_ctrl_c_keeps_the_best_so_far(monkeypatch, settings, method, calls):
    original, counter = getattr(*method), count()

    def interrupting(*args, **keywords):
        if next(counter) == calls:
            raise KeyboardInterrupt
        return original(*args, **keywords)

    monkeypatch.setattr(*method, interrupting)
    model = quick(**settings).fit(*SLUMP)
    assert model.interrupted_
    assert model.score(*SLUMP) > 0.1
    assert model.formula_.size <= settings.get("max_size", 999)


@pytest.mark.parametrize("trainer", ["auto", "lm", "bayes", "bpnn", "fa"])
def test_long_work_shows_progress(monkeypatch, capsys, trainer):
    monkeypatch.setattr(watchers, "_QUIET_SECONDS", 0)
    with progress.showing(True):
        quick(trainer).fit(*SLUMP)
    assert "%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"trainer": "adam"}, "no trainer 'adam'; there are: auto"),
        ({"activation": "tanh"}, "tansig"),
        ({"hidden": (0,)}, "hidden must be"),
        ({"hidden": "6"}, "hidden must be"),
        ({"hidden": (2000, 2000)}, "the limit is 3,000"),
        ({"max_size": 2}, "at least 3"),
        ({"max_size": 4.5}, "whole number"),
        ({"population": 50}, "'auto' has no population"),
        ({"trainer": "lm", "validation_fraction": 1}, "between 0 and 1"),
        ({"trainer": "pso", "trainer_settings": {"speed": 1}}, "no setting 'speed'"),
        ({"trainer": "pso", "trainer_settings": {"seed": 1}}, "NetRegressor sets it"),
        ({"random_state": -1}, "random_state"),
        ({"loss": "log"}, "above 0"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(GaotError, match=message):
        NetRegressor(**settings).fit(*SLUMP)
