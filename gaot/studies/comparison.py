"""Methods side by side on the same repeated splits."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gaot.methods.candidates import Setup, one_or_many, with_values
from gaot.methods.given import has_seen
from gaot.methods.registry import COMPARED_METHODS, CandidateMethod
from gaot.options import check
from gaot.runs.run import Outcome, carry_out, fit_model, weight_keyword
from gaot.runs.scheduling import Workers, run_all
from gaot.studies import evidence, scoring
from gaot.studies.choice import faults, reading_size
from gaot.studies.cross_validation import CrossValidation, OutOfFold, design_splits, inner_splits
from gaot.studies.records import Study
from gaot.studies.sample import Sample, sample_of
from gaot.studies.testing import check_count, given_splits, split_warnings, within
from gaot_formulas import Formula, GaotError, progress
from gaot_formulas.arrays import Integers
from gaot_formulas.errors import spell
from gaot_formulas.learning.losses import PROPORTIONAL
from gaot_formulas.learning.measures import has_one_sign
from gaot_formulas.learning.splits import Split, holdout
from gaot_formulas.names.input_columns import name_columns
from gaot_formulas.names.naming import listing
from gaot_formulas.parsing.titles import split_title
from gaot_formulas.plain import FREE, PLAIN
from gaot_formulas.plain.style import style_of
from gaot_formulas.unit_names import split_unit

_WITH_SET_ASIDE = "test_rmse_with_set_aside"
# At this effort, the searches for both styles take as long as that for one does.
_TWO_STYLES_EFFORT = 0.6
# Up to this many rows, this many splits by default. Few rows need many splits, and can afford them.
_SPLITS = {500: 20, 20_000: 10, math.inf: 5}


@dataclass(eq=False, repr=False)
class Comparison(Study):
    """The outcome of `compare`.

    scores: a row for each method and split.
    summary: a row for each method, the best first: its errors on the tested rows of all splits
        together, their deviations between splits, and a verdict.
    differences: a row for each pair of methods.
    outcomes: for each method and split, the predictions, formula and convergence.
    untested: each method's predictions, from split 0, for the rows that no split tests.
    choice: with a test set, the comparison within the other rows, which chose the method.
    """

    scores: pd.DataFrame
    summary: pd.DataFrame
    differences: pd.DataFrame
    outcomes: Mapping[str, Sequence[Outcome]]
    splits: Sequence[Split]
    untested: pd.DataFrame = field(default_factory=pd.DataFrame)
    choice: "Comparison | None" = None

    @property
    def recommended(self) -> str | None:
        """The method whose formula `fit`'s rule of choice takes."""
        return scoring.recommended(self.summary)

    @property
    def ranked_by(self) -> str:
        """The loss of the fits, or "scatter" for the CoV of measured ÷ predicted."""
        return _ranked_by(self.sample, self.setup)

    @property
    def could_rank_by_scatter(self) -> bool:
        """Whether the log loss would bring that about."""
        return _has_code(self.sample, self.setup) and bool((self.sample.measured > 0).all())

    @cached_property
    def tested(self) -> CrossValidation:
        return CrossValidation(self.sample, self.splits, self.outcomes)

    @cached_property
    def measures(self) -> pd.DataFrame:
        """All that papers report, with a row for each method, on the tested rows of all splits."""
        return evidence.measures(self.tested, list(self.summary["method"]))

    @cached_property
    def by_group(self) -> pd.DataFrame:
        """The same for each named group, and for each label of a text input."""
        return evidence.by_group(self.tested, list(self.summary["method"]))

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A line for each time that a row was tested, and one for each row that never was."""
        return evidence.predictions(self.tested, self.untested)

    @property
    def means(self) -> pd.DataFrame:
        """The summary with the mean of the splits' errors, in place of the pooled errors."""
        means = _summary(self.tested, self.scores, self.setup, is_pooled=False)
        return means.assign(recommended=means["method"] == self.recommended)

    def first_fit(self, name: str) -> tuple[Formula, Any]:
        """A method's formula for split 0, with a band from all splits, and its fitted estimator."""
        # Fitted again, since a run keeps no trees or weights.
        run = self.sample.run(self.setup.methods[name].estimator, *self.splits[0])
        model, _ = fit_model(run)
        if getattr(model, "interrupted_", False):
            raise progress.Stopped
        folds = (self.choice or self).tested
        scored = self.sample.scored(folds.rows, folds.predicted(name))
        unseen = OutOfFold.of(scored, folds.rows, 1.0, self.setup.loss)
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
    splits: Any = None,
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
    splits: how many; "groups" to leave each group out in turn; a scikit-learn splitter; or the
        (training, test) positions of each. Beside a test set, they split the other rows.
    n_jobs, scheduler: the cores to use, or a Dask scheduler's address. Scores do not depend on it.
    cache: where finished runs are kept: a folder, True for the user's cache, or False.
    settings: `max_size`, `monotonic`, `hidden` and the others, as the estimators name them.
    """
    check({"correction": correction, "splits": splits, "test_share": test_share, "seed": seed})
    check({"n_jobs": n_jobs, "scheduler": scheduler, "cache": cache})
    sample = sample_of(X, y, groups, sample_weight, keep_suspects, table_name, splits)
    workers = Workers(n_jobs, scheduler, cache)
    setup = Setup(*sample.training_table, settings, seed)
    setup.offer(COMPARED_METHODS if methods is None else ())
    for name, method in (*one_or_many(() if methods is None else methods), *one_or_many(add)):
        title, method = _titled(method, setup)
        setup.add(method, name or title)
    if correction and not one_or_many(forms):
        raise GaotError(f"{spell('correction')} needs a {spell('form')} to correct.", "correction")
    for name, form in one_or_many(forms):
        title, form = _titled(form, setup)
        setup.add_form(form, correction=correction, name=name or title)
    setup.check()
    setup.settle(sample.data, sample.sound(sample.training))
    if (trees := setup.methods.get("gaot")) and not setup.settings.keys() & {"style", "effort"}:
        shared = with_values(trees.estimator, effort=_TWO_STYLES_EFFORT)
        setup.methods["gaot"] = replace(trees, estimator=shared)
    chosen = _splits(sample, splits, test_share, seed)
    final = [(sample.training, sample.test)] if len(sample.test) else []
    if final or not isinstance(splits, int | np.integer | None):
        setup.notes += split_warnings(sample, final or chosen)
    _note_unweighted(setup, sample)
    for note in setup.notes:
        progress.note(note)

    entries = setup.methods.values()
    runs = [
        sample.run(entry.estimator, train, np.r_[test, _others(sample, test, k == 0)])
        for part in (chosen, final)
        for k, (train, test) in enumerate(part)
        for entry in entries
    ]
    done = run_all(runs, workers, "Comparing")
    choice = _compared(sample, setup, chosen, done[: len(chosen) * len(entries)])
    if not final:
        return choice
    result = _compared(sample, setup, final, done[-len(entries) :])
    result.choice = choice
    # A method that failed on all of the training rows has no formula to give.
    is_done = result.summary["failed"] == 0
    result.summary["recommended"] = is_done & (result.summary["method"] == choice.recommended)
    return result


def _titled(form: Any, setup: Setup) -> tuple[str | None, Any]:
    """An equation's title, and the equation without it. "log V = …" has none."""
    title, equation = split_title(form) if isinstance(form, str) else (None, form)
    output = name_columns(setup.X, setup.y, setup.X.shape[1])[1]
    names = f"{re.escape(output.symbol)}|{re.escape(split_unit(output.name)[0])}"
    is_title = title and not re.search(rf"(?<!\w)({names})(?!\w)", title)
    return (title, equation) if is_title else (None, form)


