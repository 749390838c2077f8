"""Bodies with size, which bounce, merge or pile up."""

import math

import numpy as np

from periapse.contacts.rules import Bounce, Box, Merge
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System
from periapse.scenes import size

_INNER, _OUTER, _SUN_RADIUS = 0.3, 1.5, 0.15
_RING_AREA = math.pi * (_OUTER**2 - _INNER**2)


def _apart(rng: np.random.Generator, radii: Array, dim: int, inner: float, outer: float) -> Array:
    """Places in a ring or shell at which no two bodies overlap: each in a cell of its own, taken from a lattice."""
    volume = (outer**dim - inner**dim) * (math.pi if dim == 2 else 4 / 3 * math.pi)
    spacing, cells = (volume / (1.3 * len(radii))) ** (1 / dim), np.zeros((0, dim))
    while len(cells) < len(radii):
        along = np.arange(-outer, outer, spacing) + spacing / 2
        cells = np.stack(np.meshgrid(*[along] * dim), axis=-1).reshape(-1, dim)
        r = np.linalg.norm(cells, axis=1)
        cells, room, spacing = cells[(inner <= r) & (r < outer)], spacing / 2 - radii, 0.95 * spacing
    return np.asarray(rng.permutation(cells)[: len(radii)] + rng.uniform(-1, 1, (len(radii), dim)) * room[:, None])


def _disc(n: int, seed: int, dim: int, G: float, mass: float, cover: float, heat: float) -> System:
    """A sun of mass 1, and particles of one density that weigh `mass` and cover a share of the ring about it."""
    n, rng = size.count(n, 1), np.random.default_rng(checks.whole("seed", seed))
    usual = math.sqrt(cover * _RING_AREA / (math.pi * max(n, 300)))
    radii = usual * rng.uniform(0.5, 1.5, n)
    x = np.pad(_apart(rng, radii, 2, _INNER, _OUTER), ((0, 0), (0, dim - 2)))
    r = np.linalg.norm(x, axis=1, keepdims=True)
    inside = mass * ((r**2 - _INNER**2) * math.pi / _RING_AREA).clip(0)
    v = np.pad(x[:, 1::-1] * [-1, 1], ((0, 0), (0, dim - 2))) / r + heat * rng.standard_normal((n, dim))
    x[:, 2:] = heat * r * rng.standard_normal((n, dim - 2))
    disc = System(None, x, v * np.sqrt(G * (1 + inside) / r), radii=radii, density=1, G=G, softening=usual)
    disc.masses *= mass / disc.masses.sum()
    sun = System(G=G, softening=usual, dim=dim)
    sun.add("sun", mass=1, radius=_SUN_RADIUS)
    return (sun + disc.grouped("particles")).centred()


def _sandbox(n: int, seed: int, restitution: float, dim: int) -> Scenario:
    system = _disc(n, seed, dim, G=0.6, mass=0.02, cover=0.03, heat=0.15 if dim == 2 else 0.1)
    bounce = Bounce(restitution, absorbers=["sun"], accrete=False, swept=False)
    return Scenario(system, Settings(until=8.0, method="kick-drift", dt=0.001, collisions=bounce))


def sandbox(n: int = 1000, seed: int = 0, restitution: float = 1.0) -> Scenario:
    """Particles orbit a sun in 2D and bounce off each other, and the sun removes what hits it."""
    return _sandbox(n, seed, restitution, 2)


def sandbox_3d(n: int = 1000, seed: int = 0, restitution: float = 1.0) -> Scenario:
    """The sandbox as a thick disc in 3D."""
    return _sandbox(n, seed, restitution, 3)


def _checked_dim(dim: int) -> int:
    if dim not in (2, 3):
        raise InputError(f"dim is {dim!r}. Give 2 or 3.")
    return int(dim)


def accretion(n: int = 1000, seed: int = 0, dim: int = 3) -> Scenario:
    """A disc of small bodies about a sun merges into a few planets."""
    system = _disc(n, seed, _checked_dim(dim), G=1.0, mass=0.005, cover=0.02, heat=0.02)
    return Scenario(system, Settings(until=300.0, method="leapfrog", dt=0.005, collisions=Merge()))


def rubble_pile(n: int = 300, seed: int = 0, restitution: float = 0.3, spin: float = 0.2, dim: int = 3) -> Scenario:
    """A loose cloud of stones falls together and comes to rest as a pile.

    The cloud has mass 1 and radius 1, and turns at the rate `spin`.
    """
    n, rng, dim = size.count(n, 2), np.random.default_rng(checks.whole("seed", seed)), _checked_dim(dim)
    radii = (0.07 if dim == 3 else 0.15) ** (1 / dim) * max(n, 30) ** (-1 / dim) * rng.uniform(0.7, 1.3, n)
    x = _apart(rng, radii, dim, 0.0, 1.0)
    v = size.between("spin", spin, -1, 1) * np.pad(x[:, 1::-1] * [-1, 1], ((0, 0), (0, dim - 2)))
    system = System(None, x, v, radii=radii, density=1)
    system.masses /= system.masses.sum()
    settings = Settings(until=6.0, method="leapfrog", dt=0.005, collisions=Bounce(restitution))
    return Scenario(system.centred().grouped("rubble-pile"), settings)


def newtons_cradle(n: int = 5, moving: int = 1, restitution: float = 1.0) -> Scenario:
    """Balls strike a row of others, and as many leave at the far end. Walls take the place of strings and gravity."""
    n, moving = size.count(n, 2), checks.whole("moving", moving, at_least=1)
    if moving >= n:
        raise InputError(f"moving is {moving}, and there are only {n} balls. Give fewer than that.")
    system, striking = System(1.0, np.zeros((n, 2)), radii=0.5, G=0), np.arange(n) < moving
    system.positions[:, 0], system.velocities[:, 0] = np.arange(n) - (n - 1) / 2 - striking, striking
    walls = Box((-n / 2 - 2, -1), (n / 2 + 2, 1))
    return Scenario(system, Settings(until=16.0, collisions=Bounce(restitution), walls=walls))
