"""Checks NetRegressor's settings, so that a mistake is named before any work starts."""

from collections.abc import Mapping
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np

from gaot_formulas.errors import GaotError, spell
from netexport.optimisers import OPTIMISERS
from netexport.topology import most_neurons, topologies
from netexport.training.kernels import HIDDEN_ACTIVATIONS
from netexport.training.trainers import TRAINERS

# Levenberg–Marquardt takes time as the cube of this, and memory as its square.
MOST_WEIGHTS = 3000
_USUAL_NEURONS = 6


def check_settings(settings: Mapping[str, Any]) -> None:
    for name, choices in (
        ("trainer", TRAINERS),
        ("activation", HIDDEN_ACTIVATIONS),
        ("polish", (True, False, "lm")),
    ):
        if settings[name] not in choices:
            listed = ", ".join(map(str, choices))
            raise GaotError(f"There is no {name} {settings[name]!r}; there are: {listed}.", name)
    for name in ("max_size", "population", "iterations"):
        if settings[name] is not None and not _is_count(settings[name]):
            raise _wrong(name, "a whole number above 0", settings[name])
    for name, top, wanted in (
        ("weight_limit", 1e6, "above 0 and below a million"),
        ("validation_fraction", 1.0, "between 0 and 1"),
    ):
        if not (isinstance(settings[name], Real) and 0 < float(settings[name]) < top):
            raise _wrong(name, f"a number {wanted}", settings[name])
    _check_trainer_takes(settings)


def _wrong(setting: str, wanted: str, value: Any) -> GaotError:
    return GaotError(f"{spell(setting)} must be {wanted}, not {value!r}.", setting)


def _check_trainer_takes(settings: Mapping[str, Any]) -> None:
    trainer, passed = settings["trainer"], settings["trainer_settings"]
    if passed is not None and not isinstance(passed, Mapping):
        raise _wrong("trainer_settings", 'a dict, such as {"inertia": 0.7}', passed)
    if own := {"population", "iterations", "seed", "method", "vectorised", "report"} & set(
        passed or ()
    ):
        raise GaotError(f"{min(own)} does not belong in trainer_settings; NetRegressor sets it.")
    unused = [] if trainer in OPTIMISERS else ["population", "trainer_settings"]
    for name in unused + ["iterations"] * (trainer == "auto"):
        if settings[name]:
            raise GaotError(
                f"The trainer {trainer!r} has no {name}; leave it out, or choose one of "
                f"{', '.join(OPTIMISERS)}.",
                name,
            )


def is_search(hidden: Any) -> bool:
    if isinstance(hidden, str):
        return hidden == "search"
    return isinstance(hidden, list | tuple) and any(np.iterable(item) for item in hidden)


def shapes(hidden: Any, trainer: str, inputs: int, rows: int) -> list[tuple[int, ...]]:
    """The hidden layers to train. An empty shape leaves the choice to the trainer."""
    most = most_neurons(inputs, rows)
    found: list[tuple[int, ...]]
    if hidden is None:
        found = [() if trainer == "auto" else (_USUAL_NEURONS,)]
    elif not is_search(hidden):
        found = [_shape(hidden)]
    elif isinstance(hidden, str):
        found = [s for s in topologies(most) if _weight_count(inputs, s) <= MOST_WEIGHTS] or [(1,)]
    else:
        found = [_shape(item) for item in hidden]
    if (count := max(_weight_count(inputs, shape) for shape in found)) > MOST_WEIGHTS:
        raise GaotError(
            f"That network would have {count:,} weights, and the limit is {MOST_WEIGHTS:,}; "
            "use fewer neurons or inputs.",
            "hidden",
        )
    return found


def _shape(hidden: Any) -> tuple[int, ...]:
    layers = tuple(hidden) if np.iterable(hidden) else (hidden,)
    if not layers or not all(map(_is_count, layers)):
        wanted = 'the neurons in each hidden layer, such as (6,) or (8, 4), or "search"'
        raise GaotError(f"hidden must be {wanted}, not {hidden!r}.", "hidden")
    return tuple(map(int, layers))


def _weight_count(inputs: int, hidden: tuple[int, ...]) -> int:
    return sum((before + 1) * after for before, after in pairwise((inputs, *hidden, 1)))


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0
