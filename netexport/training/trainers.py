"""The table of trainers. Metaheuristics come from their own, `netexport.optimisers.OPTIMISERS`."""

from collections.abc import Callable

from netexport.optimisers import OPTIMISERS
from netexport.training.automatic import shorten, train_automatically
from netexport.training.backpropagation import train_bpnn
from netexport.training.evidence import train_bayes
from netexport.training.metaheuristic import train_metaheuristic
from netexport.training.problem import Problem
from netexport.training.run import Plan, Run
from netexport.training.validation_stop import train_lm

_GRADIENT_TRAINERS: dict[str, Callable[[Problem, Plan, Run], None]] = {
    "auto": train_automatically,
    "lm": train_lm,
    "bayes": train_bayes,
    "bpnn": train_bpnn,
}
TRAINERS = (*_GRADIENT_TRAINERS, *OPTIMISERS)


def train(problem: Problem, plan: Plan, run: Run) -> None:
    """Leaves the trained network in `run.best`."""
    if plan.trainer in _GRADIENT_TRAINERS:
        with run.stage("Training the network"):
            _GRADIENT_TRAINERS[plan.trainer](problem, plan, run)
    else:
        train_metaheuristic(problem, plan, run)
    shorten(run, plan.max_size)
