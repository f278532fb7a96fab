"""Operon, set up as in the benchmark protocol."""

import time
from dataclasses import dataclass

import numpy as np
import sympy

from protocol import Table, rmse


@dataclass(frozen=True)
class OperonRun:
    front_texts: list[str]
    size: int
    test_rmse: float
    seconds: float

    def front(self) -> list[sympy.Expr]:
        return [sympy.sympify(text) for text in self.front_texts]


def run_operon(train: Table, test: Table, max_length: int, seconds: int, seed: int) -> OperonRun:
    from pyoperon.sklearn import SymbolicRegressor

    scale = train[0].abs().mean().to_numpy()
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,pow,log,constant,variable",
        objectives=["r2", "length"],
        optimizer_iterations=5,
        population_size=500,
        max_length=max_length,
        max_time=seconds,
        generations=10**9,
        max_evaluations=10**15,
        n_threads=1,
        model_selection_criterion="mean_squared_error",
        random_state=seed,
    )
    start = time.perf_counter()
    model.fit(np.array(train[0] / scale, order="F"), train[1].to_numpy(dtype=float, copy=True))
    elapsed = time.perf_counter() - start
    predicted = model.predict(np.array(test[0] / scale, order="F"))
    # Operon's own output, not a user's text.
    expression = sympy.sympify(model.get_model_string(model.model_, precision=12))
    size = sum(1 for _ in sympy.preorder_traversal(expression))
    front = [model.get_model_string(each["tree"], precision=12) for each in model.pareto_front_]
    return OperonRun(front, size, rmse(test[1], predicted), elapsed)
