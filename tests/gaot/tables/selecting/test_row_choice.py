"""--drop-rows, --keep-rows and --where."""

import numpy as np
import pandas as pd
import pytest

from gaot import Formula, GaotError, TableOptions, check, fit, load_measurements


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    load = random.uniform(10, 40, 30).round(1)
    labs = np.resize(["North, old", "South", "East"], 30)
    sag = (2 * load + random.normal(0, 0.5, 30)).round(1)
    return pd.DataFrame({"Lab": labs, "Age": np.resize([7, 28], 30), "Load": load, "Sag": sag})


def rows(table, **options):
    return load_measurements(table, TableOptions(target="Sag", **options)).rows.tolist()


def test_rows_go_by_their_numbers_in_the_file(gaot, table, tmp_path):
    table.loc[[3, 8], "Sag"] *= 10
    (tmp_path / "t.csv").write_text("Tests of May\n\n" + table.to_csv(index=False))
    command = "t.csv --target Sag --inputs Load --keep-rows 7 --drop-rows 4,20-21"
    for name, more in ("fit", "--method linear"), ("describe", ""), ("compare", "--methods linear"):
        printed, code = gaot(f"{name} {command} {more} --out {name}")
        assert code == 0
        assert "Dropped rows 4, 20 and 21" in printed.replace("20, 21", "20 and 21")
        assert "1 of the 27 rows" in printed
    about = Formula.load(tmp_path / "fit").about
    assert (about["fitted"]["rows"], about["rows_set_aside"]) == (26, 1)


@pytest.mark.parametrize(
    ("where", "count"),
    [
        ({"lab": "south"}, 10),
        ({"Lab": "North, old"}, 10),
        ({"Lab": "North, old,East"}, 20),
        ({"Lab": ["South", "East"], "Age": 28.0}, 10),
    ],
)
def test_rows_with_a_label(table, where, count):
    assert len(rows(table, where=where)) == count


def test_a_dropped_row_may_hold_text(table):
    table = table.astype({"Load": object})
    table.loc[0, "Load"] = "broke"
    assert rows(table, drop_rows=2) == rows(table, drop_rows=np.array([2])) == [*range(3, 32)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop_rows": [1]}, "rows 2 to 31"),
        ({"keep_rows": [99]}, "no test in row 99"),
        ({"drop_rows": [5], "keep_rows": [5]}, "Both"),
        ({"drop_rows": "5"}, "row numbers"),
        ({"drop_rows": range(2, 32)}, "No row is left"),
        ({"where": {"Lab": "West"}}, "South"),
        ({"where": {"Town": "West"}}, "Town"),
    ],
)
def test_mistakes_are_explained(table, options, message):
    with pytest.raises(GaotError, match=message):
        rows(table, **options)


def test_check_takes_them_too(table):
    law = fit(table[["Load"]], table["Sag"], "linear", n_jobs=1).formula
    table["Load"] += 0.6  # More than rounding, so that they are new tests.
    table.loc[1, "Sag"] *= 10

    def tests(**options):
        return check(law, table, TableOptions(**options)).checks["Sag"].tests

    assert len(tests()) == len(tests(drop_rows=[3])) == 29
    assert len(tests(keep_rows=[3])) == 30
    assert len(tests(where={"Lab": "East"})) == 10


def test_a_test_table_keeps_its_own_rows(table):
    test = table.assign(Load=table.Load + 0.01)
    options = {"inputs": ["Load"], "drop_rows": [3], "where": {"Lab": "South"}}
    result = fit(table, "Sag", "linear", test=test, n_jobs=1, **options)
    assert (len(result.fitted), len(result.held_out)) == (9, 10)
