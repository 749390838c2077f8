"""Draw bodies from a model, with less noise than independent draws have.

Radii take even steps in enclosed mass and speeds even steps in probability, so that a thousand bodies already have the
model's Lagrangian radii and kinetic energy. Directions are random.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from periapse.model.checks import Array
from periapse.model.system import System

Profile = Callable[[Array], Array]

TAIL = 5e-4
"""The outermost share of an endless model's mass, which is left out."""
_GOLDEN = (math.sqrt(5) - 1) / 2
_RADII, _SPEEDS, _QUANTILES = 256, 512, 256


def enclosed(n: int, tail: float = TAIL) -> Array:
    """The share of the mass inside each body, rising."""
    return (np.arange(n) + 0.5) * ((1 - tail) / n)


def _normalise(vectors: Array) -> Array:
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


def balanced_directions(rng: Generator, r: Array, dim: int = 3) -> Array:
    """Random directions for rising radii, turned a little so that the centre of mass falls at the origin.

    A few far bodies set the centre of mass, so a shift would move the dense centre away from the origin. Turning each
    body in proportion to its radius keeps every radius, and all but spares the inner bodies.
    """
    directions = _normalise(rng.standard_normal((len(r), dim)))
    split = max(0, len(r) - max(1000, len(r) // 4))
    inner_moment, outer, arm = r[:split] @ directions[:split], directions[split:], r[split:]
    # Short of the full correction, which would leave a lone body with no direction.
    share, close_enough = 0.9 * arm[:, None] / (arm @ arm), 1e-5 * len(r) * r[len(r) // 2]
    for _ in range(50):
        moment = inner_moment + arm @ outer
        if math.hypot(*moment) < close_enough:
            break
        outer -= share * moment
        _normalise(outer)
    return directions


def _quantiles(psi: Array, f: Profile) -> Array:
    """For each depth of potential, speed over escape speed at the probabilities sin²θ, for even steps in θ."""
    q = np.sin(math.pi / 2 * np.linspace(0, 1, _SPEEDS) ** 2)  # Fine near 0, where the speeds in a cusp lie.
    middle = (q[1:] + q[:-1]) / 2
    below = np.cumsum(f(np.outer(psi, 1 - middle**2)) * np.diff(q**3), axis=1)
    wanted = np.sin(np.linspace(0, math.pi / 2, _QUANTILES)) ** 2
    return np.array([np.interp(wanted * row[-1], np.append(0, row), q) for row in below])


def _bilinear(table: Array, row: Array, column: Array) -> Array:
    """A table's values at coordinates from 0 to just under 1, which it overwrites."""
    row *= table.shape[0] - 1
    column *= table.shape[1] - 1
    i, j = row.astype(np.int32), column.astype(np.int32)
    row -= i
    column -= j
    near, far = (table[k, j] + column * np.diff(table)[k, j] for k in (i, i + 1))
    values: Array = near + row * (far - near)
    return values


def _speeds(rng: Generator, r: Array, psi: Profile, f: Profile) -> Array:
    low, high = 0.99 * r[0], 1.01 * r[-1]
    table = _quantiles(psi(np.geomspace(low, high, _RADII)), f)
    # Steps of the golden ratio spread evenly over any run of neighbouring radii.
    probability = (rng.random() + _GOLDEN * np.arange(len(r))) % 1
    q = _bilinear(table, np.log(r / low) / math.log(high / low), np.arcsin(np.sqrt(probability)) / (math.pi / 2 + 1e-9))
    return q * np.sqrt(2 * psi(r))


def at_rest(rng: Generator, mass: float, positions: Array, velocities: Array) -> System:
    """Equal bodies centred at rest, in random order so that any slice is a fair sample. Overwrites the arrays."""
    order = rng.permutation(len(positions))
    for vectors in (positions, velocities):
        vectors[:] = vectors.take(order, axis=0)
        vectors -= np.einsum("ij->j", vectors) / len(vectors)
    return System(mass / len(positions), positions, velocities)


def sphere(rng: Generator, mass: float, r: Array, psi: Profile, f: Profile) -> System:
    """Isotropic bodies at rising radii, from the depth of the potential Ψ(r) and a multiple of f(Ψ − v²/2)."""
    speeds = _speeds(rng, r, psi, f)
    positions, velocities = balanced_directions(rng, r), _normalise(rng.standard_normal((len(r), 3)))
    positions *= r[:, None]
    velocities *= speeds[:, None]
    return at_rest(rng, mass, positions, velocities)
