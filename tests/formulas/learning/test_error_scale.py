import numpy as np
import pytest

import gaot
from gaot_formulas.learning.losses import chosen_loss

RANDOM = np.random.default_rng(0)
X, NOISE = RANDOM.uniform(1, 30, (200, 3)), RANDOM.normal(size=200)
a, b, _ = X.T
SIGNED = X * np.c_[RANDOM.choice([-1, 1], 200), np.ones((200, 2))]


@pytest.mark.parametrize(
    ("rows", "y", "loss"),
    [
        (X, a**2 * b * np.exp(0.1 * NOISE), "log"),
        (X, a**2 * b, "log"),
        (X, -(a**2) * b * np.exp(0.1 * NOISE), "relative"),
        (SIGNED, SIGNED[:, 0] ** 3 / b * np.exp(0.1 * NOISE), "relative"),
        # Wide, but with errors of one size.
        (X, a**2 * b + 60 + 20 * NOISE, "squared"),
        (X, 2 * a + b + 0.3 * NOISE, "squared"),
        # In proportion, but over too narrow a range to matter.
        (X, (100 + a) * np.exp(0.05 * NOISE), "squared"),
        (X, a - b + NOISE, "squared"),
        (X, np.maximum(a**2 * b - 50, 0), "squared"),
        (X[:6], a[:6] ** 4 * np.exp(0.1 * NOISE[:6]), "log"),
        (X[:4], a[:4] ** 4, "squared"),
    ],
)
def test_the_rows_choose_the_loss(rows, y, loss):
    assert chosen_loss("auto", rows, y) == loss


def test_a_named_loss_stays():
    assert chosen_loss("robust", X, a**2 * b) == "robust"


LAWS = [
    lambda a, b, c: a**0.7 * b**1.3 / c**0.4,
    lambda a, b, c: a * np.exp(-4 / b),
    lambda a, b, c: a * b**2 / c,
]


@pytest.mark.parametrize("law", LAWS)
def test_a_plain_product_is_told_by_its_scatter(law):
    random = np.random.default_rng(0)
    X, noise = random.uniform(1, 5, (150, 3)), random.normal(size=150)
    truth = law(*X.T)
    assert chosen_loss("auto", X, truth * np.exp(0.1 * noise)) == "log"
    assert chosen_loss("auto", X, truth + truth.min() / 4 * noise) == "squared"


@pytest.mark.parametrize("seed", range(3))
def test_what_a_regression_misses_of_a_steep_curve_is_not_taken_for_scatter(seed):
    random = np.random.default_rng(seed)
    X = random.uniform(1, 5, (250, 2))
    truth = 0.3 + np.exp(X[:, 0] + 0.3 * np.sin(4 * X[:, 0]))
    assert chosen_loss("auto", X, truth + 0.3 * random.normal(size=250)) == "squared"


def test_a_curve_over_many_decades_that_no_regression_follows():
    celsius = np.arange(0.0, 380, 20)
    pressure = np.exp(18 - 7300 / (celsius + 273) + 0.03 * NOISE[:19])
    assert chosen_loss("auto", celsius[:, None], pressure) == "log"


NARROW_LAWS = {
    "sum": lambda a, b, c: 20 * a + 17 * b + 60 / np.sqrt(c),
    "size effect": lambda a, b, c: a ** (2 / 3) / np.sqrt(1 + b / 2),
    "slump": lambda a, b, c: 130 + 100 * np.tanh((a + b - c - 3) / 3),
}


@pytest.mark.parametrize("name", NARROW_LAWS)
def test_a_law_that_spans_less_than_a_decade_is_told_by_its_scatter(name):
    random = np.random.default_rng(0)
    X, noise = random.uniform(1, 5, (300, 3)), random.normal(size=300)
    truth = NARROW_LAWS[name](*X.T)
    assert chosen_loss("auto", X, truth * np.exp(0.08 * noise)) == "log"
    assert chosen_loss("auto", X, truth + 0.05 * truth.mean() * noise) == "squared"


def test_capacities_with_a_bias_for_each_laboratory():
    random = np.random.default_rng(0)
    X = np.exp(random.uniform(np.log([80, 300, 0.3, 20]), np.log([400, 1500, 3, 100]), (300, 4)))
    d, u0, rho, fc = X.T
    truth = 0.5 * np.cbrt(rho * fc) * (u0 + 14 * d) * d / np.sqrt(1 + d / 150)
    errors = np.repeat(random.normal(0, 0.07, 20), 15) + random.normal(0, 0.08, 300)
    assert chosen_loss("auto", X, truth * np.exp(errors)) == "log"


@pytest.mark.parametrize("name", ["slump", "flow", "strength"])
def test_the_bundled_tables_keep_the_squared_loss(name):
    X, y = (np.asarray(part, float) for part in gaot.load_dataset(name))
    assert chosen_loss("auto", X, y) == "squared"
