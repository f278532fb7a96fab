"""The studies of three papers, repeated. Each is a module whose `run` gives its plain results."""

from typing import Any

from gaot.studies.papers import creep, flow, slump
from gaot.studies.papers.common import Request
from gaot_formulas import GaotError

STUDIES = {"gaot": flow.run, "slump": slump.run, "creep": creep.run}


def run_study(study: str, request: Request) -> Any:
    if study not in STUDIES:
        raise GaotError(f"There is no study {study!r}; there are: {', '.join(STUDIES)}.")
    if request.data is not None and study != "creep":
        raise GaotError(f"The {study} study uses the paper's table. For yours, use gaot compare.")
    return STUDIES[study](request)
