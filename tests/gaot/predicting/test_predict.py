import csv
import datetime
import io
import os
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from gaot.cli import app
from gaot.tables.writing import text_blocks, write_table, write_text_rows
from gaot_formulas import Band, Category, Formula, GaotError, Variable
from gaot_formulas.expression import Number, Symbol

C, W = Symbol("C"), Symbol("W")
INPUTS = (
    Variable("Cement", "C", "kg/m³", 100, 400),
    Variable("Water", "W", "kg/m³", 150, 250),
    Variable("Slag", "S", "kg/m³", 0, 100),
)
SLUMP = Variable("Slump", "Slump", "cm")
FORMULA = Formula(INPUTS, SLUMP, 25 * W / C, band=Band(0.9, 2.0))
NEW = ["Predicted Slump (cm)", "Lower 90% (cm)", "Upper 90% (cm)", "Prediction note"]


@pytest.fixture
def predict(tmp_path):
    def run(*arguments, formula=FORMULA):
        formula.save(tmp_path / "formula.json")
        command = ["predict", str(tmp_path / "formula.json"), *map(str, arguments)]
        return CliRunner().invoke(app, command, catch_exceptions=False)

    return run


def rows_of(result, delimiter=","):
    return list(csv.reader(io.StringIO(result.stdout), delimiter=delimiter))


def test_every_row_and_column_is_kept_with_a_result_or_a_reason(predict, saved):
    text = (
        "ID,water,CEMENT,Remark\n007,200,250.0,n/a\n8,,250,a\n9,<5,250,\n10,300,250,\n11,200,0,\n"
    )
    result = predict(saved(text))
    rows = rows_of(result)
    assert [row[:4] for row in rows] == list(csv.reader(io.StringIO(text)))
    assert [row[4:7] for row in rows] == [
        NEW[:3],
        ["20", "18", "22"],
        ["", "", ""],
        ["", "", ""],
        ["30", "28", "32"],
        ["", "", ""],
    ]
    assert [row[7].split(";")[0] for row in rows[1:]] == [
        "",
        "water is missing",
        "water '<5' is not a number",
        "Water is outside the valid range (150 to 250 kg/m³)",
        "The formula has no value at these inputs",
    ]
    assert "Predicted 2 of 5 rows" in result.stderr


def test_layout_and_spelling_are_kept(predict, saved):
    text = (
        'Trial\nCement;Water;Note\nkg/m3;kg/m3;\n250;202,5;"two\nlines"\n\n125;200;\nTotal;402,5;\n'
    )
    rows = rows_of(predict(saved(text)), ";")
    assert [row[0] for row in rows] == ["Trial", "Cement", "kg/m3", "250", "", "125", "Total"]
    assert [row[3] for row in rows] == ["", NEW[0], "", "20,25", "", "40", ""]
    assert rows[3][2] == "two\nlines"
    assert rows[-1][-1].startswith("No result")


def test_a_row_whose_only_input_is_missing_gets_its_reason(predict, saved):
    formula = Formula(INPUTS, SLUMP, W)
    rows = rows_of(predict(saved("Water\n200\nn/a\n210\n"), formula=formula))
    assert [row[1] for row in rows[1:]] == ["200", "", "210"]
    assert rows[2][2].startswith("No result")


def test_other_units_are_converted(predict, saved):
    result = predict(saved("Cement (kg/m3),Water (lb/yd3)\n250,337.11\n"))
    assert float(rows_of(result)[1][2]) == pytest.approx(20, rel=1e-5)
    assert "Converted Water (lb/yd3) from lb/yd3 to kg/m³" in result.stderr
    with pytest.raises(GaotError, match="is in %, but the formula takes kg/m³"):
        predict(saved("Cement,Water (%)\n250,8\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Cement,Watr\n250,200\n", "needs a column 'Water'. Did you mean 'Watr'"),
        ("Cement,Water,Water\n250,200,210\n", "'Water #1' or 'Water #2'"),
        ("Cement;Water\n1.040;200\n", "--decimal"),
        ("250,200\n", "no header.*Cement, Water, Slag"),
    ],
)
def test_tables_that_do_not_fit(predict, saved, text, message):
    with pytest.raises(GaotError, match=message):
        predict(saved(text))


def test_no_header_and_bundled_and_constant(predict, saved):
    assert rows_of(predict(saved("250,200,0\n")))[1][3] == "20"
    assert len(rows_of(predict("slump"))) == 104
    constant = Formula(INPUTS, SLUMP, Number(7.0))
    assert [row[2] for row in rows_of(predict(saved("a,b\n1,2\n3,4\n"), formula=constant))] == [
        NEW[0],
        "7",
        "7",
    ]


def test_labels(predict, saved):
    category = Category("Stone", "round", ("crushed", "round"))
    formula = Formula((Variable("Stone = round", "R", category=category),), SLUMP, Symbol("R") + 1)
    rows = rows_of(predict(saved("n,stone\n1,Round\n2,crushed\n3,foam\n4,\n"), formula=formula))
    assert [row[2:] for row in rows[1:]] == [
        ["2", ""],
        ["1", ""],
        ["", "stone 'foam' is not one of 'crushed', 'round'"],
        ["", "stone is missing"],
    ]
    assert predict("stone=round", formula=formula).stdout == "Slump = 2 cm\n"


