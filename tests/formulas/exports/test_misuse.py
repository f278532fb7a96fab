"""Names, places and disks with which an export would not work."""

import subprocess
import sys

import pytest

from export_samples import simple, slump_like, x
from gaot_formulas import GaotError
from gaot_formulas.exports import TARGETS
from gaot_formulas.exports.spreadsheet.pasted import instructions
from gaot_formulas.expression import PI, call


@pytest.mark.parametrize(
    ("target", "refused", "allowed"),
    [
        ("vba", "FC28 fc28 R r1c1 RC Z1S1 Slope Wenn x_in sin", "FC_28 Slump28 fc Fc28d"),
        ("c", "y1 round gamma powf main pi", "FC28 y2 slump"),
        ("javascript", "top set Math", "FC28 round"),
        ("matlab", "sin pi end", "FC28"),
    ],
)
def test_a_name_that_the_target_would_misread_is_refused(target, refused, allowed):
    for name in refused.split():
        with pytest.raises(GaotError, match="cannot name the function") as caught:
            TARGETS[target].render(simple(x), name=name)
        assert caught.value.setting == "name"
    for name in allowed.split():
        assert f"{name}(" in TARGETS[target].render(simple(x), name=name)


def test_a_formula_for_a_table_is_to_be_pasted_in_that_table():
    for options in ({"table": True}, {"cells": {"x": "[Length]"}}):
        assert "column of the table" in instructions(simple(x), **options)[0]
    assert "any free cell" in instructions(slump_like())[0]


def test_italian_excel_has_its_own_names():
    text = simple(call("abs", call("sin", PI * x))).to_excel(locale="it")
    assert "ASS(SEN(PI.GRECO()*A2))" in text


_FULL_DISK = """
import resource, sys
import numpy as np
from gaot_formulas import Formula, GaotError
from gaot_formulas.exports import Validation
from gaot_formulas.exports.spreadsheet import workbook
from gaot_formulas.exports.typeset import word

formula, rows = Formula.parse("2*x"), np.arange(300.0)
for limit in (100, 5_000, 30_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    for write in (formula.to_word, lambda p: formula.to_workbook(p, Validation({"x": rows}, rows))):
        try:
            write("out")
        except GaotError as error:
            print(error)
"""


def test_a_full_disk_gives_one_line_and_leaves_nothing(tmp_path, monkeypatch):
    pytest.importorskip("resource")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-B", "-c", _FULL_DISK]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == ""
    assert [line[:12] for line in done.stdout.splitlines()] == ["Cannot write"] * 6
    assert not list(tmp_path.iterdir())
