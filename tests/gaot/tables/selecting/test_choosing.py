"""Bookkeeping, other results and uncertainties stay out, and inputs with unlucky names stay in."""

import numpy as np
import pytest

from gaot import GaotError
from gaot_formulas.errors import Question
from lab_logs import Lab, load


@pytest.fixture(params=range(4))
def lab(request):
    return Lab(48, request.param)


@pytest.fixture
def cutting(lab):
    speed, feed = lab.between(80, 300), lab.between(0.1, 0.5, 2)
    return {"Speed": speed, "Feed": feed}, 900 * feed**1.5 / speed**0.5


@pytest.mark.parametrize("name", ["Sıra", "Lp.", "N° essai", "Versuch Nr.", "通し"])
@pytest.mark.parametrize("first", [1, 1001])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_counters_in_any_language(lab, cutting, name, first, is_sorted):
    inputs, law = cutting
    y = lab.measured(law)
    order = np.argsort(y) if is_sorted else lab.count - 1
    table = {
        name: first + np.delete(np.arange(50), [7, 30]),
        **{k: v[order] for k, v in inputs.items()},
    }
    try:
        assert list(load({**table, "Ra": y[order]}, "Ra").X) == ["Speed", "Feed"]
    except Question as question:
        # Sorted by the result, a counter does explain its scatter, and may be asked about.
        if not (is_sorted and first > 1 and question.column == name):
            raise


def test_years_and_dates(lab, cutting):
    inputs, law = cutting
    years = lab.between(1985, 2022)
    extra = {"Vuosi": years, "Päivä": 20240100 + lab.between(1, 28)}
    assert list(load({**extra, **inputs, "Ra": lab.measured(law)}, "Ra").X) == ["Speed", "Feed"]
    area = lab.between(50, 200)
    price = lab.measured(area * (years - 1950))
    assert "Year built" in load({"Year built": years, "Area": area, "Price": price}, "Price").X
    cited = {"Source": [f"Author ({year:.0f})" for year in years], "Year": years}
    assert list(load({**cited, "Area": area, "Price": price}, "Price").X) == ["Area"]


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("ID", (10, 15, 20, 25, 32)),
        ("Tube ID", (2, 3, 4, 6, 8)),
        ("NO", (12, 40, 95, 150)),
        ("Index", (8, 15, 22, 40)),
        ("Run", (250, 280, 300, 350)),
        ("Repetitions", (1, 2, 3, 4, 5)),
        ("Flow", (5, 10, 20, 40)),
        ("sigma", (1, 2, 5, 8)),
        ("SD", (6, 8, 10, 12)),
        ("Density", (1952, 1977, 2003, 2031)),
    ],
)
def test_inputs_with_unlucky_names(lab, name, levels):
    values, length = lab.among(*levels), lab.between(10, 30)
    y = lab.measured(length * (1 + (values - min(levels)) / np.ptp(levels)))
    assert list(load({name: values, "L": length, "Strength": y}, "Strength").X) == [name, "L"]


@pytest.mark.parametrize("weight", [0.1, 3])
def test_a_count_that_matters(lab, weight):
    area = lab.between(2, 9, 1)
    table = {
        "Lagen": lab.count,
        "Fläche": area,
        "Masse": lab.measured(lab.count + weight * area, 0.001),
    }
    assert list(load(table, "Masse").X) == ["Lagen", "Fläche"]


def test_a_count_or_the_rank_is_asked():
    lab = Lab(40)
    table = {"Durchgang": lab.count, "Last": lab.between(1, 9)}
    table["Abrieb"] = np.cumsum(lab.random.exponential(1, 40)).round(2)
    with pytest.raises(Question, match="'Durchgang' counts") as asked:
        load(table, "Abrieb")
    answers = [load(table, "Abrieb", **{a.setting: a.value}) for a in asked.value.answers]
    assert ["Durchgang" in data.X for data in answers] == [True, False]


@pytest.mark.parametrize(
    ("other", "target"),
    [
        ("R7", "R28"),
        ("fc,7", "fc,28"),
        ("Wytrzymałość 7 dni", "Wytrzymałość 28 dni"),
        ("7天强度", "28天强度"),
        ("Release 2 h (%)", "Release 8 h (%)"),
        ("Hardness 1", "Hardness 2"),
        ("Ra 1", "Ra mean"),
        ("Predicted Ra", "Ra"),
    ],
)
def test_the_target_once_more(lab, cutting, other, target):
    inputs, law = cutting
    table = {**inputs, other: lab.measured(0.95 * law), target: lab.measured(law)}
    assert list(load(table, target).X) == ["Speed", "Feed"]


