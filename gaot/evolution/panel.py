"""Fits the members of a committee: short searches, networks and lines, each without a fold."""

import math
from collections.abc import Iterator, Mapping, Sequence

from gaot.evolution.consensus import Committee
from gaot.evolution.networks import Networks
from gaot.evolution.run import Run
from gaot.evolution.summed import Evolution
from gaot_formulas.arrays import Flags
from gaot_formulas.expression import Expr

_TREES_FOR_A_FOLD = 2
_TREE_ROUNDS, _NETWORK_ROUNDS = 70, 40
_NEURONS = (3, 3, 4)
_MAX_SITTINGS = 12


def sittings(
    committee: Committee, searches: Evolution, networks: Mapping[str, Networks], run: Run
) -> Iterator[int]:
    """Adds members of every kind for a new set of folds, and yields the work that it took."""
    for sitting in range(_MAX_SITTINGS):
        folds = committee.folds()
        starts = [searches.new_start(_TREE_ROUNDS, rows=fold) for fold in folds * _TREES_FOR_A_FOLD]
        members = [
            ("trees", searches.expression(outcome[0]), fold)
            for fold, outcome in zip(
                folds * _TREES_FOR_A_FOLD, searches.improved(starts), strict=False
            )
            if outcome
        ]
        trained = list(_networks(networks, folds, sitting, run))
        for kind, expression, fold in members + trained:
            committee.add(kind, run.frame.formula(expression), fold)
        yield _TREE_ROUNDS * len(starts) + _NETWORK_ROUNDS * len(trained) * (2 if sitting else 1)


def _networks(
    networks: Mapping[str, Networks], folds: Sequence[Flags], sitting: int, run: Run
) -> Iterator[tuple[str, Expr, Flags]]:
    # Pruning takes three times as long, so a short search does without it.
    size = math.inf if sitting else None
    for number, (name, each) in enumerate(networks.items()):
        shapes = {name: _NEURONS[sitting % len(_NEURONS)]}
        if sitting == number:
            shapes["lines"] = 0
        for kind, neurons in shapes.items():
            for fold in folds:
                trees, intercept = each.train(neurons, size, run.next_seed(), fold)
                yield kind, each.problem.expression(*trees, intercept=intercept), fold
