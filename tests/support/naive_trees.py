"""Random chromosomes, and the paper's rule for their value, written as plainly as possible."""

import numpy as np
from hypothesis import strategies as st

PAPER = {
    1: lambda a, b: a + b,
    2: lambda a, b: a - b,
    3: lambda a, b: a * b,
    4: lambda a, b: a / b,
    5: lambda a, b: a**b,
    6: lambda a, b: np.log(a),
}
EVERY = PAPER | {
    -1: lambda a, b: np.sqrt(a),
    -2: lambda a, b: np.exp(a),
    -3: lambda a, b: np.tanh(a),
    -4: np.minimum,
    -5: np.maximum,
    -6: lambda a, b: np.sin(a),
    -7: lambda a, b: np.cos(a),
    -8: lambda a, b: np.tan(a),
    -9: lambda a, b: np.abs(a),
}
LEAVES = [7, 8, 9, 10]


def value(genes, constants, X, position=1):
    code = genes[position - 1]
    if code == 7:
        return np.full(len(X), float(constants[position - 1]))
    if code > 7:
        return X[:, code - 8]
    with np.errstate(all="ignore"):
        return EVERY[code](*(value(genes, constants, X, 2 * position + k) for k in (0, 1)))


def random_chromosome(seed, operators=EVERY):
    random = np.random.default_rng(seed)
    chances = [1.0] + [0.6] * 14 + [0.0] * 16
    genes = [random.choice(list(operators) if random.random() < p else LEAVES) for p in chances]
    return [int(gene) for gene in genes], random.uniform(0.3, 3, 31).round(2).tolist()


chromosomes = st.integers(0, 2**32).map(random_chromosome)
