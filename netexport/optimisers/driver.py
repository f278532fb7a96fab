"""Checks a request, runs an optimiser and records its course."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gaot_formulas import progress
from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError
from netexport.optimisers.search import Search
from netexport.optimisers.table import OPTIMISERS

MAX_POPULATION = 10_000
MAX_ITERATIONS = 1_000_000
MAX_COORDINATES = 20_000_000
# Squared distances across the box must stay finite.
_MAX_BOUND = 1e100


@dataclass(frozen=True, eq=False)
class Result:
    """The best point and its cost. `curve` is the best cost after each iteration."""

    x: Floats
    cost: float
    curve: Floats = field(repr=False)
    evaluations: int
    interrupted: bool


def minimise(
    function: Callable[[Floats], Any],
    lower: ArrayLike,
    upper: ArrayLike,
    method: str = "alo",
    population: int | None = None,
    iterations: int | None = None,
    seed: int | np.random.Generator | None = None,
    vectorised: bool = False,
    *,
    report: progress.Report | None = None,
    **settings: Any,
) -> Result:
    """Searches the box from `lower` to `upper` for the point where `function` is least.

    `function` takes a point and returns its cost or, if `vectorised`, takes a row for each point
    and returns their costs. A cost that is not finite marks the point unfit. Ctrl-C returns the
    best point so far. `settings` are the method's own: see `OPTIMISERS[method].settings`.
    `report(fraction_done, note)` replaces the progress display.
    """
    if method not in OPTIMISERS:
        raise GaotError(f"There is no optimiser {method!r}; use {', '.join(OPTIMISERS)}.")
    optimiser = OPTIMISERS[method]
    _check_settings(method, settings)
    lower, upper = _box(lower, upper)
    population = _count("population", population, optimiser.population, 2, MAX_POPULATION)
    iterations = _count("iterations", iterations, optimiser.iterations, 1, MAX_ITERATIONS)
    if population * len(lower) > MAX_COORDINATES:
        raise GaotError(
            f"{population:,} agents of {len(lower):,} coordinates are more than the limit of "
            f"{MAX_COORDINATES:,} numbers; use a smaller population."
        )
    random = _generator(seed)
    search = Search(function, vectorised, lower, upper, population, iterations, random)
    curve, interrupted = [], False
    with progress.task(optimiser.title) as display:
        try:
            for _ in optimiser.run(search, **settings):
                curve.append(search.record[1])
                (report or display)(len(curve) / iterations, f"best cost {curve[-1]:.4g}")
        except KeyboardInterrupt:
            if search.record[1] == np.inf:
                raise
            interrupted = True
    x, cost = search.record
    if cost == np.inf:
        raise GaotError(
            f"The function was not finite at any of the {search.evaluations:,} points tried; "
            "check it, or narrow the bounds."
        )
    if not curve or cost < curve[-1]:
        curve.append(cost)  # Found in the iteration that was interrupted.
    return Result(x, cost, np.array(curve), search.evaluations, interrupted)


def _generator(seed: int | np.random.Generator | None) -> np.random.Generator:
    """SFC64 is numpy's fastest generator, and random numbers are much of the work."""
    try:
        entropy = np.random.default_rng(seed).integers(2**63, size=2)
    except (TypeError, ValueError):
        raise GaotError(f"The seed must be a whole number, 0 or more, not {seed!r}.") from None
    return np.random.Generator(np.random.SFC64(entropy))


def _box(lower: ArrayLike, upper: ArrayLike) -> tuple[Floats, Floats]:
    try:
        box = np.array(np.broadcast_arrays(np.atleast_1d(lower), upper), dtype=np.float64)
    except (TypeError, ValueError):
        box = np.empty(0)
    if box.ndim != 2 or not box.size:
        raise GaotError("Give the lower and upper bounds as two lists of numbers, equally long.")
    if not (np.abs(box) <= _MAX_BOUND).all():
        raise GaotError(f"Every bound must be a finite number within ±{_MAX_BOUND:g}.")
    for k in np.flatnonzero(box[0] > box[1]):
        raise GaotError(f"lower[{k}] = {box[0, k]:g} is above upper[{k}] = {box[1, k]:g}.")
    return box[0], box[1]


def _count(name: str, value: Any, default: int, least: int, most: int) -> int:
    if value is None:
        return default
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise GaotError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def _check_settings(method: str, settings: Mapping[str, Any]) -> None:
    defaults = OPTIMISERS[method].settings
    for name, value in settings.items():
        if name not in defaults:
            known = ", ".join(defaults) or "none"
            raise GaotError(f"{method} has no setting {name!r}; it has: {known}.")
        if isinstance(defaults[name], str) or value is defaults[name]:
            continue
        if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
            raise GaotError(f"The setting {name} must be a number, 0 or more, not {value!r}.")
