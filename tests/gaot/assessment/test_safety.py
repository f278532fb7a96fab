from io import StringIO

import numpy as np
import pandas as pd
import pytest
from docx import Document
from scipy import stats

from gaot import Formula, GaotError, TableOptions, fit, safety
from gaot.assessment import tested
from gaot.assessment.fractiles import Steps
from gaot.assessment.safety import SafeVersion
from gaot_formulas.errors import Question

MEASURED = [112, 125, 160, 158, 205, 214, 221, 275, 268, 310]
WORKED = pd.DataFrame({"a": np.arange(50, 141, 10), "c": 2, "R": MEASURED})


def test_the_worked_example():
    safe = safety("R = a*c", WORKED, scatter={"a": 0.07, "c": "3%"})
    steps = safe.details.steps
    found = (steps.b, steps.v_delta, steps.v_rt, *steps.factors)
    assert found == pytest.approx((1.0779, 0.0561, 0.0762, 0.9106, 0.7669), abs=1e-4)
    assert (*safe.factors, safe.partial_factor) == (0.91, 0.766, 1.19)


@pytest.mark.parametrize(("n", "ks"), [(4, (2.63, 11.4)), (8, (2, 5.07)), (100, (1.64, 3.04))])
def test_the_fractile_factors_are_the_tables(n, ks):
    assert Steps(n, 1, 0, 0.1).ks == pytest.approx(ks, abs=0.03)


@pytest.mark.parametrize(
    ("decades", "error", "least"),
    [
        (0.3, lambda rng, A: rng.normal(0.1, 0.15, len(A)), 0.04),
        (2, lambda rng, A: rng.normal(0.1, 0.15, len(A)), 0.04),
        (2, lambda rng, A: -rng.gumbel(0, 0.12, len(A)), 0.04),
        (2, lambda rng, A: rng.normal(0.06 * np.log(A), 0.15), 0.01),
    ],
)
def test_one_new_test_in_twenty_is_below_the_characteristic_value(decades, error, least):
    rng, formula, shares = np.random.default_rng(0), Formula.parse("R = 2*A"), []
    for _ in range(30):
        X = pd.DataFrame({"A": 10 ** rng.uniform(0, decades, 5300)})
        y = (2 * X.A * np.exp(error(rng, X.A))).to_numpy()
        tests = tested.Tested(formula, X, y, pd.DataFrame({"row": X.index})).take(slice(300))
        shares.append(np.mean((y < SafeVersion.of(tests).characteristic.predict(X))[300:]))
    assert least <= np.mean(shares) <= 0.06


@pytest.mark.usefixtures("few_folds")
def test_a_fitted_formula_is_judged_on_the_scatter_that_new_tests_would_have():
    formula = fit(WORKED[["a"]], WORKED.R, method="linear", n_jobs=1).formula
    safe = safety(formula, WORKED).details
    assert safe.basis == "fitted"
    assert safe.steps.s > np.log(WORKED.R / formula.predict(WORKED)).std()


def test_the_command_writes_two_ordinary_formulas(gaot, tmp_path):
    WORKED.to_csv(tmp_path / "tests.csv", index=False)
    assert not gaot("safety 'R = a*c' tests.csv --scatter a=7%,c=0.03 --out safe")[1]
    for name, factor in (("characteristic", 0.91), ("design", 0.766)):
        formula = Formula.load(tmp_path / f"safe/{name}.json")
        assert formula.predict({"a": 60, "c": 2}) == pytest.approx(120 * factor)
        assert (formula.about["factor"], formula.about["partial_factor"]) == (factor, 1.19)


@pytest.mark.parametrize(
    ("table", "scatter", "message"),
    [
        (WORKED[:3], None, "at least 4"),
        (WORKED.assign(R=[0, *MEASURED[1:]]), None, "row 2"),
        (WORKED, {"a": 7}, "below 1"),
        (WORKED, {"depth": 0.1}, "depth"),
    ],
)
def test_refusals(table, scatter, message):
    with pytest.raises(GaotError, match=message):
        safety("R = a*c", table, scatter=scatter)


def test_a_typed_equation_takes_the_tables_units():
    table = WORKED.assign(c=63.435).set_axis(["a (mm)", "c (deg)", "R (kN)"], axis=1)
    safe = safety("R = a*tan(c)", StringIO(table.to_csv(index=False)), scatter={"a": "0.665 cm"})
    assert (safe.details.steps.b, safe.details.v_rt) == pytest.approx((1.0779, 0.07), abs=1e-4)
    assert [v.unit for v in (*safe.design.inputs, safe.design.output)] == ["mm", "deg", "kN"]
    assert "as it is" not in str(safe)


