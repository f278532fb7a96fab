"""A fitted MLPRegressor, alone or inside pipelines, target transformers and searches."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline

from gaot_formulas import GaotError
from gaot_formulas.arrays import Floats
from netexport.importers.chain import Chain
from netexport.network import Network

Affine = tuple[Floats, Floats]

_ACTIVATIONS = {"identity": "linear", "tanh": "tansig", "logistic": "logsig", "relu": "relu"}


def read(estimator: Any) -> Network:
    before, model, after = _unwrap(estimator)
    if not isinstance(model, MLPRegressor):
        raise GaotError(f"A network comes from a file or an MLPRegressor, not {_kind(model)}.")
    if not hasattr(model, "coefs_"):
        raise GaotError("The MLPRegressor is not fitted; call fit first.")
    before = list(_steps(before))
    first = before[0] if before else model
    chain = Chain(_width(first))
    for step in before:
        chain.project(*_affine(step))
    names = [model.activation] * (len(model.coefs_) - 1) + [model.out_activation_]
    for weights, biases, name in zip(model.coefs_, model.intercepts_, names, strict=True):
        if name not in _ACTIVATIONS:
            raise GaotError(f"The activation {name!r} is not supported.")
        chain.dense(weights.T, biases)
        chain.activate(_ACTIVATIONS[name])
    for step in reversed(list(_steps(after))):
        matrix, shift = _affine(step)
        gain = matrix.diagonal()
        if not np.array_equal(matrix, np.diag(gain)):
            raise GaotError(f"The target is transformed by {_kind(step)}; use a scaler.")
        chain.scale(1 / gain, -shift / gain)
    ranges = np.c_[first.data_min_, first.data_max_] if hasattr(first, "data_min_") else None
    network = chain.network("imported scikit-learn network", ranges)
    columns = list(getattr(estimator, "feature_names_in_", ()))
    outputs = ["output"] if "y" in columns and len(network.outputs) == 1 else []
    return network.named(columns, outputs) if columns else network


def _unwrap(estimator: Any) -> tuple[list[Any], Any, list[Any]]:
    """The transformers of the inputs, the model, and the transformers of the target."""
    before: list[Any] = []
    after: list[Any] = []
    while True:
        if isinstance(estimator, Pipeline):
            *steps, estimator = (step for _, step in estimator.steps)
            before += steps
        elif isinstance(estimator, TransformedTargetRegressor):
            if not hasattr(estimator, "regressor_"):
                raise GaotError("The TransformedTargetRegressor is not fitted; call fit first.")
            after.append(estimator.transformer_)
            estimator = estimator.regressor_
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            return before, estimator, after


def _steps(transformers: list[Any]) -> Iterator[Any]:
    """Those that do something, with nested pipelines laid flat."""
    for step in transformers:
        if isinstance(step, Pipeline):
            yield from _steps([inner for _, inner in step.steps])
        elif type(step) is preprocessing.FunctionTransformer and step.func is None:
            continue
        elif step not in (None, "passthrough"):
            yield step


def _kind(step: Any) -> str:
    return type(step).__name__


def _width(step: Any) -> int:
    if not hasattr(step, "n_features_in_"):
        raise GaotError(f"The step {_kind(step)} is not fitted; call fit first.")
    return int(step.n_features_in_)


def _affine(step: Any) -> Affine:
    """The step as `matrix @ values + shift`. Exact types, as a subclass could do anything."""
    identity, kind = np.eye(_width(step)), type(step)
    zeros = np.zeros(len(identity))
    if getattr(step, "clip", False):
        raise GaotError(f"{_kind(step)}(clip=True) is not a plain scaling; fit it without clip.")
    if kind is preprocessing.MinMaxScaler:
        return identity * step.scale_, step.min_
    if kind is ColumnTransformer:
        return _by_columns(step)
    if kind is PCA:
        spread = np.sqrt(step.explained_variance_)[:, None] if step.whiten else 1.0
        matrix, centre = step.components_ / spread, step.mean_
    elif kind is preprocessing.StandardScaler:
        matrix = identity / step.scale_ if step.with_std else identity
        centre = step.mean_ if step.with_mean else zeros
    elif kind is preprocessing.RobustScaler:
        matrix = identity / step.scale_ if step.with_scaling else identity
        centre = step.center_ if step.with_centering else zeros
    elif kind is preprocessing.MaxAbsScaler:
        matrix, centre = identity / step.scale_, zeros
    else:
        raise GaotError(
            f"The step {_kind(step)} is not supported; use StandardScaler, MinMaxScaler, "
            "MaxAbsScaler, RobustScaler or PCA."
        )
    return matrix, -matrix @ centre


def _by_columns(step: Any) -> Affine:
    identity = np.eye(_width(step))
    names = list(getattr(step, "feature_names_in_", ()))
    parts = []
    for name, transformer, columns in step.transformers_:
        if step.output_indices_[name].start == step.output_indices_[name].stop:
            continue
        if isinstance(columns, slice) and str in (type(columns.start), type(columns.stop)):
            ends = (columns.start or names[0], columns.stop or names[-1])
            columns = slice(names.index(ends[0]), names.index(ends[1]) + 1, columns.step)
        elif not isinstance(columns, slice):
            columns = [names.index(c) if isinstance(c, str) else c for c in np.atleast_1d(columns)]
        matrix = identity[columns]
        shift = np.zeros(len(matrix))
        for inner, inner_shift in map(_affine, _steps([transformer])):
            matrix, shift = inner @ matrix, inner @ shift + inner_shift
        weight = (step.transformer_weights or {}).get(name, 1.0)
        parts.append((weight * matrix, weight * shift))
    return np.vstack([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
