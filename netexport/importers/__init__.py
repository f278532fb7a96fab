"""Reads networks trained elsewhere, scaling included. No file is ever executed.

A new importer is one module with `read(path)`, and one line in `IMPORTERS`.
"""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from gaot_formulas import GaotError
from netexport.importers.files import check_size
from netexport.network import Network

# Module → the suffixes of the files that it reads.
IMPORTERS = {
    "matlab_object": (".mat",),
    "matlab_function": (".m",),
    "onnx_graph": (".onnx",),
    "weight_table": (".txt", ".csv", ".tsv", ".xlsx", ".xls", ".ods"),
}
# Suffixes that we do not read → the way round.
_ADVICE = {
    (".pkl", ".pickle", ".joblib", ".sav"): (
        "Opening a pickle runs code from it. If you trust it, load it in Python and pass the "
        "estimator to netexport.load_network."
    ),
    (".pt", ".pth", ".ckpt", ".safetensors"): "Save it as ONNX, with torch.onnx.export.",
    (".h5", ".hdf5", ".keras", ".pb"): 'Save it as ONNX, with model.export(path, format="onnx").',
}
MAX_FILE_BYTES = 200_000_000


def load_network(
    source: str | PathLike[str] | Any,
    *,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    variable: str | None = None,
) -> Network:
    """The network in a file, or in a fitted scikit-learn MLPRegressor with its scalers.

    `inputs` and `outputs` are names such as "Water (kg/m³)", in the network's order. `variable`
    chooses among several networks in one .mat file.
    """
    if isinstance(source, str | PathLike):
        network = _from_file(Path(source), variable)
    else:
        from netexport.importers.scikit_learn import read

        network = read(source)
    inputs, outputs = ([n] if isinstance(n, str) else list(n) for n in (inputs, outputs))
    return network.named(inputs, outputs) if inputs or outputs else network


def _from_file(path: Path, variable: str | None) -> Network:
    suffix = path.suffix.lower()
    module = next((name for name, suffixes in IMPORTERS.items() if suffix in suffixes), None)
    try:
        if not path.is_file():
            raise GaotError("There is no such file.")
        if module is None:
            known = ", ".join(s for suffixes in IMPORTERS.values() for s in suffixes)
            advice = (text for suffixes, text in _ADVICE.items() if suffix in suffixes)
            raise GaotError(next(advice, f"Networks are read from these files: {known}."))
        if variable and suffix != ".mat":
            raise GaotError("Only a .mat file has variables to choose from.")
        check_size(path, MAX_FILE_BYTES)
        options = {"variable": variable} if variable else {}
        network: Network = import_module(f"{__name__}.{module}").read(path, **options)
    except (GaotError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise GaotError(f"Cannot import {path}: {reason}") from None
    return replace(network, about={**network.about, "source": path.name})
