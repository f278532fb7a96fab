"""What every optimiser works with: the box, the budget, random numbers and the best point."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.errors import GaotError


class Search:
    """Agents are the rows of an array. A cost that is not finite becomes infinity: unfit."""

    def __init__(
        self,
        function: Callable[[Floats], Any],
        vectorised: bool,
        lower: Floats,
        upper: Floats,
        population: int,
        iterations: int,
        random: np.random.Generator,
    ) -> None:
        self.lower, self.upper, self.span = lower, upper, upper - lower
        self.dimensions = len(lower)
        self.diagonal = float(np.linalg.norm(self.span)) or 1.0
        self.population, self.iterations, self.random = population, iterations, random
        self.evaluations = 0
        # One attribute, so that Ctrl-C cannot part a point from its cost.
        self.record: tuple[Floats, float] = (lower + self.span / 2, np.inf)
        self._function, self._vectorised = function, vectorised

    @property
    def best(self) -> Floats:
        return self.record[0]

    def uniform(self, count: int) -> Floats:
        return self.lower + self.span * self.random.random((count, self.dimensions))

    def start(self) -> tuple[Floats, Floats]:
        """A uniform population and its costs, best first."""
        agents = self.uniform(self.population)
        return fittest(self.population, (agents, self.evaluate(agents)))

    def evaluate(self, agents: Floats) -> Floats:
        """Clips `agents` to the box, in place, and returns their costs."""
        # Unlike clip, fmax and fmin also bring back a coordinate that has become NaN.
        np.fmin(np.fmax(agents, self.lower, out=agents), self.upper, out=agents)
        if self._vectorised and len(agents):
            costs = _as_costs(self._function(agents.copy()), len(agents))
            self.evaluations += len(agents)
            self._offer(agents, costs)
            return costs
        values = []
        try:
            for agent in agents.copy():
                values.append(self._function(agent))
        finally:
            costs = _as_costs(values, len(values))
            self.evaluations += len(values)
            self._offer(agents, costs)
        return costs

    def _offer(self, agents: Floats, costs: Floats) -> None:
        if len(costs) and costs[leader := costs.argmin()] < self.record[1]:
            self.record = agents[leader].copy(), float(costs[leader])

    def roulette(self, weights: Floats, count: int) -> Integers:
        """Positions drawn in proportion to `weights`, or evenly if those are all zero."""
        edges = weights.cumsum()
        if not edges[-1] > 0:
            return self.random.integers(len(weights), size=count)
        return np.searchsorted(edges[:-1], self.random.random(count) * float(edges[-1]), "right")


def fittest(count: int, *groups: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """The best `count` of several groups of (agents, costs), best first; ties keep their order."""
    costs = np.concatenate([group[1] for group in groups])
    order = costs.argsort(kind="stable")[:count]
    return np.concatenate([group[0] for group in groups]).take(order, axis=0), costs[order]


def require_share(**settings: float) -> None:
    for name, value in settings.items():
        if value > 1:
            raise GaotError(f"The setting {name} is a share from 0 to 1, not {value}.")


def require_choice(name: str, value: str, *choices: str) -> None:
    if value not in choices:
        raise GaotError(f"The setting {name} is one of {', '.join(choices)}; not {value!r}.")


def _as_costs(values: Any, count: int) -> Floats:
    try:
        costs = np.asarray(values).ravel()
    except ValueError:
        costs = np.array(None)
    if costs.dtype.kind not in "fiub" or len(costs) != count:
        raise GaotError(
            "The function must return one real number for a point or, with vectorised=True, "
            "one for each row of its argument."
        )
    return np.where(np.isfinite(costs), costs.astype(np.float64, copy=False), np.inf)
