import json
import math
from dataclasses import fields, replace
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from export_samples import CEMENTS, gapped, network, random_job, simple, slump_like, x
from gaot_formulas import Band, Category, Formula, GaotError, Record, Step, Variable
from gaot_formulas.expression import Call, Number, Symbol, call
from gaot_formulas.file_format import MAX_BYTES, dumps, loads
from outside import shared_file

FORMAT_1 = Path(__file__).with_name("format_1.json")
DOCUMENT = json.loads(FORMAT_1.read_text(encoding="utf-8"))


def test_a_file_of_format_1_opens_whole():
    f = Formula.load(FORMAT_1)
    assert [v.symbol for v in f.inputs] == ["C", "F", "W", "II", "III"]
    assert f.inputs[0] == Variable("Cement", "C", "kg/m³", 137.0, 374.0)
    assert f.inputs[3].category == Category("Cement type", 'CEM "II"', CEMENTS)
    assert f.output == Variable("Slump", "Slump", "cm", 0.0, 29.0)
    assert f.steps[1] == Step("Z1", 0.1 * Symbol("wc") - 1e-300, "logsig", 1)
    assert (f.floor, f.ceiling, f.band, f.trends) == (0, 29, Band(0.9, 2.5, 0.125), {"W": 1})
    assert f.about == {
        "method": "gaot",
        "seed": 7,
        "data": "mixes.csv",
        "errors": {"test_rmse": 4.25},
    }
    expected = 12.5 * math.log(0.8) + 0.00042 * 200**2 + 2 + 0.1 + 1 / (1 + math.exp(-0.08))
    assert f.predict([250, 0, 200, 1, 0]) == pytest.approx(expected, rel=1e-14)


def test_a_file_of_format_3_opens_whole():
    f = Formula.load(FORMAT_1.with_name("format_3.json"))
    assert f.tables["K"].constants == {"CEM I": 33, "CEM II": 28, "CEM III": 29.5}
    assert f.predict({"Cement type": "CEM II", "C": [150, 400], "W": 150}).tolist() == [14, 42]


@pytest.mark.parametrize(
    ("version", "name"),
    [(1, name) for name in ("categories", "converted", "imported", "network", "trees")]
    + [(2, name) for name in ("labels", "network", "ratio_band", "updated", "waves")],
)
def test_a_released_file_survives_opening_and_saving_again(version, name):
    own = FORMAT_1.with_name("released")
    path = (own if version == 1 else shared_file("released/format-2")) / f"{name}.json"
    opened = Formula.load(path)
    old, new = json.loads(path.read_text(encoding="utf-8")), json.loads(dumps(opened))
    assert (old.pop("format"), new["format"]) == (version, 3)
    old["about"].pop("unseen", None)  # The hashes of rows are dropped on purpose.

    def holds(whole, part):
        if isinstance(part, dict):
            return all(holds(whole[key], value) for key, value in part.items())
        if isinstance(part, list):
            return all(holds(*pair) for pair in zip(whole, part, strict=True))
        return whole == part

    assert holds(new, old)
    table = pd.read_csv(path.with_suffix(".csv"))
    X = table[[v.symbol for v in opened.inputs]].to_numpy()
    for formula in (opened, loads(dumps(opened))):
        assert formula.origin_format == version
        assert formula.predict(X) == pytest.approx(table["predicted"].to_numpy(), rel=1e-12)
        if "low" in table:
            edges = np.column_stack(formula.predict_interval(X))
            assert edges == pytest.approx(table[["low", "high"]].to_numpy(), rel=1e-12)


def test_what_format_2_adds_round_trips():
    formula = gapped()
    loaded = loads(dumps(formula))
    assert (loaded, loaded.history, loaded.origin_format) == (formula, formula.history, 3)


def test_the_file_has_every_field():
    document = json.loads(dumps(gapped()))
    for kind, entry in (
        (Formula, document),
        (Variable, document["output"]),
        (Step, document["steps"][0]),
        (Band, document["band"]),
        (Record, document["history"][0]),
    ):
        assert {field.name for field in fields(kind)} == entry.keys() - {"format"}


@pytest.mark.parametrize("seed", range(10))
def test_formulas_round_trip(seed, tmp_path):
    formula = random_job(seed).formula
    formula.save(tmp_path / "f.json")
    loaded = Formula.load(tmp_path / "f.json")
    assert (loaded, loaded.about) == (formula, formula.about)


