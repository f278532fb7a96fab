import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gaot
from gaot.report.effects import explain
from gaot.report.findings import findings_on
from gaot.studies.effects import effects_frame, effects_of, sample_points
from gaot.studies.sample import sample_of
from gaot_formulas import Formula
from study_cases import made_table


def table(rows=200, **ranges):
    random = np.random.default_rng(0)
    return pd.DataFrame({name: random.uniform(*ends, rows) for name, ends in ranges.items()})


def effects(formula, X, folds=()):
    return effects_frame(formula, effects_of(formula, sample_points(formula, X), folds))


def explained(text, X):
    formula = Formula.parse(text, X)
    y = pd.Series(formula.predict(X), name="y")
    return explain(formula, findings_on(formula, sample_of(X, y, keep_suspects=True)))


def test_a_line_changes_by_its_slope_times_a_round_step():
    X = table(W=(150, 230), C=(200, 500), idle=(0, 1))
    found = effects(Formula.parse("y = 90 - 0.34*W + 0.02*C", X), X)
    assert found.index.tolist() == ["W", "C", "idle"]
    assert found["kind"].tolist() == ["step", "step", "unused"]
    assert found["step"].tolist()[:2] == [10, 50]
    assert found["change"].tolist() == pytest.approx([-3.4, 1, 0])
    assert explained("y = 90 - 0.34*W", X).table.rows == [("10 more W", "3.4 less")]


def test_the_change_is_the_mean_over_the_rows_within_the_range_and_the_floor():
    X = table(x=(0, 80), z=(1, 2))
    row = effects(Formula.parse("y = max(0, z*(x - 50))", X), X).loc["x"]
    starts = [min(x, X.x.max() - 10) for x in X.x]
    changes = [z * (max(0, x - 40) - max(0, x - 50)) for x, z in zip(starts, X.z, strict=True)]
    assert row[["step", "change", "low", "high"]].tolist() == pytest.approx(
        [10, np.mean(changes), 0, np.quantile(changes, 0.9)]
    )
    assert row["peaks"] == row["troughs"] == ()


def test_an_input_that_spans_decades_is_doubled():
    X = 10 ** table(t=(0, 3))
    assert effects(Formula.parse("y = 5*ln(t)", X), X).change["t"] == pytest.approx(5 * np.log(2))
    cause, change, _ = explained("y = sqrt(t)", X).table.rows[0]
    assert cause == "Twice the t" and change.endswith("more (41%)")


def test_a_turn_is_placed_but_a_pole_in_a_gap_is_not_one():
    X = table(x=(0, 10), z=(0, 100))
    found = effects(Formula.parse("y = 0.01*(z - 30)^2 - (x - 7)^2", X), X)
    assert found.loc["x", "peaks"] == (pytest.approx(7, abs=0.11),)
    assert found.loc["z", "troughs"] == (pytest.approx(30, abs=1.1),)
    X = pd.DataFrame({"x": np.r_[-5:-1:30j, 1:5:30j]})
    formula = Formula.parse("y = 1/x", X)
    formula = replace(formula, inputs=(replace(formula.inputs[0], gap=(-1, 1)),))
    row = effects(formula, X).loc["x"]
    assert row["peaks"] == row["troughs"] == () and row["high"] < 0


def test_labels_replace_the_base_label_and_counts_move_by_whole_steps():
    X = table(90, x=(0, 1)).assign(kind=["a", "a", "a", "b", "c"] * 18, bars=[2, 3, 4] * 30)
    y = (X.x + X.kind.map({"a": 0, "b": 5, "c": -2}) + 3 * X.bars).rename("y")
    result = gaot.fit(X, y, "linear", n_jobs=1)
    labels = result.effects.query("kind == 'label'")
    assert labels["change"].tolist() == pytest.approx([5, -2])
    assert labels["instead_of"].tolist() == ["a", "a"]
    assert result.effects.loc["bars", ["step", "change"]].tolist() == pytest.approx([1, 3])
    assert "kind: b, not a" in repr(result) and "kind: c, not a" in result._repr_html_()


def test_only_folds_with_the_same_sign_agree():
    X = table(a=(0, 1), b=(0, 1))
    formula, *folds = (
        Formula.parse(f"y = {text}", X) for text in ("2*a - b", "a - b", "a + b", "a^2")
    )
    found = effects(formula, X, folds)
    assert (found["folds_agreeing"].tolist(), found["folds"].tolist()) == ([3, 1], [3, 3])


def test_effects_follow_the_formula_taken_and_survive_saving(tmp_path):
    result = gaot.fit(*made_table(), n_jobs=1, effort=0.02, splits=3)
    assert result.effects.loc[["a", "b"], "change"].tolist() == pytest.approx([1, -1.5], rel=0.05)
    assert result.effects.loc[["a", "b"], "folds_agreeing"].tolist() == [3, 3]
    assert set(result.take("mean").effects["kind"]) == {"unused"}
    result.save(tmp_path)
    for method in result.methods:
        loaded = gaot.load_fit(tmp_path).take(method)
        pd.testing.assert_frame_equal(loaded.effects, result.take(method).effects)

    with np.load(tmp_path / "fit.npz") as file:
        arrays = dict(file)
    record = json.loads(arrays["record"].item())
    del record["fold_formulas"]
    np.savez(tmp_path / "fit.npz", **arrays | {"record": np.bytes_(json.dumps(record))})
    older = gaot.load_fit(tmp_path)
    pd.testing.assert_series_equal(older.effects["change"], result.effects["change"])
    assert "What each input does" in repr(older) and "Same sign" not in repr(older)


def test_inputs_that_the_rows_cannot_tell_apart():
    X = table(a=(0, 1), b=(0, 1), c=(0, 1), d=(0, 1), noise=(0, 0.05))
    noise = X.pop("noise")
    assert explained("y = a + d", X).caution == ""
    assert explained("y = a + d", X.head(7)).caution == ""
    giant = pd.concat([X, X.head(1) + 1000], ignore_index=True)
    assert explained("y = a + d", giant).caution == ""
    X = X.assign(rest=3 - X.a - X.b + noise, twin=2 * X.d + noise)
    assert explained("y = d", X).caution == (
        "The rows cannot tell apart the effects of d and twin, which vary together; "
        "nor of a, b and rest, which make a nearly fixed total."
    )
