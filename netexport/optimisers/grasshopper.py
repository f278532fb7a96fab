"""The grasshopper optimisation algorithm (Saremi, Mirjalili and Lewis 2017), on whole vectors."""

from collections.abc import Iterator

import numpy as np

from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.numerics.jit import kernel
from netexport.optimisers.search import Search

_EPSILON = 2.2e-16


def run(
    search: Search,
    *,
    attraction: float = 0.5,
    length_scale: float = 1.5,
    c_max: float = 1.0,
    c_min: float = 0.00004,
) -> Iterator[None]:
    if not length_scale:
        raise GaotError("The setting length_scale must be above 0.")
    swarm, _ = search.start()
    yield
    for iteration in range(2, search.iterations + 1):
        c = c_max - iteration * (c_max - c_min) / search.iterations
        forces = np.zeros_like(swarm)
        add_social_forces(swarm, float(attraction), float(length_scale), forces)
        swarm = search.best + c * c * search.span / 2 * forces
        search.evaluate(swarm)
        yield


@kernel
def add_social_forces(
    swarm: Floats, attraction: float, length_scale: float, forces: Floats
) -> None:
    """Σ s(2 + distance mod 2) · direction over the other grasshoppers; each pair is met once."""
    for i in range(len(swarm)):
        for j in range(i):
            squares = 0.0
            for k in range(swarm.shape[1]):
                gap = swarm[j, k] - swarm[i, k]
                squares += gap * gap
            distance = np.sqrt(squares)
            r = 2.0 + (distance - 2.0 * np.floor(0.5 * distance))
            pull = (attraction * np.exp(-r / length_scale) - np.exp(-r)) / (distance + _EPSILON)
            for k in range(swarm.shape[1]):
                forces[i, k] += pull * (swarm[j, k] - swarm[i, k])
            for k in range(swarm.shape[1]):
                forces[j, k] -= pull * (swarm[j, k] - swarm[i, k])
