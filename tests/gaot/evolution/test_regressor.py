import pickle
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy

from gaot import Formula, GaotError, GAOTRegressor, load_dataset
from gaot.evolution.budget import Budget
from gaot.evolution.genes import CODES
from gaot_formulas.expression import Symbol
from gaot_formulas.units import is_consistent
from naive_trees import value

MODES = ["sum", "paper"]
SLUMP = load_dataset("slump")


def quick(mode="sum", **settings):
    return GAOTRegressor(mode, **{"effort": 0.1} | settings)


def uniform(rows=200, seed=0, **ranges):
    random = np.random.default_rng(seed)
    return pd.DataFrame({name: random.uniform(*ends, rows) for name, ends in ranges.items()})


def box_points(formula, rows=20_000):
    """Random points, a third of whose coordinates are at an end of their range."""
    shares = np.random.default_rng(0).uniform(-0.25, 1.25, (rows, len(formula.inputs))).clip(0, 1)
    low, high = np.array([(v.low, v.high) for v in formula.inputs]).T
    return low + shares * (high - low)


def rmse(formula, X, y):
    return np.sqrt(np.mean((formula.predict(X) - y) ** 2))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("table", ["slump", "strength"])
def test_the_seed_alone_decides_the_formula(mode, table):
    X, y = load_dataset(table)
    first = quick(mode, random_state=3).fit(X, y).formula_
    random.random(), np.random.random()
    states = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    assert quick(mode, random_state=3, n_jobs=3).fit(X[::-1], y[::-1]).formula_ == first
    assert states == (
        random.getstate(),
        np.random.get_state()[1].tolist(),
        np.random.get_state()[2],
    )
    assert quick(mode, random_state=4).fit(X, y).formula_ != first


@pytest.mark.parametrize("mode", MODES)
def test_a_slump_formula_is_possible_and_made_of_its_trees(mode):
    X, y = SLUMP
    model = GAOTRegressor(mode).fit(X, y)
    formula = model.formula_
    assert (np.abs(formula.predict(box_points(formula)) - 15) <= 15).all()
    assert rmse(formula, X, y) < (6.5 if mode == "sum" else 8.3)
    alone = (
        replace(formula, result=Symbol(name), floor=None, ceiling=None)
        for name in model.tree_inputs_
    )
    leaves = np.column_stack([each.predict(X) for each in alone])
    parts = [value(tree.genes, tree.constants, leaves) for tree in model.trees_]
    assert {gene for tree in model.trees_ for gene in tree.genes} <= set(
        range(1, 8 + len(leaves.T))
    )
    rest = replace(formula, floor=None, ceiling=None).predict(X) - np.dot(
        model.tree_weights_, parts
    )
    assert np.ptp(rest) < 1e-9
    assert len(model.convergence_) == len(model.logbook_) > 2


@pytest.mark.parametrize("mode", MODES)
def test_the_front_falls_with_size_and_holds_the_chosen_formula(mode):
    X, y = load_dataset("strength")
    model = quick(mode, effort=0.5).fit(X, y)
    assert len(model.front_) > 3
    assert model.formula_ in model.front_
    assert (np.diff([f.size for f in model.front_]) > 0).all()
    assert (np.diff([rmse(f, X, y) for f in model.front_]) < 0).all()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("limit", [1, 4, 7, 15])
def test_the_size_limit_is_the_printed_size(mode, limit):
    expression = quick(mode, max_size=limit).fit(*SLUMP).formula_.to_sympy()
    assert sum(1 for _ in sympy.preorder_traversal(expression)) <= limit


def test_the_largest_size_limit_works():
    X, y = load_dataset("strength")
    assert 40 < quick(max_size=150).fit(X, y).formula_.size <= 150


@pytest.mark.parametrize(
    ("law", "ranges"),
    [
        ("0.5*m*v**2", {"m": (1, 10), "v": (1, 20)}),
        ("0.00042*Y", {"Y": (199_000, 201_000)}),
        ("a - b", {"a": (16_777_000, 16_777_400), "b": (16_777_000, 16_777_400)}),
        ("1/rho", {"rho": (0.0005, 0.002)}),
        ("6.674e-11*a*b/r**2", {"a": (1e24, 6e24), "b": (1e22, 8e22), "r": (3e8, 9e8)}),
    ],
)
def test_exact_laws_come_back_plain(law, ranges):
    X, expected = uniform(**ranges), sympy.sympify(law)
    y = sympy.lambdify(sympy.symbols(list(X)), expected)(*X.to_numpy().T)
    formula = quick(effort=0.3).fit(X, y).formula_
    assert formula.predict(X) == pytest.approx(y, rel=1e-9, abs=1e-7)
    assert formula.size <= sum(1 for _ in sympy.preorder_traversal(expected))


