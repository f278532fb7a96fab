"""Runs the Python examples of the README and the manual, each page as one program."""

import re
from pathlib import Path

import pandas as pd
import pytest

from gaot import PolynomialRegressor, load_dataset
from gaot.evolution.search import DEFAULT_ROUNDS

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if EXAMPLE.search(page.read_text("utf-8"))
]


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """Holds the files that the pages take the reader to have. Searches are cut short."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gaot.evolution.regressor.DEFAULT_ROUNDS", DEFAULT_ROUNDS / 20)
    monkeypatch.setattr("gaot.runs.store.cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr("gaot.studies.cross_validation._FOLDS", {5000: 3})
    pd.concat(load_dataset("slump"), axis=1).to_csv("mixes.csv", index=False)
    for name in ("slump", "strength"):
        Path(name).mkdir()
        model = PolynomialRegressor(degree=1).fit(*load_dataset(name))
        model.formula_.save(f"{name}/formula.json")


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page):
    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    for example in EXAMPLE.finditer(text):
        # Blank lines in front, so that a traceback gives the line of the page.
        source = "\n" * text.count("\n", 0, example.start(1)) + example[1]
        exec(compile(source, page, "exec"), names)
