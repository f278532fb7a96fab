"""The write-up of the GAOT paper's study."""

from functools import partial

from gaot.report.papers.common import claim, errors_drawing
from gaot.report.presenting import comparison_findings
from gaot.report.tables import method_table
from gaot.report.write_up import Section, WriteUp
from gaot.studies.comparison import Comparison
from gaot.studies.papers.flow import RIVALS


def write_up(comparison: Comparison) -> WriteUp:
    splits = len(comparison.splits)
    tree = comparison.outcomes["gaot-paper"][0].formula
    assert tree
    setting = (
        "The paper claims that its GAOT, one five-layer tree evolved by a genetic algorithm, "
        "predicts slump flow better than regression and a back-propagation network (BPNN). The "
        "text that we have ends before its settings and results, so there is no figure to match, "
        "and the genetic algorithm's settings are ours."
    )
    procedure = (
        f"Errors are in cm on unseen rows, as the mean ± deviation over {splits} splits of Yeh's "
        "103 tests into 82 and 21. gaot-paper is the paper's method; gaot and net are this "
        "toolkit's defaults."
    )
    errors = method_table(comparison.summary, brief=True)
    sections = [
        Section("", [setting]),
        Section("Errors", [procedure, errors, errors_drawing(comparison, "cm")]),
        Section("Does the claim hold?", list(claim(comparison, "gaot-paper", RIVALS))),
        Section("The paper's method on the first split", [tree]),
    ]
    return WriteUp(
        "reproduce",
        "The study of Genetic Algorithm Combining Operation Tree",
        sections,
        {"scores": comparison.scores, "summary": comparison.summary},
        {"comparison": partial(comparison_findings, comparison)},
    )
