from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from typer.testing import CliRunner

from export_runs import run_export
from export_samples import job_at
from gaot import (
    FormRegressor,
    Formula,
    GaotError,
    GoalsNotMet,
    design_mix,
    load_dataset,
    read_table,
)
from gaot.cli import app
from gaot.design.conditions import read_conditions
from gaot_formulas import Band, Category, Variable

COST = {"C": 0.11, "S": 0.06, "F": 0.04, "W": 0.001, "SP": 2.5, "CA": 0.015, "FA": 0.012}
# Typical, in kg/m³, and in the order of the inputs.
DENSITIES = np.array([3150, 2900, 2300, 1000, 1200, 2650, 2650])
GOALS = ["Slump = 18..22", "fc >= 40"]
AT_28_DAYS = {"cost": COST, "fixed": {"t": 28}}


def fitted(table, form, **settings):
    X, y = load_dataset(table)
    return FormRegressor(form, **settings).fit(X, y).calibrate(X, y, held_out=True).formula_


@pytest.fixture(scope="module")
def formulas():
    slump = fitted("slump", "a*tanh((W - 190)/20) + b*S + c*SP + d", bounds=(0, None))
    return [slump, fitted("strength", "a*ln(t + 1)*((C + b*S + c*F)/W)^n")]


@pytest.fixture(scope="module")
def mixes(formulas):
    return design_mix(formulas, GOALS, limits=["W/(C + S + F) <= 0.5"], **AT_28_DAYS).mixes


def volumes(table):
    return (table.iloc[:, :7] / DENSITIES).sum(axis=1)


def test_mixes_are_distinct_cheapest_first_and_within_the_limits(formulas, mixes):
    amounts = mixes.iloc[:, :7]
    assert len(mixes) == 3
    assert mixes.cost.is_monotonic_increasing
    np.testing.assert_allclose(mixes.cost, amounts @ list(COST.values()))
    assert (mixes.Water / amounts.iloc[:, :3].sum(axis=1) <= 0.5).all()
    assert (amounts.diff().abs().max(axis=1)[1:] > 15).all()
    assert amounts.equals(amounts.round(0).assign(SP=amounts.SP.round(1)))
    for formula in formulas:
        assert not any(rows.any() for rows in formula.outside_range(mixes).values())
    np.testing.assert_allclose(mixes["Slump 90% band low"], formulas[0].predict_interval(mixes)[0])


def test_every_mix_meets_its_goals_in_the_exported_workbook(formulas, mixes, tmp_path):
    jobs = [job_at(f, *mixes[[v.name for v in f.inputs]].to_numpy()) for f in formulas]
    slump, strength = (np.reshape(v, (3, -1))[:, 0] for v in run_export("workbook", jobs, tmp_path))
    np.testing.assert_allclose(slump, mixes.Slump)
    assert ((slump >= 18) & (slump <= 22) & (strength >= 40)).all()


def test_a_mix_fills_a_cubic_metre_unless_the_rule_is_lifted(formulas, mixes):
    measured = volumes(load_dataset("slump")[0])
    assert volumes(mixes).between(measured.min() - 0.01, measured.max() + 0.01).all()
    unreal = design_mix(formulas, GOALS, near="anywhere", count=1, **AT_28_DAYS).mixes
    assert volumes(unreal).iloc[0] < 0.95


@pytest.mark.parametrize("seed", range(4))
def test_for_linear_formulas_the_cost_is_a_linear_programs(seed):
    rng = np.random.default_rng(seed)
    weights, prices = rng.uniform(-1, 2, (2, 5)).round(2), rng.uniform(0.1, 1, 5)
    names = list("abcde")
    ranges = dict.fromkeys(names, (20, 400))
    linear = [
        Formula.parse(
            f"{out} = " + "+".join(f"{w}*{n}" for w, n in zip(row, names, strict=True)),
            ranges=ranges,
        )
        for out, row in zip("PQ", weights, strict=True)
    ]
    p, q = (weights @ np.full(5, 200.0)).round()
    program = linprog(
        prices,
        A_ub=[weights[0], -weights[0], -weights[1], [1, -2, 0, 0, 0]],
        b_ub=[p + 10, 10 - p, -q, 0],
        A_eq=[np.ones(5)],
        b_eq=[1000],
        bounds=(20, 400),
    )
    brief = {
        "goals": [f"{p - 10} <= P <= {p + 10}", f"{q} <= Q"],
        "limits": ["a <= 2b", "a + b + c + d + e = 1000"],
        "cost": dict(zip(names, prices, strict=True)),
        "near": "anywhere",
        "count": 1,
    }
    # Weighable amounts are a step of up to 1 in 200 away from the best ones.
    for rounded, tolerance in ((False, 1e-6), (True, 5e-3)):
        cost = design_mix(linear, rounded=rounded, **brief).mixes.cost.iloc[0]
        assert cost == pytest.approx(program.fun, rel=tolerance)


