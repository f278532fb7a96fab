"""Fits each method to all of the fitted rows and to each fold of them, side by side."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.base import clone

from gaot.methods.ingredients import concrete_inputs
from gaot.methods.lineup import Lineup
from gaot.methods.registry import Contender
from gaot.methods.settings import widened_ranges
from gaot.runs.crew import Crew, crew_of
from gaot.runs.run import Outcome, Run, describe_failure, fit_model
from gaot.runs.store import is_compiled, note_compiled
from gaot.studies.cross_validation import CrossValidation
from gaot.studies.sample import Sample
from gaot_formulas import Formula, GaotError, progress
from gaot_formulas.arrays import Integers
from gaot_formulas.errors import spell
from gaot_formulas.learning.losses import loss_value
from gaot_formulas.learning.splits import Split
from gaot_formulas.plain import FREE, PLAIN

# A fold's search gets this share of the effort, and no less than this unless the whole has less.
FOLD_EFFORT = 0.1
_TRIAL_ROWS = 100
_LONGER_TREES = 60
_LONGER_TREES_NAME = f"gaot-{_LONGER_TREES}"
# The time that a method takes, for sharing out the progress. Any other kind counts as 1.
_COSTS = {"regression": 0.02, "given": 0.02, "network": 0.1}


@dataclass(eq=False)
class Contest:
    """What is done so far stays in `models` and `folds`, so a stop finds formulas to keep.

    largest: the size above which no formula is recommended.
    trends: those that are assumed, beside any in the settings.
    earlier: fitted searches to go on from, by name, and `earlier_effort` what they have had.
    """

    sample: Sample
    lineup: Lineup
    rows: Integers
    splits: Sequence[Split]
    jobs: int
    largest: float
    trends: Mapping[str, int] = field(default_factory=dict)
    earlier: Mapping[str, Any] = field(default_factory=dict)
    earlier_effort: float = 0.0
    models: dict[str, Any] = field(default_factory=dict)
    folds: CrossValidation | None = None

    @property
    def effort(self) -> float:
        return self.earlier_effort + float(self.lineup.settings.get("effort", 1.0))

    def run(self) -> None:
        entries = list(self.lineup.contenders.values())
        is_long = any(entry.kind not in ("regression", "given") for entry in entries)
        with progress.task("Fitting") as report, crew_of(self.jobs if is_long else 1) as crew:
            self._round(entries, crew, report)
            # A method that was named keeps its size, unless it is the one that chooses its own.
            may_prune = len(entries) > 1 or entries[0].name == "net"
            if may_prune and (resized := self._resized()):
                self.lineup.contenders |= {entry.name: entry for entry in resized}
                self._round(resized, crew, report)

    def _round(self, entries: Sequence[Contender], crew: Crew, report: progress.Report) -> None:
        runs = [self._fold(entry, split, crew) for split in self.splits for entry in entries]
        uncompiled = [entry for entry in entries if not is_compiled(entry.estimator)]
        if uncompiled:
            # While this process compiles the first kernels, another compiles the later ones.
            slow = [entry for entry in uncompiled if entry.kind != "regression"]
            crew.prepare([self._trial(entry) for entry in slow[1:]])
        elif "time_limit" not in self.lineup.settings:
            crew.start(runs)
        self._fit_each(entries, report)
        with progress.part(1.0):
            done = crew.finish(runs, "Cross-validating")
        outcomes: dict[str, Sequence[Outcome]] = dict(self.folds.outcomes) if self.folds else {}
        outcomes |= {entry.name: done[k :: len(entries)] for k, entry in enumerate(entries)}
        self.folds = CrossValidation(
            self.sample, self.splits, {n: outcomes[n] for n in self.models}
        )

    def _resized(self) -> list[Contender]:
        """If the most accurate method's formula is too long: it at a size that can be recommended,
        and the trees with room to fill the front below that."""
        folds, loss = self.folds, self.lineup.loss
        assert folds
        scored = {n: self.sample.scored(folds.rows, folds.predicted(n)) for n in self.models}
        name = min(scored, key=lambda name: loss_value(loss, *scored[name]))
        entry = self.lineup.contenders[name]
        is_short = self.models[name].formula_.size <= self.largest
        if is_short or entry.kind == "tree" or self._settings["style"] == PLAIN:
            return []
        # The first search has used up any time limit.
        may_search = "gaot" in self.models and not self.lineup.settings.get("time_limit")
        trees = [(self.lineup.contenders["gaot"], _LONGER_TREES)] if may_search else []
        return [
            replace(e, name=f"{e.name}-{n}", estimator=clone(e.estimator).set_params(max_size=n))
            for e, n in [*trees, (entry, int(self.largest))]
        ]

    @cached_property
    def _shared(self) -> dict[str, Any]:
        # The ranges of the held-out inputs are no secret, and the formula is tested there.
        ranges = widened_ranges(self.lineup.X, self.lineup.settings.get("valid_range", {}))
        shared = {"valid_range": ranges, "loss": self.lineup.loss, "sound": True}
        return shared | ({"monotonic": self._settings["monotonic"]} if self.trends else {})

    @cached_property
    def _settings(self) -> dict[str, Any]:
        settings = self.lineup.settings
        return {
            "style": "auto",
            **settings,
            "monotonic": {**self.trends, **settings.get("monotonic", {})},
        }

    @cached_property
    def _ingredients(self) -> dict[str, str]:
        return concrete_inputs(self.lineup.X, self.lineup.y, self._settings)

    def _configured(self, entry: Contender, time_share: float, **values: Any) -> Any:
        """A copy with those of the `values` that it, or a search inside it, takes."""
        values, estimator = values | self._shared, entry.estimator
        if limit := self.lineup.settings.get("time_limit"):
            values["time_limit"] = limit * time_share
        if entry.name != "gaot-paper":
            values["style"] = FREE if entry.name == _LONGER_TREES_NAME else self._settings["style"]
        if entry.name in ("gaot", _LONGER_TREES_NAME) and self._ingredients:
            values["derived"] = self._ingredients
        keys = {key: key.rpartition("__")[2] for key in estimator.get_params()}
        return clone(estimator).set_params(**{k: values[n] for k, n in keys.items() if n in values})

    def _fold(self, entry: Contender, split: Split, crew: Crew) -> Run:
        turns = math.ceil(len(self.splits) / crew.count)
        # The paper's plain search gains to its end, and one split costs no more than the fit.
        is_cut = entry.name != "gaot-paper" and len(self.splits) > 1
        # A longer formula takes longer to find.
        share = FOLD_EFFORT * (3 if entry.name == _LONGER_TREES_NAME else 1)
        effort = min(self.effort, share * max(self.effort, 1)) if is_cut else self.effort
        estimator = self._configured(entry, 0.5 / turns, effort=effort, rounding=False)
        return self.sample.run(estimator, *split, with_front=True)

    def _trial(self, entry: Contender) -> Run:
        rows = np.arange(min(len(self.lineup.y), _TRIAL_ROWS))
        return Run(entry.estimator, self.lineup.X.iloc[rows], self.lineup.y.iloc[rows], rows, rows)

    def _fit_each(self, entries: Sequence[Contender], report: progress.Report) -> None:
        costs = [_COSTS.get(entry.kind, 1.0) for entry in entries]
        reasons = []
        for entry, cost in zip(entries, costs, strict=True):
            # A stop waits for the quick methods, so that it keeps more than the plain average.
            if self.models and entry.kind != "regression":
                report(0.0, entry.name)
            try:
                with progress.part(0.5 * cost / sum(costs)):
                    self._fit(entry)
            except GaotError as error:
                if len(self.lineup.contenders) == 1:
                    raise
                reasons.append(f"Left out: {entry.name}. {describe_failure(error)}")
                progress.note(reasons[-1])
            except Exception as error:
                # Going on would recommend a weaker method's formula as the best that there is.
                raise GaotError(
                    f"The method {entry.name} failed unexpectedly ({describe_failure(error)}). "
                    f"Please report this; until then, choose another with {spell('method')}.",
                    "method",
                ) from error
        self.lineup.notes += reasons
        if not self.models:
            raise GaotError(f"No method gave a formula. {' '.join(reasons)}")

    def _fit(self, entry: Contender) -> None:
        estimator, started = self._configured(entry, 0.5, n_jobs=self.jobs), None
        earlier: Any = self.earlier.get(entry.name)
        if hasattr(earlier, "warm_start"):
            started = copy.copy(earlier).set_params(**estimator.get_params() | {"warm_start": True})
        model, _ = fit_model(self.sample.run(estimator, self.rows, np.arange(0)), started)
        self.models[entry.name] = model
        note_compiled(estimator)
        progress.offer(partial(_formulas_of, model))
        if getattr(model, "interrupted_", False):
            raise progress.Stopped
        _formulas_of(model)  # Finished now, while other processes are busy with the folds.


def _formulas_of(model: Any) -> Sequence[Formula]:
    return getattr(model, "front_", None) or [model.formula_]
