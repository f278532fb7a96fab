"""A dense network in an ONNX file, as PyTorch, Keras, MATLAB and skl2onnx export them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gaot_formulas import GaotError
from gaot_formulas.arrays import Floats
from netexport.importers.chain import Chain, check_width
from netexport.importers.onnx_tensors import SOME_ROWS, Tensor, side_by_side
from netexport.network import Network

try:
    import onnx
    from onnx.reference import ReferenceEvaluator
except ImportError:
    raise GaotError("Reading ONNX needs an extra: install gaot[onnx].") from None

Attributes = dict[str, Any]

_ACTIVATIONS = {"Tanh": "tansig", "Sigmoid": "logsig", "Relu": "relu"}
_RESHAPES = ("Flatten", "Reshape", "Squeeze", "Unsqueeze", "Identity")
_MOVES = (*_RESHAPES, "Transpose", "Gather", "Slice", "Split", "ArrayFeatureExtractor")
_JOINS = ("Concat", "FeatureVectorizer")
_REALS = (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE)
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
# What exporters do to weights and shapes before using them.
_ON_CONSTANTS = (
    *_MOVES,
    *("Constant", "Cast", "Concat", "Shape", "ReduceProd", "Sqrt", "Reciprocal", "Max", "Neg"),
    *("Add", "Sub", "Mul", "Div"),
)
# Exporters write the largest float32 for a side that is not clipped.
_NO_BOUND = 1e38
_MOST_ROWS = 10_000


@np.errstate(all="ignore")
def read(path: Path) -> Network:
    try:
        model = onnx.load(path)
        graph = model.graph
        constants = {t.name: onnx.numpy_helper.to_array(t) for t in graph.initializer}
    except onnx.checker.ValidationError:
        raise GaotError("Its weights are in a separate data file; put that beside it.") from None
    except Exception:  # protobuf and onnx raise many kinds of error on a damaged file.
        raise GaotError("It is damaged, or is no ONNX file.") from None
    inputs = [value for value in graph.input if value.name not in constants]
    _check_for_missing_means(graph, inputs)
    known: dict[str, Any] = constants | _input_tensors(inputs)
    versions = {opset.domain: opset.version for opset in model.opset_import}
    for node in graph.node:
        try:
            known.update(zip(node.output, _results(node, known, versions), strict=False))
        except GaotError:
            raise
        except Exception:  # ONNX's evaluator raises many kinds of error too.
            raise GaotError(f"Its {node.op_type!r} node has parts that do not fit.") from None
    outputs: list[Any] = [known.get(output.name) for output in graph.output]
    if not outputs or not all(isinstance(output, Tensor) for output in outputs):
        raise GaotError("Its output is not the end of its chain of layers.")
    network = side_by_side(outputs, are_outputs=True).chain.network("imported ONNX network")
    # skl2onnx writes the column "Water (kg/m3)" as Water__kg_m3_.
    names = [value.name.split("__")[0].strip("_") for value in inputs]
    is_one_each = len(set(names) - {""}) == len(network.inputs) > 1
    return network.named(names) if is_one_each else network


def _check_for_missing_means(graph: Any, inputs: list[Any]) -> None:
    """Keras exports the mean and variance of a Normalization layer as further inputs."""
    statistics = {n.input[-1] for n in graph.node if n.op_type in ("Sub", "Sqrt") and n.input}
    if any(value.name in statistics for value in inputs[1:]):
        raise GaotError(
            "It takes the means of its inputs as inputs too, as Keras exports a Normalization "
            "layer, so their numbers are not in the file. Replace that layer with "
            "keras.layers.Rescaling(scale=1 / std, offset=-mean / std), and export it again."
        )


def _input_tensors(inputs: list[Any]) -> dict[str, Tensor]:
    """Several inputs, as for the columns of a DataFrame, are taken side by side."""
    shapes = [[d.dim_value for d in value.type.tensor_type.shape.dim] for value in inputs]
    if any(size != 1 for shape in shapes for size in shape[1:-1]):
        raise GaotError("Its input is an image or a sequence, not one row of numbers.")
    widths = [shape[-1] if len(shape) > 1 else int(len(inputs) > 1) for shape in shapes]
    if len(inputs) == 1 and widths[0] < 1:
        return {inputs[0].name: Tensor.of(Chain(), SOME_ROWS)}
    if not inputs or min(widths) < 1:
        raise GaotError("It does not say how many values each of its inputs has.")
    check_width(sum(widths))
    rows = shapes[0][0] if shapes[0] and 0 < shapes[0][0] <= _MOST_ROWS else SOME_ROWS
    whole = Tensor.of(Chain(sum(widths)), rows)
    parts = np.split(whole.places, np.cumsum(widths)[:-1], axis=1)
    return {
        value.name: replace(whole, places=part.reshape(rows, *shape[1:]))
        for value, shape, part in zip(inputs, shapes, parts, strict=True)
    }


def _results(node: Any, known: dict[str, Any], versions: dict[str, int]) -> list[Any]:
    """A Tensor or a constant for each of the node's outputs."""
    kind = node.op_type if node.domain in _DOMAINS else f"{node.domain}.{node.op_type}"
    given = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    values = [known[name] if name else None for name in node.input]
    flowing = [value for value in values if isinstance(value, Tensor)]

    def evaluated() -> list[Any]:
        arrays = (value.places if isinstance(value, Tensor) else value for value in values)
        feeds: Any = dict(zip(node.input, arrays, strict=True))
        return [np.asarray(a) for a in ReferenceEvaluator(node, versions).run(None, feeds)]

    if not flowing and kind in _ON_CONSTANTS:
        return evaluated()
    if kind not in (*_OPERATIONS, *_ACTIVATIONS, *_MOVES, *_JOINS, "Shape"):
        raise GaotError(
            f"It uses the operator {kind!r}; supported are dense layers with Tanh, Sigmoid or "
            "Relu, and scaling."
        )
    data = flowing[0]
    if kind in _JOINS and len(flowing) == len(values):
        if given.get("axis", -1) not in (-1, max(1, data.places.ndim - 1)):
            raise GaotError("A Concat node mixes the values of different rows.")
        return [side_by_side(flowing)]
    if len(flowing) > 1 or kind in _JOINS:
        raise GaotError(f"It branches at a {kind} node; each layer must feed the next one only.")
    if values[0] is not data and kind not in ("Add", "Sub", "Mul"):
        raise GaotError(f"Its {kind} node takes the data second, as no dense layer does.")
    if kind in _RESHAPES and data.places is None:
        return [data]
    if kind in (*_MOVES, "Shape"):
        if data.places is None:
            raise GaotError("It does not say how many values its input has.")
        return [a if kind == "Shape" else replace(data, places=a) for a in evaluated()]
    chain = data.in_order()
    if kind in _ACTIVATIONS:
        chain.activate(_ACTIVATIONS[kind])
    else:
        parts = (None if v is None or v is data else v.astype(float) for v in values)
        _OPERATIONS[kind](chain, given, *parts)
    return [data.following(chain)]


