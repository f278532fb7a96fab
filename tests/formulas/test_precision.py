from dataclasses import replace

import pytest

from gaot_formulas import Band, Formula
from gaot_formulas.precision import shown


@pytest.mark.parametrize(
    ("band", "value", "text"),
    [
        (Band(0.9, 129), 187.346, "187"),
        (Band(0.9, 4.32), 40.0312, "40.0"),
        (Band(0.9, 4.32), -0.01, "0.0"),
        (Band(0.9, ratio=1.2), 0.0123456, "0.0123"),
        (Band(0.9, 200_000), 1234567.0, "1230000"),
        (Band(0.9, 200_000), 4321.0, "4000"),
        (Band(0.9, 0), 1.23456, "1.235"),
        (None, 123456.0, "123500"),
    ],
)
def test_a_result_ends_at_the_second_digit_of_its_band(band, value, text):
    assert shown(replace(Formula.parse("y = x"), band=band), value) == text