@pytest.mark.parametrize("mode", MODES)
def test_degenerate_tables(mode):
    X = uniform(a=(1, 2), b=(5, 5))
    assert quick(mode).fit(X, np.full(len(X), 2.5)).formula_.to_sympy() == 2.5
    assert [v.name for v in quick(mode).fit(X, X.a**2).formula_.used_inputs] == ["a"]


def test_pure_noise_gives_a_formula_close_to_the_mean():
    X, y = uniform(100, a=(1, 2), b=(1, 2), c=(1, 2)), np.random.default_rng(1).normal(size=100)
    assert (
        GAOTRegressor().fit(X, y).predict(uniform(seed=2, a=(1, 2), b=(1, 2), c=(1, 2))).std() < 0.3
    )


def test_a_handful_of_rows_is_not_passed_through():
    X, y = (part[5:13] for part in SLUMP)
    assert rmse(quick(effort=0.3).fit(X, y).formula_, X, y) > 0.1


def test_the_papers_mode_follows_the_robust_loss():
    X = uniform(a=(1, 5), b=(1, 3))
    y = X.a * X.b + 40 * (X.index % 12 == 0)
    assert rmse(quick("paper", loss="robust", effort=0.3).fit(X, y).formula_, X, X.a * X.b) < 0.1


def test_weights_decide_which_rows_count():
    X = uniform(a=(1, 5))
    wrong = np.arange(len(X)) % 2 == 0
    model = quick().fit(
        X, np.where(wrong, 9 - X.a, 2 * X.a), sample_weight=np.where(wrong, 1e-9, 1)
    )
    assert model.predict(X) == pytest.approx(2 * X.a, rel=1e-3)


def test_a_model_loads_in_a_new_process():
    model = quick().fit(*SLUMP)
    code = "import pickle, sys; print(len(pickle.load(sys.stdin.buffer).front_))"
    run = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps(model), capture_output=True
    )
    assert int(run.stdout) == len(model.front_)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("generations", [1, 3])
def test_ctrl_c_keeps_the_best_so_far(mode, generations, monkeypatch):
    countdown = iter(range(generations - 1, -1, -1))

    def spend(budget, work, note):
        if next(countdown) == 0:
            raise KeyboardInterrupt

    monkeypatch.setattr(Budget, "spend", spend)
    model = quick(mode, n_jobs=2).fit(*SLUMP)
    assert model.interrupted_
    assert rmse(model.formula_, *SLUMP) <= SLUMP[1].std()


@pytest.mark.parametrize("mode", MODES)
def test_a_time_limit_that_is_too_short_still_gives_a_formula(mode):
    assert np.isfinite(quick(mode, time_limit=1e-6).fit(*SLUMP).predict(SLUMP[0])).all()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("forbid", [["pow"], ["ln", "div"], ["pow", "ln", "div"], ["add", "sub"]])
def test_forbidden_operators_stay_out_of_the_trees(mode, forbid):
    model = quick(mode, forbid=forbid).fit(*load_dataset("strength"))
    genes = {gene for tree in model.trees_ for gene in tree.genes}
    assert genes - {7}
    assert not genes & {CODES[name] for name in forbid}


@pytest.mark.parametrize(
    ("name", "function"),
    [("tanh", np.tanh), ("exp", np.exp), ("sqrt", np.sqrt), ("min", lambda a: np.minimum(a, 1.5))],
)
def test_optional_operators(name, function):
    X = uniform(a=(0.1, 3), b=(1, 2))
    y = X.b * function(X.a)
    formula = quick(operators=[name], forbid=["pow"]).fit(X, y).formula_
    assert formula.predict(X) == pytest.approx(y, rel=1e-9)


