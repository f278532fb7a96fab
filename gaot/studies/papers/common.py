"""What the papers' studies share: the request, and verdicts on pairs of methods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gaot.report import figures
from gaot.report.findings import Findings
from gaot.report.tables import TextTable, number
from gaot.report.write_up import Drawing
from gaot.runs.run import Run, fit_model
from gaot.runs.scheduling import Workers
from gaot.studies import noise
from gaot.studies.comparison import Comparison, compare
from gaot.studies.description import p_value_text
from gaot.studies.scoring import failure_lines
from gaot.tables.selecting.measurements import Measurements
from gaot_formulas import Formula, GaotError
from gaot_formulas.exports import Validation
from gaot_formulas.learning.splits import Split


@dataclass(frozen=True)
class Request:
    data: Measurements | None
    quick: bool
    seed: int
    workers: Workers

    def compare(self, data: Measurements, methods: Any, **options: Any) -> Comparison:
        """A study's verdicts need every run, so one that fails is an error here."""
        result = compare(
            data.X,
            data.y,
            methods,
            groups=data.groups,
            seed=self.seed,
            n_jobs=self.workers.n_jobs,
            scheduler=self.workers.scheduler,
            cache=self.workers.cache,
            table_name=data.name,
            **options,
        )
        for line in failure_lines(result.scores):
            raise GaotError(f"{line} The finished runs are kept.")
        return result


def fitted(estimator: Any, data: Measurements, split: Split) -> Any:
    """A model fitted in this process, for what an Outcome does not keep."""
    model, _ = fit_model(Run(estimator, data.X, data.y, *split))
    if model.interrupted_:
        raise KeyboardInterrupt
    return model


def network_result(model: Any, data: Measurements, split: Split) -> tuple[Formula, Findings]:
    formula = replace(model.formula_, about={**model.formula_.about, "data": data.name})
    return formula, Findings(
        validation=Validation(data.X, data.y, np.isin(np.arange(len(data.y)), split[1])),
        reading=data.summary,
        convergence={model.trainer: model.convergence_},
        drawings={"network": model.network_.draw},
    )


def held_out_rmse(comparison: Comparison) -> pd.DataFrame:
    """A row for each split and a column for each method."""
    return comparison.scores.pivot(index="split", columns="method", values="test_rmse")


def errors_drawing(comparison: Comparison, unit: str) -> Drawing:
    plain = comparison.summary.assign(recommended=False)
    caption = "A dot for each split of the rows, and a bar at the mean."
    return Drawing(
        "methods", caption, lambda: figures.method_errors(comparison.scores, plain, unit)
    )


def claim(
    comparison: Comparison, champion: str, rivals: Sequence[str]
) -> Iterator[str | TextTable]:
    """Tests a paper's claim that `champion` has a lower error than each of the `rivals`."""
    errors, pairs = held_out_rmse(comparison), comparison.differences
    p_of = {frozenset(pair): p for *pair, p in pairs[["method", "against", "p_value"]].to_numpy()}
    p_values = noise.holm([p_of[frozenset((champion, rival))] for rival in rivals])
    rows, outcomes = [], []
    for rival, p in zip(rivals, p_values, strict=True):
        gaps = errors[champion] - errors[rival]
        # The test is on logarithms, so they give its direction too.
        is_ahead = np.log(errors[champion] / errors[rival]).mean() < 0
        outcome = "better" if is_ahead else "worse"
        outcomes.append(outcome if p < noise.SIGNIFICANCE else "no clear difference")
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
