"""Runs exports in the programs that `gaot verify` uses, which CI must have."""

import pytest

from gaot.verify import RUNNERS, TOLERANCE
from gaot.verify.jobs import NotRun
from outside import missing


def run_export(target, jobs, folder):
    try:
        return RUNNERS[target][1](jobs, folder)
    except NotRun as reason:
        return missing(str(reason))


def near(cells):
    """Compares equal to a row of cells with the same texts and nearly the same numbers."""
    return [x if isinstance(x, str) else pytest.approx(x, rel=1e-9, abs=1e-12) for x in cells]


def assert_agreement(target, jobs, folder):
    """`jobs` are by name."""
    results = run_export(target, list(jobs.values()), folder)
    faults = [
        f"{name}: {job.formula!r:.400} gave {values[:, 0]}, not {job.expected()[:, 0]}"
        for (name, job), values in zip(jobs.items(), results, strict=True)
        if job.differences(values)[1] > TOLERANCE
    ]
    assert not faults, "\n".join(faults)
