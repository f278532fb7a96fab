"""From a table to a recommended formula with an honest error and an error band.

Some rows are held out and choose nothing. Every method is fitted to the others, and then
cross-validated within them, which chooses the method and gives the band.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from gaot.methods.given import Form, recorded_split
from gaot.methods.lineup import Lineup
from gaot.methods.registry import AUTO_METHODS, find_method
from gaot.methods.regression import PolynomialRegressor
from gaot.methods.settings import widened_ranges
from gaot.runs.run import Run, as_table, describe_failure, fit_model
from gaot.runs.scheduling import Workers, head_start, is_compiled, note_compiled, run_all
from gaot.studies import scoring
from gaot.studies.cross_validation import CrossValidation, held_out_rows, inner_splits
from gaot_formulas import Formula, GaotError
from gaot_formulas.arrays import Integers
from gaot_formulas.bands import check_level
from gaot_formulas.expression import Number, walk
from gaot_formulas.learning.losses import loss_value
from gaot_formulas.learning.splits import Split

# With fewer rows or groups, the few held out would say little and the rest could not spare them.
FEWEST_TO_HOLD_OUT = 40
MOST_HELD_OUT = 20_000
# Work shorter than this is done before other processes would have started.
_START_SECONDS = 3.0
_TRIAL_ROWS = 100


@dataclass(eq=False, repr=False)
class Fit:
    """The outcome of `fit`.

    method: the name of the recommended method, and `formula` its formula, with band and errors.
    models: each fitted estimator by name.
    fitted, held_out: positions of rows.
    scores, summary: of the cross-validation, which is None after Ctrl-C.
    """

    lineup: Lineup
    fitted: Integers
    held_out: Integers
    level: float
    table_name: str
    method: str = ""
    models: dict[str, Any] = field(default_factory=dict)
    cross_validation: CrossValidation | None = None
    scores: pd.DataFrame | None = None
    summary: pd.DataFrame | None = None
    interrupted: bool = False

    @cached_property
    def formula(self) -> Formula:
        from gaot.report.presenting import finished_formula

        return finished_formula(self, self.method)

    @cached_property
    def front(self) -> pd.DataFrame | None:
        """The tree search's best formula at each size, with its errors, if there was one."""
        from gaot.report.presenting import front_of

        return front_of(self)

    def save(
        self, folder: str | PathLike[str], overwrite: bool = False, reading: Sequence[str] = ()
    ) -> None:
        """Writes the formula's files, the other methods' formulas and report.html."""
        from gaot.report.presenting import fit_findings
        from gaot.report.results import write_results

        write_results(folder, self.formula, fit_findings(self, reading), overwrite)

    def __str__(self) -> str:
        from gaot.report.summaries import fit_lines

        return "\n".join(fit_lines(self))

    __repr__ = __str__


def fit(
    X: Any,
    y: Any,
    method: str = "auto",
    *,
    form: Form | None = None,
    correction: str | None = None,
    groups: Any = None,
    holdout: float | None = None,
    level: float = 0.9,
    seed: int = 0,
    n_jobs: int = -1,
    table_name: str = "",
    notify: Callable[[str], None] = lambda note: None,
    **settings: Any,
) -> Fit:
    """Fits one method or, for "auto", recommends the shortest formula within noise of the best.

    form: an equation whose free constants are to be fitted, or a Formula or its file. With
        `correction` ("factor" or "term"), a correction to it is evolved.
    groups: a label for each row. Rows that share one, and repeated rows, stay on one side.
    holdout: the share of rows kept for testing. None is a fifth, or none of a small table.
    level: the share of new measurements that the error band should hold.
    notify: is told of each setting that not every method takes.
    settings: `max_size`, `monotonic`, `hidden` and the others, as the estimators name them.
        `time_limit` is for all of the tree searches together.

    After Ctrl-C it returns the best formula so far, with `interrupted` set.
    """
    X, y = as_table(X, y)
    check_level(level)
    workers = Workers(n_jobs, cache=False)
    lineup = _lineup(Lineup(X, y, settings, seed), method, form, correction)
    given = [e.estimator.formula for e in lineup.contenders.values() if e.kind == "given"]
    if given and holdout:
        raise GaotError("The given formula has no constants to fit, so no rows can be held out.")
    (fitted, held_out), labels = _rows(X, 0.0 if given else holdout, groups, seed)
    if given:
        fitted, held_out = recorded_split(given[0], X, y, groups) or (fitted, held_out)
    splits = inner_splits(X, fitted, labels, seed)
    for note in lineup.notes:
        notify(note)
    result = Fit(lineup, fitted, held_out, level, table_name)
    try:
        seconds = _fit_each(result, workers.count, notify)
        if seconds * len(splits) < _START_SECONDS:
            workers = Workers(1, cache=False)
        _cross_validate(result, splits, labels, workers)
    except KeyboardInterrupt:
        if not result.models:
            raise
        result.interrupted = True
    chosen = None if result.summary is None else scoring.recommended(result.summary)
    result.method = chosen or min(result.models, key=lambda name: _penalised_error(result, name))
    return result


