"""Spheres of many equal bodies."""

import math

import numpy as np

from periapse.model.checks import Array
from periapse.model.scenario import Scenario
from periapse.model.system import System
from periapse.scenes import sampling, size


def _spacing(n: int) -> float:
    """How the distance between neighbours shrinks. It stops growing where softening would upset the model."""
    return 1 / math.cbrt(max(n, 1000))


def plummer(
    n: int = 10_000,
    seed: int = 0,
    mass: float = 1.0,
    radius: float = 1.0,
    softening: float | None = None,
    G: float = 1.0,
) -> Scenario:
    """A star cluster in equilibrium, with an even core.

    Plummer 1911. `radius` is the scale length, and half of the mass lies within 1.305 of it.
    """
    given = size.checked(n, seed, mass, radius, softening, G, lambda n: 0.8 * _spacing(n))
    r = (sampling.enclosed(given.n) ** (-2 / 3) - 1) ** -0.5
    system = sampling.sphere(given.rng, 1.0, r, psi=lambda r: (1 + r**2) ** -0.5, f=lambda binding: binding**3.5)
    return given.scenario(system.grouped("plummer"), until=20.0)


def _hernquist_distribution(binding: Array) -> Array:
    q, rest = np.sqrt(binding), 1 - binding
    f: Array = (3 * np.arcsin(q) - q * np.sqrt(rest) * (1 - 2 * binding) * (8 * binding * rest + 3)) / rest**2.5
    return f.clip(0)  # Near the escape speed the two terms cancel to rounding.


def hernquist(
    n: int = 10_000,
    seed: int = 0,
    mass: float = 1.0,
    radius: float = 1.0,
    softening: float | None = None,
    G: float = 1.0,
) -> Scenario:
    """An elliptical galaxy or a halo in equilibrium, with a central cusp.

    Hernquist 1990. `radius` is the scale length, and half of the mass lies within 2.414 of it.
    """
    given = size.checked(n, seed, mass, radius, softening, G, lambda n: 0.5 * _spacing(n))
    r = 1 / (sampling.enclosed(given.n) ** -0.5 - 1)
    system = sampling.sphere(given.rng, 1.0, r, psi=lambda r: 1 / (1 + r), f=_hernquist_distribution)
    return given.scenario(system.grouped("hernquist"), until=20.0)


def _uniform_sphere(rng: np.random.Generator, n: int, virial: float) -> System:
    r = np.cbrt(sampling.enclosed(n, tail=0))
    positions = sampling.balanced_directions(rng, r)
    positions *= r[:, None]
    system = sampling.at_rest(rng, 1.0, positions, rng.standard_normal((n, 3)) if virial else np.zeros((n, 3)))
    if virial:
        system.velocities[:] *= math.sqrt(0.3 * virial / system.kinetic_energy())  # W is −3/5.
    return system


def cold_collapse(
    n: int = 10_000,
    seed: int = 0,
    mass: float = 1.0,
    radius: float = 1.0,
    softening: float | None = None,
    G: float = 1.0,
    virial: float = 0.0,
) -> Scenario:
    """A uniform sphere falls from rest, bounces, and settles into a core and a halo.

    It runs for three free-fall times, each (π/2)√(R³/2GM). `virial` is 2K/|W| at the start.
    """
    given = size.checked(n, seed, mass, radius, softening, G, lambda n: 0.5 * _spacing(n))
    system = _uniform_sphere(given.rng, given.n, size.between("virial", virial, 0, 2))
    return given.scenario(system.grouped("cold-collapse"), until=3 * math.pi / math.sqrt(8))
