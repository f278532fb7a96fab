"""What a formula is charged for its chances to fit noise, and so which one is favoured.

Charges are in twice the log-likelihood, which is the rows times the log of the squared error.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gaot.evolution.individual import Individual
from gaot.evolution.problem import Problem
from gaot_formulas.arrays import Floats

_NODE_CHARGE, _INPUT_CHARGE, _CONSTANT_CHARGE = 0.5, 3.0, 1.5
# However many rows there are, a node must take this share off the squared error.
_LEAST_NODE_COST = 0.001
# Among so many formulas some patch a short one by luck. So when one is chosen, growing e times as
# long is charged this too.
_LENGTH_CHARGE = 10.0
# A consensus is already free of noise, so following it is charged little more than for length.
_GUIDED_COSTS, _GUIDED_NODE_SHARE = (0.003, 0.0006, 0.0003), 0.6
# How far a search must be ahead of a committee to go on alone. A line, or a short formula that
# leaves little unexplained, has had little chance to fit noise, and may be behind.
_LEAD, _SHORT_LEAD, _LINE_LEAD, _SHORT_SIZE = 12.0, -10.0, -7.0, 12
_LAW_NOISE = 0.15
_OPTIMISM, _MANY_ROWS = 0.7, 200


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


def effective_rows(squared_errors: Floats) -> float:
    """How many rows with normal errors would tell as much. Few do, if a few errors dominate."""
    # For normal errors this is 2.
    unsteadiness = np.var(squared_errors / (squared_errors.mean() + 1e-300)) + 1e-300
    return float(np.clip(2 / unsteadiness * len(squared_errors), 1, len(squared_errors)))


def by_favour(front: Iterable[Individual], rows: float) -> list[Individual]:
    return sorted(front, key=lambda i: _LENGTH_CHARGE / rows * math.log(i.size + 2) - i.merit)


def is_ahead(
    favourite: Individual, unseen_error: float, problem: Problem, effective: float
) -> bool:
    """Whether it beats a committee, the log of whose error on unseen rows is given."""
    rows, lengths = len(problem.target), [len(ops) for ops, _ in favourite.trees]
    lead = rows * (unseen_error + favourite.merit)
    # Where a few rows hold most of the error, a search fits those few far too well.
    lead -= _OPTIMISM * favourite.size * max(min(rows, _MANY_ROWS) / effective - 1.5, 0)
    if all(length == 2 for length in lengths):
        # A straight line needed no search, but for the choice of its inputs.
        refund = 3 * _NODE_CHARGE + _CONSTANT_CHARGE
        refund += _INPUT_CHARGE * len(lengths) / len(problem.columns)
        return lead + len(lengths) * refund > _LINE_LEAD
    is_short = favourite.size <= _SHORT_SIZE * (2 if len(lengths) == 1 else 1)
    is_law = is_short and favourite.error < math.log(_LAW_NOISE)
    return lead > (_SHORT_LEAD if is_law else _LEAD)
