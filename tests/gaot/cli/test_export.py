import subprocess
import sys

import numpy as np
import openpyxl
import pytest
from typer.testing import CliRunner

from export_samples import simple, slump_like, x, y
from gaot.cli import app
from gaot.verify import jobs, verify
from gaot_formulas import GaotError
from gaot_formulas.exports import TARGETS
from gaot_formulas.exports.code import python
from gaot_formulas.expression import call


@pytest.fixture
def gaot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    slump_like().save("f.json")
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.mark.parametrize("name", TARGETS)
def test_each_target_is_written_and_never_replaced_silently(name, gaot, tmp_path):
    path = tmp_path / f"mix{TARGETS[name].suffix}"
    path.write_text("earlier")
    with pytest.raises(GaotError, match="exists already"):
        gaot(f"export f.json --to {name} --out {path.name}")
    assert path.read_text() == "earlier"
    gaot(f"export f.json --to {name} --out {path.name} --overwrite")
    assert (b"0.00042" if TARGETS[name].is_text else b"PK") in path.read_bytes()
    assert name in gaot("export --help").stdout


def test_only_the_formula_goes_to_standard_output(gaot):
    result = gaot("export f.json --to excel --cells B3:F3 --locale fr --form let")
    assert result.stdout == slump_like().to_excel("B3:F3", locale="fr", form="let") + "\n"
    assert "1 if Cement type is" in result.stderr


def test_a_matlab_function_takes_the_name_of_its_file(gaot, tmp_path):
    gaot("export f.json --to octave --out mix.m")
    assert "] = mix(C, F, W, II, III)" in (tmp_path / "mix.m").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore:Print area cannot be set")
def test_a_workbook_with_measurements_in_other_units(gaot, tmp_path):
    lines = ["Water,Cement,Cement type,Result (mm)", "200,250,CEM I,150", "210,300,CEM I,120"]
    (tmp_path / "lab.csv").write_text("\n".join(lines))
    gaot("export f.json --to workbook --data lab.csv --target Result")
    rows = list(openpyxl.load_workbook("f.xlsx", data_only=True)["Validation"].values)[-2:]
    expected = slump_like().predict([[250, 0, 200, 0, 0], [300, 0, 210, 0, 0]])
    np.testing.assert_allclose([row[6:8] for row in rows], np.c_[[15, 12], expected])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--to fortran", "There is no export 'fortran'"),
        ("--to c --locale de", "--locale is for --to excel"),
        ("--to word --out f.pdf", r"must end in \.docx"),
        ("--to text --out f.json --overwrite", "being read"),
        ("--to workbook --sheet 2", "need --data"),
        ("--to c --out none/f.c", "Cannot write"),
    ],
)
def test_mistakes_are_named(options, message, gaot):
    with pytest.raises(GaotError, match=message):
        gaot(f"export f.json {options}")


def test_export_loads_no_heavy_library(gaot):
    code = (
        "import sys; from gaot.cli import app\n"
        "for to in 'excel', 'workbook', 'latex':\n"
        "    app(['export', 'f.json', '--to', to], standalone_mode=False)\n"
        "assert not {'numba', 'sklearn', 'pandas', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_verify_says_what_it_could_not_run(gaot, monkeypatch):
    monkeypatch.setattr(jobs.shutil, "which", lambda name: None)
    result = gaot("verify f.json --points 20")
    assert result.exit_code == 0
    assert "4 of 11 exports agree to 1e-9." in result.stdout
    assert "not run: node is not installed" in result.stdout
    assert "Could not be run: excel, workbook, vba, matlab, c, javascript, latex." in result.stdout
    assert gaot("verify f.json --to c").exit_code == 1


@pytest.mark.parametrize(
    ("right", "wrong", "outcome"),
    [
        ("0.00042", "0.00042000001", "differs"),
        ("+ 2.5", "+ 2.6", "differs"),
        ("def ", "df ", "failed"),
    ],
)
def test_verify_finds_a_wrong_export(right, wrong, outcome, gaot, monkeypatch):
    source = slump_like().to_python().replace(right, wrong)
    monkeypatch.setattr(python, "render", lambda formula: source)
    result = gaot("verify f.json --to python,text")
    assert result.exit_code == 1
    assert outcome in result.stdout and "Do not use: python." in result.stdout


def test_verify_needs_a_value_somewhere():
    with pytest.raises(GaotError, match="no value at any point"):
        verify(simple(call("log", -x - y)))


def test_a_program_that_hangs_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "_TIMEOUT_SECONDS", 0.1)
    with pytest.raises(jobs.RunFailed, match="did not end"):
        jobs.run([sys.executable, "-c", "import time; time.sleep(60)"], tmp_path)
