"""Trains several shapes of network and keeps the one with the lowest validation error."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gaot_formulas import progress
from netexport.training.problem import Problem
from netexport.training.rows import Rows
from netexport.training.run import Plan, Run
from netexport.training.trainers import train


def search_topologies(
    rows: Rows,
    shapes: Sequence[tuple[int, ...]],
    activation: str,
    plan: Plan,
    run: Run,
    scores: list[dict[str, Any]],
) -> None:
    """Chooses by mean absolute error, as the creep paper does. Adds each shape to `scores`."""
    held_back, lowest = plan.held_back, np.inf
    with run.stage("Searching topologies"):
        for done, hidden in enumerate(shapes, start=1):
            trial = Run(run.random, run.rmse_unit)
            with progress.part(1 / len(shapes), trial=True):
                train(Problem(rows, hidden, activation), plan, trial)
            assert trial.best
            problem, weights = trial.best
            errors = np.clip(problem.outputs(weights, held_back.X), *rows.limits) - held_back.y
            error = run.rmse_unit * float(np.average(np.abs(errors), weights=held_back.weights))
            scores.append(
                {
                    "hidden": hidden,
                    "weights": int(np.count_nonzero(weights)),
                    "train_rmse": run.rmse_unit * float(problem.rmse(weights)[0]),
                    "validation_mae": error,
                }
            )
            if error < lowest:
                lowest, run.curve, run.facts = error, trial.curve, trial.facts
                run.keep(problem, weights)
            run.show(done / len(shapes))
