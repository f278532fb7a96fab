import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack

import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor

import gaot
from gaot.runs import store
from outside import missing
from study_cases import Average, fits_in, made_table, rolling_splits


def untimed(comparison):
    return comparison.scores.drop(columns="seconds")


@pytest.fixture
def study(tmp_path):
    """Runs a study with a cache, and gives it with the number of fits that it took."""

    def run(table=None, estimator=None, **options):
        before = fits_in(tmp_path)
        options = {"n_jobs": 1, "splits": 4, "cache": tmp_path / "runs"} | options
        methods = [estimator or Average(str(tmp_path)), "linear"]
        return gaot.compare(*(table or made_table()), methods, **options), fits_in(
            tmp_path
        ) - before

    return run


def test_finished_runs_are_reused_whole(study):
    (first, fits), (second, refits) = study(), study()
    assert (fits, refits) == (4, 0)
    pd.testing.assert_frame_equal(first.scores, second.scores)
    assert first.outcomes["linear"][0].formula == second.outcomes["linear"][0].formula


def test_changed_data_settings_or_code_never_reuse_runs(study, monkeypatch):
    X, y = made_table()
    size = study()[0].scores["size"].max()
    assert study((X, y.where(y.index != 7, 1.0)))[1] == 4
    assert study((X.rename(columns={"a": "z"}), y))[1] == 4
    assert study(test_share=0.3)[1] == 4
    assert study(max_size=5)[0].scores["size"].max() <= 5 < size
    X.attrs = {"units": {"a": "m"}}
    assert study((X, y))[0].outcomes["linear"][0].formula.inputs[0].unit == "m"
    monkeypatch.setattr(store, "code_version", lambda: "newer")
    assert study()[1] == 4


def test_code_that_cannot_be_identified_is_not_cached(study, tmp_path):
    inner = Average(str(tmp_path))
    estimator = TransformedTargetRegressor(inner, func=lambda y: y, inverse_func=lambda y: y)
    assert [study(estimator=estimator)[1] for _ in range(2)] == [4, 4]


def test_a_damaged_run_is_done_again(study, tmp_path):
    first, _ = study()
    for path in (tmp_path / "runs").iterdir():
        path.write_bytes(path.read_bytes()[:300])
    second, fits = study()
    assert fits == 4
    pd.testing.assert_frame_equal(untimed(first), untimed(second))


def test_a_stopped_study_goes_on_where_it_was(study, tmp_path):
    options = {"estimator": Average(str(tmp_path), "interrupt", 3), "splits": rolling_splits(80, 5)}
    with pytest.raises(KeyboardInterrupt):
        study(**options)
    (tmp_path / "calm").touch()
    assert study(**options)[1] == 2


@pytest.mark.parametrize(
    ("mischief", "jobs", "cause"), [("raise", 1, "no luck"), ("exit", 2, "process died")]
)
def test_one_failed_run_is_reported_and_the_others_finish(study, mischief, jobs, cause):
    estimator = Average(mischief=mischief, bad_row=2)
    result, _ = study(estimator=estimator, splits=rolling_splits(80, 4), n_jobs=jobs)
    assert list(result.scores["failure"] != "") == [False, False, True, False] + [False] * 4
    assert cause in str(result).replace("\n", " ")
    assert result.recommended == "linear"


def slump_study(**options):
    methods = ["quadratic", "gaot", "net"]
    return gaot.compare(
        *gaot.load_dataset("slump"), methods, splits=3, effort=0.02, cache=False, **options
    )


def test_processes_give_the_same_scores_and_names():
    alone, together = slump_study(n_jobs=1), slump_study(n_jobs=2)
    pd.testing.assert_frame_equal(untimed(alone), untimed(together), check_exact=True)
    cement = together.outcomes["net"][2].formula.inputs[0]
    assert (cement.symbol, cement.unit) == ("C", "kg/m³")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, started as the manual says."""
    try:
        from distributed import Client
    except ImportError:
        missing("needs the extra gaot[dask]")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "DASK_TEMPORARY_DIRECTORY": str(tmp_path),
        "DASK_LOGGING__DISTRIBUTED": "warning",
    }
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    address_file = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *map(str, arguments), *local]
            process = subprocess.Popen(command, cwd=tmp_path, env=environment)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", 0, "--scheduler-file", address_file)
        while not (address_file.exists() and address_file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(address_file.read_text())["address"]
        workers = [start("worker", address, "--nthreads", 1, "--no-nanny") for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_dask_cluster_gives_the_same_scores_and_survives_a_killed_worker(
    cluster, study, tmp_path
):
    address, workers = cluster
    pd.testing.assert_frame_equal(
        untimed(slump_study(scheduler=address)), untimed(slump_study(n_jobs=1)), check_exact=True
    )

    splits = rolling_splits(80, 12)
    estimator = Average(str(tmp_path), "exit once", bad_row=6)
    result, _ = study(estimator=estimator, splits=splits, scheduler=address)
    killed = int((tmp_path / "died").read_text())
    assert [w.pid for w in workers if w.poll() is not None] == [killed]
    expected, _ = study(estimator=Average(), splits=splits)
    pd.testing.assert_frame_equal(untimed(result), untimed(expected), check_exact=True)