def test_the_target_in_another_unit(lab, cutting):
    inputs, law = cutting
    y = lab.measured(law)
    table = {**inputs, "Yield (psi)": (145 * y).round(), "Yield (MPa)": y}
    assert list(load(table, "Yield (MPa)").X) == ["Speed", "Feed"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("L0", "L1"),
        ("T1", "T2"),
        ("Initial mass", "Final mass"),
        ("Mass 0 h", "Mass 24 h"),
        ("d (mm)", "D (mm)"),
    ],
)
def test_what_a_specimen_starts_with_is_an_input(lab, before, after):
    start, heat = lab.between(50, 150), lab.between(1, 5, 1)
    table = {"Heat": heat, before: start, after: lab.measured(start - heat, 0.005)}
    assert list(load(table, after).X) == ["Heat", before]


def test_after_the_target_results_go_and_settings_stay(lab, cutting):
    inputs, law = cutting
    depth = lab.between(0.5, 3, 1)
    table = {
        **inputs,
        "Kąt": lab.between(5, 15),
        "Siła": lab.measured(law * depth),
        "Głębokość": depth,
    }
    table["Zużycie"] = lab.measured(inputs["Speed"] * inputs["Feed"], 0.1)
    assert list(load(table, "Siła").X) == ["Speed", "Feed", "Kąt", "Głębokość"]
    first = {"Siła": table["Siła"], **inputs, "Moc": inputs["Speed"] * inputs["Feed"]}
    assert "Moc" in load(first, "Siła").X


@pytest.mark.parametrize("target", ["Painuma (mm)", "Lujuus 28 vrk (MPa)"])
def test_a_block_of_results_in_an_unknown_language(lab, target):
    cement, water, sand = lab.between(280, 450), lab.between(150, 210), lab.between(600, 900)
    table = {"Sementti (kg)": cement, "Vesi (kg)": water, "Hiekka (kg)": sand}
    table["Painuma (mm)"] = lab.measured(3 * water - 380, 0.15)
    table["Leviämä (mm)"] = lab.measured(5 * water - 400, 0.1)
    table["Lujuus 7 vrk (MPa)"] = lab.measured(15 * cement / water)
    table["Lujuus 28 vrk (MPa)"] = lab.measured(22 * cement / water)
    assert list(load(table, target).X) == list(table)[:3]


def test_a_strength_that_is_set_is_an_input(lab):
    fc, wrap = lab.between(20, 60), lab.between(1, 6, 1)
    table = {"Wrap (mm)": wrap, "fc (MPa)": fc, "Strength (MPa)": lab.measured(fc + 6 * wrap)}
    assert list(load(table, "Strength (MPa)").X) == ["Wrap (mm)", "fc (MPa)"]


@pytest.mark.parametrize(
    "name",
    [
        "Ra_err",
        "SD",
        "±",
        "u(Ra)",
        "dRa",
        "ΔRa",
        "Std. dev.",
        "Écart-type",
        "CoV (%)",
        "Feed error",
    ],
)
def test_uncertainties(lab, cutting, name):
    inputs, law = cutting
    data = load({**inputs, "Ra": lab.measured(law), name: lab.between(0.01, 0.09, 3)}, "Ra")
    assert data.roles[-1][:2] == (name, "uncertainty")
    assert data.weights is None


def test_weights():
    table = {"x": [1.5, 2, 3, 4, 5, 7], "y": [2, 4, 5, 8, 10, 20], "n": [1, 2, 0, 1, 2, 4]}
    data = load(table, "y", weights="n")
    assert (list(data.X), data.rows.tolist()) == (["x"], [2, 3, 5, 6, 7])
    assert data.weights.tolist() == pytest.approx([0.5, 1, 0.5, 1, 2])
    by_error = load(table, "y", uncertainty="n").weights
    assert (by_error / by_error[0]).tolist() == pytest.approx([1, 1 / 4, 1, 1, 1 / 4, 1 / 16])
    relative = load({**table, "u (%)": [5] * 6}, "y", uncertainty="u").weights
    assert (relative * np.square(table["y"])).tolist() == pytest.approx([4 * relative[0]] * 6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "n"}, "Row 3, column 'n' .* negative"),
        ({"uncertainty": "by"}, "holds text"),
        ({"weights": "y"}, "is the target"),
        ({"weights": "n", "uncertainty": "n"}, "not both"),
    ],
)
def test_bad_weights(options, message):
    table = {
        "x": [1.5, 2, 3, 4, 6],
        "n": [1, -2, 1, 1, 1],
        "by": list("ababa"),
        "y": [2, 4, 5, 8, 9],
    }
    with pytest.raises(GaotError, match=message):
        load(table, "y", **options)


