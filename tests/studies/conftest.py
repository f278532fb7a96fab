import shlex
import sys

import pytest

from gaot.cli import main
from gaot.studies import cross_validation


@pytest.fixture(scope="module")
def few_folds():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cross_validation, "_FOLDS", {5000: 4})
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