def test_goals_can_hold_at_the_edge_of_the_band(formulas):
    # A whole kilogram of water is worth about 0.2 MPa.
    for rounded, most in ((False, 30.001), (True, 30.2)):
        brief = {"at_band_edge": True, "count": 1, "rounded": rounded, **AT_28_DAYS}
        mix = design_mix(formulas, "fc >= 30", **brief).mixes.iloc[0]
        assert 30 - 1e-6 * (not rounded) <= mix["Strength 90% band low"] < most
    with pytest.raises(GoalsNotMet, match="band does not fit inside the goal Slump"):
        design_mix(formulas, GOALS, at_band_edge=True, **AT_28_DAYS)


def test_co2_can_be_minimised_instead(formulas):
    brief = {"co2": {"C": 0.9, "S": 0.07}, "count": 1, **AT_28_DAYS}
    cheap, green = (design_mix(formulas, GOALS, minimise=m, **brief).mixes for m in ("cost", "co2"))
    assert green.co2[1] < cheap.co2[1]
    assert green.cost[1] > cheap.cost[1]


def test_formulas_in_other_units_give_the_same_mix(formulas):
    mixed = [formulas[0], formulas[1].convert({"kg/m³": "lb/yd³"})]
    brief = {"limits": "W/(C + S + F) <= 0.5", "count": 1, "rounded": False, **AT_28_DAYS}
    first, again = (design_mix(each, GOALS, **brief).mixes.cost[1] for each in (formulas, mixed))
    assert again == pytest.approx(first, rel=1e-3)


def test_the_goal_in_the_way_is_named_with_the_nearest_mix(formulas):
    with pytest.raises(GoalsNotMet, match="No mix meets the goal fc >= 60") as failure:
        design_mix(formulas, [GOALS[0], "fc >= 60"], limits="W/(C+S+F) >= 0.5", **AT_28_DAYS)
    nearest = failure.value.nearest.mixes.iloc[0]
    assert 18 <= nearest.Slump <= 22
    assert f"gives {nearest.Strength:.0f} MPa" in str(failure.value)


def test_a_limit_in_the_way_is_named():
    line = Formula.parse("y = a + b", ranges={"a": (0, 5), "b": (0, 5)})
    with pytest.raises(
        GoalsNotMet, match=r"gives 7\. It can be met without the limit a \+ 2b <= 9"
    ):
        design_mix(line, "y >= 8", limits="a + 2b <= 9", near="anywhere")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fixed": {}}, "Age .* has no cost"),
        ({"fixed": {"t": 1000}}, "Age cannot be 1000"),
        ({"fixed": {"t": 28, "C": 140, "S": 0, "F": 0, "W": 165}}, "No measured mix is like"),
        ({"goals": "Slumb >= 3"}, "Did you mean 'Slump'"),
        ({"goals": "Slump 18"}, "Expected <=, >= or ="),
        ({"goals": "Slump = 22..18"}, "lower number first"),
        ({"goals": "Slump <= -1"}, "stays within 0"),
        ({"goals": "C >= 200"}, "Give a goal for Slump or fc"),
        ({"cost": {"C": "0,11"}}, "needs a number"),
        ({"minimise": "co2"}, "Cannot minimise"),
    ],
)
def test_refusals_name_the_cause(formulas, changes, message):
    with pytest.raises(GaotError, match=message):
        design_mix(formulas, **{"goals": GOALS, **AT_28_DAYS, **changes})


def test_a_typed_formula_needs_measured_mixes():
    abrams = Formula.parse("fc = 96/8.2^(1.5*W/C)")
    brief = {"goals": "fc >= 20", "cost": {"C": 0.11, "W": 0}, "count": 1, "rounded": False}
    with pytest.raises(GaotError, match="with `near`"):
        design_mix(abrams, **brief)
    mix = design_mix(abrams, near=load_dataset("strength")[0], **brief).mixes.iloc[0]
    assert pytest.approx(np.log(96 / 20) / np.log(8.2) / 1.5, rel=2e-3) == mix.W / mix.C


def test_a_text_column_is_fixed_or_chosen_and_a_floor_hides_no_slope():
    source = Variable(
        "Sand = river", "R", "", 0, 1, Category("Sand", "river", ("crushed", "river"))
    )
    formula = Formula.parse("max(0, 50*x + R - 490)", [Variable("x", "x", "", 0, 10), source])
    formula = replace(formula, band=Band(0.9, 1))
    brief = {"goals": "y >= 5", "cost": {"x": 1}, "near": "anywhere", "at_band_edge": True}
    assert design_mix(formula, rounded=False, **brief).mixes.Sand.tolist() == ["river", "crushed"]
    with pytest.raises(GaotError, match="Sand must be one of: crushed, river"):
        design_mix(formula, fixed={"Sand": "dune"}, **brief)
    design = design_mix(formula, fixed={"Sand": "River"}, **brief)
    assert design.with_units().Sand.tolist() == ["river"]
    crushed = design_mix(formula, fixed={"Sand": "crushed"}, **brief).with_units()
    assert crushed.Sand.tolist() == ["crushed"]
    assert formula.predict(crushed) == pytest.approx(crushed.y)
    exact = design_mix(formula, fixed={"Sand": "River"}, rounded=False, **brief)
    assert exact.mixes.x.tolist() == pytest.approx([9.9], abs=0.011)
    assert "No other mix" in design.notes[-1]