@pytest.mark.parametrize(
    ("fitted", "tested"), [((10, 900), (50, 140)), ((65, 900), (70, 140)), ((1, 2), (1, 2))]
)
def test_a_design_formula_is_valid_only_where_there_were_tests(fitted, tested):
    design = safety(Formula.parse("R = a*c", ranges={"a": fitted}), WORKED).design
    assert design.inputs[0].pieces == [tested]


@pytest.mark.parametrize(("symbol", "design"), [("V_R", "V_Rd"), ("V_test", "V_test_d")])
def test_the_design_symbol_stays_readable(symbol, design):
    assert safety(f"{symbol} = a*c", WORKED, target="R").design.output.symbol == design


def test_a_typed_equation_is_not_assumed_to_take_percentages():
    assert "c (%) as it is" in " ".join(
        str(safety("R = a*c", WORKED.rename(columns={"c": "c (%)"}))).split()
    )


BEAMS = "V = 0.00017*b*d*sqrt(fc)"


def test_a_low_result_is_neither_dropped_nor_kept_without_asking(case):
    with pytest.raises(Question, match="row 13, V is only 11%") as asked:
        safety(BEAMS, case("one_weak"))
    kept, dropped = (
        safety(BEAMS, case("one_weak"), TableOptions(**{answer.setting: answer.value}))
        for answer in asked.value.answers
    )
    assert kept.factors.design < 0.1
    assert dropped.factors.design == 0.619


@pytest.mark.parametrize(
    ("column", "slip", "asks"), [(3, 0.1, True), (1, 10, True), (3, 10, False)]
)
def test_only_a_slip_on_the_safe_side_is_set_aside_unasked(case, column, slip, asks):
    table = case("one_weak").drop(index=11).reset_index(drop=True)
    table.iloc[4, column] *= slip
    if asks:
        with pytest.raises(Question, match="row 6"):
            safety(BEAMS, table)
    else:
        assert safety(BEAMS, table).details.tests.set_aside["row"].tolist() == [6]


def test_a_new_laboratory_is_allowed_for():
    rng, shares = np.random.default_rng(0), []
    for _ in range(150):
        logs = np.repeat(rng.normal(0, 0.12, 6), 30) + rng.normal(0, 0.05, 180)
        X = pd.DataFrame({"A": rng.uniform(1, 2, 180)})
        places = pd.DataFrame({"row": X.index, "group": X.index // 30})
        tests = tested.Tested(Formula.parse("R = A"), X, X.A.to_numpy() * np.exp(logs), places)
        shares.append(stats.norm.cdf(np.log(SafeVersion.of(tests).factors), 0, 0.13))
    characteristic, design = np.mean(shares, axis=0)
    assert 0.03 < characteristic < 0.06
    assert design < 0.002


@pytest.mark.parametrize("shared", [0.2, 0.5, 0.8])
def test_a_few_laboratories_make_the_design_value_no_lower_than_it_must_be(shared):
    rng, groups, shares = np.random.default_rng(0), np.arange(50) // 10, []
    for _ in range(3000):
        errors = shared**0.5 * rng.normal(size=5)[groups] + (1 - shared) ** 0.5 * rng.normal(
            size=50
        )
        factors = Steps.of(np.exp(0.1 * errors), np.ones(50), groups=groups).centred().factors
        shares.append(stats.norm.cdf(np.log(factors.design) / 0.1))
    assert 0.0003 < np.mean(shares) < 0.0012


def test_the_factors_depend_on_neither_the_seed_nor_how_the_formula_is_given(case, tmp_path):
    table = case("six_labs")
    fits = [fit(table, target="V", form="a*d^n", group="Lab", seed=s, splits=3) for s in (0, 1)]
    fits[0].formula.save(tmp_path / "alone.json")
    sources = (fits[0].formula, fits[1].formula, tmp_path / "alone.json")
    (factors,) = {safety(source, table).factors for source in sources}
    assert factors.design < 0.7 * safety(sources[0], table, procedure="annex-d").factors.design


def test_annex_d_gives_the_steps_alone_with_tables_for_a_paper(case, gaot, tmp_path):
    (table := case("six_labs")).to_csv(tmp_path / "labs.csv", index=False)
    out, code = gaot("safety 'V = 0.02*d^2' labs.csv --procedure annex-d --out safe")
    steps = Steps.of(table.V.to_numpy(), 0.02 * table.d.to_numpy() ** 2)
    design = Formula.load(tmp_path / "safe/design.json")
    assert not code
    assert design.about["factor"] == pytest.approx(steps.factors.design, abs=1e-3)
    assert "inputs are mean" in out
    assert "inputs are mean" in design.about["description"]
    assert f"{steps.b:.4f}" in (tmp_path / "safe/tables.tex").read_text("utf-8")
    assert Document(tmp_path / "safe/tables.docx").tables[1].cell(1, 2).text == f"{steps.b:.4f}"
