"""Finds a form's constants without being told where to start."""

from dataclasses import replace

import numpy as np

from gaot.methods.forms.form import Form
from gaot.methods.forms.guesses import guesses
from gaot_formulas.arrays import Floats
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.refitting.least_squares import Objective

_SAMPLE_ROWS = 400
_DESCENTS = 16
_THRESHOLD_ROUNDS = 2
# Solutions whose losses differ by less than this share are equals, of which the plainest wins.
_CLEARLY_BETTER = 1e-6


def solutions(form: Form, given: Floats, data: TrainingData, loss: str, seed: int) -> list[Floats]:
    """Local optima on a sample of the rows, best first. `given` is NaN where no start was given."""
    sample = data.head(_SAMPLE_ROWS)
    problem = form.problem(sample)
    objective = Objective(loss, sample.y, sample.weights)
    free, random = np.ones(len(given), dtype=bool), np.random.default_rng(seed)
    tried = guesses(form.formula, form.symbols, given, problem.is_linear, data, random)
    for k, symbol in enumerate(form.symbols):
        low, high = form.bounds.get(symbol, (-np.inf, np.inf))
        if high - low < np.inf and np.isnan(given[k]):
            tried[:, k] = [(low + high) / 2, *random.uniform(low, high, len(tried) - 1)]
    tried = problem.within_bounds(tried)
    if (bare := replace(form.formula, floor=None, ceiling=None)) != form.formula:
        # A guess whose results all lie on a floor or ceiling has no slope to follow.
        unbounded = replace(form, formula=bare).problem(sample)
        for k in (k for k, guess in enumerate(tried) if not problem.jacobian(guess).any()):
            tried[k] = unbounded.project(objective, tried[k], free)[0]
    screened = [problem.project(objective, guess, free) for guess in tried]
    promising = np.argsort([value for _, value in screened], kind="stable")[:_DESCENTS]
    found = []
    for k in dict.fromkeys([0, *promising.tolist()]):
        constants = problem.minimise(objective, screened[k][0], free, 40, 1e-9)
        # A threshold has no slope to follow, so it is tried at each of its guesses in turn.
        for j in form.thresholds * _THRESHOLD_ROUNDS:
            moved = np.tile(constants, (len(places := np.unique(tried[:, j])) + 1, 1))
            moved[1:, j] = places
            if best := np.argmin([objective.value(problem.predict(each)) for each in moved]):
                constants = problem.minimise(objective, moved[best], free, 40, 1e-9)
        if (value := objective.value(problem.predict(constants))) < np.inf:
            is_users = k == 0 and not np.isnan(given).all()
            plainness = not is_users, int((constants < 0).sum()), k > 0, np.abs(constants).sum()
            found.append((value, plainness, constants))
    # Exact fits differ by rounding alone.
    exact = objective.value(sample.y * (1 + 1e-9))
    equal = min((value for value, *_ in found), default=0.0) * (1 + _CLEARLY_BETTER) + exact
    found.sort(key=lambda entry: (max(entry[0], equal), entry[1]))
    return [constants for *_, constants in found]
