"""Methods side by side on the same repeated splits."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gaot.methods.given import has_seen
from gaot.methods.lineup import Lineup, one_or_many
from gaot.methods.registry import COMPARED_METHODS
from gaot.runs.run import Outcome, Run, as_table
from gaot.runs.scheduling import Workers, run_all
from gaot.studies import scoring
from gaot_formulas import GaotError
from gaot_formulas.learning.splits import Split, holdout

MOST_SPLITS = 1000
# Up to this many rows, this many splits by default. Few rows need many splits, and can afford them.
_SPLITS = {500: 20, 20_000: 10, math.inf: 5}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The outcome of `compare`.

    scores: a row for each method and split.
    summary: a row for each method, the best first, with means, deviations and a verdict.
    differences: a row for each pair of methods.
    outcomes: for each method and split, the predictions, formula and convergence.
    """

    scores: pd.DataFrame
    summary: pd.DataFrame
    differences: pd.DataFrame
    outcomes: Mapping[str, Sequence[Outcome]]
    splits: Sequence[Split]
    lineup: Lineup
    table_name: str

    @property
    def recommended(self) -> str | None:
        """The method with the shortest formula that is within noise of the best formula."""
        return scoring.recommended(self.summary)

    def save(
        self, folder: str | PathLike[str], overwrite: bool = False, reading: Sequence[str] = ()
    ) -> None:
        """Writes the tables, report.html, and the recommended method's formula for split 0."""
        from gaot.report.presenting import comparison_findings
        from gaot.report.results import write_results

        write_results(folder, *comparison_findings(self, reading), overwrite)

    def __str__(self) -> str:
        from gaot.report.summaries import comparison_lines

        return "\n".join(comparison_lines(self))

    __repr__ = __str__


def compare(
    X: Any,
    y: Any,
    methods: Any = None,
    *,
    add: Any = (),
    forms: Any = (),
    correction: str | None = None,
    groups: Any = None,
    splits: int | Sequence[Split] | None = None,
    test_share: float = 0.2,
    seed: int = 0,
    n_jobs: int = -1,
    scheduler: str | None = None,
    cache: bool | str | PathLike[str] = True,
    table_name: str = "",
    notify: Callable[[str], None] = lambda note: None,
    **settings: Any,
) -> Comparison:
    """Fits each method to the training rows of each split, and scores it on the other rows.

    methods, add: in place of the default methods, and besides them. Each is a list, or a dict by
        name, of names of methods, Formulas, formula files and scikit-learn regressors.
    forms: equations as text, whose free constants are fitted. With `correction` ("factor" or
        "term"), each also competes with an evolved correction.
    groups: a label for each row. Rows that share one, and repeated rows, stay on one side.
    splits: how many, or the (training, test) positions of each.
    n_jobs, scheduler: the cores to use, or a Dask scheduler's address. Scores do not depend on it.
    cache: where finished runs are kept: a folder, True for the user's cache, or False.
    notify: is told, before the work starts, of each setting that not every method takes.
    settings: `max_size`, `monotonic`, `hidden` and the others, as the estimators name them.
    """
    X, y = as_table(X, y)
    workers = Workers(n_jobs, scheduler, cache)
    lineup = Lineup(X, y, settings, seed)
    lineup.offer(COMPARED_METHODS if methods is None else ())
    for name, method in (*one_or_many(() if methods is None else methods), *one_or_many(add)):
        lineup.add(method, name)
    if correction and not one_or_many(forms):
        raise GaotError("--correction needs a --form to correct.")
    for _, form in one_or_many(forms):
        lineup.add_form(form, correction=correction)
    lineup.check()
    chosen = _splits(X, splits, test_share, groups, seed)
    for note in lineup.notes:
        notify(note)

    entries = lineup.contenders
    runs = [Run(entry.estimator, X, y, *split) for split in chosen for entry in entries.values()]
    done = run_all(runs, workers, "Comparing")
    outcomes = {name: done[k :: len(entries)] for k, name in enumerate(entries)}
    scores = pd.DataFrame(
        scoring.score_row(name, k, outcome, y.to_numpy()[chosen[k][1]], lineup.loss)
        for name in entries
        for k, outcome in enumerate(outcomes[name])
    )
    if (scores["failure"] != "").all():
        raise GaotError(f"Every run failed. {scoring.failure_lines(scores)[0]}")
    overlap = float(np.mean([len(test) / len(train) for train, test in chosen]))
    seen = [
        name
        for name, entry in entries.items()
        if entry.kind == "given" and has_seen(entry.estimator.formula, table_name, y)
    ]
    summary = scoring.summarise(
        scores,
        overlap,
        unranked=seen,
        ineligible=lineup.ineligible,
        exact=scoring.negligible(y.to_numpy(), lineup.loss),
    )
    differences = scoring.differences(scores, overlap)
    return Comparison(scores, summary, differences, outcomes, chosen, lineup, table_name)


def _splits(
    X: pd.DataFrame, splits: int | Sequence[Split] | None, share: float, groups: Any, seed: int
) -> list[Split]:
    if splits is None:
        splits = next(count for most, count in _SPLITS.items() if len(X) <= most)
    if not isinstance(splits, int | np.integer):
        given = [(np.asarray(train), np.asarray(test)) for train, test in splits]
        if not given or any(np.intersect1d(*split).size for split in given):
            raise GaotError("Give at least one split, with no row on both of its sides.")
        return given
    if not 2 <= splits <= MOST_SPLITS:
        raise GaotError(f"The number of splits must be from 2 to {MOST_SPLITS}, not {splits}.")
    if not 0 < share < 1:
        raise GaotError(f"The test share must be between 0 and 1, such as 0.2, not {share:g}.")
    return [holdout(X, share, groups, seed + k) for k in range(splits)]
