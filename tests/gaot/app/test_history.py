"""A piece of work loses no formula, and hands on the current one. No browser is needed."""

import json
import shutil
import tempfile
import zipfile
from itertools import count
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from gaot import Formula
from gaot.api import load_fit
from gaot.app.jobs import editing, saving, searching, showing, stored, using
from gaot.app.store import Work
from gaot.app.values import Problem
from gaot.report.calculator import page_data
from gaot_formulas import file_format, progress
from outside import shared_file
from running_app import beams

QUICK = {"effort": ["0.01"], "splits": ["2"], "jobs": ["1"], "max-size": ["12"]}
PICK = st.integers(0, 99)
PROGRAM = ("steps", "value", "edges")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("GAOT_APP_DIR", str(tmp_path / "home"))
    return tmp_path / "home"


class Stopping(progress.Watcher):
    """Stops a search once this share of it is done."""

    def __init__(self, share):
        self.share, self.done = share, 0.0

    def advance(self, fraction, stage, detail):
        self.done = fraction

    def should_stop(self):
        return self.done >= self.share


def upload(work, purpose, text):
    (file := Path(tempfile.mkdtemp(dir=work.folder.parent)) / "beams.csv").write_text(text, "utf-8")
    with work.changing():
        work.keep(purpose, file)


def begin(**texts):
    work = Work.new("beams")
    upload(work, "source", beams())
    with work.changing():
        work.forms["fit"] = {"target": ["Moment (kN·m)"], "ignore": ["Cost"]} | QUICK | texts
    return work


def search(work, longer=0, stop_at=2.0):
    try:
        with progress.watching(Stopping(stop_at)):
            return searching.search(work, longer)
    except (Problem, KeyboardInterrupt):
        return 0


def texts_of(work, number=None):
    return [str(result.formula) for result in stored.results_of(work, number)]


def served(work, link):
    return work.out / unquote(link).removeprefix(f"files/{work.id}/")


class Using(RuleBasedStateMachine):
    """Two launches take turns, each with a copy of the work that the other has outdated."""

    shifts = count(1)

    def __init__(self):
        super().__init__()
        first = begin()
        self.launches = [first, Work.load(first.id)]
        self.known, self.current = {}, 0

    @property
    def work(self):
        return self.launches[0]

    def fresh(self):
        self.launches[0] = Work.load(self.work.id)
        return self.work

    def any_entry(self, pick, wanted=lambda entry: True):
        entries = [entry for entry in self.fresh().history if wanted(entry)]
        return entries[pick % len(entries)].number if entries else 0

    def note(self, number):
        if number:
            self.known[number] = texts_of(self.fresh(), number)
            self.current = self.current or self.work.current

    @rule(stop_at=st.sampled_from([2.0, 0.3, 0.0]))
    def search(self, stop_at):
        self.note(search(self.fresh(), 0, stop_at))

    @precondition(lambda self: self.known)
    @rule(pick=PICK, stop_at=st.sampled_from([2.0, 0.3, 0.0]))
    def longer(self, pick, stop_at):
        if number := self.any_entry(pick, lambda entry: entry.is_search):
            self.note(search(self.work, number, stop_at))

    @precondition(lambda self: self.known)
    @rule(pick=PICK, dot=PICK)
    def choose(self, pick, dot):
        number = self.any_entry(pick)
        fit, front = stored.results_of(self.work, number)[0].fit, []
        if fit:
            front = showing.view(self.work, number, 0)["front"]
        self.launches.reverse()
        with self.work.changing():
            if front:
                which = self.work.entry(number).taken["0"] = front[dot % len(front)]["which"]
                self.known[number] = [str(fit.formula_of(which))]
            self.work.use(number)
        self.current = number

    @precondition(lambda self: self.known)
    @rule(pick=PICK)
    def edit(self, pick):
        number = self.any_entry(pick)
        if stored.results_of(self.work, number)[0].fit:
            self.note(editing.edit(self.work, number, 0, f"a*Span*Load + 0,{pick + 1}", {}))

    @precondition(lambda self: self.current)
    @rule()
    def update(self):
        upload(self.work, "check", beams(9.0, next(self.shifts)))
        self.note(added := using.check(self.work, True)["added"])
        with self.work.changing():
            self.work.use(added)
        self.current = added or self.current

    @rule(rows=st.integers(30, 40))
    def change_the_table_in_the_other_launch(self, rows):
        upload(self.launches[1], "source", "\n".join(beams().splitlines()[:rows]))

    @rule(is_upgraded=st.booleans())
    def restart(self, is_upgraded):
        stored._saved.cache_clear()
        for pickle in self.work.folder.rglob("*.pickle") if is_upgraded else ():
            pickle.write_bytes(b"cmodule_that_was_renamed\nFit\n.")
        self.launches = [Work.load(self.work.id) for _ in self.launches]

    @invariant()
    def nothing_is_lost(self):
        work = Work.load(self.work.id)
        assert work.current == self.current
        assert {entry.number: texts_of(work, entry.number) for entry in work.history} == self.known

    @invariant()
    def every_download_holds_the_current_formula(self):
        if not (work := Work.load(self.work.id)).current:
            return
        (wanted,), links = self.known[self.current], saving.folder(work)
        assert saving.export(work, "text")["text"].startswith(wanted + "\n")
        with zipfile.ZipFile(served(work, links["Everything"])) as folder:
            formula = file_format.loads(folder.read("formula.json"))
            assert folder.read("formula.xlsx") == served(work, links["Workbook"]).read_bytes()
        assert str(formula) == wanted
        program = {k: x for k, x in page_data([formula])["results"][0].items() if k in PROGRAM}
        for page in ("Report", "Calculator"):
            text = served(work, links[page]).read_text("utf-8")
            data = json.JSONDecoder().raw_decode(text, text.index('{"derived"'))[0]
            assert program and program.items() <= data["results"][0].items()


