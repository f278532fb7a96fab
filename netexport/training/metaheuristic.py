"""Training by a metaheuristic, with RMSE as its cost, and the polish that may follow."""

import numpy as np

from gaot_formulas import progress
from gaot_formulas.arrays import Floats
from netexport.optimisers import minimise
from netexport.training.candidate import settle, start
from netexport.training.problem import Problem
from netexport.training.run import Plan, Run
from netexport.training.validation_stop import descend_until_validation_fails

_POLISH_ROUNDS = 40


def train_metaheuristic(problem: Problem, plan: Plan, run: Run) -> None:
    with progress.part(0.9):
        result = minimise(
            lambda population: run.rmse_unit * problem.rmse(population),
            np.where(problem.signs > 0, 0.0, -plan.weight_limit),
            np.where(problem.signs < 0, 0.0, plan.weight_limit),
            method=plan.trainer,
            population=plan.population,
            iterations=plan.iterations,
            seed=int(run.random.integers(2**32)),
            vectorised=True,
            **plan.settings,
        )
    run.keep(problem, result.x)
    run.curve += result.curve.tolist()
    run.facts |= {"iterations": len(result.curve), "evaluations": int(result.evaluations)}
    if result.interrupted:
        raise KeyboardInterrupt
    with run.stage("Polishing the network"):
        if plan.polish == "lm":
            descend_until_validation_fails(problem, plan.held_back, result.x, run)
        elif plan.polish:
            _polish(problem, result.x, run)


def _polish(problem: Problem, weights: Floats, run: Run) -> None:
    """Levenberg–Marquardt under the default trainer's prior; on few rows trainbr's is too weak."""
    descent, score = start(problem, weights, noise=1.0), np.inf
    for done in range(_POLISH_ROUNDS):
        candidate = settle(descent, rounds=1, steps=10)
        run.keep(problem, descent.weights)
        run.record(candidate.rmse, done / _POLISH_ROUNDS)
        if abs(score - candidate.score) < 1e-4 * len(problem.rows):
            break
        score = candidate.score
