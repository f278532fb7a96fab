"""Training by a metaheuristic, with RMSE as its cost, and the polish that may follow."""

import numpy as np

from netexport.optimisers import minimise
from netexport.training.evidence import descend_with_evidence
from netexport.training.problem import Problem
from netexport.training.run import Plan, Run
from netexport.training.validation_stop import descend_until_validation_fails


def train_metaheuristic(problem: Problem, plan: Plan, run: Run) -> None:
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
            descend_with_evidence(problem, result.x, run)
