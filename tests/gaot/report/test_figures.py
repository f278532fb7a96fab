import io
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from gaot.evolution.operation_tree import OperationTree
from gaot.report import figures
from gaot.report.diagrams import draw_trees
from gaot.report.sketching import Axis, Box, Plot, Sketch, Text
from gaot.report.style import new_panels, save_figure
from gaot_formulas import Formula
from gaot_formulas.error_band import Band

COLUMN = 3.3 * 72


def overlap(one, other):
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def assert_legible(sketch):
    boxes = [s.extent for s in sketch.shapes if isinstance(s, Text) and not s.is_upright]
    assert not any(overlap(*pair) for pair in combinations(boxes, 2))
    assert all(left >= 0 and right <= sketch.width for left, _, right, _ in boxes)


@given(
    st.floats(-5, 5),
    st.floats(1e-3, 1e6),
    st.integers(-200, 200) | st.integers(-6, 6),
    st.booleans(),
)
def test_ticks_are_true_and_never_touch_at_a_journals_column_width(start, span, power, may_be_log):
    values = np.array([start, start + span]) * 10.0**power
    axis = Axis.over("A long title " * 9, values, log_from=12 if may_be_log else np.inf)
    sketch = Sketch(COLUMN, 180)
    plot = Plot(sketch, axis, axis)
    assert_legible(sketch)
    ticks = [s for s in sketch.shapes if isinstance(s, Text) and "title" not in s.text]
    assert len(ticks) >= 3
    for tick in ticks:
        value = float(tick.text.replace("−", "-"))
        x, y = plot.places([value], [value])[0]
        assert tick.y == pytest.approx(y) if tick.anchor == "end" else tick.x == pytest.approx(x)


def test_long_numbers_under_a_studys_panels_do_not_touch(tmp_path):
    figure, panels = new_panels(4, "y", (1.5, 2))
    for axes in panels:
        axes.plot([100000, 160000], [0, 1])
    save_figure(figure, tmp_path, "panels")
    boxes = [label.get_window_extent() for label in panels[0].get_xticklabels()]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_the_png_is_what_a_browser_makes_of_the_svg(page, tmp_path):
    formula = Formula.parse("y = 2*x")
    formula = Formula(formula.inputs, formula.output, formula.result, band=Band(0.9, 3))
    measured, predicted = np.random.default_rng(0).uniform(0, 30, (2, 40))
    rows = [("Held-out rows", measured, predicted), ("Fitted rows", predicted, measured)]
    figures.measured_against_predicted(formula, rows).save(tmp_path, "points")
    painted = Image.open(tmp_path / "points.png")
    assert painted.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    page.set_viewport_size({"width": 480, "height": 384})
    page.goto((tmp_path / "points.svg").as_uri())
    shown = Image.open(io.BytesIO(page.screenshot()))
    one, other = (
        np.asarray(image.convert("RGB").resize(shown.size).filter(ImageFilter.BoxBlur(3)), float)
        for image in (painted, shown)
    )
    assert one.min() < 150
    assert np.abs(one - other).max() < 35


@pytest.mark.parametrize("errors", [[0.0, 0.0], [np.nan, np.nan], [1e-300, 1e300], [2, np.inf]])
def test_awkward_errors_are_still_drawn(errors, tmp_path):
    table = pd.DataFrame({"method": ["a", "<b>"], "test_rmse": errors, "size": [1, 1]})
    summary = table.assign(recommended=[True, False])
    for sketch in (
        figures.method_errors(table, summary, "mm"),
        figures.error_against_size(None, summary, "mm"),
        figures.convergence({"a": np.array(errors)}, "mm"),
    ):
        assert b"nan" not in sketch.save(tmp_path, "figure")
        assert_legible(sketch)


def test_drawn_trees_have_short_numbers_and_leaves_that_do_not_touch():
    full = OperationTree([1] * 7 + [8] * 8 + [7] * 16, [1.0] * 31)
    numbers = OperationTree([1] + [7] * 30, [1.0, 2 / 3, np.pi] + [1.0] * 28)
    sketch = draw_trees([numbers, full, full], ["Cement"], [1, 2, 3])
    assert {"2/3", "≈3.14159"} <= {s.text for s in sketch.shapes if isinstance(s, Text)}
    nodes = [(np.array(s.centres), np.array(s.mark[:2])) for s in sketch.shapes if type(s) is Box]
    boxes = [(*(centre - size / 2), *(centre + size / 2)) for centre, size in nodes]
    assert len(boxes) == 33
    assert not any(overlap(*pair) for pair in combinations(boxes, 2))
    assert_legible(sketch)


def test_a_result_folder_needs_no_matplotlib():
    check = "import sys, gaot.api, gaot.report.imported; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("ends", [(39, 379), (0.41, 1.7), (1100, 3900), (35, 900)])
@pytest.mark.parametrize("log_from", [12, np.inf])
def test_a_narrow_panel_has_two_ticks_to_give_its_scale(ends, log_from):
    assert len(Axis.over("", ends, log_from=log_from).ticks(80, is_across=True)) >= 2
