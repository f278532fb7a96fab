"""The calculator and its charts, driven in Chromium and compared with the library."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gaot
from browser import DESKTOP, PHONE, sideways_scroll
from gaot.predicting.prediction import predict_one
from gaot.report.calculator import page_data, page_script
from gaot.report.findings import findings_on
from gaot.report.page import write_joint_pages
from gaot.report.presenting import error_findings
from gaot.studies.sample import sample_of
from gaot_formulas import Formula, precision
from gaot_formulas.error_band import Band
from gaot_formulas.operators import FUNCTIONS, OPERATORS
from gaot_formulas.region import UNLIKE

MIX = [300, 100, 120, 195, 9, 880, 750]
WIDTHS = pytest.mark.parametrize("window", [DESKTOP, PHONE], ids=["desktop", "phone"])


@pytest.fixture(scope="module")
def plant(tmp_path_factory, few_folds):
    """A folder with the pages of two results, their formulas, and the table."""
    folder = tmp_path_factory.mktemp("plant")
    X, slump = gaot.load_dataset("slump")
    table = pd.concat([X, slump, gaot.load_dataset("flow")[1]], axis=1)
    table.insert(0, "Mix", [f"TM-{k:03}" for k in range(1, len(X) + 1)])
    table.to_csv(folder / "log.csv", index=False)
    results = {}
    for name, method in zip(table.columns[-2:], ("linear", "quadratic"), strict=True):
        options = gaot.TableOptions(target=name, inputs=list(X.columns))
        fit = gaot.fit(gaot.load_measurements(folder / "log.csv", options), None, method, n_jobs=1)
        results[method] = fit.formula, error_findings(fit)
    write_joint_pages(folder, results)
    return folder, [formula for formula, _ in results.values()], table


def mount(page, formulas, findings=(), parts=("profiler", "contour")):
    page.set_content('<div id="one"></div><div id="two"></div>')
    page.add_script_tag(content=page_script())
    data = json.dumps(page_data(formulas, findings), allow_nan=False)
    options = json.dumps({"parts": parts})
    page.add_script_tag(content=f"calculator = gaot.mount(one, {data}, {options})")


def enter(page, values):
    for box, value in zip(page.locator("input[type=text]").all(), values, strict=True):
        box.fill(str(value))


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def computed(page):
    return page.evaluate("calculator.results().map(r => [r.value, r.low, r.high])")


def expected(formula, case):
    return [formula.predict(case)[0], *np.ravel(formula.predict_interval(case))]


def assert_agrees(page, formulas):
    case = page.evaluate("calculator.values()")
    np.testing.assert_allclose(computed(page), [expected(f, case) for f in formulas], rtol=1e-10)
    return case


@WIDTHS
@pytest.mark.parametrize("name", ["report.html", "calculator.html"])
def test_a_page_shows_every_result_as_predict_gives_it(page, plant, name, window):
    folder, formulas, _ = plant
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size(window)
    page.goto((folder / name).as_uri())
    enter(page, MIX)
    case = assert_agrees(page, formulas)
    assert list(case.values()) == MIX
    for k, formula in enumerate(formulas):
        value, low, high = expected(formula, case)
        assert texts(page, ".result output")[k] == precision.shown(formula, value)
        edges = (precision.shown(formula, edge, value) for edge in (low, high))
        assert texts(page, ".result .band")[k] == " to ".join(edges)
    assert texts(page, ".derived output") == ["520", "0.38"]
    assert sideways_scroll(page) <= 0
    assert page.errors == []
    assert requests == [page.url]


def test_the_calculator_alone_is_small_and_holds_no_test(plant):
    text = (plant[0] / "calculator.html").read_text("utf-8")
    assert len(text) < 50_000
    assert "TM-0" not in text
    assert '"measured"' not in text


def test_warnings_agree_with_predict(page, plant):
    folder, formulas, table = plant
    page.goto((folder / "calculator.html").as_uri())
    X = table.iloc[:, 1:8]
    drawn = np.random.default_rng(0).uniform(X.min() - 1, X.max() + 5, (25, 7)).round(1)
    kinds = set()
    for mix in [MIX, X.max(), X.max() + 1, *drawn]:
        case = dict(zip(X.columns, map(float, mix), strict=True))
        page.evaluate("values => calculator.set(values)", case)
        notes = [predict_one(f, {k: str(x) for k, x in case.items()}).notes[0] for f in formulas]
        for words in (UNLIKE, "is outside"):
            assert (words in texts(page, ".warnings")[0]) == any(words in note for note in notes)
        flags = page.evaluate("calculator.results().map(r => r.isDoubtful)")
        assert flags == list(map(bool, notes))
        kinds |= {note[:4] for note in notes}
    assert {"", UNLIKE[:4]} < kinds


@pytest.mark.parametrize(
    ("typed", "has_result", "flag"),
    [
        ("9999", True, "Water is outside its valid range, 160 to 240"),
        (" ", False, "needs a number"),
        ("0x10", False, "needs a number"),
        ("1e999", False, "needs a number"),
        ("1,040", False, "could be 1040 or 1.040"),
    ],
)
def test_bad_input_is_flagged(page, plant, typed, has_result, flag):
    page.goto((plant[0] / "calculator.html").as_uri())
    page.get_by_role("textbox", name="Water").fill(typed)
    assert flag in texts(page, ".warnings")[0]
    assert (texts(page, ".result output")[0] != "–") == has_result


def curves(page):
    return page.locator(".curves .chart > svg").evaluate_all("all => all.map(e => e.innerHTML)")


@WIDTHS
def test_dragging_or_a_key_moves_one_input_and_redraws_every_curve(page, plant, window):
    folder, formulas, _ = plant
    page.set_viewport_size(window)
    page.goto((folder / "report.html").as_uri())
    water = page.locator(".field", has=page.locator("label", has_text="Water"))
    start, before = page.evaluate("calculator.values()"), curves(page)
    (name,) = (name for name in start if name.startswith("Water"))
    assert len(before) == 14

    water.locator(".here").first.hover(force=True)
    place = water.locator(".here").first.bounding_box()
    page.mouse.down()
    page.mouse.move(place["x"] + 40, place["y"], steps=2)
    page.mouse.up()
    dragged = assert_agrees(page, formulas)
    assert dragged[name] > start[name] + 5
    assert dragged | {name: start[name]} == start
    assert all(old != new for old, new in zip(before, curves(page), strict=True))

    water.get_by_role("slider").press("ArrowLeft")
    assert assert_agrees(page, formulas)[name] == dragged[name] - 0.5
    water.get_by_role("slider").press("End")
    assert assert_agrees(page, formulas)[name] == 240


def drawn(chart, path):
    """A path's points in the chart's own units, by where its axes' numbers stand."""
    lines = chart.locator(".grid").evaluate_all(
        "all => all.map(e => [e.x1, e.x2, e.y1].map(x => x.baseVal.value)"
        ".concat(Number(e.nextSibling.textContent)))"
    )
    points = np.array(re.findall(r"[ML]([-\d.]+) ([-\d.]+)", path.get_attribute("d")), float)
    up = [(y, value) for x1, x2, y, value in lines if x1 != x2]
    across = [(x1, value) for x1, x2, _, value in lines if x1 == x2]
    return [
        np.polyval(np.polyfit(*zip(*ticks, strict=True), 1), pixels) if ticks else pixels
        for ticks, pixels in zip((across, up), points.T, strict=True)
    ]


