import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaot import GaotError, load_dataset
from gaot_formulas.formula import ACTIVATIONS
from netexport import Layer, Network, Scaling, published_slump_network

TEXTBOOK = {
    "linear": lambda x: x,
    "tansig": lambda x: 2 / (1 + math.exp(-2 * x)) - 1,
    "logsig": lambda x: 1 / (1 + math.exp(-x)),
    "relu": lambda x: max(0.0, x),
}


def by_hand(network, row):
    values = list(row * network.input_scaling.gain + network.input_scaling.shift)
    for layer in network.layers:
        values = [
            TEXTBOOK[layer.activation](sum(w * v for w, v in zip(weights, values, strict=True)) + b)
            for weights, b in zip(layer.weights, layer.biases, strict=True)
        ]
    return values * network.output_scaling.gain + network.output_scaling.shift


@given(
    inputs=st.integers(1, 4),
    layers=st.lists(
        st.tuples(st.integers(1, 4), st.sampled_from(list(ACTIVATIONS))), min_size=1, max_size=4
    ),
    fold=st.booleans(),
    seed=st.integers(0, 999),
)
def test_network_and_formula_agree_with_a_pass_by_hand(inputs, layers, fold, seed):
    random, before, built = np.random.default_rng(seed), inputs, []
    for count, activation in layers:
        weights = random.uniform(-1, 1, (count, before)) * (random.random((count, before)) < 0.8)
        built.append(Layer(weights, random.uniform(-1, 1, count), activation))
        before = count
    scalings = (Scaling(*random.normal(size=(2, count))) for count in (inputs, before))
    network, X = Network(built, *scalings), random.normal(size=(5, inputs))
    expected = np.array([by_hand(network, row) for row in X])
    np.testing.assert_allclose(network.predict(X).reshape(5, -1), expected, atol=1e-11)
    for k in range(before):
        formula = network.to_formula(k, fold_scaling=fold)
        np.testing.assert_allclose(formula.predict(X), expected[:, k], atol=1e-11)


def one_unit():
    layers = [Layer([[1]], [0], "tansig"), Layer([[1]], [0])]
    return Network(layers, Scaling.min_max(20, 60), Scaling.min_max(100, 300).inverse())


@pytest.mark.parametrize("fold", [True, False])
def test_the_printed_text_alone_holds_the_scaling(fold):
    values = {"x1": 30, "tanh": math.tanh}
    exec(str(one_unit().to_formula(fold_scaling=fold)), values)
    assert values["y"] == pytest.approx(153.79, abs=0.005)


def test_scaling_as_steps_leaves_the_weights_as_published():
    formula = published_slump_network(scaled=True).to_formula(fold_scaling=False)
    assert [step.layer for step in formula.steps] == [0] * 7 + [1] * 6 + [0]
    assert "0.0384*C_n" in str(formula)


def test_neurons_are_numbered_through_the_layers_and_avoid_the_inputs_symbols():
    layers = [Layer(np.ones((2, 1)), [0, 0], "relu"), Layer([[1, 1]], 0, "tansig"), Layer(1, 0)]
    steps = Network(layers).named(["Z1"]).to_formula().steps
    assert [(s.symbol, s.layer, s.activation) for s in steps] == [
        ("Z1_2", 1, "relu"),
        ("Z2", 1, "relu"),
        ("Z3", 2, "tansig"),
    ]


def test_names_choose_columns_and_outputs():
    network = Network([Layer([[1, 10], [2, 0]], [0, 0])]).named(["Fly ash", "w/c"], ["a", "b"])
    table = pd.DataFrame({"w/c": [1.0], "other": ["text"], "Fly ash": [3.0]})
    assert network.predict(table).tolist() == [[13, 6]]
    assert network.to_formula("b").predict(table[["Fly ash"]]).tolist() == [6]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Layer([[1, 2], [3]], [0, 0]), "rows of equal length"),
        (lambda: Layer([[1, 2]], [0, 0]), "1 rows of weights but 2 biases"),
        (lambda: Layer([[np.nan]], [0]), "not a finite number"),
        (lambda: Layer([[1]], [0], "softmax"), "Unknown activation 'softmax'"),
        (lambda: Network([]), "at least one layer"),
        (lambda: Network([Layer(1, 0), Layer([1, 2], 0)]), "Layer 2 has 2 weights .* 1 neurons"),
        (lambda: Network([Layer(1, 0)], Scaling([1, 1], [0, 0])), "scaling is for 2 values"),
        (lambda: one_unit().named(["a", "b"]), "1 inputs, but 2 are named"),
        (lambda: one_unit().named(["a"], ["a"]), "'a' is given to two"),
        (lambda: one_unit().to_formula(1), "no output 1"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises(GaotError, match=message):
        make()


@pytest.mark.parametrize(
    ("scaled", "first_rows", "rmse"),
    [(False, [-2.1544] * 3, 21.84), (True, [-0.53723822, 13.8308696, 15.93329481], 16.55)],
)
def test_the_published_equations_are_worse_than_the_mean(scaled, first_rows, rmse):
    X, y = load_dataset("slump")
    predicted = published_slump_network(scaled).to_formula().predict(X)
    np.testing.assert_allclose(predicted[:3], first_rows, atol=1e-7)
    assert np.sqrt(np.mean((predicted - y) ** 2)) == pytest.approx(rmse, abs=0.005)
    assert y.std(ddof=0) == pytest.approx(8.71, abs=0.005)


def test_the_published_weights_are_a_nguyen_widrow_start():
    hidden, norm = published_slump_network().layers[0], 1.4 * 6 ** (1 / 7)
    np.testing.assert_allclose(np.linalg.norm(hidden.weights, axis=1), norm, atol=1e-4)
    biases = norm * np.linspace(-1, 1, 6) * np.sign(hidden.weights[:, 0])
    np.testing.assert_allclose(hidden.biases, biases, atol=1e-4)


def test_the_drawing_has_a_line_for_each_weight_and_names_as_text(tmp_path):
    layers = [Layer([[1, 0], [2, -3]], [0, 0], "tansig"), Layer([1, 1], 0)]
    figure = Network(layers).named([r"$\broken{$", "b"]).draw()
    figure.savefig(tmp_path / "network.png")
    (axes,) = figure.axes
    assert [len(links.get_segments()) for links in axes.collections[:2]] == [3, 2]
    assert {r"$\broken{$", "Z1", "Z2", "y"} <= {text.get_text() for text in axes.texts}


def test_equations_need_neither_numba_nor_scikit_learn():
    code = (
        "import sys, netexport; netexport.published_slump_network().to_formula().predict([0] * 7);"
        "print({'numba', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
