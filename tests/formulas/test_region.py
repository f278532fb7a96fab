from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import mahalanobis

from gaot import load_dataset
from gaot.predicting.prediction import predict_one, predict_table
from gaot_formulas import Formula, GaotError
from gaot_formulas.evaluation import evaluate
from gaot_formulas.region import UNLIKE, likeness, with_region

TUTORIAL = [300, 100, 120, 195, 9, 880, 750]


def formula_for(X, text="y = C + S + F + W + SP + CA + FA"):
    return with_region(Formula.parse(text, X), X.to_numpy())


def by_symbol(formula, rows):
    return dict(zip((v.symbol for v in formula.inputs), np.atleast_2d(rows).T, strict=True))


@pytest.fixture(scope="module")
def X():
    return load_dataset("slump")[0]


def test_the_expression_is_a_mahalanobis_distance_with_a_tolerance(X):
    formula = formula_for(X, "y = C + W + CA")
    part = X.iloc[:, [0, 3, 5]]
    inverse = np.linalg.inv(part.cov(ddof=0) + np.diag(part.var(ddof=0) / 100))
    expected = [mahalanobis(row, part.mean(), inverse) ** 2 for row in part.to_numpy()]
    rule, columns = likeness(formula), by_symbol(formula, X.to_numpy())
    np.testing.assert_allclose(evaluate(rule.expression, columns), expected, rtol=1e-4)
    np.testing.assert_allclose(evaluate(rule.expression, columns), rule.value(columns))


def test_impossible_mixes_are_unlike_and_ordinary_ones_are_not(X):
    released = Formula.load(Path(__file__).parent / "released" / "network.json")
    fresh = formula_for(X)
    for formula, factor in ((fresh, 1), (released, 1), (released.convert("us"), 1.68555)):
        rule = likeness(formula, [v.symbol for v in formula.inputs])
        mixes = factor * np.array([TUTORIAL, X.max(), X.min(), 1.1 * X.mean()])
        assert rule.unlike(by_symbol(formula, mixes)).tolist() == [False, True, True, True]
    assert not likeness(fresh).unlike(by_symbol(fresh, X.to_numpy())).any()


@pytest.mark.parametrize("table", ["slump", "strength"])
@pytest.mark.parametrize("rows", [15, 30, 80])
def test_new_rows_of_the_same_population_are_seldom_flagged(table, rows):
    X, shares = load_dataset(table)[0], []
    for seed in range(10):
        tested = X.sample(rows, random_state=seed)
        formula, new = formula_for(tested), X.drop(tested.index).to_numpy()
        shares.append(likeness(formula).unlike(by_symbol(formula, new)).mean())
    assert np.mean(shares) < 0.03


def test_too_few_rows_or_inputs_give_no_rule_and_a_damaged_record_is_named(X):
    assert likeness(formula_for(X.iloc[::15])) is None
    assert likeness(formula_for(X, "y = 2*W")) is None
    formula = formula_for(X)
    flat = {**formula.about["region"], "axes": np.zeros((7, 7)).tolist()}
    with pytest.raises(GaotError, match="damaged"):
        likeness(replace(formula, about={"region": flat}))


def test_predict_flags_by_every_input_that_is_given(X):
    formula = formula_for(X, "y = W + S")
    table = pd.DataFrame([TUTORIAL, X.max().tolist(), X.max().tolist()], columns=X.columns)
    table.iloc[2, 0] = np.nan
    found = predict_table(formula, table)
    assert found.notes.tolist() == ["", UNLIKE, ""]
    assert found.outside.tolist() == [False, True, False]
    assert np.isfinite(found.values).all()
    assert predict_one(formula, {"W": "240", "S": "193"}).notes[0] == ""