def test_curves_bands_and_contours_lie_where_the_formula_says(page):
    ranges = {"a": (1, 5), "b": (0, 10), "c": (1, 2)}
    formula = replace(Formula.parse("y = a^2 + b*c", ranges=ranges), band=Band(0.9, 2))
    mount(page, [formula])
    enter(page, [2, 3, 1.5])
    chart = page.locator(".curves .chart").first
    x, y = drawn(chart, chart.locator("path.curve").last)
    a = 1 + 4 * (x - x[0]) / (x[-1] - x[0])
    np.testing.assert_allclose(y, a**2 + 4.5, atol=0.1)
    np.testing.assert_allclose(
        drawn(chart, chart.locator("path.band"))[1], [*(y - 2), *(y[::-1] + 2)], atol=0.1
    )

    page.get_by_label("Across").select_option("b")
    page.get_by_label("Up").select_option("c")
    chart = page.locator(".map .chart")
    assert chart.locator(".contour").count() > 4
    for line in chart.locator(".contour").all():
        b, c = drawn(chart, line)
        np.testing.assert_allclose(4 + b * c, float(line.get_attribute("data-level")), atol=0.02)
    chart.click()
    moved = assert_agrees(page, [formula])
    assert moved == pytest.approx({"a": 2, "b": 5, "c": 1.5}, rel=0.06)


