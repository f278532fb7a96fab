"""What each input does to a formula's result, in the user's units.

One input takes a step in each row while the others stay. This describes the formula, not causes.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from gaot_formulas import Formula, Variable
from gaot_formulas.arrays import Floats
from gaot_formulas.names.input_columns import input_columns
from gaot_formulas.percentages import as_fitted
from gaot_formulas.round_values import round_step
from gaot_formulas.variable import ANY_OTHER

Points = Mapping[str, Floats]

STEP, DOUBLING, LABEL, UNUSED = "step", "doubling", "label", "unused"
_MOST_ROWS, _MOST_CELLS = 2000, 40_000
# A spread is from the first to the last of these quantiles: that of 8 rows in 10.
_QUANTILES = (0.1, 0.5, 0.9)
# An input's spread holds up to this many steps, so a step is about half a standard deviation.
_STEPS = 8
# An input whose spread is this many times its median is doubled, since no one step would suit.
_SKEWED = 2.5
_SWEPT_ROWS, _SWEEP_POINTS = 40, 101
# The share of a sweep's height by which it must come back, to count as turning.
_LEAST_TURN = 0.02


@dataclass(frozen=True)
class Effect:
    """The fields are those that `Fit.effects` describes.

    percents: the change as a percentage, at each of the quantiles.
    swing: how far the result moves over the input's whole range, by which inputs are ranked.
    """

    variable: Variable
    kind: str = UNUSED
    step: float = math.nan
    instead_of: str = ""
    change: float = 0.0
    low: float = 0.0
    high: float = 0.0
    peaks: tuple[float, ...] = ()
    troughs: tuple[float, ...] = ()
    folds_agreeing: int = 0
    folds: int = 0
    percents: tuple[float, ...] = ()
    swing: float = 0.0


def sample_points(formula: Formula, X: pd.DataFrame | None = None) -> dict[str, Floats]:
    """Inputs by name, at a sample of the rows or else over their ranges; none if not known."""
    random, used = np.random.default_rng(0), formula.used_inputs
    if X is not None:
        X = as_fitted(formula, X.iloc[random.choice(len(X), min(len(X), _MOST_ROWS), False)])
        present = [v for v in formula.inputs if v in used or v.name in X]
        columns = input_columns(formula.inputs, X, {v.symbol for v in present})
        return {v.name: columns[v.symbol] for v in present}
    if not all(v.pieces for v in used):
        return {}
    shares = np.linspace(0, 1, _MOST_ROWS + 1)
    ends = {v.name: (0, 0) if v.category else (v.pieces[0][0], v.pieces[-1][1]) for v in used}
    return {name: np.interp(random.permutation(shares), (0, 1), ends[name]) for name in ends}


def effects_of(formula: Formula, points: Points, folds: Sequence[Formula] = ()) -> list[Effect]:
    """Of the inputs that are used, the largest first. `folds` has the formula of each fold."""
    rows = {name: column[: math.ceil(_MOST_CELLS / len(points))] for name, column in points.items()}
    found = [_effect(formula, rows, v, folds) for v in formula.used_inputs if rows]
    return sorted(found, key=lambda effect: -effect.swing)


def effects_frame(formula: Formula, effects: Sequence[Effect]) -> pd.DataFrame:
    rows = [*effects, *(Effect(v) for v in formula.inputs if v not in formula.used_inputs)]
    columns: dict[str, Any] = {"unit": [each.variable.unit for each in rows]}
    for name in (field.name for field in fields(Effect)[1:-2]):
        columns[name] = [getattr(each, name) for each in rows]
    return pd.DataFrame(columns, pd.Index([each.variable.name for each in rows], name="input"))


def _effect(
    formula: Formula, points: Points, variable: Variable, folds: Sequence[Formula]
) -> Effect:
    if variable.category or np.isin(points[variable.name], (0, 1)).all():
        effect, moved = _switch(formula, points, variable)
    else:
        effect, moved = _step(points, variable)
    count = len(points[variable.name])
    rows = {name: np.tile(column, 2) for name, column in points.items()}
    rows |= {name: np.concatenate(ends) for name, ends in moved.items()}
    before, after = formula.predict(rows).reshape(2, count)
    change, (low, _, high) = _mean(after - before), _quantiles(after - before)
    percents = _quantiles(100 * (after / before - 1)) if (before > 0).all() else ()
    effect = replace(effect, change=change, low=low, high=high, percents=percents)
    if len(folds) > 1 and change:
        changes = (np.diff(fold.predict(rows).reshape(2, count), axis=0) for fold in folds)
        agreeing = sum(np.sign(_mean(each)) == np.sign(change) for each in changes)
        effect = replace(effect, folds_agreeing=int(agreeing), folds=len(folds))
    if effect.kind == LABEL:
        return replace(effect, swing=abs(change))
    return _swept(formula, points, effect)


def _mean(changes: Floats) -> float:
    """Not the median, which is near 0 for an S-curve that is steep in just under half the rows."""
    known = changes[np.isfinite(changes)]
    return float(known.mean()) if len(known) else math.nan


def _quantiles(values: Floats) -> tuple[float, ...]:
    known = values[np.isfinite(values)]
    return tuple(np.quantile(known, _QUANTILES).tolist()) if len(known) else (math.nan,) * 3


def _switch(formula: Formula, points: Points, variable: Variable) -> tuple[Effect, dict[str, Any]]:
    """From the label that has no 0/1 input of its own, or else from the first other one."""
    zeros, category = np.zeros(len(points[variable.name])), variable.category
    moved, instead_of = {}, "0"
    if category:
        labels = {v.name: v.category for v in formula.inputs if v.category}
        coded = {name: c.value for name, c in labels.items() if c.column == category.column}
        others = [text for text in category.known if text != category.value]
        instead_of = min(others, key=lambda text: text in coded.values(), default=ANY_OTHER)
        moved = {name: (zeros + (text == instead_of), zeros) for name, text in coded.items()}
    return Effect(variable, LABEL, 1.0, instead_of), moved | {variable.name: (zeros, zeros + 1)}


def _pieces(points: Points, variable: Variable) -> list[tuple[float, float]]:
    seen = points[variable.name]
    return variable.pieces or [(float(np.nanmin(seen)), float(np.nanmax(seen)))]


def _step(points: Points, variable: Variable) -> tuple[Effect, dict[str, Any]]:
    """From each row's own value, or from as near it as keeps the step within the valid range."""
    values, pieces = points[variable.name], _pieces(points, variable)
    lowest, highest = pieces[0][0], pieces[-1][1]
    low, median, high = _quantiles(values.clip(lowest, highest))
    if 0 < 2 * lowest < highest and high - low > _SKEWED * median:
        effect, start = Effect(variable, DOUBLING), values.clip(lowest, highest / 2)
        end = 2 * start
    else:
        step = round_step((high - low or highest - lowest or _STEPS) / _STEPS)
        if highest - lowest >= 1 and (values % 1 == 0).all():
            step = max(step, 1.0)
        effect, start = Effect(variable, STEP, step), values.clip(lowest, highest - step)
        end = start + step
    if pieces[1:]:
        start[(end > pieces[0][1]) & (start < pieces[1][0])] = np.nan
    return effect, {variable.name: (start, end)}


