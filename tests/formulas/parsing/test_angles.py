import math

import pytest

from gaot_formulas import Formula

UNITS = {"A": "deg", "B": "°", "r": "rad", "T": "°C"}
AT = {"A": 30.0, "B": 20.0, "r": 0.4, "T": 0.3}
A, B = math.radians(30), math.radians(20)


def parsed(text):
    return Formula.parse(text, list(UNITS), units=UNITS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tan(A)", math.tan(A)),
        ("A*sin(2A - B)", 30 * math.sin(2 * A - B)),
        ("tan(45 - A/2)^2", 1 / 3),
        ("tan(pi/4 - A/2)^2", 1 / 3),
        ("cos(2*(pi/4 + A))", math.cos(math.pi / 2 + 2 * A)),
        ("sin(2*pi*r + A)", math.sin(0.8 * math.pi + A)),
        ("sin(r + A)", math.sin(0.4 + A)),
        ("h = A/2; s = sin(h); s + cos(min(A, 25))", math.sin(A / 2) + math.cos(A * 25 / 30)),
        # The user's own conversions.
        ("tan(A*pi/180)", math.tan(A)),
        ("tan(pi()*A/180)", math.tan(A)),
        ("tan(A/(180/π))", math.tan(A)),
        ("tan(RADIANS(A))", math.tan(A)),
        ("tan((45 - A/2)*pi/180)^2", 1 / 3),
        ("sin(2*pi*A/360 + B)", math.sin(A + B)),
        ("tan(A/57.3)", math.tan(30 / 57.3)),
        ("tan(3.14*A/360)", math.tan(3.14 / 12)),
        ("k = pi/180; tan(k*A)", math.tan(A)),
        ("q = A*0.0175; tan(q)", math.tan(0.525)),
        # No degrees.
        ("sin(r) + sin(T) + tanh(A/100)", math.sin(0.4) + math.sin(0.3) + math.tanh(0.3)),
        ("sin(A/B)", math.sin(1.5)),
        ("sin(cos(A))", math.sin(math.cos(A))),
    ],
)
def test_degrees_become_radians_exactly_once(text, expected):
    formula = parsed(text)
    assert formula.predict(AT) == pytest.approx(expected)
    assert parsed(str(formula)).predict(AT) == pytest.approx(expected)


def test_the_conversion_is_printed():
    assert str(parsed("tan(45 + A/2)")) == "y = tan((A/2 + 45)*pi/180)"
