"""Chen, Kou and Ma (2015): one operation tree against regression and BPNN on slump flow."""

from gaot.studies.comparison import Comparison
from gaot.studies.papers.common import Request
from gaot.tables.selecting.measurements import load_measurements

RIVALS = ("linear", "quadratic", "bpnn")


def run(request: Request) -> Comparison:
    splits, effort = (3, 0.1) if request.quick else (20, 1.0)
    methods = ["mean", *RIVALS, "gaot-paper", "gaot", "net"]
    return request.compare(load_measurements("flow"), methods, splits=splits, effort=effort)
