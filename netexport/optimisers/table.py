"""The optimisers by name, with their default sizes."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Optimiser:
    title: str
    module: str
    population: int
    iterations: int

    @property
    def run(self) -> Callable[..., Iterator[None]]:
        """`run(search, **settings)`, which yields after each iteration.

        Loaded on first use, as only some optimisers need numba.
        """
        run: Callable[..., Iterator[None]] = import_module(f"{__package__}.{self.module}").run
        return run

    @property
    def settings(self) -> dict[str, Any]:
        """The optimiser's own settings, with their defaults."""
        parameters = inspect.signature(self.run).parameters.values()
        return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}


OPTIMISERS = {
    "alo": Optimiser("Ant lion optimiser", "ant_lion", 40, 500),
    "bbo": Optimiser("Biogeography-based optimisation", "biogeography", 50, 1000),
    "goa": Optimiser("Grasshopper optimisation algorithm", "grasshopper", 30, 500),
    "fa": Optimiser("Firefly algorithm", "firefly", 25, 500),
    "ga": Optimiser("Real-coded genetic algorithm", "genetic", 100, 1000),
    "ica": Optimiser("Imperialist competitive algorithm", "imperialist", 200, 1000),
    "pso": Optimiser("Particle swarm optimisation", "particle_swarm", 100, 1000),
}
