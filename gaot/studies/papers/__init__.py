"""The studies of three papers, repeated. Each is a module whose `run` gives a WriteUp."""

from dataclasses import replace
from os import PathLike

from gaot.report.write_up import Section, WriteUp
from gaot.runs.scheduling import Workers
from gaot.studies.papers import creep, flow, slump
from gaot.studies.papers.common import Request
from gaot.tables.selecting.measurements import Measurements
from gaot_formulas import GaotError

STUDIES = {"gaot": flow.run, "slump": slump.run, "creep": creep.run}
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
    if study not in STUDIES:
        raise GaotError(f"There is no study {study!r}; there are: {', '.join(STUDIES)}.")
    if data is not None and study != "creep":
        raise GaotError(f"The {study} study uses the paper's table. For yours, use gaot compare.")
    write_up = STUDIES[study](Request(data, quick, seed, Workers(n_jobs, scheduler, cache)))
    if not quick:
        return write_up
    return replace(write_up, sections=[Section("", [_QUICK]), *write_up.sections])
