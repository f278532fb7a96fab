"""Finds a form's constants without being told where to start."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gaot.methods.forms.guesses import guesses
from gaot_formulas import Formula
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.expression import Call, Expr, Symbol, walk
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.refitting.least_squares import Objective, Problem
from gaot_formulas.tape import Tape

_SAMPLE_ROWS = 400
_DESCENTS = 16
# Solutions whose losses differ by less than this share are equals, of which the plainest wins.
_CLEARLY_BETTER = 1e-6


def form_problem(form: Formula, symbols: Sequence[str], data: TrainingData) -> Problem:
    """The loss as a function of the steps in `symbols`, in the order of the form's steps."""
    problem = Problem(Tape(form, lambda step: step in symbols), data, readable=False)
    problem.is_linear = _linear_constants(form, symbols)
    return problem


def solutions(
    form: Formula, symbols: Sequence[str], given: Floats, data: TrainingData, loss: str, seed: int
) -> list[Floats]:
    """Local optima on a sample of the rows, best first. `given` is NaN where no start was given."""
    sample = data.head(_SAMPLE_ROWS)
    problem = form_problem(form, symbols, sample)
    objective = Objective(loss, sample.y, sample.weights)
    free = np.ones(len(symbols), dtype=bool)
    tried = guesses(form, symbols, given, problem.is_linear, data, np.random.default_rng(seed))
    screened = [problem.project(objective, guess, free) for guess in tried]
    promising = np.argsort([value for _, value in screened], kind="stable")[:_DESCENTS]
    found = []
    for k in dict.fromkeys([0, *promising.tolist()]):
        constants = problem.minimise(objective, screened[k][0], free, 40, 1e-9)
        if (value := objective.value(problem.predict(constants))) < np.inf:
            is_users = k == 0 and not np.isnan(given).all()
            plainness = not is_users, int((constants < 0).sum()), k > 0, np.abs(constants).sum()
            found.append((value, plainness, constants))
    # Exact fits differ by rounding alone.
    exact = objective.value(sample.y * (1 + 1e-9))
    equal = min((value for value, *_ in found), default=0.0) * (1 + _CLEARLY_BETTER) + exact
    found.sort(key=lambda entry: (max(entry[0], equal), entry[1]))
    return [constants for *_, constants in found]


def _linear_constants(form: Formula, symbols: Sequence[str]) -> Flags:
    """Those that appear once, as a term of the result or as one factor of a term."""
    expressions = [form.result, *(step.expression for step in form.steps)]
    uses = Counter(node for expression in expressions for node in walk(expression))
    once = {Symbol(symbol) for symbol in symbols if uses[Symbol(symbol)] == 1}
    linear = {
        next((factor for factor in _parts(term, "mul") if factor in once), None)
        for term in _parts(form.result, "add")
    }
    return np.array([Symbol(symbol) in linear for symbol in symbols], dtype=bool)


def _parts(node: Expr, operator: str) -> tuple[Expr, ...]:
    return node.args if isinstance(node, Call) and node.operator == operator else (node,)
