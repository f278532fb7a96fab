import numpy as np
import pytest

from gaot_formulas import GaotError
from netexport.optimisers import OPTIMISERS, minimise

VARIANTS = [(name, {}) for name in OPTIMISERS] + [
    ("bbo", {"variant": "simon"}),
    ("fa", {"variant": "yang"}),
    ("ga", {"selection": "tournament"}),
]
every_variant = pytest.mark.parametrize(("method", "settings"), VARIANTS, ids=str)
every_method = pytest.mark.parametrize("method", OPTIMISERS)

# Away from the centre and the diagonal, which some optimisers drift towards.
SHIFT = np.array([0.31, -0.22, 0.13, -0.44, 0.37])


def sphere(X):
    return (X**2).sum(axis=-1)


def rastrigin(X):
    return (X**2 + 10 - 10 * np.cos(2 * np.pi * X)).sum(axis=-1)


def ackley(X):
    ripple = np.exp(np.cos(2 * np.pi * X).mean(axis=-1))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((X**2).mean(axis=-1))) - ripple


def rosenbrock(X):
    return (100 * (X[:, 1:] + 1 - (X[:, :-1] + 1) ** 2) ** 2 + X[:, :-1] ** 2).sum(axis=-1)


def shifted(function, limit):
    return lambda X: function(X - limit * SHIFT[: X.shape[1]])


def small_run(function, method, settings=None, **options):
    options = {"population": 20, "iterations": 60, "seed": 1, "vectorised": True} | options
    return minimise(function, [-1] * 5, [1] * 5, method, **options, **settings or {})


@every_method
@pytest.mark.parametrize(
    ("function", "limit", "size"),
    [(sphere, 100, 5), (ackley, 32, 5), (rastrigin, 5.12, 2), (rosenbrock, 2, 2)],
)
def test_solves_shifted_functions_and_beats_random_search(method, function, limit, size):
    cost = shifted(function, limit)
    ours, random = [], []
    for seed in range(3):
        population = 20 if method == "fa" else 80
        result = minimise(cost, [-limit] * size, limit, method, population, 300, seed, True)
        points = np.random.default_rng(seed).uniform(-limit, limit, (result.evaluations, size))
        ours.append(result.cost)
        random.append(cost(points).min())
    assert min(ours) < 0.01
    assert np.median(ours) < np.median(random)


@pytest.mark.parametrize(("method", "settings"), VARIANTS[len(OPTIMISERS) :], ids=str)
def test_variants_beat_random_search(method, settings):
    result = small_run(shifted(sphere, 1), method, settings, population=40, iterations=200)
    points = np.random.default_rng(0).uniform(-1, 1, (result.evaluations, 5))
    assert result.cost < shifted(sphere, 1)(points).min() / 2


def test_alo_agrees_with_an_independent_implementation():
    """Whose ten runs on the 10-dimensional sphere ended between 4e-9 and 7e-8."""
    costs = [minimise(sphere, [-100] * 10, 100, "alo", 30, 500, s, True).cost for s in range(5)]
    assert 2e-9 < np.median(costs) < 7e-8


@every_variant
def test_the_result_is_the_best_of_all_points_tried_and_they_are_in_the_box(method, settings):
    lower, upper, seen = np.array([0, -3, 5, 2, -1]), np.array([1, -2, 9, 2, 1]), []

    def cost(x):
        seen.append(x.copy())
        value = sphere(x)
        x[:] = np.nan  # A careless function must not harm the search.
        return value

    result = minimise(cost, lower, upper, method, 12, 15, 0, **settings)
    assert ((lower <= seen) & (seen <= upper)).all()
    assert result.evaluations == len(seen)
    assert result.cost == sphere(np.array(seen)).min() == sphere(result.x) == result.curve[-1]
    assert len(result.curve) == 15
    assert (np.diff(result.curve) <= 0).all()
    assert not result.interrupted


