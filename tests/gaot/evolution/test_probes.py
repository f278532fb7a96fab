import numpy as np

from gaot.evolution.probes import probe_points


def test_probes_pass_a_long_tail_but_keep_signs_and_levels():
    random = np.random.default_rng(0)
    rows = np.c_[random.lognormal(size=100), random.integers(2, size=100)]
    points = probe_points(rows, rows[:, 0], 200)
    assert 0 < points[:, 0].min() < rows[:, 0].min()
    assert rows[:, 0].max() < points[:, 0].max() < 2 * rows[:, 0].max()
    assert set(points[:, 1]) == {0, 1}
