"""The error measures of the concrete literature."""

from typing import Any

import numpy as np

MEASURES = ("rmse", "mae", "r2", "r", "ratio_mean", "ratio_cov", "a20")


def error_measures(measured: Any, predicted: Any) -> dict[str, float]:
    """Each of MEASURES, or NaN where it is not defined.

    The ratio is measured ÷ predicted, and a20 is the share of ratios from 0.8 to 1.2; they need
    measurements of one sign, with no zero. A row with no prediction makes the errors infinite.
    """
    measured, predicted = (np.asarray(v, dtype=np.float64).ravel() for v in (measured, predicted))
    measures = dict.fromkeys(MEASURES, np.nan)
    if not np.isfinite(predicted).all():
        return measures | {"rmse": np.inf, "mae": np.inf}
    with np.errstate(all="ignore"):
        errors = measured - predicted
        measures["rmse"] = np.sqrt(np.mean(errors**2))
        measures["mae"] = np.mean(np.abs(errors))
        if np.ptp(measured) > 0:
            measures["r2"] = 1 - np.mean(errors**2) / np.var(measured)
            if np.ptp(predicted) > 0:
                measures["r"] = np.corrcoef(measured, predicted)[0, 1]
        if (measured > 0).all() or (measured < 0).all():
            ratios = measured / predicted
            measures["a20"] = np.mean((ratios >= 0.8) & (ratios <= 1.2))
            if np.isfinite(ratios).all() and (ratios > 0).all():
                measures["ratio_mean"] = ratios.mean()
                if len(ratios) > 1:
                    measures["ratio_cov"] = ratios.std(ddof=1) / ratios.mean()
    return {name: float(value) for name, value in measures.items()}