def _has_code(sample: Sample, setup: Setup) -> bool:
    """Whether an equation is scored as it was written, and never fitted, as a design code's is."""
    given = (entry.estimator.formula for entry in setup.methods.values() if entry.kind == "given")
    facts = (each.about.get("before_conversion", each.about) for each in given)
    return any("fitted" not in about for about in facts) and has_one_sign(sample.measured)


def _ranked_by(sample: Sample, setup: Setup) -> str:
    """A code is conservative on purpose, so its bias is not held against it."""
    is_by_scatter = setup.loss in PROPORTIONAL and _has_code(sample, setup)
    return scoring.SCATTER if is_by_scatter else setup.loss


def _others(sample: Sample, test: Integers, is_first: bool) -> Integers:
    """The rows that a run predicts besides those it tests: the suspects, or at first all."""
    return np.setdiff1d(np.arange(len(sample.measured)), test) if is_first else sample.suspects.rows


def _compared(
    sample: Sample, setup: Setup, splits: Sequence[Split], done: Sequence[Outcome]
) -> Comparison:
    """`done` has each method's outcome for the first split, then for the second, and so on."""
    names, aside, with_aside = list(setup.methods), sample.suspects.rows, []
    outcomes = {name: list[Outcome]() for name in names}
    others = [_others(sample, test, k == 0) for k, (_, test) in enumerate(splits)]
    untested = pd.DataFrame(np.nan, others[0], names)
    for number, name in enumerate(names):
        for k, outcome in enumerate(done[number :: len(names)]):
            predicted, more = np.split(outcome.predicted, [len(splits[k][1])])
            outcomes[name].append(replace(outcome, predicted=predicted))
            with_aside.append(np.nan)
            if len(more) and k == 0:
                untested[name] = more
            if len(more) and len(aside) and not len(sample.test):
                doubted = more[np.searchsorted(others[k], aside)]
                scored = sample.with_set_aside(sample.scored(splits[k][1], predicted), doubted)
                with_aside[-1] = scored.errors()["rmse"]
    tested = CrossValidation(sample, splits, outcomes)
    scores = scoring.scores(tested, _ranked_by(sample, setup), in_blocks=False)
    if (scores["failure"] != "").all():
        raise GaotError(f"Every run failed. {scoring.failure_lines(scores)[0]}")
    if not np.isnan(with_aside).all():
        scores[_WITH_SET_ASIDE] = with_aside
    parts = scores if splits[1:] else scoring.scores(tested, _ranked_by(sample, setup))
    summary = _summary(tested, parts, setup)
    if not splits[1:]:
        summary[[name for name in summary.columns if name.endswith("_sd")]] = np.nan
    summary["recommended"] = summary["method"] == _recommended(tested, summary, setup)
    differences = scoring.differences(parts, tested.overlap, summary)
    untested = untested[~untested.index.isin(tested.rows)]
    return Comparison(sample, setup, scores, summary, differences, outcomes, splits, untested)