@pytest.mark.parametrize("name", ["d", "sigma", "SD", "dp"])
def test_a_cause_beside_the_target_is_no_uncertainty(lab, name):
    size, length = lab.between(1, 5, 1), lab.between(10, 30)
    y = lab.measured(10 * size * length)
    assert name in load({"L": length, "p": y, name: size}, "p").X
    assert name in load({"p": y, name: size, "L": length}, "p").X


def test_a_result_or_a_setting_is_asked():
    lab = Lab(100)
    a, b, own = lab.between(1, 9, 1), lab.between(1, 9, 1), lab.between(1, 9, 1)
    table = {"a": a, "b": b, "Y": lab.measured(a + b + own), "Q": a + own}
    with pytest.raises(Question, match="'Q' stands after 'Y'") as asked:
        load(table, "Y")
    answers = [load(table, "Y", **{a.setting: a.value}) for a in asked.value.answers]
    assert ["Q" in data.X for data in answers] == [True, False]


def test_an_early_result_under_any_name(lab):
    cement, water = lab.between(280, 450), lab.between(150, 210)
    law, mix = 22 * cement / water, {"C": cement, "W": water}
    y = lab.measured(law)
    assert list(load({**mix, "Früh": lab.measured(0.7 * law), "Spät": y}, "Spät").X) == ["C", "W"]
    with pytest.raises(Question, match="'Früh' goes closely with 'Spät'"):
        load({**mix, "Früh": lab.measured(0.7 * y, 0.005), "Spät": y}, "Spät")
    assert "C/W" in load({**mix, "C/W": (cement / water).round(2), "Spät": y}, "Spät").X


def test_replicas_take_turns_and_so_does_a_factor(lab, cutting):
    inputs, law = cutting
    turns = np.tile([1, 2, 3], 16)
    assert "Toisto" not in load({"Toisto": turns, **inputs, "Ra": lab.measured(law)}, "Ra").X
    design = {
        "A": np.repeat([1, 2, 3, 4], 12),
        "B": np.tile(np.repeat([1, 2, 3, 4], 3), 4),
        "C": turns,
    }
    assert list(load({**design, "y": lab.measured(design["A"] + 5.0)}, "y").X) == ["A", "B", "C"]


@pytest.fixture
def plant(lab):
    cement, water, dose = lab.between(280, 450), lab.between(150, 210), lab.between(1, 5, 1)
    mix = {"Cement": cement, "Woda": water, "Piasek": lab.between(600, 900), "Domieszka": dose}
    return mix, lab.measured(2 * water + 15 * dose - 280, 0.1), 22 * cement / water


def test_results_with_no_unit_before_the_target(lab, plant):
    mix, slump, law = plant
    for results in ({"Opad": slump}, {"Opad": slump, "Rozpływ": lab.measured(300 + 1.4 * slump)}):
        assert list(load({**mix, **results, "Moc": lab.measured(law)}, "Moc").X) == [*mix]


def test_such_a_column_that_explains_the_target_is_used_and_pointed_out(lab, plant):
    mix, slump, law = plant
    data = load({**mix, "Opad": slump, "Moc": lab.measured(law + 0.4 * slump, 0.01)}, "Moc")
    assert "Opad" in data.X
    assert any(line.startswith("Check: Opad") for line in data.summary)


def test_an_ingredient_that_fills_up_the_mix_is_no_result(lab, plant):
    mix, _, law = plant
    gravel = lab.measured(2600 - 0.85 * mix["Cement"] - 2.65 * mix["Woda"] - mix["Piasek"], 0.02)
    data = load({**mix, "Żwir": gravel, "Moc": lab.measured(law)}, "Moc")
    assert "Żwir" in data.X
    assert not any(line.startswith("Check") for line in data.summary)


def test_readings_of_which_the_target_is_the_mean(lab, cutting):
    inputs, law = cutting
    readings = {name: lab.measured(law) for name in ("Links", "Mitte", "Rechts")}
    mean = np.mean([*readings.values()], axis=0).round(2)
    assert list(load({**inputs, **readings, "Ra": mean}, "Ra").X) == [*inputs]
    a, b = lab.between(10, 90), lab.between(10, 90)
    assert list(load({**inputs, "a": a, "b": b, "Ra": (a + b) / 2}, "Ra").X) == [*inputs, "a", "b"]


def test_the_operator_and_the_count_of_a_specimens_readings(lab):
    chromium = np.repeat(lab.between(1, 5, 2)[:12], 4)
    table = {"Huella": np.tile([1, 2, 3, 4], 12), "Operator": lab.among(1, 2, 3), "Cr": chromium}
    table |= {"Sala": lab.between(20, 23, 1), "HV": lab.measured(100 + 30 * chromium)}
    assert list(load(table, "HV").X) == ["Cr", "Sala"]
