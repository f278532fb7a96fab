"""The default trainer: chooses size and regularisation from the training rows."""

import numpy as np

from netexport.training.evidence import posterior, update_decay
from netexport.training.problem import Descent, Problem
from netexport.training.run import Plan, Run


def train_automatically(largest: Problem, plan: Plan, run: Run) -> None:
    best = -np.inf
    for neurons in range(1, largest.hidden[0] + 1):
        problem = Problem(largest.rows, (neurons,), largest.activation)
        for _ in range(6):
            descent = Descent(problem, problem.nguyen_widrow(run.random), 0.1)
            for _ in range(8):
                descent.run(5)
                update_decay(descent, found := posterior(descent))
            if found.log_evidence > best:
                best = found.log_evidence
                run.keep(problem, descent.weights)
                run.record(problem.rmse(descent.weights)[0], neurons / largest.hidden[0])