def test_the_command_prints_and_saves_the_mixes(formulas, mixes, tmp_path):
    paths = [str(tmp_path / name) for name in ("slump.json", "strength.json", "mixes.csv")]
    for formula, path in zip(formulas, paths, strict=False):
        formula.save(path)
    arguments = ["design", *paths[:2], "--goal", "Slump=18-22", "--goal", "Strength>=40"]
    arguments += ["--cost", ",".join(f"{name}={price}" for name, price in COST.items())]
    arguments += ["--fix", "Age=28", "--limit", "W/(C+S+F)<=0.5", "--out", paths[2]]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    cement = next(line for line in result.output.splitlines() if line.startswith("Cement (kg/m³)"))
    assert list(map(float, cement.split()[2:])) == mixes.Cement.tolist()
    np.testing.assert_allclose(pd.read_csv(paths[2]), mixes)
    assert "exists already" in str(CliRunner().invoke(app, arguments).exception)


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("Slump = 18..22 cm", 18, 22),
        ("Slump=180-220mm", 18, 22),
        ("Slump >= 4 in", 10.16, np.inf),
        ("Slump >= 1e1", 10, np.inf),
        ("C <= 400 kg/m3", -np.inf, 400),
        ("Slump <= 2 C", -np.inf, 0),
    ],
)
def test_a_unit_after_a_goal_is_converted_unless_it_is_an_input(text, low, high):
    variables = [Variable("Slump", "Slump", "cm"), Variable("Cement", "C", "kg/m³")]
    (condition,) = read_conditions(text, variables)
    assert (condition.text, condition.low, condition.high) == (text, low, high)
    with pytest.raises(GaotError, match="MPa cannot be converted to cm"):
        read_conditions("Slump >= 4 MPa", variables)


def test_the_command_never_replaces_the_measured_mixes(tmp_path):
    (table := tmp_path / "mixes.csv").write_text("W,C\n1,2\n")
    arguments = [
        "design",
        "slump",
        "--goal",
        "y>=1",
        "--near",
        table,
        "--out",
        table,
        "--overwrite",
    ]
    assert "being read" in str(CliRunner().invoke(app, list(map(str, arguments))).exception)


@pytest.mark.parametrize(
    ("band", "least", "most"),
    [
        (Band(0.9, 2, 0.1), 22 / 0.9, 78 / 1.1),
        (Band(0.9, ratio=1.5), 30, 80 / 1.5),
        (Band(0.9, widths=((0, 1), (100, 11))), 21 / 0.9, 79 / 1.1),
        (Band(0.9, 30, lowest=20, highest=80), 20, 80),
    ],
)
def test_every_shape_of_band_is_kept_inside_a_goal(band, least, most):
    line = replace(Formula.parse("y = x", ranges={"x": (1, 100)}), band=band)
    brief = {"near": "anywhere", "at_band_edge": True, "rounded": False, "count": 1}
    for price, expected, one_side in ((1, least, "y >= 20"), (-1, most, "y <= 80")):
        for goal in ("y = 20..80", one_side):
            mix = design_mix(line, goal, cost={"x": price}, **brief).mixes
            assert mix.x[1] == pytest.approx(expected)


def test_an_input_keeps_out_of_the_gap_in_its_range():
    x = Variable("x", "x", "", -10, 10, gap=(-1, 2))
    brief = {"cost": {"x": 1}, "near": "anywhere", "count": 1}
    inverse = Formula.parse("y = 1/x", [x])
    assert design_mix(inverse, "y >= 0", **brief).mixes.x[1] == 2
    assert design_mix(inverse, "y <= 9", limits="x >= 0", **brief).mixes.x[1] == 2
    with pytest.raises(GoalsNotMet):
        design_mix(inverse, "y >= 3", **brief)
    with pytest.raises(GaotError, match="not between -1 and 2"):
        design_mix(inverse, "y >= 0", fixed={"x": 0.5}, **brief)


def test_percent_cells_are_converted_for_a_formula_that_holds_fractions(tmp_path):
    dose = Variable("Dose", "D", "", 0.01, 0.04)
    formula = replace(Formula.parse("y = 1000*D", [dose]), origin_format=1)
    (path := tmp_path / "mixes.csv").write_text("Dose,y\n1.5%,1\n2%,2\n2.5%,3\n3%,4\n")
    design = design_mix(formula, "y >= 1", cost={"D": 1}, near=read_table(path), count=1)
    assert design.mixes.Dose[1] == pytest.approx(0.015, abs=2e-4)


def test_a_notebook_shows_a_design_as_a_table(formulas):
    design = replace(design_mix(formulas, GOALS, **AT_28_DAYS), notes=("<b> costs $5 to $6",))
    html = design._repr_html_()
    assert all(f"<td>{text}</td>" in html for text in design.blocks[0].iloc[:, 0])
    assert "&lt;b&gt; costs <span>$</span>5" in html
