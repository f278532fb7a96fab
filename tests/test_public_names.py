"""What the packages offer by name."""

import inspect
import runpy
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator
from sklearn.utils.estimator_checks import check_estimator

import gaot
import netexport

ESTIMATORS = {
    name: thing
    for package in (gaot, netexport)
    for name in package.__all__
    if inspect.isclass(thing := getattr(package, name)) and issubclass(thing, BaseEstimator)
}
# Short searches, which still reach the score that scikit-learn asks for.
QUICK = [
    gaot.AutoRegressor({"effort": 0.01, "splits": 2}),
    gaot.FormRegressor("a*x1 + b"),
    gaot.GAOTRegressor(effort=0.03),
    gaot.GAOTRegressor(mode="paper", effort=0.15),
    gaot.PolynomialRegressor(),
    netexport.NetRegressor(),
]


def test_every_public_estimator_is_checked():
    assert {type(estimator).__name__ for estimator in QUICK} == ESTIMATORS.keys()


@pytest.mark.usefixtures("few_folds")
@pytest.mark.parametrize("estimator", QUICK, ids=repr)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_the_python_reference_is_current():
    script = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "make_api.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "Run docs/make_api.py."
