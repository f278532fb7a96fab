import os
from types import SimpleNamespace


def test_an_equation_is_no_pattern_of_file_names_on_windows(gaot, tmp_path, monkeypatch):
    (tmp_path / "beams.xlsx").touch()
    monkeypatch.setattr("typer.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    out, error = gaot("parse b*x")
    assert "b*x" in out
    assert not error
