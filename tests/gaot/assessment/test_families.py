"""Independent tests, labels, clusters and time; and the update that follows from each."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gaot import Formula, GaotError, TableOptions, check, fit
from gaot_formulas.formula import Band

BEAMS = "V = 0.00017*b*d*sqrt(fc)"
CEM_III = "CEM III/A 42.5N"
TYPED = Formula.parse("fc = 30*((C + 0.4*S)/W - 0.5)")


def said(report):
    return " ".join(str(report).split())


def mixes(count=45, seed=0):
    """A third have slag, and each has one of three suppliers."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"C": rng.uniform(280, 400, count), "W": rng.uniform(160, 200, count)})
    table["S"] = np.resize([0, 0, 1], count) * rng.uniform(90, 120, count)
    table["Supplier"] = rng.permutation(np.resize(["Ash", "Elm", "Oak"], count))
    return table.assign(fc=TYPED.predict(table) * np.exp(0.04 * rng.normal(size=count)))


def test_three_cubes_of_a_batch_are_one_test(case, fit_beams):
    checked = check(fit_beams(case("batches")).formula, case("batches_new"))
    assert checked.verdict == "yes"
    assert "these 15 count as 5 independent tests" in said(checked)


def test_a_few_specimens_whose_inputs_waver_are_grouped_as_the_fitted_ones_were(case, fit_beams):
    def wavering(table):
        noise = np.random.default_rng(0).normal(0, 0.001, table.shape)
        return table * (1 + noise)

    formula = fit_beams(wavering(case("batches"))).formula
    assert check(formula, wavering(case("batches_new"))).checks["V (kN)"].count == 5


def test_one_laboratory_is_one_source_unless_the_user_says_otherwise(case):
    table = case("six_labs")
    formula = fit(table[table.Lab != "L0"], target="V", form="a*d^2", group="Lab").formula
    new = table[table.Lab == "L0"]
    new = new.assign(V=1.1 * new.V * (formula.predict(new) / new.V).mean())
    assert check(formula, new).verdict == "cannot tell"
    assert check(formula, new, TableOptions(group="none")).verdict == "no"
    assert check(formula, new.assign(V=0.3 * new.V)).verdict == "no"


def test_a_weak_cement_is_named_and_only_its_constant_moves(case, plant):
    old, month = plant("year").formula, case("month_weak_cem3")
    assert check(old, case("month_sound")).verdict == "yes"
    checked = check(old, month, update=True)
    assert f"No. The formula does not hold for Cement type {CEM_III}." in said(checked)
    assert "-7.4 MPa (-16%)" in said(checked)
    assert [moved.line for moved in checked.updates["28-day strength (MPa)"].moved] == ["K3"]
    ratios = checked.formula.predict(month) / old.predict(month)
    assert ratios == pytest.approx(np.where(month["Cement type"] == CEM_III, ratios.min(), 1))
    assert ratios.min() == pytest.approx(0.85, abs=0.015)
    assert all(typed in str(checked.formula) for typed in ("/100", "- 0.5)", "0.4*F"))
    assert checked.formula.band == old.band


def test_tests_of_one_cement_change_no_other(case, plant):
    old, month = plant("year").formula, case("month_weak_cem3")
    is_weak = month["Cement type"] == CEM_III
    new = check(old, month[is_weak], update=True).formula
    assert new.predict(month[~is_weak]) == pytest.approx(old.predict(month[~is_weak]))
    assert (new.predict(month[is_weak]) < 0.9 * old.predict(month[is_weak])).all()


def test_only_the_named_constants_are_refitted(case, plant):
    old, month = plant("year").formula, case("month_weak_cem3")
    (update,) = check(old, month, refit=["K3", "K2"]).updates.values()
    assert "K3" in {moved.line for moved in update.moved} <= {"K3", "K2"}
    with pytest.raises(GaotError, match=r"no constant W .* K1"):
        check(old, month, refit="W")


