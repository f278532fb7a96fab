"""A dense network in an ONNX file, as PyTorch, Keras, MATLAB and skl2onnx export them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gaot_formulas import GaotError
from gaot_formulas.arrays import Floats
from netexport.importers.chain import Chain
from netexport.network import Network

try:
    import onnx
except ImportError:
    raise GaotError("Reading ONNX needs an extra: install gaot[onnx].") from None

Attributes = dict[str, Any]

_ACTIVATIONS = {"Tanh": "tansig", "Sigmoid": "logsig", "Relu": "relu"}
_RESHAPES = ("Flatten", "Reshape", "Squeeze", "Unsqueeze")
_REALS = (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE)
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
# What exporters do to weights before using them.
_ON_CONSTANTS: dict[str, Callable[..., Any]] = {
    "Constant": lambda given: next(iter(given.values())),
    "Identity": lambda given, x: x,
    "Cast": lambda given, x: x.astype(onnx.helper.tensor_dtype_to_np_dtype(given["to"])),
    "Transpose": lambda given, x: np.transpose(x, given.get("perm")),
    "Sqrt": lambda given, x: np.sqrt(x),
    "Reciprocal": lambda given, x: 1 / x,
    "Max": lambda given, x, y: np.maximum(x, y),
    "Add": lambda given, x, y: x + y,
    "Sub": lambda given, x, y: x - y,
    "Mul": lambda given, x, y: x * y,
    "Div": lambda given, x, y: x / y,
}


@np.errstate(all="ignore")
def read(path: Path) -> Network:
    try:
        graph = onnx.load(path).graph
        constants = {t.name: onnx.numpy_helper.to_array(t) for t in graph.initializer}
    except onnx.checker.ValidationError:
        raise GaotError("Its weights are in a separate data file; put that beside it.") from None
    except Exception:  # protobuf and onnx raise many kinds of error on a damaged file.
        raise GaotError("It is damaged, or is no ONNX file.") from None
    inputs = [value for value in graph.input if value.name not in constants]
    if len(inputs) != 1 or len(graph.output) != 1:
        raise GaotError(
            f"It has {len(inputs)} input and {len(graph.output)} output tensors; export it with "
            "one of each, with a row for each sample."
        )
    chain, current = Chain(_width(inputs[0])), inputs[0].name
    for node in graph.node:
        try:
            current = _take(node, chain, current, constants)
        except GaotError:
            raise
        except (IndexError, KeyError, StopIteration, TypeError, ValueError):
            raise GaotError(f"Its {node.op_type!r} node has parts that do not fit.") from None
    if current != graph.output[0].name:
        raise GaotError("Its output is not the end of its chain of layers.")
    return chain.network("imported ONNX network")


def _width(tensor: Any) -> int | None:
    sizes = [dimension.dim_value for dimension in tensor.type.tensor_type.shape.dim]
    if any(size != 1 for size in sizes[1:-1]):
        raise GaotError("Its input is an image or a sequence, not one row of numbers.")
    return sizes[-1] or None if len(sizes) > 1 else None


def _take(node: Any, chain: Chain, current: str, constants: dict[str, Any]) -> str:
    """Applies a node, and returns the name of the value that flows on."""
    kind = node.op_type if node.domain in _DOMAINS else f"{node.domain}.{node.op_type}"
    given = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    if isinstance(given.get("value"), onnx.TensorProto):
        given["value"] = onnx.numpy_helper.to_array(given["value"])
    flowing = [name for name in node.input if name and name not in constants]
    values = [constants.get(name) for name in node.input]
    if not flowing and kind in _ON_CONSTANTS:
        constants[node.output[0]] = np.asarray(_ON_CONSTANTS[kind](given, *values))
        return current
    if kind not in (*_OPERATIONS, *_ACTIVATIONS, *_RESHAPES):
        raise GaotError(
            f"It uses the operator {kind!r}; supported are dense layers with Tanh, Sigmoid or "
            "Relu, and scaling."
        )
    if flowing != [current]:
        raise GaotError(f"It branches at a {kind} node; each layer must feed the next one only.")
    if node.input[0] != current and kind not in ("Add", "Sub", "Mul"):
        raise GaotError(f"Its {kind} node takes the data second, as no dense layer does.")
    if kind in _ACTIVATIONS:
        chain.activate(_ACTIVATIONS[kind])
    elif kind in _OPERATIONS:
        _OPERATIONS[kind](chain, given, *(v if v is None else v.astype(float) for v in values))
    elif kind == "Reshape" and _mixes_rows(constants[node.input[1]], chain.width):
        raise GaotError("A Reshape node mixes the values of different rows.")
    return str(node.output[0])


def _mixes_rows(shape: Any, width: int | None) -> bool:
    return width is not None and shape[-1] not in (-1, 0, width) and width != 1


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
    "Identity": lambda chain, given, _: None,
}
