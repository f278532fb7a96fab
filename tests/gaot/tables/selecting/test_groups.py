"""Rows of one specimen are found from labels, and blocks are filled down."""

import numpy as np
import pytest

from lab_logs import Lab, load, marked

SPECIMEN = np.repeat(np.arange(15), 4)
IS_BELOW = np.arange(60) % 4 > 0


@pytest.fixture
def soils():
    lab = Lab(15)
    table = {"Argile": lab.between(5, 50, 1)[SPECIMEN], "Sable": lab.between(10, 45, 1)[SPECIMEN]}
    return table, Lab().between(1, 9, 2)


def test_a_label_shows_specimens_whose_inputs_are_measured_each_time(soils):
    inputs, y = soils
    table = {
        name: Lab(seed=k).measured(values, 0.01) for k, (name, values) in enumerate(inputs.items())
    }
    data = load({"Carotte": [f"K{k}" for k in SPECIMEN], **table, "y": y}, "y")
    assert data.groups.tolist() == SPECIMEN.tolist()
    assert "same Carotte" in data.grouping


def test_numbered_specimens_and_readings_in_an_unknown_language(soils):
    inputs, y = soils
    data = load({"Näyte": SPECIMEN + 1, **inputs, "Toisto": np.tile([1, 2, 3, 4], 15), "y": y}, "y")
    assert list(data.X) == ["Argile", "Sable"]
    assert data.groups.tolist() == SPECIMEN.tolist()


def test_steps_that_matter_stay_an_input(soils):
    inputs, _ = soils
    passes = np.tile([1, 2, 3, 4], 15)
    data = load({**inputs, "Passes": passes, "y": Lab().measured(inputs["Sable"] * passes)}, "y")
    assert "Passes" in data.X
    assert data.groups.tolist() == SPECIMEN.tolist()


@pytest.mark.parametrize(
    "labels",
    [
        {"Operator": [f"P{k % 10}" for k in range(60)]},
        {"Sample": np.tile([1, 2, 3, 4, 5, 6], 10)},
        {"Batch": [f"B{k // 20}" for k in range(60)]},
    ],
)
def test_labels_that_are_no_specimens(labels):
    lab = Lab()
    table = {
        **labels,
        "a": lab.between(1, 9, 2),
        "b": lab.between(1, 9, 2),
        "y": lab.between(1, 9, 2),
    }
    assert load(table, "y").groups is None


@pytest.mark.parametrize("mark", ["", '"'])
def test_several_columns_and_labels_written_once(mark):
    lab = Lab()
    papers = marked([f"Paper {k // 12}" for k in range(60)], np.arange(60) % 12 > 0, mark)
    table = {
        "Paper": papers,
        "Series": SPECIMEN % 3,
        "a": lab.between(1, 9, 2),
        "y": lab.between(1, 9, 2),
    }
    data = load(table, "y", group="Paper,Series")
    assert (list(data.X), data.groups.tolist()) == (["a"], SPECIMEN.tolist())


@pytest.mark.parametrize("is_labelled", [True, False])
def test_a_mix_written_once_above_its_ages(soils, is_labelled):
    inputs, y = soils
    table = {"Mix": [f"M{k}" for k in SPECIMEN], **inputs} if is_labelled else inputs
    table = {name: marked(values, IS_BELOW, "") for name, values in table.items()}
    data = load({**table, "Jours": np.tile([3, 7, 28, 90], 15), "y": y}, "y")
    np.testing.assert_array_equal(data.X["Sable"], inputs["Sable"])
    assert data.groups.tolist() == SPECIMEN.tolist()


def test_a_kind_and_its_dose_are_not_filled_down():
    lab = Lab()
    plain, water = (lab.count > 1) & lab.some(0.5), lab.between(150, 200)
    dose = lab.between(10, 60) * ~plain
    table = {
        "Kind": marked(lab.among("steel", "glass"), plain, ""),
        "Fibres": marked(dose, plain, ""),
    }
    data = load({**table, "Water": water, "y": lab.measured(water + dose)}, "y")
    np.testing.assert_array_equal(data.X["Fibres"], dose)


def test_repeats_with_no_label_and_too_few_mixes_are_said(soils):
    inputs, y = soils
    assert "same inputs" in load({**inputs, "y": y}, "y").grouping
    few = {name: values[:20] for name, values in {**inputs, "y": y}.items()}
    data = load({"Age": np.tile([3, 7, 28, 90], 5), **few}, "y")
    assert data.groups is None
    assert "only 5 different tests" in data.summary[-1]


def test_readings_whose_inputs_waver_are_one_specimen():
    lab = Lab(70)
    a, b = (lab.measured(np.repeat(lab.between(10, 50, 1)[:14], 5), 0.001) for _ in "ab")
    data = load({"a": a, "b": b, "HV": lab.between(100, 200)}, "HV")
    assert data.groups.tolist() == np.repeat(range(14), 5).tolist()


def test_a_fine_sweep_is_no_specimen():
    x = np.tile(np.linspace(1, 2, 200), 10) + Lab(2000).between(0, 1e-4, 7)
    assert load({"x": x, "y": x**2}, "y").groups is None
