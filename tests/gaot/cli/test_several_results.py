"""predict and export, for a folder of several results and for several formulas."""

import io
import json
import runpy
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from gaot import load_dataset
from gaot.cli import app
from gaot_formulas import Band, Formula, GaotError
from gaot_formulas.exports import TARGETS
from gaot_formulas.sources import READY, write_index
from outside import program

RECORD = {"data": "log.xlsx", "fitted": {"rows": 40, "rmse": 21.0}}
RECORD["held_out"] = {"rows": 10, "rmse": 31.2345, "mae": 25.0, "r2": 0.714}
SLUMP = Formula.parse("Slump = max(0, 2*Water - 230.123)", units={"Slump": "mm", "Water": "kg"})
SLUMP = replace(SLUMP, band=Band(0.9, 45), about=RECORD)
STRENGTH = Formula.parse("fc = min(90, 0.02*Cement/water)", units={"fc": "MPa", "water": "t"})
# At Water = 200 kg and Cement = 300.
EXPECTED = [169.877, 30]


@pytest.fixture
def gaot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, formula in (("Slump", SLUMP), ("fc", STRENGTH)):
        (tmp_path / "both" / name).mkdir(parents=True)
        formula.save(f"both/{name}/formula.json")
    write_index(tmp_path / "both", ["Slump", "fc"])
    (tmp_path / "new.csv").write_text("Mix,Zement,Water,Slump\nA1,300,200,170\nA2,,210,180\n")
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.mark.parametrize("formulas", ["both", "both/Slump both/fc/formula.json"])
def test_predict_gives_each_result_where_it_has_its_inputs(gaot, formulas):
    result = gaot(f"predict {formulas} new.csv --symbol Zement=Cement")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert table["Mix"].tolist() == ["A1", "A2"]
    values = table[["Predicted Slump (mm)", "Predicted fc (MPa)", "Upper 90% Slump (mm)"]]
    np.testing.assert_allclose(values, [[*EXPECTED, 214.877], [189.877, np.nan, 234.877]])
    assert table["Note on fc"][1] == "Zement is missing"
    lines = gaot(f"predict {formulas} Cement=300 water=200").stdout.splitlines()
    assert lines == ["Slump = 170 mm", "  90% band: 125 to 215 mm", "fc = 30 MPa"]


def test_a_saved_table_shows_few_digits_and_holds_all(gaot):
    gaot("predict both/Slump both/Slump new.csv --out out.xlsx")
    head, first, _ = openpyxl.load_workbook("out.xlsx").active
    assert len({cell.value for cell in head}) == 12
    assert [(first[k].value, first[k].number_format) for k in (4, 8)] == [(169.877, "0")] * 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict both new.csv", "needs a column 'Cement'.*--symbol Zement=Cement"),
        ("predict both new.csv --symbol Zement=Sand", "has no 'Sand'"),
        ("predict both new.csv --symbol Zement=Cement --symbol Mix=Cement", "cannot both be"),
        ("predict both Water=200", "also needs Cement="),
        ("predict both gone new.csv", "'gone' is not a formula"),
        ("export both --to excel --form steps", "takes one result"),
        ("export both --to workbook --data new.csv --target Slump", "--symbol Slump=Slump"),
        ("export both --to text --out both/fc/formula.json --overwrite", "being read"),
    ],
)
def test_mistakes_are_named(gaot, line, message):
    with pytest.raises(GaotError, match=message):
        gaot(line)


@pytest.mark.filterwarnings("ignore:Print area cannot be set")
@pytest.mark.parametrize("target", TARGETS)
def test_every_export_holds_every_result(gaot, tmp_path, target):
    path = tmp_path / f"all{TARGETS[target].suffix}"
    gaot(f"export both --to {target} --out {path.name}")
    content = path.read_bytes()
    if not TARGETS[target].is_text:
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    assert b"230.123" in content and b"MPa" in content if target != "excel" else b"\t" in content


def test_pasted_formulas_read_the_same_cells(gaot):
    first, second = gaot("export both --to excel --cells B5:C5").stdout.split("\t")
    assert "2*B5-230.123" in first and "20*C5/B5" in second


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_python_has_a_function_for_each_result(gaot):
    gaot("export both --to python --out both.py")
    module = runpy.run_path("both.py")
    values = [module[f"predict_{name}"](200, 300) for name in ("Slump", "fc")]
    assert values == pytest.approx(EXPECTED)
    assert module["predict_Slump_interval"](200, 300)[1] == pytest.approx(214.877)


def test_javascript_too(gaot):
    gaot("export both --to js --out both.js")
    calls = "[m.predict_Slump(200, 300), m.predict_fc(200, 300)]"
    code = f"const m = require('./both.js'); console.log({calls})"
    assert json.loads(output_of(program("node"), "-e", code)) == pytest.approx(EXPECTED)


def test_c_too(gaot, tmp_path):
    source = gaot("export both both/fc --to c").stdout + "#include <stdio.h>\nint main(void) {"
    source += 'printf("[%g,%g]", predict_Slump(200, 300), predict_fc(200, 300));}'
    (tmp_path / "both.c").write_text(source, encoding="utf-8")
    output_of(program("cc"), "both.c", "-o", "run", "-lm")
    assert json.loads(output_of("./run")) == pytest.approx(EXPECTED)


def test_matlab_gives_structures(gaot):
    gaot("export both --to matlab --out mix.m")
    code = "[r, low] = mix(200, 300); printf('[%g,%g,%g]', r.Slump, r.fc, low.Slump)"
    values = json.loads(output_of(program("octave-cli"), "--eval", code))
    assert values == pytest.approx([*EXPECTED, 124.877])


@pytest.mark.filterwarnings("ignore:Print area cannot be set")
def test_a_workbook_compares_the_results_that_a_table_has(gaot):
    out = gaot("export both --to workbook --data new.csv --symbol Zement=Cement").stdout
    assert "No column holds fc" in out
    book = openpyxl.load_workbook("both/formula.xlsx", data_only=True)
    assert book.sheetnames == ["Calculator", "Batch", "Validation Slump", "About"]
    assert list(book["Validation Slump"].values)[-1][:3] == (3, "Measured", "A2")


def test_word_states_the_data_the_tests_and_the_error(gaot):
    from docx import Document

    SLUMP.convert({"Slump": "in"}).save("inches.json")
    gaot("export inches.json both/fc --to word")
    text = "\n".join(paragraph.text for paragraph in Document("formulas.docx").paragraphs)
    assert "Data: 50 tests in log.xlsx, of which 10 were held out." in text
    assert "10 tests held out from the fit, the root mean square error is 31.2 mm" in text
    assert "no record of the tests" in text


@pytest.mark.parametrize("name", READY)
def test_a_ready_formula_predicts_its_table(gaot, name):
    table = pd.read_csv(io.StringIO(gaot(f"predict {name} {name}").stdout))
    predicted, measured = table.filter(like="Predicted").iloc[:, 0], load_dataset(name)[1]
    assert np.mean((predicted - measured) ** 2) < 0.6 * measured.var()
