"""What the other inputs of a row say about one of them, as in a mix whose volumes add up."""

import numpy as np

from gaot.tables.suspects.scales import Scale, deviation, log_student
from gaot_formulas.arrays import Floats

_MOST_INPUTS = 100
# The share of sound rows that follow no relation of the others.
_EXCEPTIONS = 0.03
_FINEST = 0.03


class _Relation:
    """Each input as a linear function of the others, on the given scales."""

    def __init__(self, sample: Floats, scales: list[Scale]) -> None:
        self.scales = scales
        places = self.places(sample)
        typical = np.ones(len(places), bool)
        for _ in range(3):
            self.mean = places[typical].mean(axis=0)
            centred = places - self.mean
            scatter = centred[typical].T @ centred[typical]
            precision = np.linalg.inv(scatter + 0.1 * np.eye(len(scales)))
            pulls = centred @ precision
            self.weights = precision / np.diag(precision)
            # Each row's errors are those of a fit without it.
            leverage = np.sum(pulls * centred, axis=1)[:, None] - pulls**2 / np.diag(precision)
            errors = centred @ self.weights / np.maximum(1 - typical[:, None] * leverage, 0.05)
            self.widths = np.maximum(deviation(errors), _FINEST)
            worst = np.abs(errors / self.widths).max(axis=1)
            typical = worst <= max(5.0, np.quantile(worst, 0.93))
        spreads = np.maximum(deviation(places - np.median(places, axis=0)), 1e-9)
        self.left_unexplained = self.widths / spreads

    def places(self, rows: Floats) -> Floats:
        return np.column_stack([scale(rows[:, j]) for j, scale in enumerate(self.scales)])


class Companions:
    """The better of a plain and a logarithmic relation, for each input that has one."""

    def __init__(self, sample: Floats) -> None:
        """The sample has the inputs alone."""
        rows, inputs = sample.shape
        self._best: dict[int, _Relation] = {}
        if 2 <= inputs <= min(_MOST_INPUTS, rows / 3):
            relations = [
                _Relation(sample, [scale(column) for column in sample.T])
                for scale in (Scale.plain, Scale.logarithmic)
            ]
            for j in range(inputs):
                best = min(relations, key=lambda relation: relation.left_unexplained[j])
                if best.left_unexplained[j] < 0.7:
                    self._best[j] = best

    def support(self, rows: Floats, column: int) -> Floats:
        """The log of how much likelier that input's values are, once the others are known."""
        if (relation := self._best.get(column)) is None:
            return np.zeros(len(rows))
        centred = relation.places(rows) - relation.mean
        own = centred[:, column]
        # A relation is less exact far from the rows that it was found in.
        errors = centred @ relation.weights[:, column]
        width = relation.widths[column] * np.hypot(1, (own - errors) / 3)
        gain = log_student(errors, width, 4) - log_student(own, 1.0, 4)
        support: Floats = np.logaddexp(gain + np.log1p(-_EXCEPTIONS), np.log(_EXCEPTIONS))
        return support
