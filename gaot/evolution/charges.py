"""What a formula is charged for its chances to fit noise, and so which one is favoured.

Charges are in twice the log-likelihood, which is the rows times the log of the squared error.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gaot.evolution.individual import Individual
from gaot.evolution.kernels import workspace as k
from gaot.evolution.problem import Problem
from gaot_formulas.arrays import Floats
from gaot_formulas.learning.losses import loss_weights
from gaot_formulas.learning.training import TrainingData

_NODE_CHARGE, _INPUT_CHARGE, _CONSTANT_CHARGE = 0.5, 3.0, 1.5
# However many rows there are, a node must take this share off the squared error.
_LEAST_NODE_COST = 0.001
# Among so many formulas some patch a short one by luck. So when one is chosen, growing e times as
# long is charged this too.
_LENGTH_CHARGE = 10.0
# A consensus is already free of noise, so following it is charged little more than for length.
_GUIDED_COSTS, _GUIDED_NODE_SHARE = (0.003, 0.0006, 0.0003), 0.6
# The less a formula leaves unexplained, the likelier it is the law, and the further it may trail a
# committee: by this much for each factor of e up to the clearest, less a doubt, and up to the most.
_CLARITY_WORTH, _CLEAREST, _DOUBT, _MOST_TRAILED = 15.0, 3.5, 20.0, 12.0
# Of its lead, this much for each node may be luck, and more as the nodes near the rows. A straight
# line needed no search, and may always trail by this much.
_NODE_LUCK, _LINE_TRAIL = 1.3, 4.0


class Costs(NamedTuple):
    """What each node, input and fitted constant adds to the log of the squared error."""

    node: float
    input: float
    constant: float

    @staticmethod
    def of(rows: int, inputs: int, effective: float | None = None) -> "Costs":
        node = max(_NODE_CHARGE / (effective or rows), _LEAST_NODE_COST)
        # Among many inputs, some fit the noise well by chance.
        choice = max(_INPUT_CHARGE, 2 * math.log(max(inputs, 2) / 2))
        return Costs(node, choice / rows, _CONSTANT_CHARGE / rows)

    def for_a_member(self) -> "Costs":
        """Averaging takes care of overfitting, so each member of a committee may fit freely."""
        return Costs(0.4 * self.node, 0.0, 0.0)

    def for_a_consensus(self) -> "Costs":
        node, *others = _GUIDED_COSTS
        return Costs(max(node, _GUIDED_NODE_SHARE * self.node), *others)


def squared_errors(rows: TrainingData, predicted: Floats, loss: str) -> Floats:
    return loss_weights(loss, rows.y, predicted, rows.weights) * (predicted - rows.y) ** 2


def effective_rows(rows: TrainingData, predicted: Floats, loss: str) -> float:
    """How many rows with normal errors would tell as much. Few do, if a few errors dominate."""
    squares = squared_errors(rows, predicted, loss)
    # For normal errors this is 2.
    unsteadiness = np.var(squares / (squares.mean() + 1e-300)) + 1e-300
    return float(np.clip(2 / unsteadiness * len(squares), 1, len(squares)))


def by_favour(front: Iterable[Individual], rows: float) -> list[Individual]:
    return sorted(front, key=lambda i: _LENGTH_CHARGE / rows * math.log(i.size + 2) - i.merit)


def holds_its_own(
    found: Individual, problem: Problem, errors: tuple[float, float], effective: float
) -> bool:
    """Whether it is to be kept in the face of a committee.

    `errors` are its own on the rows and the committee's on each row unseen, as shares of the
    variance.
    """
    ops, constants, rows = found.program[0], found.constants, len(problem.target)
    # Akaike's final prediction error.
    expected = errors[0] * (rows + constants) / max(rows - constants, 1)
    lead = effective * math.log((errors[1] + 1e-300) / (expected + 1e-300))
    lead -= len(np.unique(ops[ops >= k.INPUT])) * math.log(max(len(problem.columns) / 4, 1))
    trail = _CLARITY_WORTH * min(-math.log(expected + 1e-300), _CLEAREST) - _DOUBT
    luck = _NODE_LUCK * found.size / max(1 - found.size / effective, 0.25)
    trail = max(trail, _LINE_TRAIL) if found.is_line else trail - luck
    # Where a few rows hold most of the error, trailing by little proves nothing.
    return bool(lead > -min(trail, _MOST_TRAILED * effective / rows))
