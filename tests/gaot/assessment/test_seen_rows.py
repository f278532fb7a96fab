"""A result folder knows the rows of its formula, and the formula's file gives none of them away."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gaot
from gaot import Formula, GaotError, check
from gaot.report import results
from gaot_formulas.sources import READY

RELEASED = Path(__file__).parents[2] / "formulas" / "released"


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr(
        results, "write_report", lambda folder, *_: (folder / "report.html").touch()
    )


def beams(count, seed=0, factor=1.0):
    rng = np.random.default_rng(seed)
    b, d, fc = rng.uniform((150, 200, 20), (400, 600, 60), (count, 3)).round(1).T
    V = factor * 0.00017 * b * d * np.sqrt(fc) * np.exp(0.05 * rng.normal(size=count))
    return pd.DataFrame({"b (mm)": b, "d (mm)": d, "fc (MPa)": fc, "V (kN)": V.round(2)})


def judged(checked):
    (one,) = checked.checks.values()
    return one.verdict, len(one.tests) * one.is_new


def test_rows_that_were_set_aside_are_not_new(case, fit_beams, tmp_path):
    fit_beams(case("log")).save(tmp_path / "fit")
    same = check(tmp_path / "fit", case("log"), update=True)
    assert (same.verdict, same.formulas) == ("cannot tell", {})
    assert judged(check(tmp_path / "fit", case("log_grown"))) == ("yes", 10)


def test_nor_are_those_that_the_user_dropped(fit_beams, tmp_path):
    table = beams(40)
    table.loc[:5, "V (kN)"] *= 2
    fit_beams(table, drop_rows=[2, 3, 4, 5, 6, 7]).save(tmp_path / "fit")
    assert judged(check(tmp_path / "fit", table[::-1])) == ("cannot tell", 0)


@pytest.mark.parametrize("count", [1500, 7000])
def test_every_row_is_known_at_any_size_in_any_order_and_unit(fit_beams, tmp_path, count):
    result = fit_beams(table := beams(count))
    result.save(tmp_path / "fit")
    grown = pd.concat([table, beams(12, seed=1)]).sample(frac=1, random_state=0)
    grown["V (N)"] = (1000 * grown.pop("V (kN)")).round()
    for source in (tmp_path / "fit", result.formula, result.formula.convert({"d": "cm"})):
        assert judged(check(source, table)) == ("cannot tell", 0)
        assert judged(check(source, grown)) == ("yes", 12)


def three_digits(table):
    return table.map(lambda value: float(f"{value:.3g}"))


@pytest.mark.parametrize("count", [30, 3000])
@pytest.mark.parametrize(
    "saved_again",
    [
        lambda table: table.round({"b (mm)": 0, "fc (MPa)": 0}),
        lambda table: table.round(0),
        three_digits,
        lambda table: table.assign(**{"d (mm)": (table["d (mm)"] / 25.4).round(1)}).rename(
            columns={"d (mm)": "d (in)"}
        ),
    ],
    ids=["inputs", "all", "three digits", "inches"],
)
def test_a_rounded_copy_is_not_new(fit_beams, count, saved_again):
    formula = fit_beams(table := beams(count)).formula
    grown = saved_again(pd.concat([table, beams(12, seed=1)]).sample(frac=1, random_state=0))
    assert judged(check(formula, saved_again(table)[::-2])) == ("cannot tell", 0)
    assert judged(check(formula, grown)) == ("yes", 12)
    assert judged(check(formula, saved_again(beams(12, seed=1)))) == ("yes", 12)


def test_nor_is_the_original_of_a_rounded_copy_or_a_copy_that_grew_unrounded(fit_beams):
    table = beams(40)
    assert judged(check(fit_beams(table.round(0)).formula, table)) == ("cannot tell", 0)
    grown = pd.concat([table.round(0), beams(20, seed=1)])
    assert judged(check(fit_beams(table).formula, grown)) == ("yes", 20)


def test_rounded_rows_among_close_neighbours_are_each_counted_once():
    def log(count, seed):
        rng = np.random.default_rng(seed)
        W = rng.uniform(160, 180, count)
        return pd.DataFrame({"W": W, "Slump": 4 * W - 550 + rng.normal(0, 8, count)}).round(1)

    formula = gaot.fit(log(2000, 0), target="Slump", form="a*W + b").formula
    assert judged(check(formula, log(40, 1).round(0))) == ("yes", 40)
    assert judged(check(formula, pd.concat([log(2000, 0), log(40, 1)]).round(0)))[1] == 40


def test_the_file_alone_knows_its_table_as_a_whole(fit_beams, tmp_path):
    fit_beams(table := beams(60)).formula.save(tmp_path / "alone.json")
    assert judged(check(tmp_path / "alone.json", table[::-1])) == ("cannot tell", 0)
    assert judged(check(tmp_path / "alone.json", pd.concat([table, beams(9, 1)]))) == ("yes", 9)


def test_new_tests_that_repeat_old_ones_by_chance_are_new():
    def log(count, seed):
        W = np.resize([160.0, 170, 180], count)
        noise = np.random.default_rng(seed).normal(0, 12, count)
        return pd.DataFrame({"W": W, "Slump": (4 * W - 550 + noise).round(-1)})

    formula = gaot.fit(log(300, 0), target="Slump", form="a*W + b").formula
    assert (
        len(
            check(formula, log(45, 1).assign(Slump=lambda t: t.Slump + 100 * (t.index == 0)))
            .checks["Slump"]
            .tests
        )
        == 45
    )


def test_an_updated_folder_knows_the_rows_of_the_fit_and_of_the_update(fit_beams, tmp_path):
    tables = beams(60), beams(20, 1, 0.8), beams(10, 2, 0.8)
    in_newtons = tables[1].assign(**{"V (N)": 1000 * tables[1]["V (kN)"]}).drop(columns="V (kN)")
    check(fit_beams(tables[0]).formula, in_newtons, update=True).save(tmp_path / "new")
    grown = pd.concat(tables).sample(frac=1, random_state=0)
    assert judged(check(tmp_path / "new", grown)) == ("yes", 10)


def test_the_file_is_no_longer_for_more_rows(fit_beams, tmp_path):
    for count in (27, 900):
        fit_beams(beams(count)).formula.save(tmp_path / f"{count}.json")
    small, large = ((tmp_path / f"{count}.json").stat().st_size for count in (27, 900))
    assert abs(large - small) < 200


def test_the_hashes_of_an_earlier_release_are_read_but_not_handed_on(tmp_path):
    source = RELEASED / "with_hashes.json"
    table = pd.read_csv(Path(__file__).parent / "cases" / "factorial.csv")
    formula, hashes = Formula.load(source), json.loads(source.read_text())["about"]["unseen"]
    grown = pd.concat([table, beams(9)]).sample(frac=1, random_state=0)
    assert judged(check(source, grown))[1] == 9
    for each in (formula, formula.convert("us"), replace(formula, band=None)):
        each.save(tmp_path / "again.json")
        assert hashes[0][0] not in (tmp_path / "again.json").read_text("utf-8")


def test_any_damage_to_the_saved_fit_is_named(fit_beams, tmp_path):
    fit_beams(beams(30)).save(tmp_path)
    whole, refused = (tmp_path / "fit.npz").read_bytes(), 0
    places = [*range(0, 200, 3), *range(len(whole) - 700, len(whole), 3)]
    for data in (b"", whole[:999], *(whole[:k] + b"\x63" + whole[k + 1 :] for k in places)):
        (tmp_path / "fit.npz").write_bytes(data)
        try:
            gaot.load_fit(tmp_path)
        except GaotError as error:
            refused += "is damaged" in str(error)
    assert refused > 50
    (tmp_path / "fit.npz").write_bytes(whole[:999])
    with pytest.raises(GaotError, match=r"fit\.npz is damaged"):
        check(tmp_path, beams(9))


@pytest.mark.parametrize("name", READY)
def test_a_ready_formula_knows_its_whole_table(name):
    file = Path(__file__).parents[3] / "data" / "formulas" / f"{name}.json"
    assert "unseen" not in Formula.load(file).about
    assert judged(check(file, name)) == ("cannot tell", 0)