def _summary(
    tested: CrossValidation, scores: pd.DataFrame, setup: Setup, is_pooled: bool = True
) -> pd.DataFrame:
    data, known = tested.sample.data, {}
    if is_pooled and _WITH_SET_ASIDE in scores:
        for name, own in scores[scores["failure"] == ""].groupby("method"):
            squares = np.average(own[_WITH_SET_ASIDE] ** 2, weights=own["test_rows"])
            known[str(name)] = {_WITH_SET_ASIDE: float(np.sqrt(squares))}
    seen = [
        name
        for name, entry in setup.methods.items()
        if entry.kind == "given" and has_seen(entry.estimator.formula, data.name, data.y)
    ]
    loss = _ranked_by(tested.sample, setup)
    return scoring.summarise(tested, scores, loss, is_pooled=is_pooled, known=known, unranked=seen)


def _recommended(tested: CrossValidation, summary: pd.DataFrame, setup: Setup) -> str | None:
    is_open = summary["verdict"].isin(scoring.RANKED) & ~summary["method"].isin(setup.ineligible)
    typical = {m: _typical(tested, setup.methods[m]) for m in summary["method"][is_open]}
    formulas = {method: formula for method, formula in typical.items() if formula}
    formulas = {m: f for m, f in formulas.items() if f.size <= setup.largest} or formulas
    if not formulas:
        return None
    sample, offered = tested.sample, list(formulas.values())
    losses = scoring.losses_of(tested, formulas, _ranked_by(sample, setup))
    handicaps = faults(offered, sample, sample.training, setup.loss)
    is_plain = [style_of(each) == PLAIN and setup.style != FREE for each in offered]
    losses = losses.judged([*map(reading_size, offered)], handicaps, is_plain)
    return str([*formulas][losses.picks()[0]])


def _typical(tested: CrossValidation, entry: CandidateMethod) -> Formula | None:
    """The formula of all rows, as in `fit`, if that is quick. Else the splits' of middling size."""
    sample, by_size = tested.sample, sorted(tested.formulas(entry.name), key=lambda f: f.size)
    if entry.kind == "regression":
        with progress.part(0.0, trial=True):
            return carry_out(sample.run(entry.estimator, sample.training, sample.test[:0])).formula
    return by_size[len(by_size) // 2] if by_size else None


def _note_unweighted(setup: Setup, sample: Sample) -> None:
    unable = [name for name, e in setup.methods.items() if not weight_keyword(e.estimator)]
    if unable and sample.weights is not None:
        setup.notes.append(f"Cannot take weights, so fitted without them: {listing(unable)}.")


def _splits(sample: Sample, splits: Any, share: float, seed: int) -> list[Split]:
    X, groups = sample.data.X, sample.groups
    if splits is None and (designed := design_splits(sample, sample.training)):
        return designed
    if splits is None and len(sample.test):
        return inner_splits(X, sample.training, sample.groups, seed)
    if splits is None:
        splits = next(count for most, count in _SPLITS.items() if len(X) <= most)
    if not isinstance(splits, int | np.integer):
        return given_splits(sample, splits, sample.training)
    check_count(int(splits))
    if not 0 < share < 1:
        problem = f"The test share must be between 0 and 1, such as 0.2, not {share:g}."
        raise GaotError(problem, "test_share")
    # Drawn before suspects are taken out, so that none of them moves the other rows.
    rows = np.setdiff1d(np.arange(len(X)), sample.test)
    X, groups = X.iloc[rows], groups[rows]
    drawn = [holdout(X, share, groups, seed + k) for k in range(splits)]
    return within([(rows[train], rows[test]) for train, test in drawn], sample.training)
