"""Whether one method's error differs from another's by more than the luck of the split.

Repeated splits share most of their training rows, so their scores are not independent, and a plain
t-test finds differences that are not there. The correction is that of Nadeau and Bengio,
"Inference for the Generalization Error" (2003).
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from gaot_formulas.arrays import Floats

SIGNIFICANCE = 0.05


def standard_error(scores: Floats, overlap: float) -> float:
    """Of the mean over splits. `overlap` is test rows ÷ training rows."""
    if len(scores) < 2:
        return np.nan
    return float(np.sqrt((1 / len(scores) + overlap) * np.var(scores, ddof=1)))


def p_value(differences: Floats, overlap: float) -> float:
    """Two-sided, for paired differences with a true mean of 0."""
    error = standard_error(differences, overlap)
    if error == 0:
        return float(not differences.any())
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error))


def holm(p_values: Sequence[float]) -> Floats:
    """Adjusted for making several tests at once. NaN is no test."""
    adjusted = np.array(p_values, dtype=float)
    order = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    scaled = adjusted[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1.0)
    return adjusted


def is_as_good(losses: Floats, best: Floats, overlap: float) -> bool:
    """The one-standard-error rule, for choosing: failing a test is too weak a sign of equality.

    One wild split inflates the paired error as much as the difference, so the best method's own
    standard error caps it.
    """
    if not np.isfinite(losses).all():
        return False
    noise = min(standard_error(losses - best, overlap), standard_error(best, overlap))
    return bool(losses.mean() - best.mean() <= np.nan_to_num(noise))
