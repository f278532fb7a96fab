"""Methods side by side on the same repeated splits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gaot.methods.given import has_seen
from gaot.methods.lineup import Lineup, one_or_many
from gaot.methods.registry import COMPARED_METHODS
from gaot.options import check
from gaot.runs.run import Outcome, fit_model, weight_keyword
from gaot.runs.scheduling import Workers, run_all
from gaot.studies import scoring
from gaot.studies.records import Study
from gaot.studies.sample import Sample, sample_of
from gaot_formulas import Formula, GaotError, progress
from gaot_formulas.errors import spell
from gaot_formulas.learning.splits import Split, holdout
from gaot_formulas.names.naming import listing

MOST_SPLITS = 1000
# Up to this many rows, this many splits by default. Few rows need many splits, and can afford them.
_SPLITS = {500: 20, 20_000: 10, math.inf: 5}


@dataclass(eq=False, repr=False)
class Comparison(Study):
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

    @property
    def recommended(self) -> str | None:
        """The method with the shortest formula that is within noise of the best formula."""
        return scoring.recommended(self.summary)

    def first_fit(self, name: str) -> tuple[Formula, Any]:
        """A method's formula for split 0, with a band from all splits, and its fitted estimator."""
        # Fitted again, since a run keeps no trees or weights.
        run = self.sample.run(self.lineup.contenders[name].estimator, *self.splits[0])
        model, _ = fit_model(run)
        if getattr(model, "interrupted_", False):
            raise progress.Stopped
        unseen = self.sample.scored(
            np.concatenate([test for _, test in self.splits]),
            np.concatenate([outcome.predicted for outcome in self.outcomes[name]]),
        )
        return self.recorded(model.formula_, name, self.splits[0], unseen), model


def compare(
    X: Any,
    y: Any = None,
    methods: Any = None,
    *,
    add: Any = (),
    forms: Any = (),
    correction: str | None = None,
    groups: Any = None,
    sample_weight: Any = None,
    keep_suspects: bool = False,
    splits: int | Sequence[Split] | None = None,
    test_share: float = 0.2,
    seed: int = 0,
    n_jobs: int = -1,
    scheduler: str | None = None,
    cache: bool | str | PathLike[str] = True,
    table_name: str = "",
    **settings: Any,
) -> Comparison:
    """Fits each method to the training rows of each split, and scores it on the other rows.

    X, y: the inputs and the target, or Measurements alone.
    methods, add: in place of the default methods, and besides them. Each is a list, or a dict by
        name, of names of methods, Formulas, formula files and scikit-learn regressors.
    forms: equations as text, whose free constants are fitted. With `correction` ("factor" or
        "term"), each also competes with an evolved correction.
    groups: a label for each row. Rows that share one, and repeated rows, stay on one side. With
        None, readings of one specimen are found and kept together; with "none", they are not.
    sample_weight: how much each row's squared error counts, in fitting and in every score.
    keep_suspects: whether to use the rows that look like mistakes too.
    splits: how many, or the (training, test) positions of each.
    n_jobs, scheduler: the cores to use, or a Dask scheduler's address. Scores do not depend on it.
    cache: where finished runs are kept: a folder, True for the user's cache, or False.
    settings: `max_size`, `monotonic`, `hidden` and the others, as the estimators name them.
    """
    check({"correction": correction, "splits": splits, "test_share": test_share, "seed": seed})
    check({"n_jobs": n_jobs, "scheduler": scheduler, "cache": cache})
    sample = sample_of(X, y, groups, sample_weight, keep_suspects, table_name)
    workers = Workers(n_jobs, scheduler, cache)
    lineup = Lineup(*sample.used_table, settings, seed)
    lineup.offer(COMPARED_METHODS if methods is None else ())
    for name, method in (*one_or_many(() if methods is None else methods), *one_or_many(add)):
        lineup.add(method, name)
    if correction and not one_or_many(forms):
        raise GaotError(f"{spell('correction')} needs a {spell('form')} to correct.", "correction")
    for _, form in one_or_many(forms):
        lineup.add_form(form, correction=correction)
    lineup.check()
    chosen = _splits(sample, splits, test_share, seed)
    _note_unweighted(lineup, sample)
    for note in lineup.notes:
        progress.note(note)

    entries, aside = lineup.contenders, sample.suspects.rows
    runs = [
        sample.run(entry.estimator, train, np.r_[test, aside])
        for train, test in chosen
        for entry in entries.values()
    ]
    done = run_all(runs, workers, "Comparing")
    outcomes, rows = {name: list[Outcome]() for name in entries}, []
    for number, name in enumerate(entries):
        for k, ((_, test), outcome) in enumerate(
            zip(chosen, done[number :: len(entries)], strict=True)
        ):
            predicted, doubted = np.split(outcome.predicted, [len(test)])
            outcomes[name].append(replace(outcome, predicted=predicted))
            rows.append(scoring.score_row(name, k, outcomes[name][k], sample, test, lineup.loss))
            if len(doubted):
                scored = sample.with_set_aside(sample.scored(test, predicted), doubted)
                rows[-1]["test_rmse_with_set_aside"] = scored.errors()["rmse"]
    scores = pd.DataFrame(rows)
    if (scores["failure"] != "").all():
        raise GaotError(f"Every run failed. {scoring.failure_lines(scores)[0]}")
    overlap = float(np.mean([len(test) / len(train) for train, test in chosen]))
    seen = [
        name
        for name, entry in entries.items()
        if entry.kind == "given"
        and has_seen(entry.estimator.formula, sample.data.name, sample.data.y)
    ]
    summary = scoring.summarise(
        scores,
        overlap,
        unranked=seen,
        ineligible=lineup.ineligible,
        exact=scoring.negligible(lineup.measured, lineup.loss),
    )
    differences = scoring.differences(scores, overlap)
    return Comparison(sample, lineup, scores, summary, differences, outcomes, chosen)


def _note_unweighted(lineup: Lineup, sample: Sample) -> None:
    unable = [name for name, e in lineup.contenders.items() if not weight_keyword(e.estimator)]
    if unable and sample.weights is not None:
        lineup.notes.append(f"Cannot take weights, so fitted without them: {listing(unable)}.")


def _splits(
    sample: Sample, splits: int | Sequence[Split] | None, share: float, seed: int
) -> list[Split]:
    X = sample.data.X
    if splits is None:
        splits = next(count for most, count in _SPLITS.items() if len(X) <= most)
    if not isinstance(splits, int | np.integer):
        drawn = [(np.asarray(train), np.asarray(test)) for train, test in splits]
        if not drawn or any(np.intersect1d(*split).size for split in drawn):
            raise GaotError("Give at least one split, with no row on both of its sides.", "splits")
    elif not 2 <= splits <= MOST_SPLITS:
        problem = f"The number of splits must be from 2 to {MOST_SPLITS}, not {splits}."
        raise GaotError(problem, "splits")
    elif not 0 < share < 1:
        problem = f"The test share must be between 0 and 1, such as 0.2, not {share:g}."
        raise GaotError(problem, "test_share")
    else:
        drawn = [holdout(X, share, sample.data.groups, seed + k) for k in range(splits)]
    if not (usable := [split for split in map(sample.narrowed, drawn) if all(map(len, split))]):
        raise GaotError("No split has usable rows on both of its sides.", "splits")
    return usable