@given(st.floats(allow_nan=False, allow_infinity=False), st.text())
def test_numbers_and_text_round_trip(value, text):
    formula = replace(simple(Call("mul", (Number(value), x))), output=Variable(text, "out", text))
    assert loads(dumps(formula).encode()) == formula


def test_facts_become_plain_json():
    about = {"seed": np.int64(3), "curve": np.array([1.5, np.nan]), "hidden": (6,)}
    loaded = loads(dumps(simple(x, about=about)))
    assert loaded.about == {"seed": 3, "curve": [1.5, None], "hidden": [6]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_notepad_opens(encoding):
    assert loads(dumps(slump_like()).encode(encoding)) == slump_like()


def test_a_deep_network_is_not_taken_for_exponential_nesting():
    deep = network(4, (8,) * 15)
    assert deep.size > 10**13
    assert loads(dumps(deep)) == deep


def changed(**changes):
    return json.dumps({**DOCUMENT, **changes}).encode()


def doubling_steps(count, layer):
    names = ["C", *(f"s{k}" for k in range(count))]
    return [
        {"symbol": new, "activation": "linear", "layer": layer, "expression": ["add", old, old]}
        for old, new in zip(names, names[1:], strict=False)  # noqa: RUF007
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not JSON"),
        (FORMAT_1.read_bytes()[:500], "not JSON at line"),
        (b"\x80\x04\x95cos\nsystem\n", "not JSON"),
        (b"[1, 2]", "not a formula file"),
        (b"[" * 100_000, "nests too deeply"),
        (b" " * (MAX_BYTES + 1), "10 MB"),
        (changed(format=4), "Upgrade gaot"),
        (b'{"format": 1}', '"inputs" is missing'),
        (changed(celing=3), '"celing" is not one of'),
        (changed(result=["eval", "C"]), '"eval" is not one of the operators'),
        (changed(result=["pow", "C"]), "pow takes 2 arguments, not 1"),
        (changed(result=["add", "C"]), "2 or more"),
        (changed(result="Q"), "uses Q without defining it"),
        (changed(result="a\nb"), "is not a symbol"),
        (changed(result=math.nan), "finite number"),
        (changed(result=10**400), "finite number"),
        (changed(result=True), "finite number"),
        (changed(result=reduce(lambda e, _: ["log", e], range(101), "C")), "100 deep"),
        (changed(steps=doubling_steps(30, 0), result="s29"), "expands to over"),
        (changed(steps=doubling_steps(5000, 1), result="s4999"), "expands to over"),
        (changed(floor=30), "not below the ceiling"),
        (changed(band={"level": 90, "constant": 1, "slope": 0}), "between 0 and 1"),
        (changed(trends={"Q": 1}), "trend"),
        (changed(inputs=DOCUMENT["inputs"] * 2), "used for two things"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line(data, message, tmp_path):
    path = tmp_path / "f.json"
    path.write_bytes(data)
    with pytest.raises(GaotError, match=message) as caught:
        Formula.load(path)
    assert str(caught.value).startswith(str(path))
    assert "\n" not in str(caught.value)


# The second document is the shorter, so fewer wrong ones can be made of it.
@pytest.mark.parametrize(("sound", "least"), [(DOCUMENT, 500), (json.loads(dumps(gapped())), 400)])
def test_any_wrong_value_is_refused_or_harmless(sound, least):
    def damaged(value):
        yield from (None, "x", -1, [], {}, [[]])
        if isinstance(value, dict):
            yield from ({**value, k: bad} for k in value for bad in damaged(value[k]))
        if isinstance(value, list):
            for k, item in enumerate(value):
                yield from ([*value[:k], bad, *value[k + 1 :]] for bad in damaged(item))

    refused = 0
    for document in damaged(sound):
        try:
            formula = loads(json.dumps(document))
        except GaotError:
            refused += 1
        else:
            assert formula.predict(np.ones((2, len(formula.inputs)))).shape == (2,)
    assert refused > least


def test_a_formula_that_could_not_be_opened_replaces_no_file(tmp_path):
    path = tmp_path / "f.json"
    simple(x).save(path)
    with pytest.raises(GaotError, match="100 deep"):
        simple(reduce(lambda e, _: call("log", e), range(101), x)).save(path)
    assert Formula.load(path) == simple(x)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(GaotError, match=r"Cannot read the formula .*none\.json"):
        Formula.load(tmp_path / "none.json")
