"""scikit-learn estimators against their own predict, and ONNX graphs against ONNX's evaluator."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from sklearn import preprocessing as scalers
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline

from gaot import load_dataset
from gaot_formulas import GaotError
from netexport import load_network

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def mlp(activation="tanh"):
    return MLPRegressor(
        hidden_layer_sizes=(4, 3), activation=activation, max_iter=3, random_state=0
    )


def scaled_target(model, scaler):
    return TransformedTargetRegressor(model, transformer=scaler)


ESTIMATORS = {
    "bare": mlp("relu"),
    "identity": make_pipeline(scalers.MaxAbsScaler(), "passthrough", mlp("identity")),
    "two scalers": make_pipeline(scalers.RobustScaler(), scalers.MinMaxScaler((-1, 1)), mlp()),
    "uncentred": make_pipeline(scalers.StandardScaler(with_mean=False), mlp("relu")),
    "pca": make_pipeline(scalers.StandardScaler(), PCA(3, whiten=True), mlp("logistic")),
    "target outside": scaled_target(
        make_pipeline(scalers.StandardScaler(), mlp()), scalers.MinMaxScaler()
    ),
    "target inside": make_pipeline(
        scalers.MinMaxScaler(), scaled_target(mlp(), scalers.StandardScaler())
    ),
    "columns": make_pipeline(
        make_column_transformer(
            (scalers.StandardScaler(), ["Water", "Cement"]),
            ("drop", [1]),
            (scalers.MinMaxScaler(), slice("Coarse Aggr.", None)),
            remainder="passthrough",
        ),
        mlp("relu"),
    ),
    "search": GridSearchCV(
        make_pipeline(scalers.StandardScaler(), mlp()), {"mlpregressor__alpha": [1]}, cv=2
    ),
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators(name):
    X, y = load_dataset("slump")
    model = ESTIMATORS[name].fit(X, y)
    expected = model.predict(X)
    assert expected.std() > 1e-4
    for fold in (True, False):
        formula = load_network(model).to_formula(fold_scaling=fold)
        assert formula.predict(X[X.columns[::-1]]) == pytest.approx(expected, abs=1e-10)


def test_several_outputs():
    X, y = (part.to_numpy() for part in load_dataset("slump"))
    model = make_pipeline(scalers.MinMaxScaler(), scaled_target(mlp(), scalers.StandardScaler()))
    model.fit(X, np.c_[y, y**2])
    formula = load_network(model, outputs=["Slump (cm)", "Square"]).to_formula("Square")
    assert formula.predict(X) == pytest.approx(model.predict(X)[:, 1], abs=1e-10)
    assert (formula.inputs[0].low, formula.inputs[0].high) == (137, 374)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Ridge(), "not Ridge"),
        (make_pipeline(scalers.PolynomialFeatures(), mlp()), "PolynomialFeatures is not supported"),
        (make_pipeline(scalers.MinMaxScaler(clip=True), mlp()), "clip=True"),
        (
            TransformedTargetRegressor(mlp(), func=np.log, inverse_func=np.exp),
            "FunctionTransformer",
        ),
    ],
)
def test_unsupported_estimators(model, message):
    with pytest.raises(GaotError, match=message):
        load_network(model.fit(*load_dataset("flow")))


def test_an_unfitted_estimator():
    with pytest.raises(GaotError, match="not fitted"):
        load_network(make_pipeline(scalers.StandardScaler(), mlp()))


def graph(*lines, shape=("rows", 3)):
    """Each line is an operator, its inputs and its attributes.

    "." is the line before's result, and a tuple is a constant of that shape.
    """
    random, constants, nodes, last = np.random.default_rng(0), [], [], "x"
    for kind, inputs, *attributes in lines:
        names = []
        for item in inputs:
            if isinstance(item, str):
                names.append(last if item == "." else item)
                continue
            value = random.uniform(0.1, 1, item) if isinstance(item, tuple) else np.array(item)
            names.append(f"c{len(constants)}")
            constants.append(numpy_helper.from_array(value, names[-1]))
        last = f"v{len(nodes)}"
        nodes.append(helper.make_node(kind, names, [last], **(attributes or [{}])[0]))
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, size)]
        for name, size in (("x", shape), (last, None))
    ]
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 1)]
    return helper.make_model(
        helper.make_graph(nodes, "g", *ends, constants), opset_imports=versions
    )


GRAPHS = {
    "as PyTorch writes": graph(
        ("Flatten", ["."]),
        ("Gemm", [".", (4, 3), (4,)], {"transB": 1}),
        ("BatchNormalization", [".", (4,), (4,), (4,), (4,)]),
        ("Relu", ["."]),
        ("Dropout", ["."]),
        ("BatchNormalization", [".", (4,), (4,), (4,), (4,)], {"epsilon": 0.25}),
        ("Gemm", [".", (4, 2), (1,)], {"alpha": -0.5, "beta": 2.0}),
        ("Sigmoid", ["."]),
        ("Mul", [(2,), "."]),
        ("Sub", [(), "."]),
    ),
    "as Keras writes": graph(
        ("Sqrt", [(1, 3)]),
        ("Sub", ["x", (1, 3)]),
        ("Div", [".", "v0"]),
        ("MatMul", [".", (3, 2)]),
        ("Add", [".", (2,)]),
        ("Tanh", ["."]),
        ("Neg", ["."]),
        ("Sigmoid", ["."]),
        ("MatMul", [".", (2, 1)]),
        ("Add", [(1,), "."]),
        ("Identity", ["."]),
    ),
    "x.view(x.size(0), -1)": graph(
        ("Shape", ["."]),
        ("Gather", [".", 0]),
        ("Unsqueeze", [".", [0]]),
        ("Concat", [".", [-1]], {"axis": 0}),
        ("Reshape", ["x", "."]),
        ("MatMul", [".", (3, 2)]),
    ),
    "a final clip": graph(("MatMul", [".", (3, 2)]), ("Clip", [".", -0.5, 1.0])),
    "a final ceiling": graph(("MatMul", [".", (3, 2)]), ("Clip", [".", "", 1.0])),
    "one output": graph(("MatMul", [".", (3, 4)]), ("Gather", [".", -2], {"axis": 1})),
    "two outputs, clipped": graph(
        ("MatMul", [".", (3, 4)]),
        ("Clip", [".", 0.0]),
        ("Gather", [".", [3, 0]], {"axis": -1}),
    ),
    "a slice": graph(("MatMul", [".", (3, 4)]), ("Tanh", ["."]), ("Slice", [".", [1], [3], [1]])),
    "clips inside": graph(
        ("Clip", [".", -1.0, 2.0]),
        ("MatMul", [".", (3, 2)]),
        ("Clip", [".", "", 0.5]),
        ("Add", [".", (2,)]),
        ("Clip", [".", -0.25]),
        ("Mul", [".", (2,)]),
    ),
    "two heads": graph(
        ("MatMul", [".", (3, 4)]),
        ("Tanh", ["."]),
        ("Gemm", [".", (4, 1), (1,)]),
        ("Gemm", ["v1", (4, 2), (2,)]),
        ("Concat", [".", "v2"], {"axis": 1}),
    ),
    "as skl2onnx writes": graph(
        ("Scaler", ["."], {"domain": "ai.onnx.ml", "offset": [1.0, 2, 3], "scale": [0.5, 2, 1]}),
        ("Cast", ["."], {"to": onnx.TensorProto.DOUBLE}),
        ("MatMul", [".", (3, 5)]),
        ("Add", [".", (1, 5)]),
        ("Relu", ["."]),
        ("MatMul", [".", (5, 1)]),
        ("Reshape", [".", [-1, 1]]),
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_onnx_graphs(name, tmp_path):
    X = np.random.default_rng(1).normal(0, 2, (40, 3))
    (expected,) = ReferenceEvaluator(GRAPHS[name]).run(None, {"x": X})
    onnx.save(GRAPHS[name], tmp_path / "n.onnx")
    network = load_network(tmp_path / "n.onnx")
    for k, column in enumerate(expected.reshape(40, -1).T):
        assert column.std() > 1e-3
        assert network.to_formula(k).predict(X) == pytest.approx(column, abs=1e-12)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (graph(("MatMul", [".", (3, 3)]), ("Softmax", ["."])), "operator 'Softmax'"),
        (graph(("MatMul", [".", (3, 3)]), ("Add", [".", "x"])), "branches"),
        (graph(("MatMul", [".", (4, 3)])), "does not fit the 3 inputs"),
        (graph(("Div", [(3,), "."])), "data second"),
        (graph(("Add", [".", (3, 1)])), "differs from row to row"),
        (graph(("Reshape", [".", [-1, 1]]), ("MatMul", [".", (1, 2)])), "mixes"),
        (graph(("MatMul", [".", (3, 2)]), ("Gather", [".", 0], {"axis": 0})), "mixes"),
        (graph(("MatMul", [".", (3, 2)]), ("Transpose", ["."])), "mixes"),
        (graph(("Tanh", ["."]), ("Concat", [".", "x"], {"axis": 1})), "branches"),
        (graph(("Concat", [".", "x"], {"axis": 0})), "mixes"),
        (graph(("Cast", ["."], {"to": onnx.TensorProto.INT64})), "integers"),
        (graph(("Relu", ["."]), shape=(1, 8, 8)), "image or a sequence"),
        (graph(("Identity", ["."])), "no layer"),
        (graph(("MatMul", [".", (3, 200)]), ("MatMul", [".", (200, 200)])), "20,000 weights"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_graphs(model, message, tmp_path):
    onnx.save(model, tmp_path / "n.onnx")
    with pytest.raises(GaotError, match=message):
        load_network(tmp_path / "n.onnx")


@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize("as_frame", [True, False])
@pytest.mark.parametrize("by_column", [True, False])
def test_exports_of_skl2onnx(outputs, as_frame, by_column, tmp_path):
    skl2onnx = pytest.importorskip("skl2onnx")
    X, y = load_dataset("slump")
    X = X[["Water", "Fly ash", "Cement"]].set_axis(["Water (kg/m3)", "Fly ash", "C"], axis=1)
    X = X.astype(np.float32).astype({"C": int})
    given = X if as_frame else X.to_numpy(np.float32)
    scaler = scalers.StandardScaler()
    if by_column:
        parts = [(make_pipeline(scaler, PCA(1)), [2, 0]), (scalers.MinMaxScaler(), [1])]
        scaler = make_column_transformer(*parts)
    model = make_pipeline(scaler, mlp()).fit(given, np.c_[y, -y] if outputs == 2 else y)
    onnx.save(skl2onnx.to_onnx(model, given[:1]), tmp_path / "n.onnx")
    network = load_network(tmp_path / "n.onnx")
    ours = network.predict(X[X.columns[::-1]] if as_frame else given)
    assert ours == pytest.approx(model.predict(given), abs=1e-4)


def test_a_final_clip_is_the_floor_and_ceiling(tmp_path):
    onnx.save(GRAPHS["a final clip"], tmp_path / "n.onnx")
    network = load_network(tmp_path / "n.onnx")
    formula = network.to_formula()
    assert (network.sizes, formula.floor, formula.ceiling) == ((3, 2), -0.5, 1)
    assert network.predict([[9, 9, 9]]).tolist() == [[1, 1]]


def test_keras_normalization_whose_means_are_inputs(tmp_path):
    model = graph(("Sub", [".", "normalization/Sub/y:0"]), ("MatMul", [".", (3, 1)]))
    mean = helper.make_tensor_value_info("normalization/Sub/y:0", onnx.TensorProto.DOUBLE, (1, 3))
    model.graph.input.append(mean)
    onnx.save(model, tmp_path / "n.onnx")
    with pytest.raises(GaotError, match=r"Normalization.*Rescaling"):
        load_network(tmp_path / "n.onnx")


def test_onnx_weights_in_a_file_of_their_own(tmp_path):
    model = graph(("MatMul", [".", (3, 1)]))
    path = tmp_path / "n.onnx"
    onnx.save(model, path, save_as_external_data=True, location="n.data", size_threshold=0)
    assert load_network(path).sizes == (3, 1)
    (tmp_path / "n.data").unlink()
    with pytest.raises(GaotError, match="separate data file"):
        load_network(path)
    path.write_text("not a model")
    with pytest.raises(GaotError, match="no ONNX file"):
        load_network(path)
