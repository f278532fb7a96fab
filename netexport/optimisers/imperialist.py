"""The imperialist competitive algorithm (Atashpaz-Gargari and Lucas 2007), as its authors coded it.

Like their code, it leaves out the paper's deviation angle.
"""

from collections.abc import Iterator

import numpy as np

from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.errors import GaotError
from netexport.optimisers.search import Search, require_share


def run(
    search: Search,
    *,
    imperialists: int | None = None,
    assimilation: float = 2.0,
    revolution: float = 0.3,
    damping: float = 0.99,
    colony_weight: float = 0.02,
    uniting_distance: float = 0.02,
    competition: float = 0.11,
) -> Iterator[None]:
    """`imperialists` is 8, or a quarter of a population below 32."""
    require_share(revolution=revolution, damping=damping, competition=competition)
    if imperialists is None:
        imperialists = min(8, max(search.population // 4, 1))
    if imperialists not in range(1, search.population):
        raise GaotError(
            f"The setting imperialists must be a whole number from 1 to {search.population - 1}, "
            f"one less than the population; not {imperialists}."
        )
    world = _World(search, int(imperialists))
    for _ in range(search.iterations):
        revolution *= damping
        world.move_colonies(assimilation, revolution)
        world.crown_the_best()
        if world.empires > 1:
            world.unite(uniting_distance * search.diagonal)
        if world.empires > 1 and search.random.random() < competition:
            world.compete(colony_weight)
        yield


class _World:
    """The first `empires` countries are the imperialists; `rulers` says whose each other one is."""

    def __init__(self, search: Search, empires: int) -> None:
        self.search, self.empires = search, empires
        self.countries, self.costs = search.start()
        costs = self._finite_costs()[:empires]
        power = (1.3 if costs.max() > 0 else 0.7) * costs.max() - costs
        shares = np.cumsum(power if power.any() else np.ones(empires))
        edges = np.round(shares / shares[-1] * (search.population - empires))
        self.rulers: Integers = search.random.permutation(
            edges.searchsorted(np.arange(search.population - empires), side="right")
        )

    def move_colonies(self, assimilation: float, revolution: float) -> None:
        random, colonies = self.search.random, self.countries[self.empires :]
        gaps = self.countries.take(self.rulers, axis=0) - colonies
        colonies += 2 * assimilation * random.random(gaps.shape) * gaps
        if revolution * len(colonies) >= 0.5:
            sizes = self._sizes()
            shuffled = (self.rulers + random.random(len(colonies))).argsort()
            quota_ends = sizes.cumsum() - sizes + np.floor(revolution * sizes + 0.5)
            rebels = shuffled[np.arange(len(colonies)) < quota_ends.repeat(sizes)]
            colonies[rebels] = self.search.uniform(len(rebels))
        self.costs[self.empires :] = self.search.evaluate(colonies)

    def crown_the_best(self) -> None:
        stronger = np.flatnonzero(self.costs[self.empires :] < self.costs[self.rulers])
        for colony in stronger.tolist():
            ruler, heir = self.rulers[colony], self.empires + colony
            if self.costs[heir] < self.costs[ruler]:
                self.countries[[ruler, heir]] = self.countries[[heir, ruler]]
                self.costs[ruler], self.costs[heir] = self.costs[heir], self.costs[ruler]

    def unite(self, distance: float) -> None:
        """Merges the first two empires whose imperialists are within `distance`."""
        capitals = self.countries[: self.empires] - self.countries[0]
        products = capitals @ capitals.T
        lengths = products.diagonal()
        near = lengths[:, None] + lengths - 2 * products <= distance**2
        if np.count_nonzero(near) > self.empires:
            pair = np.argwhere(np.triu(near, 1))[0]
            winner, loser = pair[self.costs[pair].argsort()]
            self._absorb(winner, loser)

    def compete(self, colony_weight: float) -> None:
        costs, sizes, random = self._finite_costs(), self._sizes(), self.search.random
        sums = np.bincount(self.rulers, costs[self.empires :], self.empires)
        own = costs[: self.empires]
        totals = own + colony_weight * np.where(sizes, sums / np.maximum(sizes, 1), own)
        power = totals.max() - totals
        winner = int((power / (power.sum() or 1.0) - random.random(self.empires)).argmax())
        loser = int(totals.argmax())
        if winner == loser:
            return
        if sizes[loser] <= 2:
            self._absorb(winner, loser)  # It would be left with one colony at most.
        else:
            self.rulers[random.choice(np.flatnonzero(self.rulers == loser))] = winner

    def _absorb(self, winner: int, loser: int) -> None:
        """The loser changes places with the last imperialist, and so becomes the first colony."""
        last = self.empires = self.empires - 1
        self.countries[[loser, last]] = self.countries[[last, loser]]
        self.costs[[loser, last]] = self.costs[[last, loser]]
        self.rulers = np.r_[winner, np.where(self.rulers == loser, winner, self.rulers)]
        self.rulers[self.rulers == last] = loser

    def _sizes(self) -> Integers:
        return np.bincount(self.rulers, minlength=self.empires)

    def _finite_costs(self) -> Floats:
        """Unfit countries count as the worst fit one. Scaled, so that sums cannot overflow."""
        fit = self.costs[self.costs < np.inf]
        if not fit.any():
            return np.zeros_like(self.costs)
        costs: Floats = np.minimum(self.costs, fit.max()) / np.abs(fit).max()
        return costs