@pytest.mark.parametrize("band", [None, Band(0.9, slope=0.066)])
@pytest.mark.parametrize(
    ("factors", "named"),
    [
        (lambda t: 1 - 0.15 * (t.Supplier == "Elm"), "Supplier Elm"),
        (lambda t: 1 - 0.15 * (t.Supplier != "Elm"), "Supplier Ash"),
        (lambda t: 1 - 0.15 * (t.S > 0), "for S 9"),
        (lambda t: 0.85 + 0 * t.S, "these 45 tests"),
    ],
)
def test_what_moved_is_named_and_nothing_else_is_changed(band, factors, named):
    table, later = mixes(), mixes(300, seed=1)
    checked = check(
        replace(TYPED, band=band), table.assign(fc=table.fc * factors(table)), update=True
    )
    assert named in said(checked).partition(" average ")[0]
    ratios, expected = checked.formula.predict(later) / TYPED.predict(later), factors(later)
    assert np.median(np.abs(ratios - expected)[expected < 1]) < 0.025
    assert (ratios[expected == 1] == 1).all()
    assert "30*" in str(checked.formula)
    assert "(C + 0.4*S)/W - 0.5" in str(checked.formula)


def test_a_second_update_changes_the_first_ones_factor():
    first, second = mixes(), mixes(seed=2)
    once = check(TYPED, first.assign(fc=0.9 * first.fc), update=True).formula
    twice = check(once, second.assign(fc=0.7 * second.fc), update=True).formula
    (step,) = twice.steps
    assert step.expression.value == pytest.approx(0.7, abs=0.011)
    assert len(repr(step.expression.value)) <= 5


def test_a_typed_constant_moves_only_if_it_is_named():
    law, table = "K = 30; fc = K*((C + 0.4*S)/W - 0.5)", mixes()
    table["fc"] *= 0.8
    assert "K = 30\n" in str(check(law, table, update=True).formula)
    (step,) = check(law, table, refit="K").formula.steps
    assert step.expression.value == pytest.approx(24, abs=0.3)


@pytest.mark.parametrize("name", ["dates_us", "dates_compact"])
def test_the_latest_tests_give_the_factor(case, name):
    assert check(BEAMS, case(name), update=True).updates["V"].amount == pytest.approx(
        0.8, abs=0.011
    )


def test_a_sorted_table_is_no_time_series(case, fit_beams):
    formula, new = fit_beams(case("scattered")).formula, case("scattered_new_sorted")
    by_ratio = new.assign(Ratio=new["V (kN)"] / formula.predict(new)).sort_values("Ratio")
    assert [check(formula, table).verdict for table in (new, by_ratio)] == ["yes", "yes"]


def test_an_unsorted_log_with_no_dates_is_one():
    table = mixes(60)
    table["fc"] *= np.where(np.arange(60) < 40, 1.05, 0.9)
    assert check(TYPED, table).checks["fc"].step == 40


def test_a_fit_reports_a_step_by_label_and_date(plant):
    words = said(plant("year_drift"))
    assert "Cement type CEM II/A-LL 42.5R fell at about 2025-10-01" in words
    assert "whole period" not in said(plant("year"))


def test_a_fit_tells_a_drift_from_a_step():
    table = mixes(200).assign(Date=pd.date_range("2025-01-01", periods=200).astype(str))
    table["fc"] *= np.linspace(1.1, 0.9, 200)
    assert "results drift down" in said(fit(table, target="fc", form="K*((C + 0.4*S)/W - 0.5)"))


@pytest.mark.parametrize("earlier", [0.8, 1.0])
def test_a_family_with_few_tests_since_its_step_is_updated_or_named(earlier):
    table = mixes(90).assign(Date=pd.date_range("2025-01-01", periods=90))
    table["fc"] = TYPED.predict(table) * np.exp(0.01 * np.random.default_rng(0).normal(size=90))
    elm = table.index[table["Supplier"] == "Elm"]
    table.loc[table["Supplier"] == "Oak", "fc"] *= 0.85
    table.loc[elm[:-4], "fc"] *= earlier
    table.loc[elm[-4:], "fc"] *= 0.72
    checked = check(replace(TYPED, band=Band(0.9, 0.0, 0.02)), table, update=True)
    ratios = (checked.formula.predict(table) / TYPED.predict(table))[elm]
    assert ratios == pytest.approx(0.79 if earlier < 1 else 1, abs=0.02)
    assert ("still fails for Supplier Elm" in said(checked)) == (earlier == 1)
