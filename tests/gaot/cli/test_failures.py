"""Whatever the system refuses, each command ends with one line."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gaot import Formula, load_dataset
from gaot.cli import COMMANDS
from gaot_formulas.errors import Answer, Question

LINES = {
    "fit": "slump --method linear --jobs 1",
    "compare": "slump --methods linear --splits 2 --jobs 1 --no-cache",
    "describe": "slump",
    "reproduce": "creep slump --quick --jobs 1 --no-cache",
    "import": "published-slump",
    "predict": "f.json slump",
    "export": "f.json --to c",
    "verify": "f.json --to python",
    "design": "f.json --goal Slump=18..22 --anywhere",
    "convert": "f.json --to us",
    "parse": "y=2*x",
    "take": "earlier linear",
    "check": "f.json slump",
    "safety": "fc.json strength",
}


@pytest.fixture
def formula(tmp_path):
    X, y = load_dataset("slump")
    Formula.parse("0.2*W - 21", X, output=y).save(tmp_path / "f.json")
    X, y = load_dataset("strength")
    Formula.parse("20*C/W", X, output=y).save(tmp_path / "fc.json")


def raising(error):
    def fail(*arguments, **keywords):
        raise error

    return fail


@pytest.mark.parametrize("command", [command for command in COMMANDS if command != "app"])
def test_output_that_cannot_be_written(gaot, formula, monkeypatch, command):
    if command == "take":
        assert not gaot(f"fit {LINES['fit']} --out earlier")[1]
    monkeypatch.setattr("typer.echo", raising(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))))
    _, error = gaot(f"{command} {LINES[command]}")
    assert "space" in error
    assert "\n" not in error


@pytest.mark.parametrize(
    ("command", "code", "result"),
    [
        (f"fit {LINES['fit']}", 0, "slump-fit/formula.json"),
        ("check Slump=Water slump", 3, "slump-check/report.html"),
        ("predict f.json slump", 0, ""),
        ("--help", 0, ""),
    ],
)
@pytest.mark.parametrize("closed", [["stdout"], ["stdout", "stderr"]])
def test_a_closed_pipe_is_no_error_and_loses_nothing(
    formula, tmp_path, command, code, result, closed
):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stderr": subprocess.PIPE} | dict.fromkeys(closed, writer)
    line = [sys.executable, "-m", "gaot", *command.split()]
    done = subprocess.run(line, cwd=tmp_path, **streams)
    os.close(writer)
    assert done.returncode == code
    assert b"Error" not in (done.stderr or b"")
    assert (tmp_path / result).exists()


def test_another_broken_pipe_is_an_error(gaot, monkeypatch):
    monkeypatch.setattr("gaot.api.fit", raising(OSError(errno.EPIPE, "Broken pipe")))
    assert "another process" in gaot(f"fit {LINES['fit']}")[1]


def test_an_os_error_inside_a_librarys_error(gaot, formula, monkeypatch):
    monkeypatch.setattr("typer.echo", raising(RuntimeError(OSError(errno.EIO, "Bad disk", "a"))))
    assert gaot("export f.json --to c")[1] == "Error: Bad disk: a."


def test_a_fault_of_the_program_keeps_its_traceback(gaot, formula, monkeypatch):
    monkeypatch.setattr("typer.echo", raising(KeyError("x")))
    with pytest.raises(KeyError):
        gaot("export f.json --to c")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_python_adds_nothing_on_its_way_out(formula, tmp_path):
    command = [sys.executable, "-m", "gaot", "export", "f.json", "--to", "c"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "Error: No space left on device.\n")


def test_a_question_is_asked_with_answers_to_paste(gaot, monkeypatch, tmp_path):
    def ask(*arguments):
        answers = [Answer(f"it is {name}", name, ["Fly ash"]) for name in ("zero", "unknown")]
        raise Question("What is a blank in Fly ash?", "Fly ash", answers)

    monkeypatch.setattr("gaot.tables.selecting.measurements.load_each_target", ask)
    assert gaot("fit slump")[1] == (
        'Error: What is a blank in Fly ash? If it is zero, add --zero "Fly ash". '
        'If it is unknown, add --unknown "Fly ash".'
    )
    assert not list(tmp_path.iterdir())
