import pytest

from gaot_formulas import progress
from gaot_formulas.watchers import Terminal


class Log(progress.Watcher):
    def __init__(self, stop_at=2.0):
        self.steps, self.formulas, self.notes, self.ends, self.stop_at = [], [], [], 0, stop_at

    def advance(self, fraction, stage, detail):
        self.steps.append((round(fraction, 9), stage))

    def found(self, formulas):
        self.formulas = formulas()

    def note(self, text):
        self.notes.append(text)

    def should_stop(self):
        return self.steps[-1][0] >= self.stop_at

    def end(self):
        self.ends += 1


def test_nested_tasks_fill_their_parts_and_never_go_back():
    with progress.watching(log := Log()), progress.task("all") as report:
        with progress.part(0.4), progress.task("first") as first:
            first(0.5, "")
            first(0.25, "")
        with progress.task("given no part") as aside:
            aside(1.0, "")
        with progress.part(0.4, trial=True), progress.task("fold"):
            with progress.part(0.5):
                pass
            with progress.part(0.5), progress.task("inner") as inner:
                inner(0.5, "")
        report(7.0, "")
    stages = ["first", "first", "given no part", "all", "all"]
    assert log.steps == list(zip([0.2, 0.2, 0.4, 0.7, 1.0], stages, strict=True))
    assert log.ends == 1


def test_offers_add_up_over_parts_but_not_from_trials():
    with progress.watching(log := Log()), progress.task("all"):
        for name, trial in (("a", False), ("b", False), ("fold", True)):
            with progress.part(0.3, trial=trial):
                progress.offer(lambda: ["early"])
                progress.offer(lambda name=name: [name])
                progress.note(name)
    assert log.formulas == log.notes == ["a", "b"]


def test_a_stop_comes_once_in_a_job_and_spares_what_must_finish():
    with progress.watching(Log(stop_at=0.5)):
        with progress.task("search") as report:
            report(0.4, "")
            with pytest.raises(progress.Stopped):
                report(0.5, "")
            report(0.6, "tidying up")
        with progress.task("saving", stoppable=False), progress.part(1), progress.task("") as inner:
            inner(1.0, "")


def test_only_a_terminal_prints(capsys, monkeypatch):
    monkeypatch.setattr("gaot_formulas.watchers._QUIET_SECONDS", -1.0)
    with progress.task("Unseen") as report:
        report(0.5, "")
        progress.note("unseen")
    with progress.watching(Terminal(print)), progress.task("Seen") as report:
        report(0.5, "so far")
        progress.note("A note.")
    assert tuple(capsys.readouterr()) == ("A note.\n", "Seen: 50% so far\n")
