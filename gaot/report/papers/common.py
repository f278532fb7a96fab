"""What the papers' write-ups share: a network's results, and verdicts on claims."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from gaot.report import figures
from gaot.report.description import p_value_text
from gaot.report.diagrams import draw_network
from gaot.report.findings import Findings, findings_on
from gaot.report.tables import TextTable, number
from gaot.report.write_up import Drawing
from gaot.studies.comparison import Comparison
from gaot.studies.papers.common import duels
from gaot_formulas import Formula

_OUTCOMES = {1: "better", -1: "worse", 0: "no clear difference"}


def network_result(model: Any, comparison: Comparison) -> tuple[Formula, Findings]:
    """For a model that was fitted on the first split."""
    sample = comparison.sample
    formula = replace(model.formula_, about={**model.formula_.about, "data": sample.data.name})
    return formula, replace(
        findings_on(formula, sample, comparison.splits[0][1]),
        convergence={model.trainer: model.convergence_},
        drawings={"network": lambda: draw_network(model.network_)},
    )


def errors_drawing(comparison: Comparison, unit: str) -> Drawing:
    plain = comparison.summary.assign(recommended=False)
    caption = "A dot for each split of the rows, and a bar at the mean."
    return Drawing(
        "methods", caption, lambda: figures.method_errors(comparison.scores, plain, unit)
    )


def claim(
    comparison: Comparison, champion: str, rivals: Sequence[str]
) -> Iterator[str | TextTable]:
    """Whether `champion` has a lower error than each of the `rivals`, as a paper claims."""
    rows, outcomes = [], []
    for rival, gaps, p, lead in duels(comparison, champion, rivals):
        outcomes.append(_OUTCOMES[lead])
        wins = f"{(gaps < 0).sum()} of {len(gaps)}"
        rows.append([rival, number(gaps.mean()), wins, p_value_text(p), outcomes[-1]])
    words = [f"{champion} against", "Outcome"]
    yield TextTable([words[0], "RMSE difference", "Splits won", "p", words[1]], rows, words)
    if "worse" in outcomes:
        verdict = "The claim does not hold here"
    elif set(outcomes) == {"better"}:
        verdict = "The claim holds here"
    elif "better" in outcomes:
        verdict = "The claim holds only in part"
    else:
        verdict = "The claim is not confirmed"
    phrases = {
        "better": "clearly better than",
        "worse": "clearly worse than",
        "no clear difference": "not clearly different from",
    }
    findings = [
        f"{phrase} {', '.join(r for r, o in zip(rivals, outcomes, strict=True) if o == outcome)}"
        for outcome, phrase in phrases.items()
        if outcome in outcomes
    ]
    yield (
        f"{verdict}: {champion} is {'; '.join(findings)}. A clear difference has a p below "
        "0.05, allowing for overlapping splits and several comparisons."
    )
