import numpy as np
import pytest

from gaot_formulas import Formula, GaotError, Variable
from gaot_formulas.sources import is_formula_source, load_formula, load_formulas, write_index
from gaot_formulas.together import shared_inputs, together


def saved(folder, text):
    folder.mkdir(parents=True)
    Formula.parse(text).save(folder / "formula.json")


def results(source):
    return [formula.output.name for formula in load_formulas(source)]


def test_a_folder_of_several_results_keeps_their_order_and_takes_no_others(tmp_path):
    for name in ("Slump", "Flow", "Other"):
        saved(tmp_path / name, f"{name} = 2*W")
    write_index(tmp_path, ["Slump", "Flow"])
    assert results(tmp_path) == ["Slump", "Flow"]
    assert results([tmp_path / "Other", str(tmp_path)]) == ["Other", "Slump", "Flow"]
    assert load_formula(tmp_path, "flow").output.name == "Flow"
    with pytest.raises(GaotError, match=r"several results.*Slump.*Flow"):
        Formula.load(tmp_path)
    with pytest.raises(GaotError, match="one of the results: 'Slump', 'Flow'"):
        load_formula(tmp_path, "Density")


def test_the_outputs_of_a_network_come_by_number(tmp_path):
    for k in range(1, 12):
        saved(tmp_path / f"{k}-y{k}", f"y{k} = x")
    assert results(tmp_path) == [f"y{k}" for k in range(1, 12)]


@pytest.mark.parametrize("index", ["", "[]", '{"results": ["../a"]}', '{"results": [1]}'])
def test_other_folders_are_refused(tmp_path, index):
    saved(tmp_path / "2024-fit", "y = x")
    if index:
        (tmp_path / "results.json").write_text(index)
    with pytest.raises(GaotError, match=r"has no formula\.json|damaged"):
        load_formulas(tmp_path)


def test_a_folder_comes_before_a_ready_formula_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert is_formula_source("slump")
    assert not any(map(is_formula_source, ["slump.csv", "a*W + b", "x" * 5000, "creep"]))
    with pytest.raises(GaotError, match="ready formulas are slump, flow, strength"):
        Formula.load("slmp")
    saved(tmp_path / "slump", "Mine = 2*W")
    assert results("slump") == ["Mine"]


def test_formulas_together_share_inputs_by_name_and_never_by_symbol():
    first = Formula.parse(
        "k = 2*Water; y = k + d", units={"Water": "kg"}, ranges={"Water": (1, 5), "d": (0, 1)}
    )
    second = Formula.parse(
        "k = 3*water; y = k + D + Width", units={"water": "g"}, ranges={"water": (2000, 9000)}
    )
    joined = together([first, second])
    inputs = shared_inputs(joined)
    assert [v.name for v in inputs] == ["Water", "d", "D", "Width"]
    assert (inputs[0].unit, inputs[0].low, inputs[0].high) == ("kg", 1, pytest.approx(9))
    symbols = [x.symbol for f in joined for x in (*f.steps, f.output)] + [v.symbol for v in inputs]
    assert len(set(symbols)) == len(symbols)
    values = dict(zip((v.symbol for v in inputs), (3.0, 0.5, 7.0, 11.0), strict=True))
    predicted = [f.predict([values[v.symbol] for v in f.inputs])[0] for f in joined]
    np.testing.assert_allclose(predicted, [6.5, 9018])


def test_one_ingredient_under_two_names_is_one_input_where_the_units_agree():
    units = {"Slag": "kg/m3", "Water": "kg/m3", "SP": "kg/m3"}
    first = Formula.parse("y = Slag + Water + SP", units=units)
    units = {"GGBS": "kg/m³", "Water": "l/m3", "Admixture": "%"}
    second = Formula.parse("z = GGBS + Water + Admixture", units=units)
    inputs = shared_inputs(together([first, second]))
    assert [v.name for v in inputs] == ["Slag", "Water", "SP", "Admixture"]


def test_a_typed_symbol_and_an_ingredient_in_another_unit_share_their_inputs():
    slag, water = Variable("Slag", "S", "kg"), Variable("Water", "W", "kg")
    typed = Formula.parse("z = GGBS + W", units={"GGBS": "g"})
    joined = together([Formula.parse("y = S + W", [slag, water]), typed])
    assert shared_inputs(joined) == [slag, water]
    assert joined[1].predict({"S": 2, "W": 5}) == pytest.approx(2005)
