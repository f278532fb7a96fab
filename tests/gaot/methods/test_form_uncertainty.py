"""Standard errors of a form's constants, against scipy and against repeated experiments."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from gaot import FormRegressor, GaotError


def fitted(x, y, loss="squared", form="a*x + b", **options):
    model = FormRegressor(form, {"a": 2, "b": 1}, loss, rounding=False)
    return model.fit(pd.DataFrame({"x": x}), y, **options).constants_


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_they_do_not_depend_on_the_scale_of_the_weights(scale):
    random = np.random.default_rng(0)
    x, sigma = random.uniform(1, 9, 40), random.uniform(0.003, 0.03, 40)
    y = 2 * x + 1 + sigma * random.normal(size=40)
    _, covariance = curve_fit(lambda x, a, b: a * x + b, x, y, sigma=sigma)
    constants = fitted(x, y, sample_weight=scale / sigma**2)
    np.testing.assert_allclose(constants.standard_error, np.diag(covariance) ** 0.5, 1e-4)


@pytest.mark.parametrize(("loss", "form"), [("squared", "a*x + b"), ("log", "b*x^a")])
def test_with_groups_they_match_the_scatter_between_repeated_studies(loss, form):
    random = np.random.default_rng(1)
    groups = np.repeat(np.arange(20), 8)
    x = random.uniform(1, 9, 20)[groups] + random.uniform(0, 0.5, 160)
    shared = random.normal(size=(400, 20))[:, groups] + 0.5 * random.normal(size=(400, 160))
    is_log = loss == "log"
    studies = x**2 * np.exp(0.1 * shared) if is_log else 2 * x + 1 + shared
    slopes = np.polyfit(*((np.log(x), np.log(studies.T)) if is_log else (x, studies.T)), 1)[0]
    stated = [fitted(x, y, loss, form, groups=groups).standard_error["a"] for y in studies[:25]]
    assert np.sqrt(np.mean(np.square(stated))) == pytest.approx(slopes.std(), rel=0.15)
    assert fitted(x, studies[0], loss, form).standard_error["a"] < 0.6 * slopes.std()


def test_groups_must_match_the_rows():
    with pytest.raises(GaotError, match="each of the 4 rows"):
        fitted([1, 2, 3, 4], [3, 5, 7, 10], groups=[1, 2])
