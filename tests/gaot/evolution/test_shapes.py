"""Which shape a result gets: a line, a gentle bend, a jump, or the cube of a sum."""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy

from gaot import GAOTRegressor
from gaot_formulas.expression import Number, Symbol, add
from gaot_formulas.shapes import operands

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.uniform(0, 1, (900, 7)).round(3), columns=list("abcdefg"))
STEEP = (0.3 + 2 * X.a + 0.5 * X.b * X.c - 0.3 * X.d + 0.4 * X.e**2 + 0.3 * X.f - 0.2 * X.g) ** 3
MEASURED = (STEEP + 0.15 * RANDOM.normal(size=900)).clip(0.01).round(2).rename("y")


def rmse(formula, truth):
    return np.sqrt(np.mean((formula.predict(X) - truth) ** 2))


@pytest.fixture(scope="module")
def cubed():
    return GAOTRegressor(loss="squared", bounds=None, monotonic={"a": 1}).fit(X, MEASURED)


def test_a_steep_result_is_the_cube_of_a_named_sum(cubed):
    base, exponent = operands(operands(cubed.formula_.result)[-1], "pow")
    assert (base, exponent) == (Symbol(cubed.formula_.steps[-1].symbol), Number(3.0))
    assert rmse(cubed.formula_, STEEP) < 0.05
    assert cubed.formula_.size <= 30


def test_the_genes_describe_every_formula_of_its_front(cubed):
    assert cubed.front_[1].size < 8
    for formula in cubed.front_[1:]:
        weights, trees, symbols = cubed.trees_of(formula)
        leaves = [Symbol(symbol) for symbol in symbols]
        total = add(*(w * tree.expression(leaves) for w, tree in zip(weights, trees, strict=True)))
        assert np.ptp(formula.predict(X) - replace(formula, result=total).predict(X)) < 1e-6


def test_a_second_search_goes_on_under_the_cube(cubed):
    later = copy.copy(cubed).set_params(effort=0.02, warm_start=True).fit(X, MEASURED)
    assert rmse(later.formula_, MEASURED) < 1.03 * rmse(cubed.formula_, MEASURED)


def test_there_is_no_cube_without_powers():
    formula = GAOTRegressor(loss="squared", forbid=["pow"], effort=0.3).fit(X, MEASURED).formula_
    assert "^3" not in str(formula)


@pytest.mark.parametrize("rows", [50, 150])
def test_noisy_lines_are_lines(rows):
    bent = 0
    for seed in range(8):
        random = np.random.default_rng([seed, rows])
        X = pd.DataFrame(random.uniform(0, 10, (rows, 3)), columns=list("abc"))
        y = (2 * X.a + X.b + 5 + random.normal(size=rows)).rename("y")
        formula = GAOTRegressor(effort=0.3, bounds=None).fit(X, y).formula_
        total = formula.to_sympy()
        bent += any(sympy.diff(total, symbol).free_symbols for symbol in total.free_symbols)
    assert bent <= 1


def test_a_real_jump_is_worth_its_charge():
    truth = 5 * (X.a > 0.6) + X.b
    y = (truth + 0.2 * np.random.default_rng(1).normal(size=900)).rename("y")
    formula = GAOTRegressor(effort=0.3, bounds=None).fit(X, y).formula_
    assert np.median(np.abs(formula.predict(X) - truth)) < 0.1
