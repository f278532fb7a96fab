"""The fast forms of the rules, against the rules as they are printed."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from netexport.optimisers import firefly, minimise
from netexport.optimisers.ant_lion import shrink_ratio
from netexport.optimisers.biogeography import donors
from netexport.optimisers.imperialist import _World
from netexport.optimisers.random_walks import walk_positions, widen_by_leg
from netexport.optimisers.search import Search


def sphere(X):
    return (X**2).sum(axis=1)


def populations(method, lower, upper, population, iterations, **settings):
    seen = []
    record = lambda X: seen.append(X) or sphere(X)  # noqa: E731
    minimise(record, lower, upper, method, population, iterations, 0, True, **settings)
    return seen


@given(st.integers(0, 700), st.integers(1, 100), st.sampled_from([0.02, 0.5, 0.98]))
def test_the_walk_kernel_is_a_cumulative_sum(steps, walks, chance_up):
    ups = np.random.default_rng(steps).random((steps, walks)) < chance_up
    lows, highs = np.full(walks, -3, np.int16), np.full(walks, 2, np.int16)
    widen_by_leg(np.packbits(ups, axis=0, bitorder="little"), steps, lows, highs)
    paths = np.cumsum(2 * ups - 1, axis=0)
    assert np.array_equal(lows, paths.min(axis=0, initial=-3))
    assert np.array_equal(highs, paths.max(axis=0, initial=2))


@pytest.mark.parametrize(("steps", "moment"), [(5, 2), (200, 1), (200, 77), (300, 299)])
def test_two_legs_are_distributed_as_one_walk(steps, moment):
    paths = np.random.default_rng(0).choice([-1, 1], (20_000, steps + 1))
    paths = paths.cumsum(axis=1)  # The first step only moves the origin.
    naive = (paths[:, moment] - paths.min(axis=1)) / np.ptp(paths, axis=1)
    ours = walk_positions(np.random.SFC64(1), 20_001, steps, moment)
    assert stats.ks_2samp(naive, ours).pvalue > 0.01


def test_traps_shrink_in_the_papers_stages():
    ratios = [shrink_ratio(done) for done in (0.1, 0.5, 0.75, 0.9, 0.95, 1)]
    assert ratios == pytest.approx([1, 51, 751, 9001, 95_001, 1_000_001])


def test_a_grasshopper_step():
    lower, upper = np.array([-4.0, -9, -2]), np.array([4.0, 3, 7])
    before, after = populations("goa", lower, upper, 9, 10)[:2]
    before = before[sphere(before).argsort()]
    c = 1 - 2 * (1 - 0.00004) / 10
    for i, here in enumerate(before):
        total = 0
        for other in np.delete(before, i, axis=0):
            distance = np.linalg.norm(other - here)
            r = 2 + distance % 2
            force = 0.5 * np.exp(-r / 1.5) - np.exp(-r)
            total += c * (upper - lower) / 2 * force * (other - here) / distance
        assert after[i] == pytest.approx(np.clip(before[0] + c * total, lower, upper))


@pytest.mark.parametrize("from_self", [True, False])
@pytest.mark.parametrize("taker", [1, 3, 5])
def test_donors_follow_the_emigration_rates(taker, from_self):
    drawn = donors(np.random.default_rng(0), 6, np.full(100_000, taker), from_self)
    rates = np.arange(5.0, -1, -1)
    rates[taker] *= from_self
    shares = np.bincount(drawn, minlength=6) / len(drawn)
    assert shares == pytest.approx(rates / rates.sum(), abs=0.005)
    assert not shares[rates == 0].any()


def test_yangs_fireflies_chase_each_brighter_one_in_turn():
    before, after = populations("fa", [-1] * 3, 1, 7, 1, variant="yang", mutation=0)
    before = before[sphere(before).argsort()]
    for i, fly in enumerate(before):
        for brighter in before[:i]:
            fly = fly + (0.2 + 0.8 * np.exp(-((brighter - fly) ** 2).sum())) * (brighter - fly)
        assert after[i] == pytest.approx(fly)


@pytest.mark.parametrize("batch", [1, 20, 10_000])
def test_yarpiz_fireflies_try_a_move_towards_each_brighter_one(batch, monkeypatch):
    monkeypatch.setattr(firefly, "_BATCH", batch)
    before, *tried = populations("fa", [-1] * 3, 1, 7, 1, attraction=1, mutation=0)
    before = before[sphere(before).argsort()]
    movers, leaders = np.tril_indices(7, -1)
    shares = (np.concatenate(tried) - before[movers]) / (before[leaders] - before[movers])
    assert ((shares > 0) & (shares < 1)).all()


def test_particles_keep_the_speed_limit():
    swarms = populations("pso", [-10, -1], [10, 1], 30, 20)
    assert np.abs(np.diff(swarms[1:], axis=0)).max(axis=(0, 1)) == pytest.approx([2, 0.2])


def test_children_mirror_each_other_and_mutants_change_a_tenth_of_their_genes():
    parents, new = populations("ga", [-1] * 25, 1, 10, 1, overshoot=0, crossover=0.6)
    sums = (parents[:, None] + parents).reshape(-1, 25)
    assert all(np.isclose(sums, pair).all(axis=1).any() for pair in new[:3] + new[3:6])
    assert [(parents != mutant).sum(axis=1).min() for mutant in new[6:]] == [3, 3, 3]


def test_empires_collapse_into_one_and_lose_no_country():
    search = Search(sphere, True, -np.ones(4), np.ones(4), 40, 1, np.random.default_rng(0))
    world = _World(search, 6)
    for _ in range(150):
        world.move_colonies(2, 0.3)
        world.crown_the_best()
        assert (world.costs[world.empires :] >= world.costs[world.rulers]).all()
        world.compete(0.02)
        assert len(world.rulers) == 40 - world.empires
        assert np.array_equal(world.costs, sphere(world.countries))
    assert world.empires == 1
