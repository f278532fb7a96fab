"""Ways in which the exports of other formula tools have failed their users."""

import math

import numpy as np
import pytest

from export_runs import run_export
from export_samples import job_at, network, simple, x, y, z
from gaot_formulas import Formula, GaotError, Variable
from gaot_formulas.exports import TARGETS
from gaot_formulas.expression import Symbol, add
from netexport import Network
from netexport.network import Layer, Scaling


def weighted_columns(names, symbols):
    """Each column has its own weight, so that no two can be confused unnoticed."""
    inputs = tuple(map(Variable, names, symbols))
    result = add(*(10**k * Symbol(symbol) for k, symbol in enumerate(symbols)))
    point = range(1, len(inputs) + 1)
    expected = sum(10**k * value for k, value in enumerate(point))
    return job_at(Formula(inputs, Variable("y", "y"), result), point), expected


def cases():
    one_unit = (Layer(np.ones((1, 1)), np.zeros(1), kind) for kind in ("tansig", "linear"))
    x_from_20_to_60 = Scaling(np.array([0.05]), np.array([-2.0]))
    y_from_100_to_300 = Scaling(np.array([100.0]), np.array([200.0]))
    scaled = Network(tuple(one_unit), x_from_20_to_60, y_from_100_to_300).to_formula()
    clashing = ["N", "S", "E", "I", "beta", "lambda"]
    breaking = ["C", "R", "x1", "FA1", "FA", "Fa", "FA%", "input", "=1+1"]
    template = Formula.parse("wb = W/(C + S)\nfc = 96.5/8.2^wb", ["W", "C", "S"])
    return {
        "constants cut to a few decimals": (job_at(simple(0.00042 * x), [200_000, 0, 0]), 84),
        "large coefficients cancel": (job_at(simple(1000.0004 * x - 1000 * y), [1e4, 1e4, 0]), 4),
        "single precision": (job_at(simple(x - y), [16_777_217, 16_777_216, 0]), 1),
        "protected division": (job_at(simple(1 / x), [0.0008, 0, 0]), 1250),
        "scaling left out": (job_at(scaled, [30]), 200 + 100 * math.tanh(-0.5)),
        "names clash with sympy or Python": weighted_columns(clashing, clashing),
        "names break a target": weighted_columns(breaking, [*breaking[:6], "FA_2", "input", "x"]),
        "minus before a power": (job_at(simple(-(x**2)), [2, 2, 3]), -4),
        "a power of a power": (job_at(simple(x ** (y**z)), [2, 2, 3]), 256),
        "a formula from a template": (job_at(template, [200, 300, 100]), 96.5 / 8.2**0.5),
    }


@pytest.mark.parametrize("target", TARGETS)
def test_every_export_gives_the_right_result(target, tmp_path):
    jobs, expected = zip(*cases().values(), strict=True)
    results = [values[0, 0] for values in run_export(target, jobs, tmp_path)]
    assert dict(zip(cases(), results, strict=True)) == pytest.approx(
        dict(zip(cases(), expected, strict=True)), rel=1e-9
    )


def test_a_network_that_outgrows_a_cell_gets_a_cell_or_statement_per_neuron():
    formula = network(8, (10, 10), ["tansig"])
    with pytest.raises(GaotError, match="'steps'"):
        formula.to_excel()
    headings, cells = (line.split("\t") for line in formula.to_excel(form="steps").splitlines())
    assert headings == [*(step.symbol for step in formula.steps), "y"]
    assert max(map(len, cells)) < 400
    for target in ("python", "c", "javascript", "matlab", "vba", "text"):
        source = TARGETS[target].render(formula).lower()
        assert all(source.count(f"z{k} = ") == 1 for k in range(1, 21))
        assert len(source) < 12_000
