"""Which shapes of network a table can bear, by Eq. (6) of the creep paper."""


def most_neurons(inputs: int, training_rows: int) -> int:
    """Eq. (6): N_H ≤ min(2·N_I + 1, N_train / (N_I + 1)), and never below 1."""
    return max(1, min(2 * inputs + 1, training_rows // (inputs + 1)))


def topologies(most: int) -> list[tuple[int, ...]]:
    """Every shape of one or two hidden layers with at most `most` neurons in each."""
    counts = range(1, most + 1)
    return [*((count,) for count in counts), *((a, b) for a in counts for b in counts)]
