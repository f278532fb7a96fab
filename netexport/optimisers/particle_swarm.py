"""Particle swarm optimisation (Kennedy and Eberhart 1995), with the rules of Yarpiz's YPEA102.

The whole swarm moves at once, so the global best changes between iterations only.
"""

from collections.abc import Iterator

import numpy as np

from netexport.optimisers.search import Search, require_share


def run(
    search: Search,
    *,
    inertia: float = 1.0,
    damping: float = 0.99,
    cognition: float = 1.5,
    social: float = 2.0,
    speed_limit: float = 0.1,
) -> Iterator[None]:
    require_share(damping=damping)
    particles, own_costs = search.start()
    own_best, velocities = particles.copy(), np.zeros_like(particles)
    fastest = np.tile(speed_limit * search.span, (search.population, 1))
    slowest = -fastest
    for _ in range(search.iterations):
        pulls = search.random.random((2, *particles.shape))
        velocities *= inertia
        velocities += cognition * pulls[0] * (own_best - particles)
        velocities += social * pulls[1] * (search.best - particles)
        np.minimum(np.maximum(velocities, slowest, out=velocities), fastest, out=velocities)
        unclipped = particles + velocities
        particles = unclipped.copy()
        costs = search.evaluate(particles)
        np.negative(velocities, out=velocities, where=particles != unclipped)
        improved = costs < own_costs
        own_best[improved], own_costs[improved] = particles[improved], costs[improved]
        inertia *= damping
        yield