def _row(constant: Floats) -> Floats:
    if constant.ndim and constant.size != constant.shape[-1]:
        raise GaotError("It adds or multiplies by a matrix that differs from row to row.")
    return constant.ravel()


def _gemm(chain: Chain, given: Attributes, _: None, weights: Floats, biases: Any = None) -> None:
    if given.get("transA"):
        raise GaotError("A Gemm node transposes the data; samples must be rows.")
    weights = given.get("alpha", 1.0) * (weights if given.get("transB") else weights.T)
    biases = 0.0 if biases is None else given.get("beta", 1.0) * _row(biases)
    chain.dense(weights, np.zeros(len(weights)) + biases)


def _add(chain: Chain, given: Attributes, first: Any, second: Any) -> None:
    chain.add(_row(second if first is None else first))


def _subtract(chain: Chain, given: Attributes, first: Any, second: Any) -> None:
    chain.scale(*((1.0, -_row(second)) if first is None else (-1.0, _row(first))))


def _normalise(chain: Chain, given: Attributes, _: None, *parts: Floats) -> None:
    if given.get("training_mode"):
        raise GaotError("It was exported in training mode; call model.eval() first.")
    scale, bias, mean, variance = parts
    gain = scale / np.sqrt(variance + given.get("epsilon", 1e-5))
    chain.scale(gain, bias - gain * mean)


def _scaler(chain: Chain, given: Attributes, _: None) -> None:
    gain = np.array(given.get("scale", 1.0))
    chain.scale(gain, -gain * np.array(given.get("offset", 0.0)))


def _cast(chain: Chain, given: Attributes, _: None) -> None:
    if given["to"] not in _REALS:
        raise GaotError("It rounds its values to integers or half precision; export it in float.")


def _clip(chain: Chain, given: Attributes, _: None, low: Any = None, high: Any = None) -> None:
    low = given.get("min", -np.inf) if low is None else low.item()
    high = given.get("max", np.inf) if high is None else high.item()
    chain.clip(low if low > -_NO_BOUND else -np.inf, high if high < _NO_BOUND else np.inf)


def _dropout(chain: Chain, given: Attributes, _: None, ratio: Any = 0, training: Any = 0) -> None:
    if training:
        raise GaotError("It was exported in training mode; call model.eval() first.")


# Each takes the node's inputs, with None in the place of the data.
_OPERATIONS: dict[str, Callable[..., None]] = {
    "Gemm": _gemm,
    "MatMul": lambda chain, given, _, weights: chain.dense(weights.T),
    "Add": _add,
    "Sub": _subtract,
    "Mul": lambda chain, given, a, b: chain.scale(_row(b if a is None else a), 0.0),
    "Div": lambda chain, given, _, divisor: chain.scale(1 / _row(divisor), 0.0),
    "Neg": lambda chain, given, _: chain.scale(-1.0, 0.0),
    "BatchNormalization": _normalise,
    "Scaler": _scaler,
    "Cast": _cast,
    "Dropout": _dropout,
    "Clip": _clip,
    "Max": lambda chain, given, _, low: _clip(chain, given, None, low),
    "Min": lambda chain, given, _, high: _clip(chain, given, None, None, high),
}
