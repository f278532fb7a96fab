"""The search, with its formulas sent to the page as they are found."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gaot.api import Fit, fit
from gaot.app.history import Entry, Request
from gaot.app.jobs import LINE
from gaot.app.jobs.answers import for_results, opened, options_of
from gaot.app.jobs.stored import Result, add, entry_of, results_of, same_rows
from gaot.app.store import Work
from gaot.app.values import Json, Problem, keywords_of
from gaot.arguments import opened_for
from gaot.evolution.regressor import GAOTRegressor
from gaot.evolution.warm_up import warm_up
from gaot.report import tables
from gaot.runs.processes import start_helpers
from gaot.runs.store import is_compiled
from gaot.studies.sample import Sample, sample_of
from gaot.tables.reading import Table
from gaot.tables.selecting.measurements import Measurements, load_each_target, load_measurements
from gaot.targets import fit_each, has_trees
from gaot_formulas import Formula, GaotError
from gaot_formulas.exports.legend import titled
from gaot_formulas.watchers import Formulas

# Previews take at most this share of the search's time.
_PREVIEW_SHARE, _PREVIEW_SECONDS, _PREVIEW_ROWS = 0.1, 0.3, 2000
# Of the formulas this close to the best, the shortest is shown.
_AS_GOOD = 1.05
RIVALS = {"linear": "Linear regression", "bpnn": "BPNN (neural network)"}


def prepare() -> None:
    """Compiles or loads the kernels, while the user is still choosing."""
    start_helpers(-1)
    trial: Json = {"method": "linear"} if is_compiled(GAOTRegressor()) else {"effort": 0.01}
    fit(load_measurements("slump"), **trial).formula.to_mathml()
    warm_up("sum")


class _Previews:
    """The front of the result that is being fitted, by its error on the rows that are used."""

    def __init__(self, each: Sequence[Measurements]) -> None:
        self._data = {str(data.y.name): data for data in each}
        self._samples: dict[str, Sample] = {}
        self._due = 0.0

    def __call__(self, formulas: Formulas) -> None:
        if (began := time.monotonic()) < self._due or not (found := formulas()):
            return
        output = found[-1].output
        if is_first := output.name not in self._samples:
            self._samples[output.name] = sample_of(self._data[output.name])
        sample, front = self._samples[output.name], list[tuple[Formula, float]]()
        rows = sample.used[:: math.ceil(len(sample.used) / _PREVIEW_ROWS)]
        own = [formula for formula in found if formula.output.name == output.name]
        scored = [(formula, sample.tried(formula, rows).errors()["rmse"]) for formula in own]
        for formula, error in sorted(scored, key=lambda pair: (pair[0].size, pair[1])):
            if error < (front[-1][1] if front else math.inf):
                front.append((formula, error))
        if front:
            points = [
                {"size": f.size, "error": error, "text": tables.quantity(error, output.unit)}
                for f, error in front
            ]
            best = next(f for f, error in front if error <= _AS_GOOD * front[-1][1]).to_mathml()
            LINE.send(
                {"front": points, "best": best, "result": titled(output), "unit": output.unit}
            )
        if not is_first and len(front) > 2:
            self._due = began + max(_PREVIEW_SECONDS, (time.monotonic() - began) / _PREVIEW_SHARE)


def search(work: Work, longer: int = 0) -> int:
    """Adds an entry, and gives its number. `longer` is that of the search to go on from."""
    request = entry_of(work, longer).request if longer else work.request
    if "/" in request.source and not Path(work.path(request.source)).is_file():
        raise Problem("The table of that search has been replaced. Find a formula anew.")
    LINE.send({"stage": "Reading the table"})
    entry, each, settings = _prepared(work, request)
    before = results_of(work, longer) if longer else []
    earlier = {str(one.sample.data.y.name): one for _, one, _ in before if one}
    LINE.on_found = _Previews(each)
    try:
        fits = fit_each(each, warm_start=earlier, **settings)
    finally:
        LINE.on_found = lambda formulas: None
    new = {name: one for name, one in fits.results.items() if _adds_to(earlier.get(name), one)}
    if not new:
        raise Problem("The search was stopped before it found anything new.")
    targets = [str(data.y.name) for data in each]
    results = [Result.of(one) for name in targets if (one := (earlier | new).get(name))]
    entry = replace(
        entry,
        origin="longer" if longer else "search",
        parent=longer,
        unfitted={name: why for name, why in fits.unfitted.items() if name not in earlier},
        is_stopped=fits.interrupted,
        can_go_on=bool(fits.interrupted or fits.unfitted) or any(map(has_trees, new.values())),
        is_repeatable=not (longer or fits.interrupted or "time_limit" in settings),
    )
    return add(work, entry, results)


def _prepared(work: Work, request: Request) -> tuple[Entry, list[Measurements], Json]:
    table, texts = opened(work.path(request.source), request.texts)
    form = keywords_of("fit", {"form": texts.get("form", [])})[1]
    each = load_each_target(*opened_for(table, options_of(texts), form))
    texts = for_results(each, table, texts)
    settings = keywords_of("fit", texts)[1]
    settings |= {"test": work.path(request.test)} if request.test else {}
    return Entry("search", request, in_force=texts, sheet=_sheet(table, each)), each, settings


def _sheet(table: Table, each: Sequence[Measurements]) -> Json:
    """The cells of a column that is converted hold other numbers than the formula takes."""
    if table.is_bundled:
        return {}
    units = {name: data.X.attrs["units"].get(name, "") for data in each for name in data.X}
    converted = each[0].options.convert if each[0].options else {}
    names = [name for name in table.columns if name not in converted]
    return {
        "cells": {name: table.address(name, 0) for name in names},
        "percents": [n for n in table.percentages if n in names and "%" in units.get(n, "")],
    }


def _adds_to(earlier: Fit | None, new: Fit) -> bool:
    """A search that was stopped must have a formula that none of the earlier ones matches."""
    if not (earlier and new.interrupted):
        return True
    known = [
        (e.formula.size, earlier.sample.tried(e.formula, new.fitted)) for e in earlier.candidates
    ]
    errors = [(size, scored.errors()["rmse"]) for size, scored in known]
    front = new.front[new.front["size"] >= new.formula.size]
    return any(
        all(size < other or error < its for other, its in errors)
        for size, error in zip(front["size"], front["fitted_rmse"], strict=True)
    )


def rivals(work: Work, number: int, position: int) -> list[Json]:
    """The usual methods, cross-validated on the same rows and folds."""
    own, found = results_of(work, number)[position].fit, []
    assert own
    same: dict[str, Any] = {"holdout": own.holdout, "seed": own.setup.seed, "n_jobs": 1}
    same["splits"] = keywords_of("fit", entry_of(work, number).in_force)[1].get("splits")
    for method, title in RIVALS.items():
        with suppress(GaotError):  # A network needs more rows than some tables have.
            has_it = method in own.methods and own.folds
            rival = own.take(method) if has_it else fit(same_rows(own), method=method, **same)
            if rival.unseen and np.array_equal(rival.fitted, own.fitted):
                error = rival.unseen.errors()["rmse"]
                text = tables.quantity(error, rival.formula.output.unit)
                found.append(
                    {"title": title, "size": rival.formula.size, "error": error, "text": text}
                )
    return found
