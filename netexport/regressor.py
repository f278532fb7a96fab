"""NetRegressor: trains a small network and gives it as a Formula."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gaot_formulas import Formula, progress
from gaot_formulas.estimator import FormulaRegressor
from gaot_formulas.training import Bounds, TrainingData
from netexport.network import Network, Scaling
from netexport.training.automatic import train_automatically
from netexport.training.backpropagation import train_bpnn
from netexport.training.evidence import train_bayes
from netexport.training.metaheuristic import train_metaheuristic
from netexport.training.problem import Problem
from netexport.training.rows import Rows
from netexport.training.run import Plan, Run
from netexport.training.validation_stop import train_lm

_TRAINERS = {"auto": train_automatically, "lm": train_lm, "bayes": train_bayes, "bpnn": train_bpnn}


class NetRegressor(FormulaRegressor):
    """A small network whose printed equations, `formula_`, are the model.

    hidden: neurons in each hidden layer, such as (6,) or (8, 4).
    trainer: "auto", "lm", "bayes", "bpnn", or a metaheuristic: "alo", "bbo", "goa", "fa", "ga",
        "ica" or "pso".
    population, iterations, trainer_settings: passed to the metaheuristic; None is its default.
    polish: what follows a metaheuristic: True for regularised Levenberg–Marquardt, "lm" for one
        with validation stopping on `validation_fraction` of the rows, False for nothing.
    weight_limit: a metaheuristic searches weights within ± this, on data scaled to [−1, 1].

    After `fit`: `formula_`, `network_`, `convergence_` (training RMSE by iteration) and
    `interrupted_`.
    """

    def __init__(
        self,
        hidden: int | Sequence[int] | str | None = None,
        trainer: str = "auto",
        *,
        activation: str = "tansig",
        max_size: int | None = None,
        population: int | None = None,
        iterations: int | None = None,
        polish: bool | str = True,
        trainer_settings: Mapping[str, Any] | None = None,
        weight_limit: float = 2.0,
        validation_fraction: float = 0.15,
        bounds: Bounds = "auto",
        monotonic: Mapping[Any, int] | None = None,
        valid_range: Mapping[Any, tuple[float, float]] | None = None,
        derived: Any = None,
        loss: str = "squared",
        rounding: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.trainer = trainer
        self.activation = activation
        self.max_size = max_size
        self.population = population
        self.iterations = iterations
        self.polish = polish
        self.trainer_settings = trainer_settings
        self.weight_limit = weight_limit
        self.validation_fraction = validation_fraction
        self.bounds = bounds
        self.monotonic = monotonic
        self.valid_range = valid_range
        self.derived = derived
        self.loss = loss
        self.rounding = rounding
        self.random_state = random_state

    def _learn(self, data: TrainingData) -> Formula:
        into = Scaling.min_max(data.X.min(axis=0), data.X.max(axis=0))
        target = Scaling.min_max(data.y.min(), data.y.max())
        limits = target(
            np.array(
                [
                    -np.inf if data.floor is None else data.floor,
                    np.inf if data.ceiling is None else data.ceiling,
                ]
            )
        )
        trends = np.array([data.trends.get(v.symbol, 0.0) for v in data.inputs], dtype=float)
        rows = Rows(into(data.X), target(data.y), data.weights, tuple(limits), trends)
        problem = Problem(rows, tuple(np.atleast_1d(self.hidden or 6)), self.activation)
        plan = Plan(
            self.trainer,
            self.population,
            self.iterations,
            self.polish,
            self.trainer_settings or {},
            self.weight_limit,
            self.validation_fraction,
        )
        with progress.task("Training the network") as report:
            run = Run(np.random.default_rng(self.random_state), report, 1 / target.gain[0])
            try:
                _TRAINERS.get(self.trainer, train_metaheuristic)(problem, plan, run)
            except KeyboardInterrupt:
                if run.best is None:
                    raise
                self.interrupted_ = True
        assert run.best
        problem, weights = run.best
        self.convergence_ = np.array(run.curve)
        self.network_ = Network(
            problem.layers(weights), into, target.inverse(), data.inputs, (data.output,)
        )
        formula = self.network_.to_formula()
        return data.formula(formula.result, formula.steps, method=self.trainer, **run.facts)
