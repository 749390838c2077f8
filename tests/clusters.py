"""Clusters with closed forms, sampled apart from the scenes. G is 1."""

import numpy as np

import periapse as pa


def directions(rng, count, dim=3):
    vectors = rng.normal(size=(count, dim))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def plummer_radius(fraction):
    return (np.asarray(fraction) ** (-2 / 3) - 1) ** -0.5


def plummer(count, mass=1.0, radius=1.0, seed=0):
    """In equilibrium, so every body is bound. The squared share of the escape speed has a beta distribution."""
    rng = np.random.default_rng(seed)
    r = radius * plummer_radius((rng.permutation(count) + 0.5) / count)
    speed = np.sqrt(rng.beta(1.5, 4.5, count) * 2 * mass / np.hypot(r, radius))
    return pa.System(mass / count, r[:, None] * directions(rng, count), speed[:, None] * directions(rng, count))


def uniform(count, mass=1.0, radius=1.0, dim=3, seed=0):
    """At rest."""
    rng = np.random.default_rng(seed)
    return pa.System(mass / count, radius * rng.random((count, 1)) ** (1 / dim) * directions(rng, count, dim))


def belt(count, mass=0.0, seed=0):
    """A sun, a planet at 5.2, and asteroids on circles from 2 to 3."""
    rng = np.random.default_rng(seed)
    r, out = np.sqrt(rng.uniform(4, 9, (count, 1))), directions(rng, count, 2)
    system = pa.System([1, 1e-3], [[0, 0], [5.2, 0]], [[0, 0], [0, 5.2**-0.5]], names=["Sun", "Jupiter"])
    system.add_many(mass, r * out, out[:, ::-1] * [-1, 1] / np.sqrt(r))
    return system


def coasting(system, until=0.0, **settings):
    """A run without gravity, which is quick at any size."""
    free = system.copy()
    free.G = 0
    return pa.simulate(free, until, method="leapfrog", dt=until or 1, **settings)
