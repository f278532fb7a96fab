from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from algebra_cases import boxes, expressions, over, points_in
from gaot_formulas import Formula, Step
from gaot_formulas.expression import Symbol
from gaot_formulas.intervals import enclosure, is_finite, obeys_trends, stays_within
from gaot_formulas.intervals.arithmetic import Undefined, narrowed_ranges
from gaot_formulas.tape import Tape


def boxed(text, low, high, **fields):
    formula = Formula.parse(text, ["x", "y"], ranges={"x": (low, high), "y": (1, 2)})
    return replace(formula, **fields)


@pytest.mark.parametrize(
    ("text", "low", "high", "expected"),
    [
        ("1/x", 0.0008, 1, True),
        ("1/x", 0, 1, False),
        ("1/(x - 0.3)", 0, 1, False),
        ("ln(x)", 0, 1, False),
        ("sqrt(x - 160)", 160, 240, True),
        ("sqrt(x)", -1e-9, 1, False),
        ("x^3", -2, 2, True),
        ("x^y", -2, -1, False),
        ("x^(y - 1)", 0, 1, False),
        ("10^x", 0, 800, False),
        ("tanh(1/x)", -1, 1, False),
        ("max(0, 1/x)", -1, 0, False),
        ("1/(x^2 - 2*x + 1.1)", 0, 3, True),
        ("ln(x*y - x + 0.1)", 1, 3, True),
    ],
)
def test_finiteness(text, low, high, expected):
    assert is_finite(boxed(text, low, high)) is expected


def test_an_input_with_no_range_proves_nothing():
    assert not is_finite(Formula.parse("1/x"))


@pytest.mark.parametrize(
    ("text", "low", "high", "sign", "expected"),
    [
        ("sqrt(x)", 0, 4, 1, True),
        ("sqrt(x)", 0, 4, -1, False),
        ("x*sqrt(x) + y", 0, 4, 1, True),
        ("400*x^0.6/(10 + x^0.6)", 0, 150, 1, True),
        ("x^2", 0, 3, 1, True),
        ("x^2", -0.001, 3, 1, False),
        ("x^3 - 3*x^2 + 3.2*x", 0, 3, 1, True),
        ("x^3 - 3*x^2 + 2.999*x", 0, 3, 1, False),
        ("y/x", 1, 3, -1, True),
        ("min(x, 2*y) + max(0, x - 1)", 0, 5, 1, True),
        ("abs(x)", -1, 0, -1, True),
        ("abs(x)", -1, 1, 1, False),
        ("r = x/(x + y); tanh(3*r)", 1, 9, 1, True),
        ("y", 0, 1, 1, True),
        ("max(0, (x - 1)^2 - 4)", 0, 5, 1, True),
    ],
)
def test_trends(text, low, high, sign, expected):
    assert obeys_trends(boxed(text, low, high, trends={"x": sign})) is expected


@pytest.mark.parametrize("activation", ["tansig", "logsig", "relu"])
def test_trends_pass_through_activations(activation):
    steps = (Step("Z", 2 * Symbol("y") - 3 * Symbol("x"), activation, 1),)
    network = over(-4 * Symbol("Z"), steps=steps)
    assert obeys_trends(replace(network, trends={"x": 1, "y": -1}))
    assert not obeys_trends(replace(network, trends={"x": -1}))


@settings(max_examples=300)
@given(expressions, boxes, st.sampled_from([1, -1]))
def test_what_is_proved_holds_at_sampled_points(expression, box, sign):
    formula = over(expression, box, trends={"x": sign})
    points = points_in(formula)
    values = formula.predict(points)
    if ends := enclosure(formula, 60):
        slack = 1e-12 * np.abs(values)
        assert ((ends[0] - slack <= values) & (values <= ends[1] + slack)).all()
    if obeys_trends(formula, 60):
        points[:, 0] = (points[:, 0] + box[0][1]) / 2
        assert (sign * (formula.predict(points) - values) >= -1e-12 * (1 + np.abs(values))).all()


SECTIONS = {
    "D": (45, 756), "t": (0.64, 16), "L": (150, 5500), "fy": (185, 850), "fc": (9.5, 173),
    "h": (100, 1000), "b": (60, 400), "tw": (3, 20), "tf": (4, 28),
}  # fmt: skip
TUBE = "Di = D - 2*t; A = pi/4*(D^2 - Di^2); I = pi/64*(D^4 - Di^4); "


def over_sections(text):
    return Formula.parse(text, list(SECTIONS), ranges=SECTIONS)


@pytest.mark.parametrize(
    "text",
    [
        TUBE + "P0 = fy*A + 0.85*fc*pi/4*Di^2; "
        "Pe = pi^2*(200000*I + 3290*sqrt(fc)*pi/64*Di^4)/L^2; P0*0.658^(P0/Pe)",
        TUBE + "s = sqrt(A*fy*L^2/(pi^2*210000*I)); phi = 0.5*(1 + 0.21*(s - 0.2) + s^2); "
        "A*fy*min(1, 1/(phi + sqrt(phi^2 - s^2)))",
        "I = (b*h^3 - (b - tw)*(h - 2*tf)^3)/12; L^3/(48*210000*I)",
        "2*pi*L/ln(D/(D - 2*t))",
    ],
)
def test_code_equations_with_a_thin_wall_are_proved_finite_and_positive(text):
    formula = over_sections(text)
    low, high = enclosure(formula)
    values = formula.predict(points_in(formula))
    assert 0 <= low <= values.min() and values.max() <= high
    assert stays_within(formula, low=0)


def test_a_thin_wall_does_not_hide_a_pole():
    # The difference is least at D = 45 and t = 0.64, where it is 447,029.
    assert is_finite(over_sections("1/(D^4 - (D - 2*t)^4 - 447000)"))
    assert not is_finite(over_sections("1/(D^4 - (D - 2*t)^4 - 447100)"))


@settings(max_examples=300)
@given(expressions, boxes)
def test_narrowed_ranges_hold_at_sampled_points(expression, box):
    formula = over(expression, box)
    tape = Tape(formula)
    leaves = [(v.low, v.high) for v in formula.used_inputs]
    try:
        ranges = narrowed_ranges(tape, leaves + [(n, n) for n in tape.numbers[len(leaves) :]])
    except Undefined:
        return
    (low, high), values = ranges[tape.result], formula.predict(points_in(formula))
    slack = 1e-12 * np.abs(values)
    assert ((low - slack <= values) & (values <= high + slack)).all()
