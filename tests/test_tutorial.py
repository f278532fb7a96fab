"""Runs the tutorial's commands as they are printed."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from gaot import Formula, load_dataset, read_table

DOCS = Path(__file__).resolve().parents[1] / "docs"


def test_the_tutorial_leads_from_the_spreadsheet_to_a_mix(gaot):
    shutil.copy(DOCS / "slump-tests.xlsx", ".")
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / "tutorial.md").read_text("utf-8"), re.DOTALL)
    commands = [line.removeprefix("gaot ") for block in blocks for line in block.splitlines()]
    assert {"fit", "predict", "verify", "export", "design"} <= {c.split()[0] for c in commands}
    for command in commands:
        assert not gaot(command)[1], command

    slump, strength = (Formula.load(f"{name}/formula.json") for name in ("slump", "strength"))
    assert slump.trends == {"W": 1, "SP": 1}
    assert slump.about["cross_validation"]["rmse"] < 6.5
    mixes = read_table("mixes.xlsx")
    assert len(mixes) == 3
    assert pd.Series(slump.predict(mixes)).between(18, 22).all()
    assert (strength.predict(mixes) >= 40).all()


def test_the_spreadsheet_holds_the_bundled_measurements():
    table, (X, y) = read_table(DOCS / "slump-tests.xlsx"), load_dataset("slump")
    np.testing.assert_array_equal(table.iloc[:, 1:9], np.column_stack([X, y]))
