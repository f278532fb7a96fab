"""Proves that each export is the model, by running it or reading it back without our evaluator."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaot.options import check as check_settings
from gaot.verify import office, programs, typeset
from gaot.verify.jobs import DEFAULT_RANGE, Job, NotRun, RunFailed, sample_points
from gaot_formulas import Formula, GaotError, progress
from gaot_formulas.arguments import expect
from gaot_formulas.arrays import Floats
from gaot_formulas.exports import TARGETS, find_target
from gaot_formulas.exports.digits import digits
from gaot_formulas.names.naming import listing

TOLERANCE = 1e-9
MAX_POINTS = 10_000

# Gives, for each job, a row for each point: the result and then any edges of the band.
Runner = Callable[[Sequence[Job], Path], list[Floats]]

# Export target → how it is evaluated.
RUNNERS: dict[str, tuple[str, Runner]] = {
    "text": ("read back", typeset.run_text),
    "excel": ("LibreOffice Calc", office.run_pasted),
    "workbook": ("LibreOffice Calc", office.run_workbook),
    "vba": ("LibreOffice Basic", office.run_vba),
    "python": ("Python", programs.run_python),
    "matlab": ("Octave", programs.run_octave),
    "c": ("C compiler", programs.run_c),
    "javascript": ("Node", programs.run_node),
    "latex": ("pdflatex, read back", typeset.run_latex),
    "mathml": ("read back", typeset.run_mathml),
    "word": ("read back", typeset.run_word),
}


@dataclass(frozen=True)
class Check:
    """`outcome` is "agrees", "differs", "failed" or "not run"; `note` gives any reason.

    `difference` is the largest from `predict`, in the output's unit, and `relative` is the largest
    as a share of the result or, where that is smaller, of the median result.
    """

    target: str
    means: str
    outcome: str
    difference: float | None = None
    relative: float | None = None
    note: str = ""

    @property
    def is_fault(self) -> bool:
        return self.outcome in ("differs", "failed")


def verify(
    formula: Formula, targets: Sequence[str] = (), points: int = 200, seed: int = 0
) -> list[Check]:
    """Checks the targets, or all of them, at points across the valid ranges."""
    expect("formula", formula, Formula, "a Formula, as from Formula.load")
    check_settings({"targets": targets, "points": points, "seed": seed}, "verify")
    if not 1 <= points <= MAX_POINTS:
        raise GaotError(f"The number of points must be from 1 to {MAX_POINTS:,}.")
    chosen = list(dict.fromkeys(map(find_target, targets))) or list(TARGETS)
    job = Job(formula, sample_points(formula, points, seed))
    if np.isnan(job.expected()).all():
        raise GaotError("The formula has no value at any point tried; give its inputs ranges.")
    checks = []
    with (
        tempfile.TemporaryDirectory(prefix="gaot-") as folder,
        progress.task("Verifying") as report,
    ):
        for done, target in enumerate(chosen):
            report(done / len(chosen), target)
            checks.append(_check(target, job, Path(folder)))
    return checks


def _check(target: str, job: Job, folder: Path) -> Check:
    if target not in RUNNERS:
        return Check(target, "", "not run", note="nothing here can evaluate it")
    means, runner = RUNNERS[target]
    try:
        (values,) = runner([job], folder)
    except (NotRun, GaotError) as reason:
        return Check(target, means, "not run", note=str(reason))
    except RunFailed as reason:
        return Check(target, means, "failed", note=str(reason))
    difference, relative = job.differences(values)
    note = "only one of the two has a value at some point" if difference == np.inf else ""
    outcome = "agrees" if relative <= TOLERANCE else "differs"
    return Check(target, means, outcome, difference, relative, note)


def summary(formula: Formula, checks: Sequence[Check], points: int) -> list[str]:
    """The checks as a table, and what they come to."""
    lines = [f"Compared with predict at {points:,} points across the valid ranges."]
    if unknown := [v.symbol for v in formula.used_inputs if v.low is None and v.high is None]:
        low, high = DEFAULT_RANGE
        lines.append(
            f"With no range, these were tried from {low:g} to {high:g}: {listing(unknown)}."
        )
    lines += ["", f"{'Export':<12}{'Evaluated by':<22}{'Largest difference':>18}{'Relative':>10}"]
    for check in checks:
        plain, relative = (
            "" if x is None else f"{x:.1e}" for x in (check.difference, check.relative)
        )
        outcome = f"{check.outcome}: {check.note}" if check.note else check.outcome
        lines.append(f"{check.target:<12}{check.means:<22}{plain:>18}{relative:>10}  {outcome}")
    agreeing = sum(check.outcome == "agrees" for check in checks)
    lines += ["", f"{agreeing} of {len(checks)} exports agree to {digits(TOLERANCE)}."]
    if faulty := [check.target for check in checks if check.is_fault]:
        lines.append(f"Do not use: {', '.join(faulty)}.")
    if skipped := [check.target for check in checks if check.outcome == "not run"]:
        lines.append(f"Could not be run: {', '.join(skipped)}.")
    if any(
        check.means.startswith("LibreOffice") and check.difference is not None for check in checks
    ):
        lines.append("Spreadsheets were calculated by LibreOffice; Excel itself was not run.")
    return lines