def _swept(formula: Formula, points: Points, effect: Effect) -> Effect:
    """With the turns of the mean result as the input crosses its range (partial dependence)."""
    name, spaced = effect.variable.name, np.geomspace if effect.kind == DOUBLING else np.linspace
    rows = {key: np.repeat(column[:_SWEPT_ROWS], _SWEEP_POINTS) for key, column in points.items()}
    for piece in _pieces(points, effect.variable):
        values = spaced(*piece, _SWEEP_POINTS)
        rows[name] = np.resize(values, len(rows[name]))
        curves = formula.predict(rows).reshape(-1, _SWEEP_POINTS)
        if len(curves := curves[np.isfinite(curves).all(axis=1)]):
            effect = replace(
                effect,
                peaks=(*effect.peaks, *_peaks(values, curves.mean(axis=0))),
                troughs=(*effect.troughs, *_peaks(values, -curves.mean(axis=0))),
                swing=effect.swing + float(np.ptp(curves, axis=1).mean()),
            )
    return effect


def _peaks(values: Floats, curve: Floats) -> Iterator[float]:
    """To the digit that the spacing of the values justifies."""
    least = max(_LEAST_TURN * np.ptp(curve), 1e-9 * np.abs(curve).max())
    for k in np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:])) + 1:
        if curve[k] - max(curve[:k].min(), curve[k:].min()) > least:
            yield round(float(values[k]), -math.floor(math.log10(values[k + 1] - values[k - 1])))