def _lineup(lineup: Lineup, method: str, form: Form | None, correction: str | None) -> Lineup:
    is_auto = method.strip().lower() == "auto"
    if form is not None:
        if not (is_auto or (correction and method == "gaot")):
            raise GaotError("--form is a method of its own; leave out --method.")
        lineup.add_form(form, plain=correction is None, correction=correction)
        if lineup.ineligible:
            raise GaotError(
                f"The given formula has no constants to fit, so it cannot honour "
                f"{lineup.required[0]}. Name its constants with letters, or add --correction."
            )
    elif correction:
        raise GaotError("--correction needs a --form to correct.")
    elif is_auto:
        lineup.offer(AUTO_METHODS)
    else:
        lineup.add(find_method(method, "auto"))
    lineup.check()
    return lineup


def _rows(X: pd.DataFrame, share: float | None, groups: Any, seed: int) -> tuple[Split, Integers]:
    if share is not None and not 0 <= share <= 0.5:
        raise GaotError(f"The share of rows to hold out must be from 0 to 0.5, not {share:g}.")
    split, labels = held_out_rows(X, 0.0, groups, seed)
    if share is None:
        has_enough = len(X) >= FEWEST_TO_HOLD_OUT and labels.max() >= FEWEST_TO_HOLD_OUT // 4
        share = min(0.2, MOST_HELD_OUT / len(X)) * has_enough
    return held_out_rows(X, share, groups, seed) if share else (split, labels)


def _configured(estimator: Any, values: Mapping[str, Any]) -> Any:
    """A copy with those of the `values` that it, or a search inside it, takes."""
    keys = {key: key.rpartition("__")[2] for key in estimator.get_params()}
    return clone(estimator).set_params(**{k: values[n] for k, n in keys.items() if n in values})


def _shared_values(lineup: Lineup, time_share: float) -> dict[str, Any]:
    # The ranges of the held-out inputs are no secret, and the formula is tested there.
    values = {"valid_range": widened_ranges(lineup.X, lineup.settings.get("valid_range", {}))}
    limit = lineup.settings.get("time_limit")
    return values | ({"time_limit": limit * time_share} if limit else {})


def _fit_each(result: Fit, jobs: int, notify: Callable[[str], None]) -> float:
    """In this process, so that kernels compile once and Ctrl-C finds a formula to keep."""
    lineup, total, reasons = result.lineup, 0.0, []
    values = _shared_values(lineup, 0.5) | {"n_jobs": jobs}
    entries, rows = list(lineup.contenders.values()), np.arange(min(len(lineup.y), _TRIAL_ROWS))
    few = lineup.X.iloc[rows], lineup.y.iloc[rows]
    for k, entry in enumerate(entries):
        estimator = _configured(entry.estimator, values)
        # A tree search takes long enough for the workers to get ready meanwhile.
        later = [e.estimator for e in entries[k + 1 :] if not is_compiled(e.estimator)]
        trials = [Run(e, *few, rows, rows) for e in later or [PolynomialRegressor(0)]]
        try:
            with head_start(trials, jobs if entry.kind == "tree" else 1):
                run = Run(estimator, lineup.X, lineup.y, result.fitted, result.held_out)
                result.models[entry.name], seconds = fit_model(run)
                if getattr(result.models[entry.name], "interrupted_", False):
                    raise KeyboardInterrupt
        except Exception as error:
            if len(entries) == 1:
                raise
            reasons.append(f"Left out: {entry.name}. {describe_failure(error)}")
            notify(reasons[-1])
            continue
        note_compiled(estimator)
        total += seconds
    lineup.notes += reasons
    if not result.models:
        raise GaotError(f"No method gave a formula. {' '.join(reasons)}")
    return total


def _cross_validate(
    result: Fit, splits: Sequence[Split], labels: Integers, workers: Workers
) -> None:
    lineup, names = result.lineup, list(result.models)
    values = _shared_values(lineup, 0.5 / math.ceil(len(splits) / workers.count))
    estimators = [_configured(lineup.contenders[name].estimator, values) for name in names]
    runs = [Run(e, lineup.X, lineup.y, *split, True) for split in splits for e in estimators]
    done = run_all(runs, workers, "Cross-validating")
    outcomes = {name: done[k :: len(names)] for k, name in enumerate(names)}
    folds = CrossValidation(lineup.measured, splits, outcomes)
    scores = folds.scores(labels, lineup.loss)
    sizes = {name: model.formula_.size for name, model in result.models.items()}
    result.summary = folds.summary(scores, lineup.loss, sizes)
    result.cross_validation, result.scores = folds, scores


def _penalised_error(result: Fit, name: str) -> float:
    """Schwarz's criterion on the fitted rows, for when there was no cross-validation."""
    formula, lineup, rows = result.models[name].formula_, result.lineup, result.fitted
    predicted = formula.predict(lineup.X.iloc[rows])
    loss = loss_value(lineup.loss, lineup.measured[rows], predicted)
    parts = (formula.result, *(step.expression for step in formula.steps))
    constants = sum(isinstance(node, Number) for part in parts for node in walk(part))
    return len(rows) * math.log(loss + 1e-300) + constants * math.log(len(rows))
