"""The rows that a learner fits, in one canonical order, with the names that its formula gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.expression import Expr
from gaot_formulas.formula import Formula, Step, check_bounds
from gaot_formulas.learning.losses import loss_value
from gaot_formulas.learning.pile_ups import pile_ups, without_idle
from gaot_formulas.learning.sampling import sample_rows
from gaot_formulas.limits import Limits, kept_within, limits_of
from gaot_formulas.names.input_columns import find_input
from gaot_formulas.tape import needed_steps
from gaot_formulas.variable import Variable

_End = float | Literal["auto"] | None
Bounds = Literal["auto"] | tuple[_End, _End] | None

_EXTREME = 1e100
_JUDGED_ROWS = 10_000


@dataclass(frozen=True)
class TrainingData:
    """Distinct rows in an order that looks random and depends on their values alone.

    So the first rows are a fair sample, sorting a table changes no formula, and a weight of 2 is
    the same as a row given twice. `trends` is by input symbol. The last columns of `X` and
    `inputs` are the `derived` ones, which a learner treats like any other.

    Of the bounds that the user left automatic, `piled` holds those that came from piled-up values,
    and `limits` what the quantity can never pass.
    """

    X: Floats
    y: Floats
    weights: Floats
    inputs: tuple[Variable, ...]
    output: Variable
    floor: float | None
    ceiling: float | None
    trends: Mapping[str, int]
    derived: tuple[Step, ...] = ()
    piled: Limits = (None, None)
    limits: Limits | None = None

    @property
    def raw_inputs(self) -> tuple[Variable, ...]:
        """The user's own columns, which are all that a formula takes."""
        return self.inputs[: len(self.inputs) - len(self.derived)]

    def formula(self, result: Expr, steps: Sequence[Step] = (), **about: Any) -> Formula:
        """A Formula with this data's names, ranges, bounds and trends, and its derived steps."""
        derived = needed_steps(self.derived, [result, *(step.expression for step in steps)])
        raw = {variable.symbol for variable in self.raw_inputs}
        return Formula(
            self.raw_inputs,
            self.output,
            result,
            (*derived, *steps),
            self.floor,
            self.ceiling,
            trends={symbol: sign for symbol, sign in self.trends.items() if symbol in raw},
            about=about,
        )

    def bounded(self, formula: Formula, loss: str) -> Formula:
        """With just the automatic bounds that it needs: for its fit, or to stay possible."""
        rows = self.head(_JUDGED_ROWS)

        def loss_of(each: Formula) -> float:
            return loss_value(
                loss, rows.y, each.predict(rows.X[:, : len(each.inputs)]), rows.weights
            )

        return kept_within(without_idle(formula, self.piled, loss_of), self.limits or (None, None))

    def head(self, rows: int) -> "TrainingData":
        """A fair sample of the rows, with the ranges of them all."""
        return replace(self, X=self.X[:rows], y=self.y[:rows], weights=self.weights[:rows])

    def sample(self, rows: int) -> "TrainingData":
        """Like `head`, but sure to hold the rare rows, and weighted so that it is still fair."""
        if rows >= len(self.y):
            return self
        chosen, weights = sample_rows(self.X, self.y, self.weights, rows)
        return replace(self, X=self.X[chosen], y=self.y[chosen], weights=weights)

    def has_rows_of(self, other: "TrainingData") -> bool:
        pairs = (self.X, other.X), (self.y, other.y), (self.weights, other.weights)
        return all(np.array_equal(*pair) for pair in pairs)


