"""What `.ci/windows` checks. This runs on Linux, and gaot under Wine."""

import csv
import io
import json
import os
import pty
import socket
import subprocess
import threading

import openpyxl
import pytest

from browser import browser, page  # noqa: F401
from running_app import bring, click, download, running_app

PYTHON = ("wine", os.environ["GAOT_WINDOWS_PYTHON"])
GAOT = (*PYTHON, "-m", "gaot")
SECONDS = 900
pytestmark = pytest.mark.filterwarnings("ignore:Print area")


def run(*command, code=0):
    done = subprocess.run(
        command, input="", capture_output=True, encoding="cp1252", errors="replace", timeout=SECONDS
    )
    print(output := done.stdout + done.stderr)
    assert (done.returncode, "Traceback" in output) == (code, False)
    return output


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "Zoë's tests").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def beams(folder):
    cases = [(2 + k % 7, 5 + 3 * (k % 11), 0.1 * (k % 5 - 2)) for k in range(40)]
    rows = [f"{span},{load},{span * load / 4 + noise:.2f}" for span, load, noise in cases]
    (path := folder / "beams.csv").write_text("\n".join(["Span (m),Load (kN),Moment (kNm)", *rows]))
    return path


def fitted_error(results):
    return json.loads((results / "formula.json").read_bytes())["about"]["fitted"]["rmse"]


def test_this_is_windows_without_the_runtime():
    assert "Windows-10" in run(*PYTHON, "-m", "platform")
    code = "import ctypes\ntry: ctypes.WinDLL('msvcp140.dll')\nexcept OSError: print('absent')"
    assert "absent" in run(*PYTHON, "-c", code)


def test_a_fit(folder):
    assert "Slump = " in run(*GAOT, "fit", "slump", "--jobs", "2")
    assert fitted_error(folder / "slump-fit") < 7
    assert openpyxl.load_workbook(folder / "slump-fit" / "formula.xlsx").sheetnames


def test_a_check(folder, beams):
    assert "does not hold" in run(*GAOT, "check", "Moment = Span*Load/8", beams.name, code=3)
    assert (folder / "beams-check" / "report.html").exists()


def test_a_design(folder):
    goal = ("--goal", "Slump=18..22", "--cost", "C=0.11,S=0.06,F=0.04,SP=2.5")
    run(*GAOT, "design", "slump", *goal, "--out", "mixes.csv")
    mix = next(csv.DictReader((folder / "mixes.csv").read_text("utf-8-sig").splitlines()))
    assert 18 <= float(mix["Slump (cm)"]) <= 22


def test_ctrl_c_saves_the_best_formula_so_far(folder):
    """Typed at a console, from which Windows sends it to the fit's helpers too."""
    keyboard, console = pty.openpty()
    command = ["setsid", "--ctty", *GAOT, "fit", "slump", "--effort", "1000", "--jobs", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "cp1252"}
    with subprocess.Popen(command, stdin=console, **pipes) as process:
        (limit := threading.Timer(SECONDS, process.kill)).start()
        try:
            assert any(line.startswith("Evolving") for line in process.stderr)
            os.write(keyboard, b"\x03")
            out, errors = process.communicate(timeout=SECONDS)
        finally:
            limit.cancel()
            process.kill()
    print(out, errors)
    assert (process.returncode, "Traceback" in errors) == (130, False)
    assert "Stopped early" in out
    assert fitted_error(folder / "slump-fit") < 7


def test_from_an_upload_to_a_workbook(page, folder, beams):  # noqa: F811
    with running_app(folder / "kept", GAOT) as app:
        bring(page, app.url, beams)
        page.set_default_timeout(1000 * SECONDS)
        click(page, "Goal")
        click(page, "Moment (kNm)")
        click(page, "Find a formula")
        page.wait_for_selector(".rival")
        click(page, "Take away")
        book = openpyxl.load_workbook(io.BytesIO(download(page, "Download Workbook").read_bytes()))
    assert any("Span" in str(row) for sheet in book for row in sheet.values)
    assert not page.errors


def test_a_star_is_no_wildcard(folder):
    (folder / "beams.xlsx").touch()
    assert "b*x" in run(*GAOT, "parse", "b*x")


def test_a_busy_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "in use" in run(*GAOT, "app", "--no-browser", "--port", port, code=1)


def test_a_file_that_is_open(folder):
    code = "import gaot; held = open('f.json', 'w')\n"
    code += "try: gaot.Formula.parse('y = 2*x').save('f.json')\n"
    code += "except gaot.GaotError as error: print(error)"
    assert "Is it open?" in run(*PYTHON, "-c", code)
    assert [path.name for path in folder.iterdir()] == ["f.json"]


def test_a_closed_pipe_loses_no_result(folder):
    """The pipe is one of Windows, whose error is not that of Linux."""
    code = "import subprocess as s, sys\n"
    code += "fit = s.Popen([sys.executable, '-m', *sys.argv[1:]], stdout=s.PIPE)\n"
    code += "fit.stdout.close(); sys.exit(fit.wait())"
    run(*PYTHON, "-c", code, "gaot", "fit", "slump", "--method", "linear")
    assert fitted_error(folder / "slump-fit") < 8
