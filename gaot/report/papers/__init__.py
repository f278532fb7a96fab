"""The studies of three papers, written up."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import Any

from gaot.options import check
from gaot.report.papers import creep, flow, slump
from gaot.report.write_up import Section, WriteUp
from gaot.runs.scheduling import Workers
from gaot.studies.papers import run_study
from gaot.studies.papers.common import Request
from gaot.tables.selecting.measurements import Measurements
from gaot_formulas.arguments import expect

_WRITERS: dict[str, Callable[[Any], WriteUp]] = {
    "gaot": flow.write_up,
    "slump": slump.write_up,
    "creep": creep.write_up,
}
_QUICK = (
    "This is a quick run, with few splits and short searches. It shows how the study works; "
    "do not judge the paper by it."
)


def reproduce(
    study: str,
    data: Measurements | None = None,
    *,
    quick: bool = False,
    seed: int = 0,
    n_jobs: int = -1,
    scheduler: str | None = None,
    cache: bool | str | PathLike[str] = True,
) -> WriteUp:
    """Runs "gaot", "slump" or "creep". Print the result, read its `tables`, or `save` it.

    `data`, from `load_measurements`, is for "creep". The rest is as for `compare`.
    """
    expect("study", study, str, "a study's name")
    expect("data", data, Measurements | None, "what load_measurements gives")
    check({"quick": quick, "seed": seed, "n_jobs": n_jobs, "scheduler": scheduler, "cache": cache})
    results = run_study(study, Request(data, quick, seed, Workers(n_jobs, scheduler, cache)))
    write_up = _WRITERS[study](results)
    return replace(write_up, sections=[Section("", [_QUICK])] * quick + [*write_up.sections])
