"""Where the mass of a cluster lies. Positions are `(bodies, dim)`, and nothing here costs more than a sort."""

import math
import reprlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

from periapse.model import checks, totals
from periapse.model.checks import Array
from periapse.model.errors import InputError

FRACTIONS = (0.1, 0.5, 0.9)
_CORE = 1 / 32
"""A density is judged over at least this share of the mass, so that no binary or lone heavy body is the centre."""
_CANDIDATES, _SAMPLE = 256, 1024
_STEP = 0.85
"""From one sphere's radius to the next."""


def massive(masses: Array, measure: str) -> NDArray[np.bool_]:
    """Which bodies have mass, in a system that `measure` makes sense for."""
    checks.finite("masses", masses)
    if len(masses) and masses.min() < 0:
        raise InputError(f"There is no {measure}: a body has mass {masses.min():g}. Measure a group with none below 0.")
    return masses > 0


def _weighed(masses: Array, positions: Array, measure: str) -> tuple[Array, Array]:
    """The shares of the mass and the positions, without test particles unless there is nothing else."""
    heavy = massive(masses, measure)
    if not len(masses):
        raise InputError(f"There is no {measure}: there are no bodies. Add some first.")
    checks.finite("positions", positions)
    if not heavy.any():
        masses = np.ones(len(masses))
    elif not heavy.all():
        masses, positions = masses[heavy], positions[heavy]
    return masses / masses.sum(), positions


def distances(positions: Array, centre: Array) -> Array:
    squares = np.zeros(np.broadcast_shapes(positions.shape, centre.shape)[:-1])
    for axis in range(positions.shape[-1]):
        squares += (positions[..., axis] - centre[..., axis]) ** 2
    return np.sqrt(squares)


def _fewest(count: int) -> int:
    """How many bodies it takes to make a density."""
    return min(count, max(2, min(32, math.isqrt(count))))


def _surely(shares: Array, deviations: float) -> float:
    """Their sum, less this many standard deviations of its sampling noise."""
    total = float(shares.sum())
    return total * math.exp(-deviations * math.sqrt(shares @ shares) / total)


def _drawn(chances: Array, count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Rows at even steps through the chances, which add up to 1, and how often each came up."""
    # The offset is irrational, so that no step falls on the edge between two equal bodies, where rounding would choose.
    steps = (np.arange(count) + math.sqrt(0.5)) / count
    return np.unique(chances.cumsum().searchsorted(steps), return_counts=True)


def _sample(shares: Array, x: Array) -> tuple[Array, Array, Array]:
    """Some places to try, and the shares and positions of a few bodies that stand for all, whatever their order."""
    order = distances(x, shares @ x).argsort()
    shares = shares[order]
    places = x[order[_drawn(shares, _CANDIDATES)[0]]]
    if len(x) <= _SAMPLE:
        return places, shares, x[order]
    chances = (shares + 1 / len(x)) / 2
    rows, repeats = _drawn(chances, _SAMPLE)
    weights = repeats * shares[rows] / chances[rows]
    return places, weights / weights.sum(), x[order[rows]]


def _densest_clump(shares: Array, x: Array) -> tuple[Array, float, int]:
    """The centre and radius of a sphere about the densest clump, and its dimension, which is 2 if it is a thin sheet.

    The sphere holds all of a uniform clump, and none of its neighbours.
    """
    places, shares, x = _sample(shares, x)
    r = distances(x, places[:, None])
    order = r.argsort(axis=1)
    r, within = np.take_along_axis(r, order, axis=1), shares[order].cumsum(axis=1)
    edge = np.arange(len(places)), np.maximum(_fewest(len(x)) - 1, (within < _CORE * (1 - 1e-9)).sum(axis=1))
    best = (r[edge] / within[edge] ** (1 / x.shape[1])).argmin()
    centre, radius = places[best], float(r[edge][best])
    nearest = x[order[best, : edge[1][best] + 1]] - centre
    dim = max(2, int(np.linalg.matrix_rank(nearest, rtol=0.2)))
    # In a uniform clump the densest place is noise. So grow until the mass for each unit of area has fallen to a half,
    # or that for each unit of volume to a third.
    powers, falls, peaks = np.array([2, dim]), np.array([2, 3]), np.zeros(2)
    first = radius
    while radius:
        radius /= _STEP
        inside = distances(x, centre) <= radius
        centre = centre + totals.centre(shares[inside], x[inside] - centre)
        sizes = (radius / first) ** powers
        peaks = np.maximum(peaks, _surely(shares[inside], 2) / sizes)
        if (shares[inside].sum() / sizes < peaks / falls).any():
            break
    return centre, radius, dim


def core(masses: Array, positions: Array) -> NDArray[np.bool_]:
    """Which bodies make up the densest clump. All must have mass."""
    centre, radius, _ = _densest_clump(masses / masses.sum(), positions)
    return distances(positions, centre) <= radius


def density_centre(masses: Array, positions: Array) -> Array:
    """By shrinking spheres, from the densest clump: the centre of mass of the sphere that is surest to be dense.

    In a cusp that is the last. In a flat core it is an earlier one, since smaller spheres would only follow noise.
    """
    shares, x = _weighed(masses, positions, "density centre")
    origin, radius, dim = _densest_clump(shares, x)
    x, fewest = x - origin, _fewest(len(x))
    best = centre = np.zeros_like(origin)
    highest = -math.inf
    while radius:
        r = distances(x, centre)
        inside = r <= radius
        held = shares * inside
        if np.count_nonzero(inside) < fewest or held.sum() < _CORE * (1 - 1e-9):
            break
        centre, radius = held @ x / held.sum(), r.max(where=inside, initial=0)
        density = math.log(_surely(held, 4)) - dim * math.log(radius) if radius else math.inf
        if density > highest:
            best, highest = centre, density
        radius *= _STEP
        near = r <= 2.5 * radius
        if np.count_nonzero(near) < 0.7 * len(x):
            shares, x = shares[near], x.compress(near, axis=0)
    return np.asarray(origin + best)


def checked_fractions(fractions: ArrayLike) -> Array:
    checked = checks.array("fractions", fractions)
    if not ((checked > 0) & (checked <= 1)).all():
        raise InputError(f"fractions is {reprlib.repr(fractions)}. Give shares of the mass above 0 and up to 1.")
    return checked


def lagrangian_radii(masses: Array, positions: Array, fractions: ArrayLike) -> Array:
    """The least radii about the density centre that hold these fractions of the mass."""
    wanted = checked_fractions(fractions)
    shares, x = _weighed(masses, positions, "Lagrangian radius")
    r = distances(x, density_centre(shares, x))
    order = r.argsort()
    within = shares[order].cumsum()
    # The slack keeps rounding from choosing between two bodies when a fraction is a whole number of them.
    rows = np.where(wanted == 1, -1, within.searchsorted(wanted * within[-1] * (1 - 1e-9)))
    return r[order[rows]]