def training_data(
    X: Floats,
    y: Floats,
    weights: Floats,
    inputs: Sequence[Variable],
    output: Variable,
    bounds: Bounds = "auto",
    monotonic: Mapping[Any, int] | None = None,
    valid_range: Mapping[Any, tuple[float, float]] | None = None,
) -> TrainingData:
    """Checks the settings that all learners share and puts finite rows in canonical order."""
    X, y, weights = _distinct_rows(X, y, weights)
    lows, highs = X.min(axis=0), X.max(axis=0)
    sizes = [*np.maximum(-lows, highs), np.median(np.abs(y[:1000]))]
    for variable, size in zip((*inputs, output), sizes, strict=True):
        if size and not 1 / _EXTREME < size < _EXTREME:
            raise GaotError(
                f"{variable.name} has values near {size:.0e}, whose products cannot be computed. "
                f"Give it in a {'larger' if size > 1 else 'smaller'} unit."
            )
    for key, ends in _by_input(valid_range, "valid_range", "(150, 250)").items():
        problem = f"The valid range of {key!r} must be two numbers, the lower first."
        low, high = _pair(ends, problem)
        if low is None or high is None or not -np.inf < low <= high < np.inf:
            raise GaotError(problem)
        k = find_input(inputs, key)
        lows[k], highs[k] = min(lows[k], low), max(highs[k], high)
    trends: dict[str, int] = {}
    for key, sign in _by_input(monotonic, "monotonic", "+1").items():
        if sign not in (1, -1):
            raise GaotError(f"The trend of {key!r} must be +1 or -1, not {sign!r}.")
        variable = inputs[find_input(inputs, key)]
        if trends.setdefault(variable.symbol, int(sign)) != sign:
            raise GaotError(f"{variable.name} is given both a rising and a falling trend.")
    ranged = tuple(
        replace(v, low=float(low), high=float(high))
        for v, low, high in zip(inputs, lows, highs, strict=True)
    )
    output = replace(output, low=float(y.min()), high=float(y.max()))
    given, is_automatic = _bounds(bounds)
    if not any(is_automatic):
        return TrainingData(X, y, weights, ranged, output, *given, trends)

    def where_automatic(ends: Limits, others: Limits = (None, None)) -> Limits:
        low, high = (ends[k] if is_automatic[k] else others[k] for k in (0, 1))
        return low, high

    piled, limits = where_automatic(pile_ups(X, y)), where_automatic(limits_of(output))
    check_bounds(*(ends := where_automatic(piled, given)))
    return TrainingData(X, y, weights, ranged, output, *ends, trends, (), piled, limits)


def _by_input(setting: Any, name: str, example: str) -> Mapping[Any, Any]:
    if not isinstance(setting, Mapping | None):
        raise GaotError(f'{name} must be a dict by input, such as {{"Water": {example}}}.')
    return setting or {}


def _pair(ends: Any, problem: str) -> tuple[float | None, float | None]:
    try:
        low, high = (None if end is None else float(end) for end in ends)
    except (TypeError, ValueError):
        raise GaotError(problem) from None
    return low, high


def _distinct_rows(X: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    # Sorting by a hash (splitmix64's mixing) is many times faster than sorting whole rows.
    keys = np.zeros(len(y), dtype=np.uint64)
    for column in (*X.T, y):
        keys += (column + 0.0).view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            keys ^= keys >> np.uint64(shift)
            keys *= np.uint64(factor)
    order = np.argsort(keys)
    order = order[weights[order] > 0]
    keys = keys[order]
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    rows = order[starts]
    return X[rows], y[rows], np.add.reduceat(weights[order], starts)


def _bounds(bounds: Any) -> tuple[Limits, list[bool]]:
    """The ends that were given, and which are automatic."""
    if bounds is None or (isinstance(bounds, str) and bounds == "auto"):
        bounds = bounds, bounds
    problem = f"bounds must be 'auto', None or (floor, ceiling), not {bounds!r}."
    if isinstance(bounds, str):
        raise GaotError(problem, "bounds")
    ends = bounds if isinstance(bounds, tuple | list) else ()
    is_automatic = [isinstance(end, str) and end == "auto" for end in ends]
    if any(is_automatic):
        bounds = [None if is_open else end for end, is_open in zip(ends, is_automatic, strict=True)]
    low, high = _pair(bounds, problem)
    floor, ceiling = None if low == -np.inf else low, None if high == np.inf else high
    check_bounds(floor, ceiling)
    return (floor, ceiling), is_automatic
