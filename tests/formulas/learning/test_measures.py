"""Each measure against another library, or against its definition in plain Python."""

import statistics

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LinearRegression

from gaot_formulas.learning.measures import (
    PAPER_MEASURES,
    paper_measures,
    passes_validation,
    rows_without_ratio,
)

RANDOM = np.random.default_rng(0)
P = RANDOM.uniform(50, 900, 40)
E = P * RANDOM.lognormal(0.05, 0.2, 40)


def slope(x, y):
    return LinearRegression(fit_intercept=False).fit(x[:, None], y).coef_[0]


def test_every_measure_agrees_with_an_independent_calculation():
    ratios = [e / p for e, p in zip(E, P, strict=True)]
    rmse, r = metrics.root_mean_squared_error(E, P), stats.pearsonr(E, P).statistic
    r0 = metrics.r2_score(E, slope(P, E) * P)
    expected = {
        "rmse": rmse,
        "mae": metrics.mean_absolute_error(E, P),
        "mape": metrics.mean_absolute_percentage_error(E, P),
        "r2": metrics.r2_score(E, P),
        "r": r,
        "ratio_mean": statistics.mean(ratios),
        "ratio_cov": stats.variation(ratios, ddof=1),
        "ratio_least": min(ratios),
        "ratio_greatest": max(ratios),
        "unsafe": sum(ratio < 1 for ratio in ratios) / 40,
        "a20": sum(0.8 <= ratio <= 1.2 for ratio in ratios) / 40,
        "rrmse": rmse / statistics.mean(E),
        "performance_index": rmse / statistics.mean(E) / (1 + r),
        "k": slope(E, P),
        "k_prime": slope(P, E),
        "r0_squared": r0,
        "r0_gap": 1 - r0 / r**2,
        "rm": r**2 * (1 - abs(r**2 - r0) ** 0.5),
    }
    assert set(expected) == set(PAPER_MEASURES)
    assert paper_measures(E, P) == pytest.approx(expected)


def test_a_weight_counts_like_so_many_copies_of_the_row():
    counts = RANDOM.integers(1, 4, 40)
    weighted, copied = paper_measures(E, P, counts), paper_measures(*np.repeat([E, P], counts, 1))
    # Copies would claim more degrees of freedom.
    assert weighted.pop("ratio_cov") == pytest.approx(copied.pop("ratio_cov"), rel=0.02)
    assert weighted == pytest.approx(copied)


@pytest.mark.parametrize("wrong", [0.0, -3.0])
@pytest.mark.parametrize("sign", [1, -1])
def test_one_prediction_of_the_wrong_sign_is_counted_and_leaves_the_ratio_standing(wrong, sign):
    measured, predicted = sign * E, sign * np.r_[wrong, P[1:]]
    measures = paper_measures(measured, predicted)
    assert rows_without_ratio(measured, predicted) == 1
    assert measures["ratio_mean"] == pytest.approx(np.mean(E[1:] / P[1:]))
    assert measures["ratio_cov"] == pytest.approx(stats.variation(E[1:] / P[1:], ddof=1))
    assert measures["rmse"] == pytest.approx(metrics.root_mean_squared_error(measured, predicted))


def test_a_measured_zero_has_no_ratio_and_no_percentage():
    measures = paper_measures(np.r_[0, E[1:]], P)
    assert np.isnan([measures[name] for name in ("mape", "ratio_least", "ratio_mean")]).all()
    assert np.isfinite(measures["rm"])


def test_the_validation_criteria_can_fail_by_bias_or_by_scatter():
    assert passes_validation(paper_measures(E, 1.1 * P))
    assert not passes_validation(paper_measures(E, 0.7 * P))
    scattered = paper_measures(1000 + E / 9, 1000 + RANDOM.permutation(E) / 9)
    assert abs(scattered["k"] - 1) < 0.01
    assert not passes_validation(scattered)
