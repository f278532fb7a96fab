"""From a table to a recommended formula with an honest error and an error band.

Every method is fitted and then cross-validated, which chooses among the formulas of all methods
and sizes, and gives the band. Any rows that are held out choose nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from gaot.methods.candidates import Setup
from gaot.methods.given import Form
from gaot.methods.registry import AUTO_METHODS, find_method
from gaot.options import check
from gaot.runs.scheduling import Workers
from gaot.studies import scoring
from gaot.studies.cross_validation import (
    MOST_HELD_OUT,
    CrossValidation,
    OutOfFold,
    design_splits,
    inner_splits,
)
from gaot.studies.effects import Effect, effects_frame, effects_of, sample_points
from gaot.studies.front import (
    ACCURATE,
    RECOMMENDED,
    SHORT,
    Candidate,
    candidates_of,
    short_alternative,
)
from gaot.studies.records import Study, recorded_split
from gaot.studies.residuals import Clue, clues
from gaot.studies.sample import Sample, sample_of
from gaot.studies.selection import ModelSelection
from gaot.studies.testing import check_count, given_splits, split_warnings
from gaot_formulas import Formula, GaotError, progress
from gaot_formulas.arrays import Integers
from gaot_formulas.bands import check_level
from gaot_formulas.errors import spell
from gaot_formulas.learning import splits as splitting
from gaot_formulas.learning.splits import Split

# With fewer rows or groups, the few held out would say little and the rest could not spare them.
FEWEST_TO_HOLD_OUT, _FEWEST_GROUPS_TO_HOLD_OUT = 1000, 200


@dataclass(eq=False, repr=False)
class Fit(Study):
    """The outcome of `fit`.

    formula: the recommended formula, with its band and errors; after `take`, the one taken.
    method: the name of the method that gave it.
    front: a DataFrame of the formulas that no shorter one beats, over all methods and sizes.
    unseen: the formula's cross-validated predictions, with the `rows` that they are for.
    models: each fitted estimator by name.
    fitted, held_out: positions of rows. `holdout` is the share that was held out.
    folds: how many the cross-validation had.
    fold_formulas: for each method and style, the formula that each fold gave.
    effort: that of the search, with any that it went on from.
    scores, summary: of each method's cross-validation, or None if the work was stopped.
    """

    fitted: Integers
    held_out: Integers
    holdout: float
    level: float
    models: dict[str, Any] = field(default_factory=dict)
    folds: int = 0
    scores: pd.DataFrame | None = None
    summary: pd.DataFrame | None = None
    interrupted: bool = False
    candidates: Sequence[Candidate] = ()
    taken: int | str = RECOMMENDED
    effort: float = 0.0
    fold_formulas: Mapping[str, Sequence[Formula]] | None = None

    @property
    def chosen(self) -> Candidate:
        return self.candidate(self.taken)

    @property
    def formula(self) -> Formula:
        return self.chosen.formula

    @property
    def method(self) -> str:
        return self.chosen.method

    @property
    def unseen(self) -> OutOfFold | None:
        return self.chosen.unseen

    @property
    def methods(self) -> list[str]:
        """Those that gave a formula."""
        own = {each.method for each in self.candidates if each.is_own}
        return [name for name in self.setup.methods if name in own]

    @property
    def base(self) -> Candidate | None:
        """The form without the correction that was evolved for it."""
        return next((each for each in self.candidates if each.method == self.setup.base), None)

    @property
    def alternatives(self) -> list[str]:
        """The roles of the other formulas that are worth a look."""
        return [each.role for each in self.candidates if each.role and each is not self.chosen]

    def candidate(self, which: int | str) -> Candidate:
        """By what `take` takes."""
        by_name = {each.role: each for each in self.candidates if each.role}
        by_name |= {str(each.formula.size): each for each in self.candidates if each.is_on_front}
        by_name |= {each.method.lower(): each for each in self.candidates if each.is_own}
        by_name.setdefault(by_name[RECOMMENDED].style, by_name[RECOMMENDED])
        for each in sorted(self.candidates, key=lambda each: each.error):
            by_name.setdefault(each.style, each)
        # The best of the other style may be the short or the most accurate one as well.
        front = [each for each in self.candidates if each.is_on_front]
        named = (each for each in self.candidates if each.role)
        by_name.setdefault(ACCURATE, min(named, key=lambda each: each.error))
        shorter = [e for e in front if 1 < e.formula.size < by_name[RECOMMENDED].formula.size]
        short = (
            short_alternative(front, by_name[RECOMMENDED]) or [by_name[RECOMMENDED], *shorter][-1]
        )
        by_name = {SHORT: short} | by_name
        if (found := by_name.get(str(which).strip().lower())) is None:
            raise GaotError(f"There is no formula {which}. Choose from {', '.join(by_name)}.")
        return found

    def take(self, which: int | str) -> Self:
        """The same result for another formula, with its own band, errors and files.

        `which` is "plain", "free", "short", "accurate", "recommended", a size on the `front`, or a
        method's name.
        """
        self.candidate(which)
        return replace(self, taken=which)

    def formula_of(self, which: int | str) -> Formula:
        return self.candidate(which).formula

    @cached_property
    def front(self) -> pd.DataFrame:
        """By `size`. `test_rmse` is cross-validated, as is `test_loss`, by which they are ranked
        where that is not the RMSE. `role` is "short", "recommended", "accurate", the `style` of the
        best one of the other style, or empty."""
        is_ranked_apart = self.setup.loss != "squared" and self.scores is not None
        return pd.DataFrame(
            {
                "size": each.formula.size,
                "method": each.method,
                "role": each.role,
                "style": each.style,
                "fitted_rmse": self.sample.tried(each.formula, self.fitted).errors()["rmse"],
                "test_rmse": each.unseen.errors()["rmse"] if each.unseen else np.nan,
                **({"test_loss": each.error} if is_ranked_apart else {}),
                "file": f"sizes/{each.formula.size}.json",
                "formula": each.formula,
            }
            for each in self.candidates
            if each.is_on_front
        )

    @cached_property
    def used_effects(self) -> list[Effect]:
        points = sample_points(self.formula, self.sample.used_table[0])
        folds = (self.fold_formulas or {}).get(f"{self.method}, {self.chosen.style}", ())
        return effects_of(self.formula, points, folds)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """What each input does, by its name, the largest effect first. Its `kind` is "step" (it
        rises by `step`, in its `unit`), "doubling", "label" (this one `instead_of` another) or
        "unused". `change` is the mean change of the result over the rows, with the other inputs
        unchanged; 80% of them lie from `low` to `high`. `peaks` and `troughs` are the values at
        which the effect turns. Of the `folds`, `folds_agreeing` gave it the same sign."""
        return effects_frame(self.formula, self.used_effects)

    @cached_property
    def clues(self) -> list[Clue]:
        """The columns that were left out, and yet explain the formula's residuals."""
        return clues(self.formula, self.sample)


