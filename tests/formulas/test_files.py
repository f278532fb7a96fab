from pathlib import Path

import pytest

from gaot_formulas import GaotError
from gaot_formulas.files import write_text


def refuse(*arguments, **keywords):
    raise PermissionError(13, "Access is denied")


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    (path := tmp_path / "mixes.csv").write_text("old")
    return path


def test_a_refused_rename_is_tried_again(file, monkeypatch):
    turns = iter([refuse, refuse, Path.replace])
    monkeypatch.setattr(Path, "replace", lambda *paths: next(turns)(*paths))
    write_text(file, "new")
    assert [path.read_text() for path in file.parent.iterdir()] == ["new"]


def test_a_file_that_stays_open_is_kept_and_named(file, monkeypatch):
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(GaotError, match=r"mixes.csv: Access is denied. Is it open\?"):
        write_text(file, "new")
    assert [path.read_text() for path in file.parent.iterdir()] == ["old"]


def test_a_scratch_file_that_cannot_be_removed_does_not_hide_the_reason(file, monkeypatch):
    monkeypatch.setattr(Path, "replace", refuse)
    monkeypatch.setattr(Path, "unlink", refuse)
    with pytest.raises(GaotError, match="Is it open"):
        write_text(file, "new")


def test_a_folder_that_cannot_be_written_is_not_said_to_be_open(file, monkeypatch):
    monkeypatch.setattr(Path, "write_text", refuse)
    with pytest.raises(GaotError, match=r"Access is denied\.$"):
        write_text(file, "new")
