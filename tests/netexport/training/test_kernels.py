import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from netexport import Network
from netexport.training.evidence import posterior
from netexport.training.kernels import HIDDEN_ACTIVATIONS, linearise
from netexport.training.problem import Descent, Problem
from netexport.training.pruning import printed_size
from netexport.training.rows import Rows


@st.composite
def problems(draw, activations=HIDDEN_ACTIVATIONS, trends=False):
    random = np.random.default_rng(draw(st.integers(0, 999)))
    count, inputs = draw(st.sampled_from([1, 7, 32, 82, 257, 600])), draw(st.integers(1, 7))
    limits = draw(st.sampled_from([(-np.inf, np.inf), (-0.5, np.inf), (-0.25, 0.5)]))
    rows = Rows(
        random.uniform(-1, 1, (count, inputs)),
        random.normal(size=count).clip(*limits),
        random.uniform(0.5, 2, count),
        limits,
        random.integers(-1, 2, inputs) * float(trends),
        np.ones(inputs),
    )
    hidden = draw(st.lists(st.integers(1, 5), max_size=3))
    problem = Problem(rows, hidden, draw(st.sampled_from(activations)))
    return problem, random.uniform(-1, 1, problem.count), random


def weighted_errors(problem, weights):
    rows = problem.rows
    outputs = problem.outputs(weights, rows.X)
    errors = np.where(outputs.clip(*rows.limits) == rows.y, 0, outputs - rows.y)
    return errors * np.sqrt(rows.weights / rows.weights.mean())


@given(problems())
def test_population_scores_match_numpy(case):
    problem, _, random = case
    rows, population = problem.rows, random.uniform(-2, 2, (4, problem.count))
    errors = [problem.outputs(w, rows.X).clip(*rows.limits) - rows.y for w in population]
    expected = np.sqrt(np.average(np.square(errors), weights=rows.weights, axis=1))
    np.testing.assert_allclose(problem.rmse(population), expected, rtol=1e-4, atol=1e-5)


@given(problems())
def test_gradient_and_curvature_match_finite_differences(case):
    problem, weights, random = case
    free = (random.random(problem.count) < 0.8) | (problem.source < 0)
    weights, count = weights * free, free.sum()
    errors = weighted_errors(problem, weights)
    moves = 1e-7 * np.eye(problem.count)[free]
    jacobian = np.array([weighted_errors(problem, weights + m) - errors for m in moves]) / 1e-7
    descent, gradient = Descent(problem, weights, 0.3, free), np.zeros(count)
    cost, curvature = descent.curvature()
    linearise(descent.arguments, descent.parameters, np.zeros((0, 0)), gradient)
    close = {"rtol": 1e-3, "atol": 1e-3}
    np.testing.assert_allclose(cost, errors @ errors + 0.3 * weights @ weights, **close)
    np.testing.assert_allclose(gradient, jacobian @ errors + 0.3 * weights[free], **close)
    expected = jacobian @ jacobian.T + 0.3 * np.eye(count)
    np.testing.assert_allclose(np.tril(curvature), np.tril(expected), **close)


@given(problems(trends=True))
def test_a_descent_lowers_the_cost_and_keeps_the_trends(case):
    problem, weights, _ = case
    descent = Descent(problem, problem.with_signs(weights), 0.1)
    before = descent.curvature()[0]
    assert descent.run(5) < before
    X = problem.rows.X
    raised = problem.outputs(descent.weights, X + 0.3 * problem.rows.trends)
    assert (raised >= problem.outputs(descent.weights, X) - 1e-12).all()


@given(problems())
def test_the_size_foreseen_is_the_size_printed(case):
    problem, weights, _ = case
    size = Network(problem.layers(weights)).to_formula().size
    assert printed_size(problem, weights != 0) == size


def test_without_hidden_neurons_it_is_ridge_regression():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(40, 3)), random.normal(size=40)
    rows = Rows(X, y, np.ones(40), (-np.inf, np.inf), np.zeros(3), np.ones(3))
    descent = Descent(Problem(rows, ()), np.zeros(4), 5.0)
    descent.run(20, 0)
    design = np.c_[X, np.ones(40)]
    solver = np.linalg.solve(design.T @ design + 5 * np.eye(4), design.T)
    np.testing.assert_allclose(descent.weights, solver @ y, atol=1e-4)
    effective_weights = posterior(descent).determined.sum()
    np.testing.assert_allclose(effective_weights, np.trace(design @ solver), rtol=1e-4)