def fit(
    X: Any,
    y: Any = None,
    method: str = "auto",
    *,
    form: Form | None = None,
    correction: str | None = None,
    groups: Any = None,
    sample_weight: Any = None,
    keep_suspects: bool = False,
    holdout: float | None = None,
    splits: Any = None,
    level: float = 0.9,
    seed: int = 0,
    n_jobs: int = -1,
    table_name: str = "",
    warm_start: Fit | None = None,
    **settings: Any,
) -> Fit:
    """Recommends a plain and sound formula, unless another clearly has a fifth less error.

    X, y: the inputs and the target, or Measurements alone.
    form: an equation whose free constants are to be fitted, or a Formula or its file. With
        `correction` ("factor" or "term"), a correction to it is evolved.
    groups: a label for each row. Rows that share one, and repeated rows, stay on one side. With
        None, readings of one specimen are found and kept together; with "none", they are not.
    sample_weight: how much each row's squared error counts, in fitting and in every score.
    keep_suspects: whether to use the rows that look like mistakes too.
    holdout: the share of rows kept for testing. None is a fifth, or none of a small table.
    splits: the folds of the cross-validation: how many; "groups" to leave each group out in turn;
        a scikit-learn splitter; or (training, test) positions. No rows are then held out unasked.
    level: the share of new measurements that the error band should hold.
    warm_start: an earlier result for the same rows, whose search goes on for another `effort`.
    settings: `style`, `max_size`, `monotonic` and the others, as the estimators name them.
        `time_limit` is for all of the tree searches together.

    The result's `effects` is a DataFrame of what each input does, in the table's own units.
    Stopped by Ctrl-C or a watcher, it returns the best formula so far, with `interrupted` set.
    """
    check({"method": method, "correction": correction, "holdout": holdout, "level": level})
    check({"seed": seed, "n_jobs": n_jobs, "splits": splits})
    check_level(level)
    if not (isinstance(warm_start, Fit | None) or cast(object, warm_start) is False):
        problem = f"{spell('warm_start')} must be the result of an earlier fit."
        raise GaotError(problem, "warm_start")
    if correction and form is None:
        form = settings.pop("base", None)
    sample = sample_of(X, y, groups, sample_weight, keep_suspects, table_name)
    workers = Workers(n_jobs, cache=False)
    setup = _setup(Setup(*sample.training_table, settings, seed), method, form, correction)
    split, share = _rows(sample, setup, holdout if splits is None else holdout or 0.0)
    fitted = split[0]
    setup.settle(sample.data, sample.sound(fitted))
    folds = _folds(sample, fitted, splits, seed)
    if len(sample.test) or splits is not None:
        setup.notes += split_warnings(sample, [split] if len(sample.test) else folds)
    for note in setup.notes:
        progress.note(note)
    selection = ModelSelection(sample, setup, fitted, folds, workers)
    if isinstance(warm_start, Fit):
        _check_same_rows(warm_start, sample, fitted)
        selection.earlier, selection.earlier_effort = warm_start.models, warm_start.effort
    result = Fit(sample, setup, *split, share, level, selection.models, effort=selection.effort)
    try:
        selection.run()
    except KeyboardInterrupt:
        if not selection.models:
            raise
        result.interrupted, result.effort = True, min(result.effort, selection.earlier_effort + 1)
    _choose(result, None if result.interrupted else selection.folds)
    return result