@pytest.mark.parametrize(
    ("method", "evaluations"),
    [("alo", 100), ("goa", 100), ("bbo", 120), ("pso", 120), ("ga", 120), ("fa", 20 + 5 * 190)],
)
def test_budgets(method, evaluations):
    result = minimise(sphere, [-1] * 99, 2, method, 20, 5, 0, True)
    assert result.evaluations == evaluations


@every_variant
def test_the_seed_alone_decides(method, settings):
    first = small_run(sphere, method, settings, iterations=10)
    np.random.random(3)
    again = small_run(sphere, method, settings, iterations=10, vectorised=False)
    assert np.array_equal(first.x, again.x)
    assert not np.array_equal(first.x, small_run(sphere, method, settings, iterations=10, seed=2).x)


@every_method
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "awkward",
    [
        lambda cost: cost - 1000,
        lambda cost: cost - 1,
        lambda cost: np.where(cost > 1, np.nan, cost),
        lambda cost: np.where(cost > 1, -np.inf, cost),
        lambda cost: np.maximum(cost - 0.02, 0),
        lambda cost: cost * 1e300,
        lambda cost: cost * 1e-310,
    ],
    ids=["negative", "both signs", "nan", "minus infinity", "zero", "huge", "tiny"],
)
def test_awkward_costs(method, awkward):
    result = small_run(lambda X: awkward(sphere(X - SHIFT)), method, population=40)
    assert sphere(result.x - SHIFT) < 0.03


@every_variant
@pytest.mark.filterwarnings("error")
def test_degenerate_problems(method, settings):
    assert small_run(lambda X: np.zeros(len(X)), method, settings).cost == 0
    assert minimise(sphere, 2, 2, method, 2, 3, 0, **settings).x.tolist() == [2]
    assert minimise(sphere, -1, 1, method, 2, 1, 0, **settings).x.shape == (1,)
    with pytest.raises(GaotError, match="not finite at any"):
        small_run(lambda X: np.full(len(X), np.nan), method, settings)


@every_method
@pytest.mark.parametrize("calls", [3, 70])
def test_ctrl_c_keeps_the_best(method, calls):
    costs = []

    def cost(x):
        if len(costs) == calls:
            raise KeyboardInterrupt
        costs.append(sphere(x))
        return costs[-1]

    result = small_run(cost, method, vectorised=False)
    assert result.interrupted
    assert result.cost == min(costs) == sphere(result.x) == result.curve[-1]


def test_progress_is_reported():
    fractions = []
    small_run(sphere, "pso", iterations=4, report=lambda done, note: fractions.append(done))
    assert fractions == [0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "wolf"}, "use alo, bbo"),
        ({"lower": [0, 0, 0]}, "equally long"),
        ({"lower": [], "upper": []}, "two lists"),
        ({"lower": [0, 2]}, r"lower\[1\] = 2 is above"),
        ({"upper": [1, np.inf]}, "finite"),
        ({"population": 1}, "population must be"),
        ({"population": 10**9}, "population must be"),
        ({"population": 10_000, "lower": [0] * 3000, "upper": 1}, "limit"),
        ({"iterations": 2.5}, "iterations must be"),
        ({"seed": -1}, "seed must be"),
        ({"method": "pso", "speed": 1}, "it has: inertia"),
        ({"method": "pso", "social": "2"}, "must be a number"),
        ({"method": "ga", "crossover": 50}, "share from 0 to 1"),
        ({"method": "fa", "variant": "other"}, "yarpiz, yang"),
        ({"method": "ica", "imperialists": 500}, "from 1 to 199"),
        ({"function": lambda x: x}, "one real number"),
        ({"function": lambda x: None}, "one real number"),
        ({"function": np.sum, "vectorised": True}, "each row"),
    ],
)
def test_bad_requests_name_the_cause(change, message):
    with pytest.raises(GaotError, match=message):
        minimise(**{"function": sphere, "lower": [0, 0], "upper": [1, 1]} | change)
