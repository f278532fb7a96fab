"""Which of all that a search has met it hands on to be finished, and in what order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from gaot.evolution.charges import by_favour
from gaot.evolution.individual import Individual
from gaot.evolution.opening import Opening
from gaot.evolution.run import Outcome
from gaot.evolution.summed import Evolution
from gaot_formulas.expression import Expr, Number
from gaot_formulas.learning.training import TrainingData

# A formula whose log error is this far below one that proved lucky has found something new.
_DISCOVERY = 0.5


@dataclass
class Shortlist:
    """`hunted` are the best of a hunt for a law, and `overtaken` the front that a cube beat."""

    opening: Opening
    rows: int
    mean: float
    hunted: Sequence[Expr] = field(default_factory=list)
    overtaken: Sequence[Expr] = field(default_factory=list)
    _trusted_size: float = math.inf
    _lucky_error: float = math.inf

    def trust(self, ruling: Individual, evolution: Evolution) -> None:
        """If a committee kept another than the favourite, longer ones lead it only by luck."""
        favourite = by_favour(evolution.front, self.rows)[0]
        if ruling is not favourite:
            self._trusted_size, self._lucky_error = ruling.size, favourite.error

    def outcome(
        self, evolution: Evolution, front: Sequence[Individual], guide: TrainingData | None
    ) -> Outcome:
        opening = self.opening
        front = sorted(by_favour(front, math.inf if guide else self.rows), key=self._is_doubted)
        candidates = [*map(evolution.expression, front), *self.overtaken, Number(self.mean)]
        # float32 cannot rank formulas that are all but exact, nor hold some laws at all.
        close = sorted((each for each in front if each.is_nearly_exact), key=lambda each: each.size)
        rivals = [evolution.expression(each) for each in close[:3]]
        if rivals or opening.is_beyond_float32:
            rivals += opening.close_laws()
        if rivals:
            rivals, guide = [*dict.fromkeys([candidates[0], *rivals])], None
        elif law := opening.law_in_place_of(candidates[0]):
            candidates, guide = [law, *candidates], None
        return Outcome(candidates, guide, rivals, opening.balanced, self.hunted)

    def _is_doubted(self, found: Individual) -> bool:
        if not found.size:
            # With few rows, the charge for length can outweigh any fit.
            return self.opening.has_a_law and self.opening.balanced is not None
        return found.size > self._trusted_size and found.error > self._lucky_error - _DISCOVERY
