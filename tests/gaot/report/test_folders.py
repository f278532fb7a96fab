from pathlib import Path

import pytest

from gaot import GaotError
from gaot.report.folders import choose_folder, whole_folder


def write(folder, files, overwrite=False):
    with whole_folder(folder, overwrite) as scratch:
        for name, text in files.items():
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_text(text)


def contents(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and p.name != ".gaot-files")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_default_names_are_numbered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(choose_folder(None, "my: lab-fit"), {"formula.json": "1"})
    assert choose_folder(None, "my: lab-fit") == Path("my-lab-fit-2")


def test_earlier_results_and_files_are_refused_at_the_start(tmp_path):
    (tmp_path / "formula.json").write_text("mine")
    with pytest.raises(GaotError, match="earlier results"):
        choose_folder(tmp_path, "")
    with pytest.raises(GaotError, match="is a file"):
        choose_folder(tmp_path / "formula.json" / "inside", "")


def test_overwriting_removes_stale_results_and_nothing_else(tmp_path):
    folder = tmp_path / "out"
    write(folder, {"formula.json": "old", "sizes/7.json": "old"})
    (folder / "sizes" / "notes.txt").write_text("mine")
    (tmp_path / "outside.txt").write_text("mine")
    with (folder / ".gaot-files").open("a") as listed:
        listed.write("\n../outside.txt")
    write(folder, {"formula.json": "new"}, overwrite=True)
    assert contents(tmp_path) == {
        "out/formula.json": "new",
        "out/sizes/notes.txt": "mine",
        "outside.txt": "mine",
    }


def test_an_interrupted_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), whole_folder(tmp_path / "out") as scratch:
        (scratch / "formula.json").write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_users_file_in_the_way_costs_neither_it_nor_the_results(tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "residuals.png").write_text("mine")
    with pytest.raises(GaotError, match="results-2"):
        write(tmp_path, {"figures/residuals.png": "new"})
    assert contents(tmp_path) == {
        "figures/residuals.png": "mine",
        "results-2/figures/residuals.png": "new",
    }


def test_results_that_appear_during_the_work_cost_neither(tmp_path):
    from gaot import Formula
    from gaot.report.results import write_results

    folder = choose_folder(tmp_path / "out", "")
    write(folder, {"formula.json": "another run's"})
    with pytest.raises(GaotError, match="results-2"):
        write_results(folder, Formula.parse("y = 2*x"))
    assert (folder / "formula.json").read_text() == "another run's"
    assert str(Formula.load(folder / "results-2" / "formula.json")) == "y = 2*x"


def test_a_workbook_held_open_leaves_the_earlier_results_whole(tmp_path, monkeypatch):
    earlier = {"formula.json": "old", "formula.xlsx": "old"}
    write(tmp_path, earlier)
    rename = Path.rename

    def as_on_windows(source, target):
        if source == tmp_path / "formula.xlsx":
            raise PermissionError(13, "Permission denied", str(source))
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", as_on_windows)
    with pytest.raises(GaotError, match="Is it open"):
        write(tmp_path, dict.fromkeys(earlier, "new"), overwrite=True)
    assert contents(tmp_path) == earlier | {f"results-2/{name}": "new" for name in earlier}
