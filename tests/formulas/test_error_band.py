"""Bands of every shape, and ranges with a gap."""

from dataclasses import replace

import numpy as np
import pytest

from export_samples import gapped, simple, x
from gaot_formulas import Band, GaotError
from gaot_formulas.exports.legend import band_sentence, valid_range
from gaot_formulas.intervals import enclosure, is_finite, obeys_trends


def edges(band, *predictions, **bounds):
    return np.column_stack(simple(x, band=band, **bounds).band_around(np.array(predictions)))


def test_a_ratio_divides_and_multiplies():
    assert edges(Band(0.9, ratio=2), 10.0, -10.0).tolist() == [[5, 20], [-20, -5]]
    sentence = band_sentence(simple(x, band=Band(0.9, ratio=2)))
    assert sentence == "90% error band: from the result ÷ 2 to the result × 2."


def test_widths_are_interpolated():
    at, widths, p = [0, 10, 25], [1, 6, 2], np.linspace(-5, 30, 36)
    low, high = edges(Band(0.9, widths=tuple(zip(at, widths, strict=True))), *p).T
    assert p - low == pytest.approx(np.interp(p, at, widths))
    assert high - p == pytest.approx(np.interp(p, at, widths))


def test_a_band_stays_within_its_own_limits_and_the_formulas():
    band = Band(0.9, 3, lowest=0, highest=30)
    assert edges(band, -9.0, 1.0, 29.0, 40.0).tolist() == [[0, 0], [0, 4], [26, 30], [30, 30]]
    assert edges(band, 3.0, floor=2).tolist() == [[2, 6]]
    assert np.isnan(edges(band, np.nan)).all()


def test_a_rescaled_band_has_the_rescaled_edges():
    band, p = gapped().band, np.linspace(-6, 14, 21)
    assert edges(band.rescaled(25.4, 0), *(25.4 * p)) == pytest.approx(25.4 * edges(band, *p))


@pytest.mark.parametrize(
    "fields", [{"ratio": 0.5}, {"widths": ((2, 1), (1, 1))}, {"lowest": 1, "highest": 0}]
)
def test_an_impossible_band_is_refused(fields):
    with pytest.raises(GaotError, match="band"):
        Band(0.9, **fields)


def test_a_gap_is_outside_the_range_but_its_ends_are_not():
    flags = gapped().outside_range({"x": [-0.5, 0, 0.25, 6, np.nan], "y": [0, 1, 2, 9, -1]})
    assert flags["Offset"].tolist() == [False, True, False, True, False]
    assert flags["Dose"].tolist() == [False, True, False, False, True]
    assert [*map(valid_range, gapped().inputs)] == ["-4 to -0.5 or 0.25 to 5", "0 or 2 to 9"]


def test_proofs_leave_out_a_gap_but_a_trend_must_cross_it():
    formula = gapped()
    assert enclosure(formula) == (-6, 21)
    assert not is_finite(
        replace(formula, inputs=tuple(replace(v, gap=None) for v in formula.inputs))
    )
    assert obeys_trends(replace(formula, trends={"y": 1}))
    # 3/x falls on each side of the gap, and rises across it.
    assert not obeys_trends(replace(formula, trends={"x": -1}))
