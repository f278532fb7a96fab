"""GAOTRegressor: the scikit-learn face of both modes."""

import math
import random
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from gaot.evolution.budget import Budget
from gaot.evolution.dimensionless import in_dimensionless_groups
from gaot.evolution.finishing import Finisher
from gaot.evolution.frame import Frame
from gaot.evolution.grammar import Grammar
from gaot.evolution.kernels.workspace import MAX_SIZE
from gaot.evolution.operation_tree import OperationTree
from gaot.evolution.paper import DEFAULT_TREES, evolve_one_tree
from gaot.evolution.run import Outcome, Run
from gaot.evolution.search import DEFAULT_ROUNDS, evolve_sum
from gaot.evolution.warm_up import warm_up
from gaot.evolution.workers import Workers
from gaot_formulas import Formula, GaotError, progress
from gaot_formulas.expression import call
from gaot_formulas.learning.estimator import FormulaRegressor
from gaot_formulas.learning.repeats import with_true_repeats
from gaot_formulas.learning.training import Bounds, TrainingData
from gaot_formulas.refitting import loss_on

DEFAULT_SIZE = 30
# What a known form leaves unexplained is made of many small effects.
DEFAULT_CORRECTION_SIZE = 45
# Thirty constants are known well enough from this many rows, taken at random.
_REFIT_ROWS, _PAPER_REFIT_ROWS = 10_000, 16384
# While the search runs, it shows a formula for each such ratio of sizes.
_PREVIEW_SIZE_STEP = 1.6
_LONG_SUM, _LINE_SIZE = 25, 5