def test_any_order_of_steps_loses_no_formula():
    run_state_machine_as_test(Using, settings=settings(max_examples=6, stateful_step_count=12))


def test_a_stop_at_once_adds_nothing_and_a_longer_search_fits_what_was_left():
    work = begin(target=["Moment (kN·m)", "Cost"], ignore=[])
    first = work.entry(search(work, stop_at=0.2))
    assert (first.count, list(first.unfitted), first.is_stopped) == (1, ["Cost"], True)
    second = work.entry(search(work, first.number))
    assert (second.count, second.unfitted, second.is_stopped) == (2, {}, False)
    assert not search(work, second.number, stop_at=0.0)
    assert (work.current, work.offered) == (first.number, second.number)


@pytest.mark.parametrize("text", ["c*Span*Load + d", "0.3*Span*Load"])
def test_an_edit_keeps_the_users_limits_and_shows_what_it_changed(text):
    known = {"form": ["a*Span*Load + b"], "effort": [], "max-size": []}
    work = begin(bounds=["2:40"], **known)
    number = editing.edit(work, search(work), 0, text, {})
    formula = stored.results_of(work, number)[0].formula
    assert (formula.floor, formula.ceiling) == (2, 40)
    cards = showing.view(work, number, 0)["cards"]
    assert [(card["title"], card["is_taken"]) for card in cards] == [
        ("After: no. 2", True),
        ("Before: no. 1", False),
    ]


def test_the_result_that_an_edit_left_alone_shows_its_own_choice():
    work = begin(target=["Moment (kN·m)", "Cost"], ignore=[])
    number = editing.edit(work, search(work), 0, "a*Span*Load", {})
    with work.changing():
        work.entry(number).taken["1"] = "1"
    taken = [card for card in showing.view(work, number, 1)["cards"] if card["is_taken"]]
    assert (
        [card["size"] for card in taken] == [stored.results_of(work, number)[1].formula.size] == [1]
    )


def test_only_the_user_deletes_and_never_the_current_one():
    work = begin(form=["a*Span*Load"], effort=[], **{"max-size": []})
    first, second = search(work), search(work)
    with work.changing():
        work.forget(first)
        work.forget(second)
    assert [entry.number for entry in Work.load(work.id).history] == [first]
    assert len(list(work.folder.glob("run-*"))) == 1 and search(work) == 3


def test_a_search_for_an_earlier_goal_is_only_offered():
    work = begin(form=["a*Span*Load"], effort=[], **{"max-size": []})
    running = Work.load(work.id)
    with work.changing():
        work.forms["fit"]["form"] = ["a*Span"]
    search(running)
    work = Work.load(work.id)
    assert (work.current, work.offered, work.texts("fit")["form"]) == (0, 1, ["a*Span"])


@pytest.fixture
def released(home):
    (folder,) = shared_file("released/app-work").iterdir()
    shutil.copytree(folder, home / folder.name, copy_function=shutil.copyfile)
    for path in (home / folder.name, *(home / folder.name).rglob("*")):
        path.chmod(0o700)
    return home / folder.name


def test_released_work_opens_with_its_formulas_and_choices(released):
    record = json.loads((released / "work.json").read_text())
    now, before = (
        load_fit(released / r["folder"] / "0") for r in (record["run"], record["earlier"]["run"])
    )
    size = int(now.front["size"].iloc[2])
    record["taken"] = {"0": str(size)}
    (released / "work.json").write_text(json.dumps(record))
    (released / record["run"]["folder"] / "fits.pickle").write_bytes(b"cgaot.studies.contest\nX\n.")
    for _ in range(2):
        work = Work.load(released.name)
        assert (work.current, work.case["Slag"], work.is_outdated(work.entry())) == (2, 100, False)
        assert texts_of(work, 1) == [str(before.formula)]
        assert texts_of(work) == [str(now.formula_of(size))]
        with work.changing():
            pass
    assert any(
        card["is_taken"] and card["size"] == size for card in showing.view(work, 2, 0)["cards"]
    )
    assert saving.commands(work) == ["gaot fit slump --out results", f"gaot take results {size}"]
    folder = served(work, saving.folder(work)["Workbook"]).parent
    assert Formula.load(folder) == now.formula_of(size)
    edited = editing.edit(work, 2, 0, editing.form(work, 2, 0)["text"], {})
    assert stored.results_of(work, edited)[0].formula.used_inputs


def test_released_work_on_an_upload_keeps_its_table_and_its_test_table(released):
    record = json.loads((released / "work.json").read_text())
    files = {"source": "in/source/ab12/mixes.csv", "test": "in/test/cd34/later.csv"}
    old = {
        name: f"C:\\Users\\A\\{released.name}\\" + f.replace("/", "\\") for name, f in files.items()
    }
    texts = {"test": [old["test"]], "bounds": [":30"]}
    record |= {"example": "", "files": files, "forms": {"fit": texts, "check": {"update": ["on"]}}}
    record["run"] |= {"source": old["source"], "texts": texts}
    (released / "work.json").write_text(json.dumps(record))
    work = Work.load(released.name)
    assert work.request == ({"bounds": [":30"]}, *files.values()) == work.entry().request
    assert not work.texts("check") and "--test later.csv" in saving.commands(work)[0]
