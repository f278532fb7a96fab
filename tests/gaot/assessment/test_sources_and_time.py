"""Laboratories and days that share an error, the order of a log, and its present level."""

from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from docx import Document

from gaot import Formula, TableOptions, check, fit, load_dataset, safety
from gaot_formulas.errors import Question
from gaot_formulas.formula import Band

LAW = "R = 2*a*c"
BANDED = replace(Formula.parse(LAW), band=Band(0.9, slope=0.066))


def said(report):
    return " ".join(str(report).split())


def made(factors, seed=0, scatter=0.04):
    rng = np.random.default_rng(seed)
    a, c = rng.uniform((10, 2), (20, 4), (len(factors), 2)).round(3).T
    R = 2 * a * c * factors * np.exp(scatter * rng.normal(size=len(a)))
    return pd.DataFrame({"a": a, "c": c, "R": R.round(2)})


def dated(table, each=1):
    days = pd.date_range("2026-01-01", periods=len(table) // each)
    return table.assign(Date=np.repeat(days.astype(str), each))


def labs(levels, column="Lab"):
    numbers = np.repeat(np.arange(len(levels)) + 1, 20)
    return made(np.repeat(levels, 20)).assign(**{column: numbers})


def days(count, seed):
    shared = np.exp(np.random.default_rng([1, seed]).normal(0, 0.04, count))
    return dated(made(np.repeat(shared, 5), seed), 5)


SIX = [1.1, 0.9, 1.0, 1.15, 0.85, 1.02]


@pytest.mark.parametrize("column", ["Lab", "Series no.", "Rig"])
def test_numbered_sources_count_as_if_the_user_had_named_them(column):
    table = labs(SIX, column)
    found, named, none = (safety(LAW, table, TableOptions(group=g)) for g in (None, column, "none"))
    assert found.factors == named.factors
    assert found.factors.design < 0.8 * none.factors.design
    assert f"Tests with the same {column} are one source" in said(found)


def test_a_fit_holds_numbered_sources_out_together():
    formula = fit(labs(SIX), target="R", form="k*a*c", n_jobs=1).formula
    assert formula.about["groups"]["columns"] == ["Lab"]


@pytest.mark.parametrize(("levels", "column"), [([1, 1], "Lab"), ([1, 0.9, 1.1], "Rig")])
def test_too_few_sources_are_said_beside_the_factors(levels, column):
    safe = safety(LAW, labs(levels, column))
    limit = f"only for the {len(levels)} sources tested (by {column})"
    assert limit in said(safe).partition("R_k")[0]
    assert limit in safe.design.about["description"]


def test_days_are_sources():
    table = days(8, 0)
    assert safety(LAW, table).factors == safety(LAW, table, TableOptions(group="Date")).factors


def test_a_fit_holds_days_out_together_unless_groups_are_given():
    table = days(12, 0)
    by_day, named, none = (
        fit(table, target="R", form="k*a*c", group=group, n_jobs=1)
        for group in (None, "Date", "none")
    )
    assert by_day.unseen.predicted.tolist() == named.unseen.predicted.tolist()
    assert "Tests of one date are held out together: 60 rows in 12 groups" in said(by_day)
    assert len(set(none.sample.groups)) == 60


def test_days_that_tie_all_specimens_together_leave_the_specimens_whole():
    mixes = made(np.ones(20)).loc[np.repeat(range(20), 2)]
    dates = pd.Timestamp("2026-01-01") + pd.to_timedelta((np.arange(40) + 1) // 2, "D")
    table = mixes.assign(R=mixes.R * np.resize([0.99, 1.01], 40), Date=dates.astype(str))
    assert fit(table, target="R", form="k*a*c").sample.groups.tolist() == mixes.index.tolist()


def test_days_that_share_an_error_raise_no_more_alarms_than_chance():
    formula = fit(days(40, 0), target="R", form="k*a*c", n_jobs=1).formula
    assert formula.about["days"]["correlation"] == pytest.approx(0.5, abs=0.15)
    assert sum(check(formula, days(12, seed)).verdict == "no" for seed in range(1, 18)) <= 1
    lost = days(12, 1)
    assert check(formula, lost.assign(R=0.9 * lost.R)).verdict == "no"


def cubes(count, seed, each=3):
    """Of each batch. Four fifths of their errors' variance is the batch's."""
    batches = made(np.ones(count), seed).loc[np.repeat(range(count), each)].reset_index(drop=True)
    own = np.random.default_rng([1, seed]).normal(0, 0.02, len(batches))
    return batches.assign(R=(batches.R * np.exp(own)).round(2))


def test_what_batches_share_is_not_hidden_by_the_fit():
    fits = (fit(cubes(8, seed), target="R", form="k*a^m*c^n + j") for seed in range(8))
    assert np.mean([each.formula.about["groups"]["tests"] for each in fits]) < 9.6


def test_the_band_leaves_room_for_a_new_batch_and_not_only_a_new_cube():
    table = made(np.ones(15))
    once, often = (
        fit(rows, target="R", form="k*a*c").formula.band
        for rows in (table, pd.concat([table.assign(R=table.R + k / 1000) for k in range(6)]))
    )
    assert often.constant + often.slope == pytest.approx(once.constant + once.slope, rel=0.03)


def test_cubes_that_agree_give_the_factors_of_their_batches():
    table = made(np.ones(12))
    thrice = pd.concat([table.assign(R=table.R + k / 100) for k in (-1, 0, 1)])
    one, three = (safety(fit(t, target="R", form="k*a^m*c^n").formula, t) for t in (table, thrice))
    found, expected = (safe.details.by_source.centred().factors for safe in (three, one))
    assert [*found] == pytest.approx([*expected], abs=0.001)


def test_cubes_of_a_few_batches_are_no_mix_families():
    formula = fit(cubes(30, 0), target="R", form="k*a*c").formula
    found = [check(formula, cubes(15, seed)).checks["R"].families for seed in range(1, 9)]
    assert sum(map(bool, found)) <= 2


def test_weak_specimens_hide_no_weak_family_in_a_wide_band():
    wide, factors = replace(BANDED, band=Band(0.9, slope=0.3)), np.repeat([1, 0.85], [37, 8])
    factors[:3] = 0.5
    table = made(factors).assign(
        Kind=np.where(factors == 0.85, "Oak", np.resize(["Ash", "Elm"], 45))
    )
    assert "not hold for Kind Oak" in said(check(wide, table.sample(frac=1, random_state=0)))


def test_days_count_together_only_where_the_errors_show_it():
    assert check(LAW, days(12, 2)).checks["R"].count < 30
    logs = (dated(made(np.repeat([1, 0.85], 30), seed), 5) for seed in range(5))
    stepped = [check(BANDED, log).checks["R"] for log in logs]
    assert {each.step for each in stepped} == {30}
    # One log in 20 shows it by chance.
    assert sum(each.count == 60 for each in stepped) >= 4


@pytest.mark.parametrize("formula", [LAW, BANDED], ids=["bare", "banded"])
@pytest.mark.parametrize(
    "factors",
    [
        np.repeat([1, 0.85, 0.75], [30, 35, 25]),
        np.linspace(1, 0.75, 90),
        np.r_[np.ones(50), np.linspace(1, 0.75, 40)],
        np.r_[np.linspace(1, 0.8, 40), np.full(50, 0.8)],
    ],
    ids=["two steps", "drift", "late drift", "drift that stopped"],
)
def test_an_update_gives_the_present_level(formula, factors):
    table = dated(made(factors))
    new = check(formula, table, update=True).formula
    assert np.mean(new.predict(table) / BANDED.predict(table)) == pytest.approx(
        factors[-1], abs=0.02
    )


def test_a_dip_that_has_ended_gets_its_dates_and_changes_nothing():
    checked = check(BANDED, dated(made(np.repeat([1, 0.8, 1], [35, 20, 35]))), update=True)
    assert (checked.verdict, checked.updates["R"].change) == ("no", "none")
    assert "20 from 2026-02-05 to 2026-02-24" in said(checked)


@pytest.mark.parametrize("is_newest_first", [True, False])
@pytest.mark.parametrize(
    "counts",
    [
        {"Week": [f"2025-W{k}" for k in range(2, 42)]},
        {"Week": (np.arange(40) + 30) % 52 + 1},
        {"Ticket no.": np.arange(1001, 1041)},
    ],
)
def test_a_count_gives_the_order_of_an_undated_log(counts, is_newest_first):
    table = made(np.repeat([1, 0.8], [25, 15])).assign(**counts)[:: -1 if is_newest_first else 1]
    checked = check(LAW, table.assign(Line=range(1, 41)), update=True)
    assert checked.updates["R"].amount == pytest.approx(0.8, abs=0.02)
    assert f"newest is taken to be the {'first' if is_newest_first else 'last'}" in said(checked)


@pytest.mark.parametrize(
    ("factors", "words"), [([0.6, 0.6], "not hold for Kind Oak"), ([1, 0.6], "1 is far from it")]
)
def test_two_weak_tests_are_a_weak_family_and_one_is_not(factors, words):
    table = made(np.r_[np.ones(38), factors]).assign(Kind=["Ash", "Elm"] * 19 + ["Oak"] * 2)
    assert words in said(check(BANDED, table.sample(frac=1, random_state=0)))


def test_the_verdict_says_what_could_not_be_judged():
    table = made(np.ones(30))
    table.loc[:9, "c"] = np.nan
    verdict = said(check(BANDED, table)).partition("Measure ")[0]
    assert "10 of the 30 tests could not be judged: c is missing" in verdict


def test_a_copy_with_rounded_results_is_not_new_but_a_repeat_of_the_tests_is():
    table = made(np.ones(40))
    formula = fit(table, target="R", form="k*a*c", n_jobs=1).formula
    assert not check(formula, table.round({"R": 0})[::-1]).checks["R"].is_new
    again = table.assign(R=(formula.predict(table) * np.resize([0.97, 1.03], 40)).round())
    assert len(check(formula, again).checks["R"].tests) == 40


def test_a_ready_formula_is_not_said_to_have_a_folder():
    X, y = load_dataset("slump")
    assert "result folder" not in said(check("slump", X.assign(Slump=y + 8).head(20)))


@pytest.mark.parametrize(
    ("cells", "asks"), [("15,3,<20", True), ("15,,45", True), ("15,,118", False), ("15,3,33", True)]
)
def test_safety_asks_about_any_result_that_may_be_low(cells, asks):
    text = made(np.ones(60)).to_csv(index=False) + cells
    if asks:
        with pytest.raises(Question, match="row 62") as asked:
            safety(LAW, StringIO(text), target="R")
        answer = asked.value.answers[-1]
    options = TableOptions(**{answer.setting: answer.value} if asks else {})
    assert len(safety(LAW, StringIO(text), options).details.tests) == 60


def test_annex_d_sets_no_test_aside():
    safe = safety(LAW, made(np.r_[10, np.ones(39)]), procedure="annex-d")
    assert safe.details.steps.n == 40
    assert "looks mistyped in row 2" in said(safe)


def test_the_adopted_factor_follows_from_the_papers_tables(tmp_path):
    safe = safety(LAW, labs(SIX), scatter={"a": "7%"})
    safe.save(tmp_path / "safe")
    latex, word = (
        (tmp_path / "safe/tables.tex").read_text("utf-8"),
        Document(tmp_path / "safe/tables.docx"),
    )
    cells = [[[cell.text for cell in row.cells] for row in table.rows] for table in word.tables]
    v_rt, (b, s, _, k) = float(cells[1][4][2]), map(float, cells[3][2][2:])
    q = np.hypot(s, q_rt := np.sqrt(np.log1p(v_rt**2)))
    design = b * np.exp(-(3.04 * q_rt**2 + k * s**2) / q - q**2 / 2)
    assert design == pytest.approx(safe.factors.design, abs=0.002)
    assert "_" not in str(cells)
    assert "oMath" in word.element.xml
    assert all(
        x in latex for x in (r"\sqrt{\ln(1 + V_{\mathrm{rt}}^{2} )}", r"7.0\%", r"\begin{align}")
    )
    assert r"\_" not in latex