def _check_same_rows(earlier: Fit, sample: Sample, fitted: Integers) -> None:
    """A search that had seen a row which is now held out would flatter its error."""
    old, new = earlier.sample.data, sample.data
    if not (old.X.equals(new.X) and old.y.equals(new.y) and np.array_equal(earlier.fitted, fitted)):
        problem = "A search can go on only with the same table and the same rows held out."
        raise GaotError(problem, "warm_start")


def _choose(result: Fit, folds: CrossValidation | None) -> None:
    loss = result.setup.loss
    found = candidates_of(result.models, result.sample, result.setup, result.fitted, folds)
    result.candidates = [replace(each, formula=_recorded(result, each)) for each in found]
    if folds:
        result.folds, result.scores = len(folds.splits), scoring.scores(folds, loss)
        sizes = {n: {"size": m.formula_.size, "size_sd": np.nan} for n, m in result.models.items()}
        result.summary = scoring.summarise(folds, result.scores, loss, known=sizes)
        result.summary["recommended"] = result.summary["method"] == result.method
        result.fold_formulas = {
            f"{each.method}, {each.style}": folds.formulas(each.method, each.style)
            for each in found
            if not result.is_given(each.method)
        }


def _recorded(result: Fit, candidate: Candidate) -> Formula:
    formula, name, unseen = candidate.formula, candidate.method, candidate.unseen
    if not result.is_given(name):
        about = {"holdout": result.holdout} if result.holdout else {}
        formula = replace(formula, about={**formula.about, **about})
    return result.recorded(formula, name, (result.fitted, result.held_out), unseen, result.level)


def _setup(setup: Setup, method: str, form: Form | None, correction: str | None) -> Setup:
    is_auto = method.strip().lower() == "auto"
    if form is not None:
        if not (is_auto or (correction and method == "gaot")):
            problem = f"{spell('form')} is a method of its own; leave out {spell('method')}."
            raise GaotError(problem, "method")
        setup.add_form(form, correction=correction)
        if correction:
            setup.base = next(iter(setup.methods))
        elif setup.ineligible:
            raise GaotError(
                f"The given formula has no constants to fit, so it cannot honour "
                f"{setup.required[0]}. Name its constants with letters, or add "
                f"{spell('correction')}.",
                "form",
            )
    elif correction:
        raise GaotError(f"{spell('correction')} needs a {spell('form')} to correct.", "correction")
    elif is_auto:
        setup.offer(AUTO_METHODS)
    else:
        setup.add(find_method(method, "auto"))
    setup.check()
    return setup


def _rows(sample: Sample, setup: Setup, share: float | None) -> tuple[Split, float]:
    """The rows to fit, those to hold out, and the share by which they were drawn."""
    X, whole = sample.data.X, (sample.used, np.arange(0))
    if len(sample.test):
        if share:
            raise GaotError(
                f"There is a test set already; leave out {spell('holdout')}.", "holdout"
            )
        return (sample.training, sample.test), 0.0
    given = [e.estimator.formula for e in setup.methods.values() if e.kind == "given"]
    if given and not setup.base:
        if share:
            problem = "The given formula has no constants to fit, so no rows can be held out."
            raise GaotError(problem, "holdout")
        return recorded_split(given[0], sample) or whole, 0.0
    if share is None:
        groups = len(np.unique(sample.groups[sample.used]))
        has_enough = len(sample.used) >= FEWEST_TO_HOLD_OUT and groups >= _FEWEST_GROUPS_TO_HOLD_OUT
        share = min(0.2, MOST_HELD_OUT / len(X)) * has_enough
    if not 0 <= share <= 0.5:
        problem = f"The share of rows to hold out must be from 0 to 0.5, not {share:g}."
        raise GaotError(problem, "holdout")
    if not share:
        return whole, 0.0
    return sample.narrowed(splitting.holdout(X, share, sample.groups, setup.seed)), share


def _folds(sample: Sample, fitted: Integers, splits: Any, seed: int) -> list[Split]:
    if splits is None:
        return design_splits(sample, fitted) or inner_splits(
            sample.data.X, fitted, sample.groups, seed
        )
    if not isinstance(splits, int | np.integer):
        return given_splits(sample, splits, fitted)
    check_count(int(splits))
    drawn = splitting.folds(sample.data.X.iloc[fitted], int(splits), sample.groups[fitted], seed)
    return [(fitted[train], fitted[test]) for train, test in drawn]
