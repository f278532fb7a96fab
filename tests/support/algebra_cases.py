"""Small formulas and tables for the tests of proofs, refitting, rounding and simplifying."""

from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from gaot_formulas import Formula, Variable
from gaot_formulas.expression import Number, Symbol, call, walk
from gaot_formulas.learning.training import training_data
from gaot_formulas.names.input_columns import name_columns

_leaves = st.sampled_from("xyz").map(Symbol) | st.sampled_from([-2.5, -1, 0.5, 1.37, 2, 3]).map(
    lambda value: Number(float(value))
)
_exponents = st.sampled_from([-2, -1, -0.5, 0.5, 0.73, 2, 3])


def _branches(parts):
    return (
        st.builds(call, st.sampled_from(["add", "add", "mul", "mul", "min", "max"]), parts, parts)
        | st.builds(call, st.just("pow"), parts, _exponents | parts)
        | st.builds(call, st.sampled_from(["log", "exp", "tanh", "abs"]), parts)
    )


expressions = st.recursive(_leaves, _branches, max_leaves=10)
boxes = st.tuples(*[st.sampled_from([(0, 2), (-1, 1), (0.5, 3), (1, 2), (-3, -1)])] * 3)


def over(expression, box=((1, 2),) * 3, **fields):
    inputs = (Variable(s, s, "", float(a), float(b)) for s, (a, b) in zip("xyz", box, strict=True))
    return Formula(tuple(inputs), Variable("out", "out"), expression, **fields)


def points_in(formula, count=500):
    """Random points of the box, many of them on its faces."""
    shares = np.random.default_rng(0).uniform(-0.2, 1.2, (count, len(formula.inputs))).clip(0, 1)
    lows, highs = np.array([(v.low, v.high) for v in formula.inputs]).T
    return lows * (1 - shares) + highs * shares


def uniform(rows=200, **ranges):
    rng = np.random.default_rng(1)
    return pd.DataFrame({name: rng.uniform(*ends, rows) for name, ends in ranges.items()})


def noise(rows, seed=2):
    return np.random.default_rng(seed).normal(size=rows)


def data_of(X, y, **settings):
    y = pd.Series(np.asarray(y, dtype=float), name="out")
    names = name_columns(X, y, X.shape[1])
    return training_data(X.to_numpy(float), y.to_numpy(), np.ones(len(y)), *names, **settings)


def typed(text, data):
    parsed = Formula.parse(text, data.inputs)
    formula = data.formula(parsed.result, parsed.steps)
    return formula if parsed.floor is None else replace(formula, floor=parsed.floor)


def numbers_in(formula):
    expressions = [*(step.expression for step in formula.steps), formula.result]
    return [n.value for e in expressions for n in walk(e) if isinstance(n, Number)]
