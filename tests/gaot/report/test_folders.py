import os
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import pytest

from gaot import GaotError
from gaot.report.folders import check_file, choose_folder, whole_folder


def write(folder, files, overwrite=False, command="fit"):
    with whole_folder(folder, overwrite, command) as scratch:
        for name, text in files.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_text(text)


def contents(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and p.name != ".gaot-files")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_default_names_are_numbered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(choose_folder(None, "my: lab-fit"), {"formula.json": "1"})
    assert choose_folder(None, "my: lab-fit") == Path("my-lab-fit-2")


def test_earlier_results_and_files_are_refused_at_the_start(tmp_path):
    write(tmp_path, {"formula.json": "old"})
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
        listed.write(f"\n../outside.txt\n{tmp_path / 'outside.txt'}")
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
    rename = Path.replace

    def as_on_windows(source, target):
        if source == tmp_path / "formula.xlsx":
            raise PermissionError(13, "Permission denied", str(source))
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(GaotError, match="Is it open"):
        write(tmp_path, dict.fromkeys(earlier, "new"), overwrite=True)
    assert contents(tmp_path) == earlier | {f"results-2/{name}": "new" for name in earlier}


@pytest.mark.parametrize("name", ["report.html", "statistics.csv", "figures/scatter.png"])
def test_overwrite_never_replaces_a_file_that_is_not_on_record(tmp_path, name):
    write(tmp_path, {"summary.csv": "old"})
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(GaotError, match="not written by gaot"):
        write(tmp_path, {name: "new"}, overwrite=True)
    assert contents(tmp_path) == {"summary.csv": "old", name: "mine", f"results-2/{name}": "new"}


def test_describe_spares_the_measurements_and_the_users_report(gaot):
    mine = {"statistics.csv": "x,Strength\n1,2\n5,3\n3,5\n2,4\n9,8\n7,7\n", "report.html": "mine"}
    for name, text in mine.items():
        Path(name).write_text(text)
    _, error = gaot("describe statistics.csv --target Strength --out . --overwrite")
    assert "report.html was not written by gaot" in error
    assert contents(Path()) == mine


@pytest.mark.parametrize("name", ["formula.json", "Slump/formula.json"])
def test_one_commands_overwrite_spares_anothers_formula(tmp_path, name):
    write(tmp_path, {name: "fitted", "report.html": "old"})
    with pytest.raises(GaotError, match="formula from `gaot fit`"):
        choose_folder(tmp_path, "", True, "compare")
    with pytest.raises(GaotError, match="formula from `gaot fit`"):
        write(tmp_path, {name: "parsed"}, True, "parse")
    assert (tmp_path / name).read_text() == "fitted"


def test_a_record_of_names_alone_allows_a_new_fit_but_no_loss_of_the_formula(tmp_path):
    (tmp_path / "formula.json").write_text("old")
    (tmp_path / ".gaot-files").write_text("formula.json")
    with pytest.raises(GaotError, match="is kept"):
        write(tmp_path, {"statistics.csv": "new"}, True, "describe")
    write(tmp_path, {"formula.json": "new"}, True)
    assert contents(tmp_path) == {"formula.json": "new", "results-2/statistics.csv": "new"}


@pytest.mark.parametrize("source", ["scores.csv", "formula.json", "."])
def test_what_is_being_read_is_never_replaced(tmp_path, source):
    write(tmp_path, {"formula.json": "old", "scores.csv": "old"})
    assert choose_folder(tmp_path, "", True, "fit", ["slump", "a*x" * 200, None]) == tmp_path
    with pytest.raises(GaotError, match="being read"):
        choose_folder(tmp_path, "", True, "fit", [tmp_path / source])


def test_a_result_that_the_user_has_worked_in_is_kept(tmp_path):
    write(tmp_path, dict.fromkeys(["formula.xlsx", "formula.py", "a/b/stale.csv", "c.csv"], "old"))
    for name in ("formula.xlsx", "c.csv"):
        (tmp_path / name).write_text("my mixes")
    write(tmp_path, {"formula.xlsx": "new", "formula.py": "new"}, overwrite=True)
    assert contents(tmp_path) == {
        "formula.xlsx": "new",
        "formula.py": "new",
        "formula-edited.xlsx": "my mixes",
        "c.csv": "my mixes",
    }
    assert not (tmp_path / "a").exists()


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    from gaot import Formula

    private = tmp_path / "formula.json"
    write(tmp_path, {"formula.json": "old"})
    private.chmod(0o600)
    mode = private.stat().st_mode
    write(tmp_path, {"formula.json": "new"}, overwrite=True)
    assert (private.read_text(), private.stat().st_mode) == ("new", mode)
    Formula.parse("y = 2*x").save(private)
    assert private.stat().st_mode == mode


def test_a_file_is_replaced_only_if_the_user_named_it_or_it_is_among_results(tmp_path):
    mixes = tmp_path / "mixes.xlsx"
    mixes.write_text("mine")
    check_file(mixes, True, [])
    for arguments, reason in [
        ((False, []), "exists already"),
        ((True, [mixes]), "being read"),
        ((True, [], False), "Name the file"),
    ]:
        with pytest.raises(GaotError, match=reason):
            check_file(mixes, *arguments)


def refuse(*arguments, **keywords):
    raise PermissionError(13, "Access is denied")


@pytest.mark.parametrize("earlier", [{}, {"formula.json": "old"}])
def test_a_virus_scanner_only_delays_the_results(tmp_path, monkeypatch, earlier):
    if earlier:
        write(tmp_path / "out", earlier)
    turns = cycle([refuse, refuse, Path.replace])
    monkeypatch.setattr(Path, "replace", lambda *paths: next(turns)(*paths))
    monkeypatch.setattr("shutil.copytree", refuse)
    write(tmp_path / "out", {"formula.json": "new"}, overwrite=True)
    assert contents(tmp_path) == {"out/formula.json": "new"}


def test_a_refused_rename_keeps_the_finished_work(tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setattr(Path, "replace", refuse)
    write(tmp_path / "out", {"formula.json": "first"})
    assert contents(tmp_path) == {"out/formula.json": "first"}
    with pytest.raises(GaotError, match="results-2"):
        write(tmp_path / "out", {"formula.json": "second"}, overwrite=True)
    monkeypatch.setattr("shutil.copytree", refuse)
    with pytest.raises(GaotError, match=r"new results are in .*\.gaot-"):
        write(tmp_path / "other", {"formula.json": "third"})
    assert sorted(contents(tmp_path).values()) == ["first", "second", "third"]


@pytest.mark.skipif(os.name != "posix", reason="elsewhere it is cleared by its age")
def test_a_killed_runs_scratch_folder_is_cleared_but_no_running_ones(tmp_path):
    code = "import os, sys; from gaot.report.folders import whole_folder as w\n"
    code += "with w(sys.argv[1]) as new: (new / 'half').touch(); os._exit(9)"
    subprocess.run([sys.executable, "-c", code, tmp_path / "killed"], check=False)
    (old := tmp_path / ".gaot-0123abcd").mkdir()
    os.utime(old, (0, 0))
    assert len(list(tmp_path.iterdir())) == 2
    with whole_folder(tmp_path / "running") as scratch:
        write(tmp_path / "later", {"formula.json": "1"})
        (scratch / "formula.json").write_text("2")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["later", "running"]