class GAOTRegressor(FormulaRegressor):
    """Evolves a formula from five-layer operation trees.

    Parameters
    ----------
    mode : "sum" for a weighted sum of trees, or "paper" for one tree and a plain genetic algorithm.
    max_size : the most nodes that the printed formula may have. None means 30, or 45 for a
        correction, with a named step counted as one node; in the paper's mode, only five layers.
    time_limit : seconds for the whole fit, compilation apart. The search then uses all of them,
        and the formula depends on the computer's speed.
    effort : without a time limit, multiplies the length of the search.
    n_jobs : threads; -1 for one per core. It does not change the formula.
    operators, forbid : operators to add to or take from the paper's "add", "sub", "mul", "div",
        "pow" and "ln". The optional ones are "sqrt", "exp", "tanh", "min", "max", "sin", "cos",
        "tan" and "abs". Forbidding "tanh" leaves the learned steps unbent.
    bounds : (floor, ceiling), None, or "auto" for where the measurements pile up.
    monotonic : +1 or -1 by input, for a trend that must hold over all the ranges.
    valid_range : (low, high) by input, to widen the range where the formula must be sound.
    derived : formulas by name for further quantities that the search may use.
    loss : "auto" to choose from the rows, or "squared", "relative", "log" or "robust".
    units : whether the formula must be dimensionally consistent.
    base, correction : a Formula to improve, by an evolved "factor" or "term".
    rounding : whether to shorten the constants, at the cost of at most 1% more error.
    warm_start : whether another `fit` carries on from where the last one ended.

    Attributes
    ----------
    formula_ : the chosen Formula.
    front_, front_table_ : the best Formula at each useful size, and a table of their errors.
    trees_, tree_weights_, tree_inputs_ : the OperationTree and weight of each term of `formula_`,
        and the symbols that gene codes 8, 9, … stand for.
    logbook_, convergence_ : DEAP's record of each generation, and its training RMSE alone.
    loss_ : the loss that was used.
    interrupted_ : whether Ctrl-C cut the search short.
    """

    def __init__(
        self,
        mode: str = "sum",
        *,
        max_size: int | None = None,
        time_limit: float | None = None,
        effort: float = 1.0,
        n_jobs: int | None = 1,
        random_state: Any = 0,
        operators: Iterable[str] = (),
        forbid: Iterable[str] = (),
        bounds: Bounds = "auto",
        monotonic: Mapping[Any, int] | None = None,
        valid_range: Mapping[Any, tuple[float, float]] | None = None,
        derived: Mapping[str, str] | None = None,
        loss: str = "auto",
        units: bool = False,
        base: Formula | None = None,
        correction: str = "factor",
        rounding: bool = True,
        warm_start: bool = False,
    ) -> None:
        self.mode = mode
        self.max_size = max_size
        self.time_limit = time_limit
        self.effort = effort
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.operators = operators
        self.forbid = forbid
        self.bounds = bounds
        self.monotonic = monotonic
        self.valid_range = valid_range
        self.derived = derived
        self.loss = loss
        self.units = units
        self.base = base
        self.correction = correction
        self.rounding = rounding
        self.warm_start = warm_start

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Finds `formula_`. Column names, and units in them, carry over from pandas."""
        self._check_settings()
        warm_up(self.mode)
        if not self._is_rough:
            # It is needed after the search has used its time.
            import_module("gaot_formulas.simplifying.rewrites")
        self._started = time.perf_counter()
        # BLAS threads are slower on matrices this small, and would change the last digits.
        with threadpool_limits(1, user_api="blas"):
            return super().fit(X, y, sample_weight)

    @property
    def front_(self) -> list[Formula]:
        """Made on first use, since rounding every size takes longer than a short search."""
        check_is_fitted(self, "formula_")
        if not self._front:
            self._front += map(self._described, self._finisher.front(self._chosen))
        return self._front

    @property
    def front_table_(self) -> pd.DataFrame:
        """`front_` by size, with each formula's RMSE and R² on the rows that it was fitted to."""
        check_is_fitted(self, "formula_")
        data = self._finisher.frame.data
        errors = np.array([loss_on(formula, data) for formula in self.front_])
        variance = np.cov(data.y, aweights=data.weights, bias=True) or np.nan
        table = {
            "training_rmse": np.sqrt(errors),
            "training_r2": 1 - errors / variance,
            "chosen": [formula.size == self.formula_.size for formula in self.front_],
            "formula": [str(formula).replace("\n", "; ") for formula in self.front_],
        }
        return pd.DataFrame(table, pd.Index([f.size for f in self.front_], name="size"))

    def take(self, size: int) -> Self:
        """Makes the best formula of the front with at most `size` nodes the model.

        Any error band belonged to the old formula, so call `calibrate` afterwards.
        """
        fitting = [f for f in self.front_ if isinstance(size, Real) and f.size <= size]
        if not fitting:
            sizes = ", ".join(str(formula.size) for formula in self.front_)
            raise GaotError(f"The front has no formula within the size {size!r}; it has {sizes}.")
        self.formula_ = fitting[-1]
        self.tree_weights_, self.trees_, self.tree_inputs_ = self.trees_of(self.formula_)
        self.__dict__.pop("held_out_predictions_", None)
        return self

    def _rough_formulas(self) -> list[Formula]:
        return self._finisher.rough_front()

    def trees_of(self, formula: Formula) -> tuple[list[float], list[OperationTree], list[str]]:
        """`tree_weights_`, `trees_` and `tree_inputs_` for any formula of `front_`."""
        terms, symbols = self._finisher.genes_of(formula)
        return [weight for weight, _ in terms], [tree for _, tree in terms], symbols

    @np.errstate(over="ignore", under="ignore")
    def _learn(self, data: TrainingData) -> Formula:
        grammar = Grammar.of(self.operators or (), self.forbid or ())
        frame = replace(self._frame(data), has_waves=grammar.has_waves)
        max_size, room = self.max_size or math.inf, self._room(frame)
        earlier = getattr(self, "_finisher", None) if self.warm_start else None
        self._searches: int = self._searches + 1 if earlier else 1
        seeds = random.Random(int(self._random().integers(2**63, size=self._searches)[-1]))

        def finisher(outcome: Outcome) -> Finisher:
            return Finisher(frame, outcome, grammar, max_size, room, self.rounding)

        def publish(outcome: Callable[[], Outcome]) -> None:
            progress.offer(lambda: self._previews(finisher(outcome())))

        work = self.effort * (DEFAULT_TREES if frame.is_paper else DEFAULT_ROUNDS)
        with progress.task("Evolving") as report, Workers(effective_n_jobs(self.n_jobs)) as workers:
            budget = Budget(work, self._deadline(frame), report)
            memory = earlier.outcome.memory if earlier else None
            run = Run(frame, grammar, room, workers, budget, seeds, publish, memory)
            outcome = evolve_one_tree(run) if frame.is_paper else evolve_sum(run)
        self._finisher = finisher(outcome)
        self.interrupted_ = budget.interrupted
        if self._is_rough:
            return frame.formula(outcome.candidates[-1])
        self._chosen = self._finisher.chosen()
        self._front: list[Formula] = []
        self.tree_weights_, self.trees_, self.tree_inputs_ = self.trees_of(self._chosen)
        self.logbook_ = run.logbook
        self.convergence_ = np.array(run.logbook.select("rmse"))
        return self._chosen

    def _previews(self, finisher: Finisher) -> list[Formula]:
        front = finisher.front(finisher.chosen(), _PREVIEW_SIZE_STEP)
        return [self._described(formula) for formula in front]

    def _loss_for(self, data: TrainingData) -> str:
        """The paper's fitness is the RMSE."""
        is_papers = self.mode == "paper" and self.loss == "auto"
        return "squared" if is_papers else super()._loss_for(data)

    def _frame(self, data: TrainingData) -> Frame:
        is_paper = self.mode == "paper"
        piled = sum(bound is not None for bound in data.piled)
        if piled and not is_paper and (self.max_size or math.inf) < _LINE_SIZE + 2 * piled:
            # A line is worth more than a bound that would leave room only for a constant.
            data = replace(data, floor=None, ceiling=None, piled=(None, None))
        rows = (
            data.head(_PAPER_REFIT_ROWS)
            if is_paper
            else with_true_repeats(data).sample(_REFIT_ROWS)
        )
        frame = Frame.of(rows, self.loss_, self.max_size is None, is_paper)
        if self.base is not None:
            frame = frame.correcting(self.base, multiplies=self.correction == "factor")
        return in_dimensionless_groups(frame) if self.units else frame

    def _described(self, formula: Formula) -> Formula:
        about = {"method": "gaot-paper" if self.mode == "paper" else "gaot"}
        seed = {"seed": int(self.random_state)} if isinstance(self.random_state, Integral) else {}
        return super()._described(replace(formula, about={**formula.about, **about, **seed}))

    def _room(self, frame: Frame) -> float:
        """The nodes left for the evolved part once bounds and any base are printed."""
        data = frame.data
        if self.max_size is None:
            bounds = 2 * sum(b is not None for b in (data.floor, data.ceiling))
            size = DEFAULT_SIZE if self.base is None else DEFAULT_CORRECTION_SIZE
            room = math.inf if frame.is_paper else size - bounds
        else:
            fixed = frame.formula(call("log", 2.0)).size - 2
            if frame.base and fixed >= self.max_size:
                raise GaotError(
                    f"The size limit must be above {fixed}, which the fixed part takes.", "max_size"
                )
            room = self.max_size - fixed
        # A long sum seldom stays on the right side of a near limit without a bound of its own.
        guards = sum(
            bound is None and limit is not None and abs(limit - data.y.mean()) < 5 * data.y.std()
            for bound, limit in zip((data.floor, data.ceiling), data.limits or (), strict=False)
        )
        return room - 2 * guards * (room >= _LONG_SUM and not frame.is_paper)

    def _deadline(self, frame: Frame) -> float | None:
        if self.time_limit is None:
            return None
        size = (self.max_size or DEFAULT_SIZE) / DEFAULT_SIZE
        for_finishing = 0.01 * self.time_limit + size * (0.035 + 8e-6 * len(frame.data.y))
        return self._started + self.time_limit - for_finishing

    def _check_settings(self) -> None:
        if self.mode not in ("sum", "paper"):
            raise GaotError(f"mode must be 'sum' or 'paper', not {self.mode!r}.")
        if self.correction not in ("factor", "term"):
            raise GaotError(f"correction must be 'factor' or 'term', not {self.correction!r}.")
        if not isinstance(self.base, Formula | None):
            raise GaotError("base must be a Formula; Formula.parse makes one from text.")
        size = self.max_size
        if size is not None and not (isinstance(size, Integral) and 1 <= size <= MAX_SIZE):
            raise GaotError(f"The size limit must be a whole number from 1 to {MAX_SIZE}.")
        limits = {
            "effort": self.effort,
            "time limit": 1 if self.time_limit is None else self.time_limit,
        }
        for name, value in limits.items():
            if not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise GaotError(f"The {name} must be a number above 0, not {value!r}.")
        if self.n_jobs == 0 or not isinstance(self.n_jobs, Integral | None):
            raise GaotError("The number of jobs must be a whole number but 0; -1 uses every core.")
