"""The package as users get it: built, installed elsewhere, and run outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from outside import missing, program
from running_app import bring, click, download, running_app, visit

ROOT = Path(__file__).resolve().parents[1]


def run(*command, **settings):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


def pip(*arguments):
    run(sys.executable, "-m", "pip", *arguments, "--no-deps", "--quiet")


def use_the_app(page, url, formula):
    visit(page, url)
    click(page, "Concrete slump")
    page.wait_for_selector(".sheet table")
    # Not a search, which would wait for this copy's kernels to compile.
    bring(page, url, formula)
    click(page, "Use")
    page.wait_for_selector(".mounted svg")
    click(page, "Take away")
    assert download(page, "Download Workbook").read_bytes().startswith(b"PK")
    assert not page.errors


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_from_a_read_only_install_beside_the_formulas_library(source, tmp_path, request):
    if not os.environ.get("GAOT_TEST_INSTALLS"):
        missing("downloads packages; set GAOT_TEST_INSTALLS=1 to run it")
    site, work = tmp_path / "site", tmp_path / "work"
    work.mkdir()
    if source == "wheel":
        pip("wheel", ROOT, "--wheel-dir", tmp_path)
        (package,) = tmp_path.glob("gaot-*.whl")
    else:
        program("git")
        package = f"git+{ROOT.as_uri()}"
    pip("install", "formulas", package, "--target", site)
    installed = set(site.rglob("*"))
    for path in installed:
        path.chmod(path.stat().st_mode & ~0o222)
    settings = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site)}}
    names = ["gaot", "netexport", "gaot_formulas", "gaot_data"]
    code = f"for name in {names}: print(list(__import__(name).__path__)[0])"
    places = run(sys.executable, "-c", code, **settings).splitlines()
    assert places == [str(site / name) for name in names]
    assert (site / "formulas" / "excel").is_dir()
    run(
        sys.executable,
        site / "bin" / "gaot",
        "fit",
        "slump",
        "--method",
        "linear",
        "--out",
        "out",
        **settings,
    )
    written = {path.name for path in (work / "out").iterdir()}
    assert {"formula.json", "formula.tex", "formula.py", "formula.xlsx", "report.html"} <= written
    if source == "wheel":
        start = sys.executable, site / "bin" / "gaot"
        with running_app(work / "kept", start, settings["env"]) as app:
            use_the_app(request.getfixturevalue("page"), app.url, work / "out" / "formula.json")
    # The superuser can write anywhere, so look at what was written.
    assert set(site.rglob("*")) == installed


def test_kernels_run_where_no_cache_can_be_written(monkeypatch):
    from numba.core.dispatcher import Dispatcher

    from gaot_formulas.numerics.jit import kernel

    def refuse(dispatcher):
        raise RuntimeError("cannot cache function: no locator available")

    monkeypatch.setattr(Dispatcher, "enable_caching", refuse)
    assert kernel(lambda x: 2 * x)(21) == 42


def test_help_loads_no_numerical_library():
    heavy = {"numpy", "pandas", "numba", "sympy", "nicegui"}
    code = f"import sys, gaot.cli; print({heavy} & set(sys.modules))"
    assert run(sys.executable, "-c", code).strip() == "set()"