def test_typed_values(predict):
    assert predict("c=250", "water=200").stdout == "Slump = 20.0 cm\n90% band: 18.0 to 22.0 cm\n"
    assert "Warning: Water is outside" in predict("C=250", "W=300,5").stdout
    assert "Slump = 20.0 cm" in predict("C=0.25 t/m3", "W=200").stdout
    for arguments, message in [
        (["C=250"], r"also needs W=... \(Water, kg/m³\)"),
        (["C=250", "W=much"], "not a number"),
        (["C=1,040", "W=200"], "could be 1040 or 1.04"),
        (["C=250", "cement=260"], "twice"),
        (["C=0", "W=200"], "no value"),
    ]:
        with pytest.raises(GaotError, match=message):
            predict(*arguments)


def test_a_unit_that_the_formula_lacks_is_never_passed_over(predict, saved):
    formula = Formula((Variable("Water", "W"),), SLUMP, W)
    with pytest.raises(GaotError, match="does not know the unit of Water"):
        predict("W=337 lb/yd3", formula=formula)
    assert "no unit for it" in predict(saved("Water (lb/yd3)\n337\n"), formula=formula).stderr


def test_nothing_is_overwritten_unasked(predict, saved):
    table, earlier = saved("Cement,Water\n250,200\n"), saved("earlier", "out.csv")
    with pytest.raises(GaotError, match="exists already"):
        predict(table, "--out", earlier)
    with pytest.raises(GaotError, match="is being read"):
        predict(table, "--out", table, "--overwrite")
    assert earlier.read_text() == "earlier"
    predict(table, "--out", earlier, "--overwrite")
    assert pd.read_csv(earlier)[NEW[0]].tolist() == [20]
    assert rows_of(predict(earlier))[0][6] == "Predicted Slump 2 (cm)"


def test_interrupted_write_leaves_the_earlier_file(saved):
    def rows():
        yield from [["a"]] * 5000
        raise KeyboardInterrupt

    earlier = saved("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_text_rows(rows(), earlier, ",")
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]


def test_text_stays_text(predict, saved, tmp_path):
    texts = ["=1+1", "@SUM(A1)", "-2+3", "{=1}", "http://example.org", "<r>x</r>"]
    lines = (f"{text},00{k},250,200,-1.5" for k, text in enumerate(texts))
    table = saved("\n".join(["=A1,ID,Cement,Water,T", *lines]))
    rows = rows_of(predict(table))
    assert [row[0] for row in rows] == ["'=A1", "'=1+1", "'@SUM(A1)", "'-2+3", *texts[3:]]
    assert rows[1][4] == "-1.5"
    predict(table, "--out", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(c.value, c.data_type) for c in sheet["A"]] == [(t, "s") for t in ["=A1", *texts]]
    assert [cell.value for cell in sheet[2]][1:6] == ["000", 250, 200, -1.5, 20]


def test_error_cell_is_missing_and_kept(predict, tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["Cement", "Water"], [250, "#DIV/0!"], [250, 200]):
        workbook.active.append(row)
    workbook.save(tmp_path / "in.xlsx")
    row = rows_of(predict(tmp_path / "in.xlsx"))[1]
    assert (row[1], row[-1]) == ("#DIV/0!", "Water is missing")


def test_workbook_keeps_its_types(predict, tmp_path):
    row = [datetime.datetime(2024, 3, 1), True, "=1+1", 250, 200]
    frame = pd.DataFrame([row], columns=["Date", "Cured", "Remark", "Cement", "Water"])
    write_table(frame.astype(object), tmp_path / "in.xlsx")
    predict(tmp_path / "in.xlsx", "--out", tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [cell.value for cell in cells][:6] == [*row, 20]
    assert rows_of(predict(tmp_path / "in.xlsx"))[1][:4] == ["2024-03-01", "TRUE", "'=1+1", "250"]


@given(
    st.lists(st.text('=+-@1a.,;" \t\r\n', max_size=5), min_size=2, max_size=3),
    st.sampled_from(",;\t"),
)
def test_no_written_cell_is_a_formula(cells, delimiter):
    text = "".join(text_blocks([cells], delimiter))
    (row,) = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    assert len(row) == len(cells)
    for cell in (cell.strip() for cell in row):
        assert not cell.startswith(("=", "@"))
        assert not cell.startswith(("+", "-")) or set(cell.lstrip("+-")) <= set("1., ")


def test_predict_loads_no_compiler_and_prints_in_any_code_page(tmp_path, saved):
    FORMULA.save(tmp_path / "formula.json")
    command = [sys.executable, "-X", "importtime", "-m", "gaot", "predict", "formula.json"]
    command += [saved("Cement,Water\n250,200\n", "μ.csv"), "--out", "out.csv"]
    windows = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    run = subprocess.run(command, cwd=tmp_path, env=windows, capture_output=True, check=True)
    log = run.stderr.decode("cp1252").replace("\r", "")
    assert " pandas\n" in log
    assert not any(f" {name}\n" in log for name in ("numba", "sklearn", "sympy", "pint"))
