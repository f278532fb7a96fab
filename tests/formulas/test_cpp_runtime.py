"""With a stand-in for Windows' loader. `.ci/windows` tries the real libraries."""

from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import pytest
import sklearn

import gaot_formulas

OWN = "msvcp140.dll"
BUNDLED = str(Path(sklearn.__file__).parent / ".libs" / OWN)


@pytest.mark.parametrize("present", [[OWN, BUNDLED], [BUNDLED], []])
def test_importing_the_package_loads_the_first_copy_that_there_is(monkeypatch, present):
    loaded = []

    def load(library):
        if library not in present:
            raise FileNotFoundError(library)
        loaded.append(library)

    monkeypatch.setattr("gaot_formulas.cpp_runtime.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("ctypes.WinDLL", load, raising=False)
    run_path(gaot_formulas.__file__)
    assert loaded == present[:1]
