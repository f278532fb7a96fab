"""One method fitted to some rows and tried on the others: the unit of all parallel work."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numba.core import event
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from gaot_formulas import Formula, GaotError, progress
from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.learning.measures import error_measures


@dataclass(frozen=True, eq=False)
class Run:
    """`estimator` is copied and fitted to the rows at the positions `train`."""

    estimator: Any
    X: pd.DataFrame
    y: "pd.Series[float]"
    train: Integers
    test: Integers
    with_front: bool = False
    weights: Floats | None = None
    groups: Integers | None = None


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a run gave, or in `failure` why it gave nothing.

    For a run `with_front`, `front_predicted` has the test predictions of each formula of `front`.
    """

    predicted: Floats = field(default_factory=lambda: np.empty(0))
    train_rmse: float = np.nan
    seconds: float = np.nan
    formula: Formula | None = None
    convergence: Floats = field(default_factory=lambda: np.empty(0))
    front: Sequence[Formula] = ()
    front_predicted: Floats = field(default_factory=lambda: np.empty((0, 0)))
    failure: str = ""


@contextmanager
def _stopwatch() -> Iterator[list[float]]:
    """A list whose sum is the block's seconds, less those spent compiling or loading kernels."""
    parts = [-time.perf_counter()]
    with event.install_timer("numba:compiler_lock", lambda seconds: parts.append(-seconds)):
        yield parts
    parts.append(time.perf_counter())


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def weight_keyword(estimator: Any) -> str | None:
    """The name under which its `fit` takes weights, if it does."""
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if steps := getattr(estimator, "steps", None):
        name, last = steps[-1]
        return (inner := weight_keyword(last)) and f"{name}__{inner}"
    wrapped = getattr(estimator, "regressor", None)
    return None if wrapped is None else weight_keyword(wrapped)


def fit_model(run: Run, model: Any = None) -> tuple[Any, float]:
    """The fitted copy of the estimator, or the `model` fitted again, and the seconds it took."""
    model = clone(run.estimator) if model is None else model
    return model, _timed(model.fit, model, run)[1]


def _timed(work: Callable[..., Any], model: Any, run: Run) -> tuple[Any, float]:
    keywords: dict[str, Any] = {}
    if run.weights is not None and (keyword := weight_keyword(model)):
        keywords[keyword] = run.weights[run.train]
    if run.groups is not None and has_fit_parameter(model, "groups"):
        keywords["groups"] = run.groups[run.train]
    # BLAS adds in another order on several threads, which would change the last digits.
    with _thread_pools().limit(limits=1), _stopwatch() as parts:
        answer = work(run.X.iloc[run.train], run.y.iloc[run.train], **keywords)
    return answer, max(sum(parts), 0.0)


def describe_failure(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return first_line if isinstance(error, GaotError) else f"{type(error).__name__}: {first_line}"


def carry_out(run: Run) -> Outcome:
    """Raises nothing but KeyboardInterrupt, so that one bad run does not end a study."""
    try:
        with warnings.catch_warnings(action="ignore"):
            if run.with_front and hasattr(run.estimator, "rough_front"):
                front, seconds = _timed(run.estimator.rough_front, run.estimator, run)
                return _outcome(run, front[0], front[0], front, seconds)
            model, seconds = fit_model(run)
            if getattr(model, "interrupted_", False):
                raise progress.Stopped
            # As on a rough front, the favourites come first.
            parts = ("favourites_", "front_") if run.with_front else ()
            front = [each for part in parts for each in getattr(model, part, ())]
            return _outcome(run, model, getattr(model, "formula_", None), front, seconds)
    except Exception as error:
        return Outcome(failure=describe_failure(error))


def _outcome(
    run: Run, model: Any, formula: Any, front: Sequence[Formula], seconds: float
) -> Outcome:
    rows = np.r_[run.train, run.test]
    predicted = np.asarray(model.predict(run.X.iloc[rows]), dtype=float).reshape(len(rows))
    fitted, predicted = np.split(predicted, [len(run.train)])
    weights = None if run.weights is None else run.weights[run.train]
    train_rmse = error_measures(run.y.iloc[run.train], fitted, weights)["rmse"]
    if not isinstance(formula, Formula):
        return Outcome(predicted, train_rmse, seconds)
    test_rows = run.X.iloc[run.test]
    return Outcome(
        predicted,
        train_rmse,
        seconds,
        formula,
        np.asarray(getattr(model, "convergence_", ()), dtype=float),
        front,
        np.array([member.predict(test_rows) for member in front]),
    )
