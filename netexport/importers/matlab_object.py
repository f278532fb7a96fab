"""A `network` object in a .mat file, as fitnet, feedforwardnet and newff make them."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatlabOpaque, mat_struct

from gaot_formulas import GaotError
from gaot_formulas.errors import spell
from gaot_formulas.names.naming import listing
from netexport.importers.chain import Chain
from netexport.importers.matlab_steps import process, transfer
from netexport.network import Network

_SAVE_AGAIN = "In MATLAB, run: save('net.mat', 'net', '-v7')"
_DEEPEST = 6


def read(path: Path, variable: str | None = None) -> Network:
    variables = _variables(path)
    found = dict(pair for name, value in variables.items() for pair in _networks(name, value, 0))
    if not found:
        raise GaotError(_why_no_network(variables))
    if variable is None and len(found) == 1:
        (variable,) = found
    if variable not in found:
        raise GaotError(
            f"Choose one of its networks with {spell('variable')}: {listing(found)}.", "variable"
        )
    try:
        return _convert(found[variable])
    except GaotError:
        raise
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise GaotError(f"{variable} is not a whole network ({error}). {_SAVE_AGAIN}") from None


def _variables(path: Path) -> dict[str, Any]:
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            contents = loadmat(file, struct_as_record=False)
        except NotImplementedError:
            raise GaotError(
                f"It is in the -v7.3 format, which is not read. {_SAVE_AGAIN}"
            ) from None
        except Exception:  # scipy raises many kinds of error on a damaged file.
            raise GaotError(f"It is damaged, or is no MAT-file. {_SAVE_AGAIN}") from None
    return {name: value for name, value in contents.items() if not name.startswith("__")}


def _networks(name: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """Networks are also found inside structs and cells, such as `results.net`."""
    if isinstance(value, mat_struct):
        if hasattr(value, "IW") and hasattr(value, "layers"):
            yield name, value
        elif depth < _DEEPEST:
            for field in value._fieldnames:
                yield from _networks(f"{name}.{field}", getattr(value, field), depth + 1)
    elif isinstance(value, np.ndarray) and value.dtype == object and depth < _DEEPEST:
        for k, item in enumerate(value.ravel(order="F"), start=1):
            yield from _networks(f"{name}{{{k}}}" if value.size > 1 else name, item, depth + 1)


def _why_no_network(variables: dict[str, Any]) -> str:
    if any(isinstance(value, MatlabOpaque) for value in variables.values()):
        return (
            "It has no `network` object, but has one of a newer class that only MATLAB can open. "
            "Save a dlnetwork with exportONNXNetwork, or put the weights in a weight table."
        )
    return f"It has no network; its variables are: {listing(variables) or 'none'}. {_SAVE_AGAIN}"


def _convert(net: Any) -> Network:
    count = net.layers.size
    _check_is_a_chain(net, count)
    source, sink = _struct(net.inputs), _struct(net.outputs.flat[-1])
    chain = Chain()
    for name, settings in _processing(source):
        process(chain, name, settings, reverse=False)
    for k, layer in enumerate(map(_struct, net.layers.flat)):
        link = _struct(net.layerWeights[k, k - 1] if k else net.inputWeights[0, 0])
        for used, plain in ((link.weightFcn, "dotprod"), (layer.netInputFcn, "netsum")):
            if used.item() != plain:
                raise GaotError(f"Layer {k + 1} uses {used.item()!r}, and so is no weighted sum.")
        if link.delays.ravel().tolist() != [0]:
            raise GaotError("It has delays, so its output depends on earlier rows too.")
        weights = net.LW[k, k - 1] if k else net.IW[0, 0]
        if not weights.size:
            raise GaotError("It has no weights yet; train it before saving it.")
        chain.dense(weights, net.b.flat[k] if net.biasConnect.flat[k] else None)
        transfer(chain, layer.transferFcn.item())
    for name, settings in reversed(_processing(sink)):
        process(chain, name, settings, reverse=True)
    ranges = (getattr(end, "range", None) for end in (source, sink))
    return chain.network("imported MATLAB network", *ranges)


def _check_is_a_chain(net: Any, count: int) -> None:
    if net.inputs.size != 1:
        raise GaotError(f"It has {net.inputs.size} separate input blocks; only one is supported.")
    if np.triu(net.layerConnect).any():
        raise GaotError("It is recurrent, so its output depends on earlier rows too.")
    if not (
        np.array_equal(net.layerConnect, np.eye(count, k=-1))
        and np.flatnonzero(net.inputConnect).tolist() == [0]
        and np.flatnonzero(net.outputConnect).tolist() == [count - 1]
    ):
        raise GaotError(
            "It has connections that skip a layer, as cascadeforwardnet makes; each layer must "
            "feed the next one only."
        )


def _struct(value: Any) -> Any:
    """MATLAB wraps every struct in an array, and a cell wraps it again."""
    while isinstance(value, np.ndarray):
        value = value.item()
    return value


def _processing(end: Any) -> list[tuple[str, dict[str, Any]]]:
    steps = []
    for name, stored in zip(end.processFcns.flat, end.processSettings.flat, strict=True):
        # Whole numbers may be stored as bytes, which would wrap round in arithmetic.
        settings = {
            key: value.astype(float)
            for key, value in vars(_struct(stored)).items()
            if isinstance(value, np.ndarray) and value.dtype.kind in "fiub"
        }
        if name.item() != "fixunknowns" or settings.get("unknown", np.empty(0)).size:
            steps.append((name.item(), settings))
    return steps