@pytest.mark.parametrize("chart", [".curves", ".map", "[data-accuracy]"])
def test_a_point_names_its_row(page, plant, chart):
    folder, _, table = plant
    page.goto((folder / "report.html").as_uri())
    point = page.locator(f"{chart} .chart").first.locator("circle.test").last
    point.evaluate("e => e.scrollIntoView({block: 'center'})")
    point.hover(force=True)
    tip = page.get_by_role("tooltip").text_content()
    row, label, measured = re.match(r"Row (\d+), (\S+)\nMeasured: (\S+)", tip).groups()
    assert [label, float(measured)] == table.iloc[int(row) - 2, [0, 8]].tolist()


def test_nearby_tests_are_those_alike_in_the_other_inputs(page):
    X = pd.DataFrame({"a": np.tile([1.0, 2, 3, 4], 3), "b": np.repeat([0.0, 5, 10], 4)})
    formula = Formula.parse("y = a + b", X)
    mount(page, [formula], [findings_on(formula, sample_of(X, X.a + X.b))])
    enter(page, [2, 9.5])
    points = page.locator(".curves").first.locator("circle.test").all()
    names = {point.get_attribute("data-test").split("\n")[0] for point in points}
    assert names == {f"Index {k}" for k in range(8, 12)}


def test_every_operator_and_kind_of_band(page):
    arguments = {0: "", 1: "(x)", None: "(x, 0.5, x^2)"}
    calls = [written + arguments[OPERATORS[name].arity] for name, written in FUNCTIONS.items()]
    bands = [
        Band(0.9, 0.1, 0.2),
        Band(0.8, ratio=1.5, lowest=0),
        Band(0.9, widths=((0, 0.1), (1, 0.5), (2, 0.2)), highest=1.5),
    ]
    formulas = [
        replace(Formula.parse(f"t = {call}; y{k} = t*x - 1/x"), band=bands[k % 3], floor=-1.0)
        for k, call in enumerate(calls)
    ]
    mount(page, formulas)
    for x in (0.3, 0.9, 1.4, -2):
        enter(page, [x])
        assert_agrees(page, formulas)
    assert "no value here (for y0)" in texts(page, ".warnings")[0]
    assert page.errors == []


@pytest.mark.parametrize(
    ("x", "half", "wanted"),
    [(23.456, 11, "23"), (23.456, 0.5, "23.46"), (-0.001, 2, "0.0"), (1234567, 2e5, "1230000")],
)
def test_digits_follow_the_band(page, x, half, wanted):
    mount(page, [replace(Formula.parse("y = x"), band=Band(0.9, half))])
    enter(page, [x])
    assert texts(page, ".result output") == [wanted]


def test_mounts_are_separate_and_a_swap_keeps_what_was_entered(page):
    first, second = (Formula.parse(f"y = {k}*x", ranges={"x": (0, 10)}) for k in (2, 3))
    mount(page, [first])
    script = "([id, data]) => { gaot.mount(window[id], data, {onChange: v => window.told = v}) }"
    page.evaluate(script, ["two", page_data([first])])
    page.locator("#two input").first.fill("4")
    assert page.evaluate("told") == {"x": 4}
    page.evaluate(script, ["two", page_data([second])])
    assert texts(page, ".result output") == ["10", "12"]
