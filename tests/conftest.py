import os
import shlex
import sys

import pytest
from hypothesis import HealthCheck, settings

from gaot.cli import main

pytest_plugins = ["browser"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Tests run side by side, so BLAS threads would only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def saved(tmp_path):
    """Saves a text as a file and gives its path."""

    def save(text, name="table.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


@pytest.fixture(scope="module")
def few_folds():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gaot.studies.cross_validation._FOLDS", {5000: 4})
        yield


@pytest.fixture
def gaot(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and gives its output and its error message or code."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        monkeypatch.setattr(sys, "argv", ["gaot", *shlex.split(command)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return capsys.readouterr().out, stopped.value.code

    return run
