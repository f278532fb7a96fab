"""The error measures of the concrete literature."""

from functools import partial
from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats

MEASURES = ("rmse", "mae", "r2", "r", "ratio_mean", "ratio_cov", "a20")
_OF_RATIOS = ("ratio_least", "ratio_greatest", "unsafe")
_THROUGH_ORIGIN = ("k", "k_prime", "r0_squared", "r0_gap", "rm")
PAPER_MEASURES = (*MEASURES, "mape", "rrmse", "performance_index", *_OF_RATIOS, *_THROUGH_ORIGIN)


def has_one_sign(measured: Floats) -> bool:
    """Whether measured ÷ predicted means anything for these measurements."""
    return bool((measured > 0).all() or (measured < 0).all())


@np.errstate(all="ignore")
def ratios_of(measured: Floats, predicted: Floats) -> Floats:
    """Measured ÷ predicted, or NaN for a prediction that is zero or of the wrong sign."""
    ratios = measured / predicted
    return np.where(np.isfinite(ratios) & (ratios > 0), ratios, np.nan)


def rows_without_ratio(measured: Floats, predicted: Floats) -> int:
    """How many predictions the statistics of the ratio leave out, where there are any such."""
    is_defined = has_one_sign(measured) and np.isfinite(predicted).all()
    return int(np.isnan(ratios_of(measured, predicted)).sum()) if is_defined else 0


@np.errstate(all="ignore")
def error_measures(measured: Any, predicted: Any, weights: Any = None) -> dict[str, float]:
    """Each of MEASURES, or NaN where it is not defined.

    The ratio is measured ÷ predicted, and a20 is the share of ratios from 0.8 to 1.2; they need
    measurements of one sign, with no zero. The ratio's mean and scatter leave out the
    `rows_without_ratio`. A row with no prediction makes the errors infinite. With `weights`, every
    mean is a weighted one.
    """
    measured, predicted = _columns(measured, predicted)
    measures = dict.fromkeys(MEASURES, np.nan)
    if not np.isfinite(predicted).all():
        return measures | {"rmse": np.inf, "mae": np.inf}
    mean, errors = partial(np.average, weights=weights), measured - predicted
    measures["rmse"] = np.sqrt(mean(errors**2))
    measures["mae"] = mean(np.abs(errors))
    if np.ptp(measured) > 0:
        measures["r2"] = 1 - mean(errors**2) / mean((measured - mean(measured)) ** 2)
        if np.ptp(predicted) > 0:
            spreads = np.cov(measured, predicted, ddof=0, aweights=weights)
            measures["r"] = np.clip(spreads[0, 1] / np.sqrt(spreads.diagonal()).prod(), -1, 1)
    if has_one_sign(measured):
        ratios = ratios_of(measured, predicted)
        measures["a20"] = mean((ratios >= 0.8) & (ratios <= 1.2))
        counts = np.ones(len(ratios)) if weights is None else np.asarray(weights, np.float64)
        kept = ~np.isnan(ratios) & (counts > 0)
        if kept.any():
            measures["ratio_mean"] = float(np.average(ratios[kept], weights=counts[kept]))
        if kept.sum() > 1:
            deviation = float(np.cov(ratios[kept], aweights=counts[kept])) ** 0.5
            measures["ratio_cov"] = deviation / measures["ratio_mean"]
    return {name: float(value) for name, value in measures.items()}


@np.errstate(all="ignore")
def paper_measures(measured: Any, predicted: Any, weights: Any = None) -> dict[str, float]:
    """Each of PAPER_MEASURES, or NaN where it is not defined. The manual has the definitions."""
    e, p = _columns(measured, predicted)
    measures = dict.fromkeys(PAPER_MEASURES, np.nan) | error_measures(e, p, weights)
    if not np.isfinite(p).all():
        return measures
    mean, r = partial(np.average, weights=weights), np.float64(measures["r"])
    rrmse, k_prime = measures["rmse"] / np.abs(mean(e)), mean(e * p) / mean(p**2)
    r0_squared = 1 - mean((e - k_prime * p) ** 2) / mean((e - mean(e)) ** 2)
    more = {
        "mape": mean(np.abs((e - p) / e)),
        "rrmse": rrmse,
        "performance_index": rrmse / (1 + r),
        "unsafe": mean(e < p),
        "k": mean(e * p) / mean(e**2),
        "k_prime": k_prime,
        "r0_squared": r0_squared if np.ptp(e) > 0 else np.nan,
        "r0_gap": (r**2 - r0_squared) / r**2,
        "rm": r**2 * (1 - np.sqrt(np.abs(r**2 - r0_squared))),
    }
    if not np.isnan(measures["ratio_mean"]):
        ratios = ratios_of(e, p)
        more |= {"ratio_least": np.nanmin(ratios), "ratio_greatest": np.nanmax(ratios)}
    return measures | {name: float(value) for name, value in more.items() if np.isfinite(value)}


def passes_validation(measures: Any) -> bool:
    """Whether `paper_measures` meet all of the criteria of Golbraikh and Tropsha."""
    slopes = all(0.85 <= measures[name] <= 1.15 for name in ("k", "k_prime"))
    return bool(slopes and measures["r0_gap"] < 0.1 and measures["rm"] > 0.5)


def _columns(measured: Any, predicted: Any) -> tuple[Floats, Floats]:
    return np.asarray(measured, np.float64).ravel(), np.asarray(predicted, np.float64).ravel()
