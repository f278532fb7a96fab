"""Finds a form's constants without being told where to start."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gaot_formulas import Formula
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.expression import Call, Expr, Symbol, walk
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.refitting.least_squares import Objective, Problem
from gaot_formulas.tape import Tape

_SAMPLE_ROWS = 400
_GUESSES_PER_CONSTANT = 150
_MAX_GUESSES = 900
_DESCENTS = 16
# A later solution must be better by this share, so that of equals the plainest start wins.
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
    guesses = _guesses(given, problem.is_linear, sample, form, np.random.default_rng(seed))
    screened = [problem.project(objective, guess, free) for guess in guesses]
    promising = np.argsort([value for _, value in screened], kind="stable")[:_DESCENTS]
    found = []
    for rank, k in enumerate(dict.fromkeys([0, *promising.tolist()])):
        constants = problem.minimise(objective, screened[k][0], free, 40, 1e-9)
        if (value := objective.value(problem.predict(constants))) < np.inf:
            found.append((value * (1 + rank * _CLEARLY_BETTER), rank, constants))
    return [constants for *_, constants in sorted(found, key=lambda entry: entry[:2])]


def _guesses(
    given: Floats, is_linear: Flags, data: TrainingData, form: Formula, rng: np.random.Generator
) -> Floats:
    """First the plain guess; then numbers near 1, and near the inputs' sizes and their inverses."""
    plain = np.where(np.isnan(given), 1.0, given)
    unknown = np.isnan(given) & ~is_linear
    used = [k for k, v in enumerate(data.inputs) if v in form.used_inputs]
    sizes = np.abs(np.column_stack([data.X[:, used], data.y])).mean(axis=0)
    sizes = sizes[sizes > 0]
    scales = np.concatenate([np.ones(2 * len(sizes) + 1), sizes, 1 / sizes])
    shape = min(_GUESSES_PER_CONSTANT * int(unknown.sum()), _MAX_GUESSES), len(given)
    signs = rng.choice([1.0, -1.0], shape, p=[0.7, 0.3])
    drawn = rng.choice(scales, shape) * np.exp(rng.normal(-0.3, 1.0, shape)) * signs
    return np.vstack([plain, np.where(unknown, drawn, plain)])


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
