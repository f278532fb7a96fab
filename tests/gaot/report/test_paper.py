"""A comparison's tables and figures for a paper, and results in a notebook."""

import subprocess
from itertools import combinations

import docx
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import gaot
from gaot.report.paper.gallery import pictures
from gaot.report.paper.tables import paper_tables
from gaot.report.sketching import Text
from gaot.studies.histories import find_histories
from gaot.studies.sample import unscreened
from outside import program

QUICK = {"n_jobs": 1, "cache": False}
ODD = r"R&D_1 50% $x$ <b>\input{no}"


def creep(specimens=12):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"stress": random.uniform(5, 20, specimens)})
    table["fc (MPa)"] = random.uniform(30, 60, specimens)
    table["Lab"] = [(ODD, "Győr", "東京")[k % 3] for k in range(specimens)]
    table = table.merge(pd.DataFrame({"t (d)": [1, 5, 20, 60, 200, 700]}), how="cross")
    law = 900 * table["stress"] / table["fc (MPa)"] * np.log1p(table["t (d)"])
    return table.assign(strain=law * random.lognormal(0, 0.05, len(table)))


@pytest.fixture(scope="module")
def study():
    forms = {"Code #2": "880*stress/fc*ln(1+t)"}
    return gaot.compare(
        creep(), "strain", ["mean", "linear"], forms=forms, group="Lab", splits="groups", **QUICK
    )


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    study.save(place := tmp_path_factory.mktemp("paper") / "study")
    return place


def test_the_latex_compiles_and_shows_the_users_text(folder, tmp_path):
    command = [program("pdflatex"), "-halt-on-error", folder / "tables.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-600:]
    assert b"Overfull" not in done.stdout
    text = subprocess.check_output([program("pdftotext"), "tables.pdf", "-"], cwd=tmp_path).decode()
    assert "50% $x$" in text
    assert "Code #2" in text


def test_word_has_every_table_and_its_numbers_follow_from_the_predictions(folder):
    tables = [
        [[cell.text for cell in row.cells] for row in table.rows]
        for table in docx.Document(folder / "tables.docx").tables
    ]
    assert len(tables) == (folder / "tables.tex").read_text("utf-8").count(r"\caption")
    lines = pd.read_csv(folder / "predictions.csv")
    ratios = lines["measured"] / lines["Code #2"]
    table = next(table for table in tables if table[0][:3] == ["Method", "Mean", "CoV"])
    shown = {row[0]: row[1:] for row in table}
    assert shown["Code #2"][:2] == [f"{ratios.mean():.3f}", f"{ratios.std() / ratios.mean():.1%}"]
    assert int(shown["linear"][-1]) == (lines["linear"] <= 0).sum() > 0
    assert any(row[0] == ODD for table in tables for row in table)


def test_the_report_has_them_all_and_says_why_a_ratio_lacks_rows(folder, study):
    page = (folder / "report.html").read_text("utf-8")
    for stem in ("each-method", "ratio-inputs-1", "sweeps", "curves", "groups-1"):
        assert f'id="{stem}-figure"' in page
        assert (folder / "figures" / f"{stem}.png").exists()
    assert "Golbraikh" in page
    assert "<b>\\input" not in page
    assert "zero or of the wrong sign" in " ".join(repr(study).split())


def test_at_a_columns_width_no_label_touches_another(study):
    for picture in pictures(study):
        sketch = picture.draw()
        texts = [s for s in sketch.shapes if isinstance(s, Text) and not s.is_upright]
        assert sketch.inches == 3.5
        assert all(text.extent[0] > -1 and text.extent[2] < sketch.width + 1 for text in texts)
        for first, second in combinations(texts, 2):
            (a, b, c, d), (e, f, g, h) = first.extent, second.extent
            assert not (a < g and e < c and b < h and f < d), (picture.stem, first, second)


def test_curves_need_specimens_that_are_followed():
    def found(X):
        return find_histories(unscreened(X, X.iloc[:, 0].rename("y"), None, None).data)

    X = creep().drop(columns=["Lab", "strain"])
    assert found(X).time == "t (d)"
    assert len(set(found(X).specimens)) == 12
    assert found(X.assign(stress=np.arange(len(X)))) is None
    assert found(X[X["t (d)"] < 10]) is None


def test_a_target_with_zeros_gets_differences_in_place_of_ratios():
    study = gaot.compare(*gaot.load_dataset("slump"), "linear", splits=KFold(2), **QUICK)
    titles = [picture.title for picture in pictures(study) if picture.draw()]
    assert "Histograms of measured − predicted" in titles


def test_a_notebook_gets_tables_and_typeset_formulas(study):
    fit = gaot.fit(creep(), "strain", "linear", categorical=["Lab"], loss="squared", n_jobs=1)
    assert "leave out" in " ".join(repr(fit).split())
    for html in (fit._repr_html_(), study._repr_html_()):
        assert "<math" in html
        assert "<table>" in html
        assert "<b>" not in html


def test_a_p_value_stands_beside_the_ratio_that_it_tests():
    """A is the better in every laboratory but the largest, which decides the pooled error."""
    table = pd.DataFrame({"Lab": [*"abcdefghijkl"] * 2 + ["m"] * 30 + [None], "x": range(1, 56)})
    is_large = table["Lab"] == "m"
    table["a"], table["b"] = table.x + np.where(is_large, 0.5, 0.1), table.x + 0.4
    table["b"] -= 0.2 * is_large
    options = {"group": "Lab", "splits": "groups", "inputs": ["a", "b"], "keep_suspects": True}
    # The errors grow with x, so the loss would otherwise be the log one, under which A leads.
    options["loss"] = "squared"
    study = gaot.compare(table, "x", [], forms=["A = a", "B = b"], **options, **QUICK)
    (pair,) = study.differences.itertuples()
    assert pair.difference > 0
    assert pair.ratio == pytest.approx((0.25**13 * 2.5) ** (1 / 14))
    exhibits = {exhibit.stem: exhibit for exhibit in paper_tables(study)}
    assert f"{pair.ratio:.3f}" in exhibits["differences"].table.rows[0]
    assert "1 row with no Lab" in exhibits["group-errors-1"].note


def test_a_table_from_one_split_says_so(tmp_path):
    gaot.compare(creep(), "strain", "linear", splits=2, **QUICK).save(tmp_path / "study")
    assert "linear{,} on the first split alone" in (tmp_path / "study/tables.tex").read_text(
        "utf-8"
    )
