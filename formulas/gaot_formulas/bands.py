"""Error bands from held-out residuals, by conformal prediction.

A band is one width, or in proportion to the prediction: whichever is likelier, for errors with
Laplace's distribution. Only if that clearly fails a third of the predictions may its width grow
from a constant, or follow lines. Its size is the conformal quantile.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import bdtrc

from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.formula import Band, Formula
from gaot_formulas.limits import limits_of

# Of the typical error: the share that is proportional to the prediction.
_PROPORTIONAL_SHARES = (0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995)
# The gain in log-likelihood that a shape must show over one width: a proportion, which has nothing
# to adjust, and each further constant of the others.
_RATIO_EVIDENCE, _EVIDENCE = 1.0, 1.5
# A third of the rows may have this many times its share of misses (87% inside a 90% band), and
# has clearly more where chance would give as many this seldom.
_SPARE_MISSES, _CHANCE = 1.3, 0.05
# Up to this share, the result ± a percentage is much the same as the result × or ÷ a ratio.
_LARGEST_PERCENTAGE = 0.35
# Widths stand at these quantiles of the predictions, given so many rows.
_KNOTS = {60: (0.1, 0.5, 0.9), 300: (0.05, 0.3, 0.5, 0.7, 0.95)}
_SHAPE_ROWS = 20_000
# In judging a ratio, a prediction of the wrong sign counts as wrong by this factor.
_WORST_RATIO = 100.0
# A relative error below this is the computer's rounding, and not the formula's.
_ARITHMETIC = 1e-12


def with_band(
    formula: Formula, measured: Any, predicted: Any, level: float = 0.9, design_effect: float = 1.0
) -> Formula:
    """With a band from held-out predictions, which stops where the quantity itself must."""
    band = conformal_band(measured, predicted, level, design_effect)
    lowest, highest = limits_of(formula.output)
    if formula.floor is not None or (lowest is not None and np.min(measured) < lowest):
        lowest = None
    if formula.ceiling is not None or (highest is not None and np.max(measured) > highest):
        highest = None
    # A proportion alone never reaches 0.
    is_proportion = band.ratio > 1 or (band.slope > 0 and not band.constant)
    lowest = None if is_proportion and np.nanmin(predicted) > 0 else lowest
    return replace(formula, band=replace(band, lowest=lowest, highest=highest))


@np.errstate(all="ignore")
def conformal_band(
    measured: Any, predicted: Any, level: float = 0.9, design_effect: float = 1.0
) -> Band:
    """The band that holds the share `level` of new measurements, from held-out predictions.

    It follows the scatter where that clearly varies with the prediction. With too few rows for
    `level`, it holds every residual and states the lower level that this supports.
    The quantile leaves room for one new test, and `design_effect` rows are worth one.
    """
    check_level(level)
    measured, predicted = (np.asarray(v, dtype=np.float64).ravel() for v in (measured, predicted))
    predicted = np.where(np.isclose(predicted, measured, _ARITHMETIC, 0), measured, predicted)
    ends = measured.min(initial=np.inf), measured.max(initial=-np.inf)
    # Rows that are rightly predicted at a bound would fill the share, and leave the rest short.
    is_telling = (measured != predicted) | ~np.isin(measured, ends)
    if is_telling.any():
        measured, predicted = measured[is_telling], predicted[is_telling]
    is_defined = np.isfinite(measured - predicted)
    if not is_defined.any():
        raise GaotError("An error band needs at least one held-out prediction.")
    # A row with no prediction counts as a miss.
    rank = min(math.ceil(level * (len(measured) + design_effect) - 1e-9), int(is_defined.sum()))
    if level * (len(measured) + 1) - 1e-9 > rank:
        level = math.floor(100 * rank / (len(measured) + 1)) / 100 or 0.01
    measured, predicted = measured[is_defined], predicted[is_defined]
    errors, few = np.abs(measured - predicted), slice(None, None, len(measured) // _SHAPE_ROWS + 1)

    def quantile(scores: Floats) -> float:
        return float(np.partition(scores, rank - 1)[rank - 1])

    if not errors[few].any():
        return Band(level, _short(quantile(errors)))

    def sized(shape: Band) -> Band:
        size = quantile(errors / _half_widths(shape, predicted))
        widths = tuple((p, _short(size * width)) for p, width in shape.widths)
        return Band(level, _short(size * shape.constant), _short(size * shape.slope), widths=widths)

    shapes = list(_shapes(errors[few], predicted[few]))
    (surprise, shape), scores = shapes[0], errors
    plain = sized(shape)
    if (measured > 0).all() or (measured < 0).all():
        logs = np.abs(np.log(np.maximum(predicted / measured, 0)))
        judged = np.minimum(logs[few], math.log(_WORST_RATIO))
        as_ratio = len(judged) * np.log(judged.mean()) + np.log(np.abs(measured[few])).sum()
        if as_ratio + _RATIO_EVIDENCE < surprise and 0 < quantile(logs) < math.log(_WORST_RATIO):
            surprise, scores = as_ratio + _RATIO_EVIDENCE, logs
            plain = sized(Band(0, slope=1.0))
            if not plain.slope <= _LARGEST_PERCENTAGE:
                plain = Band(level, ratio=float(f"{1 + _short(math.expm1(quantile(logs))):.15g}"))
    least, shape = min(shapes, key=lambda each: each[0])
    must_vary = least < surprise and _fails_a_third(scores > quantile(scores), predicted, level)
    return sized(shape) if must_vary else plain


def _fails_a_third(is_missed: Flags, predicted: Floats, level: float) -> bool:
    """Whether the lowest, middle or highest predictions clearly have too many of the misses."""
    thirds, rate = np.array_split(is_missed[np.argsort(predicted)], 3), _SPARE_MISSES * (1 - level)
    return any(bdtrc(third.sum() - 1, len(third), rate) < _CHANCE for third in thirds)


def check_level(level: float) -> None:
    if not 0 < level < 1:
        problem = f"The band's level must be between 0 and 1, such as 0.9, not {level:g}."
        raise GaotError(problem, "level")


def _half_widths(shape: Band, predicted: Floats) -> Floats:
    varying = np.interp(predicted, *np.transpose(shape.widths)) if shape.widths else 0.0
    return shape.constant + shape.slope * np.abs(predicted) + varying


def _shapes(errors: Floats, predicted: Floats) -> Iterator[tuple[float, Band]]:
    """Bands of any size, the level one first, each with its penalised negative log-likelihood."""
    shapes, typical = [(0, Band(0, 1.0))], float(np.abs(predicted).mean())
    if typical > 0:
        shapes += [(1, Band(0, 1 - share, share / typical)) for share in _PROPORTIONAL_SHARES]
    for rows, shares in _KNOTS.items():
        knots = _round_values(np.quantile(predicted, shares))
        if len(errors) >= rows and len(knots) > 1:
            shapes.append((len(knots) - 1, Band(0, widths=_widths(errors, predicted, knots))))
    for constants, shape in shapes:
        scales = _half_widths(shape, predicted)
        surprise = len(errors) * np.log(np.mean(errors / scales)) + np.log(scales).sum()
        yield float(surprise) + _EVIDENCE * constants, shape


def _widths(errors: Floats, predicted: Floats, knots: Floats) -> tuple[tuple[float, float], ...]:
    """The likeliest width at each knot, drawn towards the mean error as if by two more rows."""
    nearness = np.array([np.interp(predicted, knots, own) for own in np.eye(len(knots))])
    typical = errors.mean()
    widths = np.full(len(knots), typical)
    for _ in range(20):
        scales = widths @ nearness
        pull = nearness @ (errors / scales**2) + 2 * typical / widths**2
        widths *= np.sqrt(pull / (nearness @ (1 / scales) + 2 / widths))
    return tuple(zip(knots.tolist(), widths.tolist(), strict=True))


def _round_values(values: Floats) -> Floats:
    """Those that differ once they have no more digits than their distances need."""
    values = np.unique(values)
    if len(values) < 2:
        return values
    gaps = np.minimum(np.diff(values, prepend=-np.inf), np.diff(values, append=np.inf))
    places = -np.floor(np.log10(gaps / 3)).astype(int)
    return np.unique(list(map(round, values.tolist(), places.tolist())))


def _short(value: float) -> float:
    """Rounded up to two significant digits."""
    if not 0 < value < math.inf:
        return value
    exponent = math.floor(math.log10(value)) - 1
    return float(f"{math.ceil(value / 10.0**exponent - 1e-9)}e{exponent}")
