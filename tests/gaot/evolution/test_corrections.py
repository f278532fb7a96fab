from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gaot import Formula, GaotError, GAOTRegressor
from gaot_formulas.expression import Symbol

X = pd.DataFrame({"d (mm)": np.linspace(100, 300, 30)})
y = pd.Series(3 * X["d (mm)"], name="L (mm)")


def corrected(base, correction):
    return GAOTRegressor(base=base, correction=correction, effort=0.02).fit(X, y).formula_


@pytest.mark.parametrize("correction", ["factor", "term"])
@pytest.mark.parametrize("units", [{"d": "in"}, {"L": "m"}, {"d": "in", "L": "ft"}])
def test_a_true_base_in_other_units_is_converted(correction, units):
    formula = corrected(Formula.parse("L = 3*d", X, output=y).convert(units), correction)
    np.testing.assert_allclose(formula.predict(X), y)
    np.testing.assert_allclose(replace(formula, result=Symbol("base")).predict(X), y)


def test_only_a_factor_can_change_the_dimension_of_the_base():
    area = Formula.parse("A = d^2", units={"d": "mm", "A": "mm2"})
    np.testing.assert_allclose(corrected(area, "factor").predict(X), y, rtol=1e-6)
    with pytest.raises(GaotError, match="not in the table's units"):
        corrected(area, "term")


def test_a_base_of_zero_has_no_factor():
    with pytest.raises(GaotError, match="0 in every row"):
        corrected(Formula.parse("L = max(0, d - 400)"), "factor")