@pytest.mark.parametrize("mode", MODES)
def test_trends_hold_over_the_widened_box_even_through_derived_inputs(mode):
    derived = {"wb": 'Water / (Cement + Slag + "Fly ash")'}
    settings = {"monotonic": {"Water": 1, "Slag": -1}, "valid_range": {"Water": (100, 300)}}
    model = quick(mode, derived=derived, **settings).fit(*SLUMP)
    assert (model.formula_.inputs[3].low, model.formula_.inputs[3].high) == (100, 300)
    for formula in model.front_:
        points = box_points(formula)
        for column, sign in ((3, 1), (1, -1)):
            further = points.copy()
            further[:, column] = np.minimum(points[:, column] + 7, formula.inputs[column].high)
            assert (sign * (formula.predict(further) - formula.predict(points)) >= -1e-9).all()


def test_a_derived_input_becomes_a_named_step():
    X = uniform(w=(140, 220), c=(200, 400), s=(0, 150))
    y = 90 / 8 ** (X.w / (X.c + X.s))
    formula = quick(derived={"wb": "w/(c + s)"}).fit(X, y).formula_
    assert [step.symbol for step in formula.steps] == ["wb"]
    assert formula.predict(X) == pytest.approx(y, rel=1e-9)


@pytest.mark.parametrize("correction", ["factor", "term"])
def test_a_correction_leaves_its_base_as_it_is(correction):
    X = uniform(a=(1, 5), b=(1, 5))
    base = Formula.parse("1.2345*a^1.7", ["a"])
    y = base.predict(X) * (1 + 0.1 * X.b) if correction == "factor" else base.predict(X) + 3 / X.b
    formula = quick(base=base, correction=correction).fit(X, y).formula_
    assert formula.steps[0].expression == base.result
    assert formula.predict(X) == pytest.approx(y, rel=1e-9)


def test_consistent_units_give_pure_constants():
    X = uniform(**{"d (mm)": (100, 400), "b (m)": (0.2, 0.9), "f (MPa)": (20, 80)})
    d, b, f = X.to_numpy().T
    y = pd.Series(f * d * (1000 * b) * (0.1 + 0.05 * d / (1000 * b)) / 1000, name="V (kN)")
    formula = quick(units=True).fit(X, y).formula_
    assert is_consistent(formula)
    assert formula.predict(X) == pytest.approx(y, rel=1e-9)
    with pytest.raises(GaotError, match="No product of the inputs has the dimension"):
        quick(units=True).fit(*SLUMP)


@pytest.mark.parametrize("size_effect", [0, 0.25])
def test_consistent_units_allow_a_reference_length_only_for_a_size_effect(size_effect):
    X = uniform(**{"d (mm)": (50, 400), "b (mm)": (200, 900), "f (MPa)": (20, 80)})
    d, b, f = X.to_numpy().T
    truth = 0.1 * f * d * b * (200 / d) ** size_effect / 1000
    y = pd.Series(truth * np.random.default_rng(0).lognormal(0, 0.02, len(d)), name="V (kN)")
    formula = quick(units=True).fit(X, y).formula_
    assert is_consistent(formula) == (size_effect == 0)
    assert formula.predict(X) == pytest.approx(truth, rel=0.03)


@pytest.mark.parametrize("loss", ["relative", "log"])
def test_relative_losses_serve_the_small_values(loss):
    X = uniform(a=(0.1, 10), b=(1, 3))
    truth = X.a**3 * X.b + 0.05
    y = truth * np.exp(0.1 * np.random.default_rng(1).normal(size=len(X)))
    assert np.abs(quick(loss=loss).fit(X, y).predict(X) / truth - 1).max() < 0.15


def test_the_robust_loss_resists_outliers():
    X = uniform(a=(1, 5), b=(1, 3))
    y = X.a * X.b + 0.1 * np.random.default_rng(1).normal(size=len(X)) + 40 * (X.index % 12 == 0)
    assert rmse(quick(loss="robust").fit(X, y).formula_, X, X.a * X.b) < 0.1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mode": "forest"}, "mode must be"),
        ({"max_size": 0}, "from 1 to 150"),
        ({"time_limit": -1}, "time limit must be"),
        ({"effort": float("nan")}, "effort must be"),
        ({"n_jobs": 0}, "number of jobs"),
        ({"base": "2*x"}, "base must be a Formula"),
        ({"monotonic": {"Wter": 1}}, "Water"),
    ],
)
def test_bad_settings_name_their_cause(settings, message):
    with pytest.raises(GaotError, match=message):
        GAOTRegressor(**settings).fit(*SLUMP)
