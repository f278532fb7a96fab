"""The error measures of the concrete literature."""

from functools import partial
from typing import Any

import numpy as np

MEASURES = ("rmse", "mae", "r2", "r", "ratio_mean", "ratio_cov", "a20")


def error_measures(measured: Any, predicted: Any, weights: Any = None) -> dict[str, float]:
    """Each of MEASURES, or NaN where it is not defined.

    The ratio is measured ÷ predicted, and a20 is the share of ratios from 0.8 to 1.2; they need
    measurements of one sign, with no zero. A row with no prediction makes the errors infinite.
    With `weights`, every mean is a weighted one.
    """
    measured, predicted = (np.asarray(v, dtype=np.float64).ravel() for v in (measured, predicted))
    measures = dict.fromkeys(MEASURES, np.nan)
    if not np.isfinite(predicted).all():
        return measures | {"rmse": np.inf, "mae": np.inf}
    mean = partial(np.average, weights=weights)
    with np.errstate(all="ignore"):
        errors = measured - predicted
        measures["rmse"] = np.sqrt(mean(errors**2))
        measures["mae"] = mean(np.abs(errors))
        if np.ptp(measured) > 0:
            measures["r2"] = 1 - mean(errors**2) / mean((measured - mean(measured)) ** 2)
            if np.ptp(predicted) > 0:
                spreads = np.cov(measured, predicted, ddof=0, aweights=weights)
                measures["r"] = np.clip(spreads[0, 1] / np.sqrt(spreads.diagonal()).prod(), -1, 1)
        if (measured > 0).all() or (measured < 0).all():
            ratios = measured / predicted
            measures["a20"] = mean((ratios >= 0.8) & (ratios <= 1.2))
            if np.isfinite(ratios).all() and (ratios > 0).all():
                measures["ratio_mean"] = mean(ratios)
                if len(ratios) > 1:
                    measures["ratio_cov"] = np.cov(ratios, aweights=weights) ** 0.5 / mean(ratios)
    return {name: float(value) for name, value in measures.items()}
