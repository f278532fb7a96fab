"""How likely a value is, going by the rest of its column alone."""

import numpy as np

from gaot.tables.suspects.scales import Scale
from gaot_formulas.arrays import Flags, Floats, Integers

# A value stands for all within this share of it, which makes levels and densities comparable.
GRAIN = 0.02
# The density beyond the last value falls with this power of the distance.
_TAIL_POWER = 5.0
_MOST_DETACHED = 0.2


def thinned(ordered: Floats, most: int = 2000) -> Floats:
    """Evenly spaced ones among sorted values, with both ends."""
    return np.take(ordered, np.linspace(0, len(ordered) - 1, min(most, len(ordered)), dtype=int))


def core_range(ordered: Floats) -> tuple[float, float]:
    """The range of sorted values without the few that a wide gap detaches at either end.

    Gaps are sought from the middle outwards, so that wrong values cannot hide one another.
    Zeros count for nothing: they mean that something was not used.
    """
    values = ordered[ordered != 0]
    most = max(int(_MOST_DETACHED * len(values)), min(2, len(values) // 4))
    if not most:
        return float(ordered[0]), float(ordered[-1])
    inner = thinned(values[most:-most])
    has_one_sign = inner[0] > 0 or inner[-1] < 0
    scale = Scale.logarithmic(inner) if has_one_sign else Scale.fitted(inner, np.abs(inner).max())
    places = scale(values)
    least = max(0.4 * (places[-most - 1] - places[most]), 0.3 / scale.width)
    steps = np.diff(places)
    # Levels such as 3, 7, 14 and 28 days are all far apart, so a gap must stand out among them.
    gaps = np.flatnonzero(steps > max(least, 1.5 * steps[most:-most].max(initial=0)))
    below, above = gaps[gaps < most], gaps[gaps >= len(values) - most - 1]
    low = values[below[-1] + 1] if len(below) else ordered[0]
    high = values[above[0]] if len(above) else ordered[-1]
    return float(low), float(high)


class Spread:
    """A column's trusted values: a new one repeats a level, or lies near those seen."""

    def __init__(self, levels: Floats, counts: Integers) -> None:
        """`levels` are distinct and sorted, and `counts` says how many rows have each."""
        self.total = int(counts.sum())
        self.low, self.high = (float(end) for end in levels[counts > 0][[0, -1]])
        present = (counts > 0) & (levels != 0)
        self.levels, self.counts = levels[present], counts[present]
        self._singles = int(np.count_nonzero(self.counts == 1))
        few = thinned(self.levels)
        self._scales = (Scale.plain(few), Scale.logarithmic(few)) if len(few) else ()

    def count(self, values: Floats) -> Integers:
        if not len(self.levels):
            return np.zeros(len(values), np.int64)
        at = np.searchsorted(self.levels, values - 1e-7 * np.abs(values))
        at = np.minimum(at, len(self.levels) - 1)
        return np.where(
            np.abs(self.levels[at] - values) <= 1e-7 * np.abs(values), self.counts[at], 0
        )

    def log_chance(self, values: Floats, counted: Flags) -> Floats:
        """Of meeting each value, going by the others: those `counted` are among the trusted."""
        if len(self.levels) < 1:
            return np.zeros(len(values))
        repeats = np.maximum(self.count(values) - counted, 0)
        alone = counted & (repeats == 0)
        density = np.maximum(*(self._density(scale, values, alone) for scale in self._scales))
        new = (self._singles - alone + 1) / (self.total + 1)
        repeated = repeats / self.total * (1 - self._singles / (self.counts.sum() + 1))
        chance: Floats = repeated + new * np.minimum(density * GRAIN * np.abs(values), 1)
        return np.log(chance + 1e-300)

    def _density(self, scale: Scale, values: Floats, alone: Flags) -> Floats:
        """The share of levels nearby, and a tail as long as the last few levels suggest."""
        levels, size, places = self.levels, len(self.levels), scale(values)
        window = max(0.15, size**-0.4)
        first, last = (
            np.searchsorted(levels, scale.value_at(places + w)) for w in (-window, window)
        )
        nearby = np.maximum(last - first - alone, 0) / (2 * window)

        at = np.searchsorted(levels, values)
        before, after = at - 1, at + alone
        below = np.where(before >= 0, places - scale(levels[np.maximum(before, 0)]), np.inf)
        above = np.where(after < size, scale(levels[np.minimum(after, size - 1)]) - places, np.inf)
        outer = min(size - 1, max(3, min(int(size**0.5), 30)))
        lowest, highest = scale(levels[: outer + 1]), scale(levels[-outer - 1 :])
        excess = np.where(places > 0, highest.mean() - highest[0], lowest[-1] - lowest.mean())
        reach = np.maximum(excess, 1.5 * window)
        gap = np.abs(np.minimum(below, above))
        tail = (1 + gap / (_TAIL_POWER * reach)) ** (-_TAIL_POWER - 1) / reach
        density: Floats = (nearby + tail) / size / scale.step(values)
        return density

    def remoteness(self, values: Floats) -> Floats:
        """The distance beyond the range, in widths of it, on the scale that is kinder to each."""
        distances = []
        for scale in self._scales:
            low, high = scale(self.levels[[0, -1]])
            places = scale(values)
            distances.append(np.maximum(low - places, places - high) / max(high - low, 1.0))
        return np.min(distances, axis=0) if distances else np.zeros(len(values))
