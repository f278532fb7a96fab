"""Training by a metaheuristic, with RMSE as its cost, and the polish that may follow."""

import numpy as np

from netexport.training.evidence import descend_with_evidence
from netexport.training.problem import Problem
from netexport.training.run import Plan, Run
from netexport.training.validation_stop import descend_until_validation_fails, hold_back


def train_metaheuristic(problem: Problem, plan: Plan, run: Run) -> None:
    from netexport.optimisers import minimise

    if plan.polish == "lm":
        fitted, held_back = hold_back(problem.rows, plan.validation_fraction, run.random)
        problem = problem.on(fitted)
    given = {"population": plan.population, "iterations": plan.iterations}
    result = minimise(
        problem.rmse,
        np.where(problem.signs > 0, 0.0, -plan.weight_limit),
        np.where(problem.signs < 0, 0.0, plan.weight_limit),
        method=plan.trainer,
        seed=int(run.random.integers(2**32)),
        vectorised=True,
        **{name: value for name, value in given.items() if value is not None},
        **plan.settings,
    )
    run.keep(problem, result.x)
    run.curve += [run.rmse_unit * float(cost) for cost in result.curve]
    run.facts |= {"iterations": len(result.curve), "evaluations": int(result.evaluations)}
    if result.interrupted:
        raise KeyboardInterrupt
    if plan.polish == "lm":
        descend_until_validation_fails(problem, held_back, result.x, run)
    elif plan.polish:
        descend_with_evidence(problem, result.x, run)
