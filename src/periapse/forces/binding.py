"""How well a system's own gravity holds it together. Each pass is one evaluation of gravity."""

import warnings

import numpy as np
from numpy.typing import NDArray

from periapse.forces.evaluate import accelerations, potentials
from periapse.model import structure, totals
from periapse.model.checks import Array, finite
from periapse.model.errors import AccuracyWarning, InputError
from periapse.model.system import System

Mask = NDArray[np.bool_]

MOST_PASSES = 40
_OPEN_PASSES = 12
"""For this many passes a body may come back. After them the bound set only shrinks, so it cannot cycle."""
_SETTLED = 1e-4
"""A pass that moves less than this share of the bound mass is the last."""


def virial_ratio(system: System) -> float:
    """2K/|W|, with K about the centre of mass and W = Σ m x·a."""
    m, x, v = system.masses, system.positions, system.velocities
    heavy, virial = structure.massive(m, "virial ratio"), 0.0
    if np.count_nonzero(heavy) > 1:
        a = accelerations(system)
        # What error there is in the net force is multiplied by the distance to the origin, so put that in the crowd.
        virial = float(m @ np.vecdot(x - np.median(x[heavy], axis=0), a))
    if not virial:
        raise InputError(
            "There is no virial ratio: no two bodies pull on each other. It needs two masses apart, and G other than 0."
        )
    return float(2 * totals.kinetic_energy(m, v - totals.centre(m, v)) / abs(virial))


def bound_mass(system: System) -> float:
    """The mass that is bound to the cluster at the density centre."""
    heavy = structure.massive(system.masses, "bound mass")
    m, x, v = system.masses[heavy], system.positions[heavy], system.velocities[heavy]
    if len(m) < 2:
        return float(m.sum())
    finite("positions", x)
    finite("velocities", v)
    sources = system.copy()

    def potential_of(rows: Mask) -> Array:
        sources.masses[heavy] = m * rows
        return potentials(sources)[heavy]

    bound, eligible = np.ones(len(m), bool), np.ones(len(m), bool)
    for done in range(MOST_PASSES):
        potential = potential_of(bound)
        if not done:
            v -= _first_frame(m, x, v, potential)
        before, bound = bound, eligible & _held(m, v, potential, bound)
        if not bound.any():
            return 0.0
        v -= totals.centre(m * bound, v)
        if done >= _OPEN_PASSES:
            eligible = bound.copy()
        settled = done and m @ (bound != before) <= _SETTLED * (m @ bound)
        if settled or not done:
            outer, kinetic = _likeliest_parting(system, m, x, v, bound)
            if outer.any() and kinetic + (m * outer) @ potential_of(bound & ~outer) > 0:
                eligible, bound = eligible & ~outer, bound & ~outer
                v -= totals.centre(m * bound, v)
            elif settled:
                break
    else:
        warnings.warn(
            f"The bound mass was still falling after {MOST_PASSES} passes. Take it as an upper limit.",
            AccuracyWarning,
            stacklevel=3,
        )
    return float(m[bound].sum())


def _first_frame(m: Array, x: Array, v: Array, potential: Array) -> Array:
    """The velocity of the densest clump. The mean of all follows escapers, and belongs to neither of two clusters."""
    core = structure.core(m, x)
    m, v, potential = m[core], v[core], potential[core]
    # A cold stream can fool the first guess, and a swarm of light bodies the second.
    guesses = structure.density_centre(m, v), np.median(v, axis=0)
    return max(guesses, key=lambda guess: m @ (0.5 * structure.distances(v, guess) ** 2 < -potential))


def _held(m: Array, v: Array, potential: Array, members: Mask) -> Mask:
    """Which bodies lack the energy to leave the other members, whose recoil counts: for a pair this is exact."""
    total = m @ members
    held = 0.5 * np.vecdot(v, v) * total < -potential * (total + np.where(members, -m, m))
    # A body as heavy as all the rest does not leave them: they leave it.
    heaviest = (m * members).argmax()
    held[heaviest] |= m[heaviest] > total * (0.5 - 1e-9)
    return np.asarray(held)


def _likeliest_parting(system: System, m: Array, x: Array, v: Array, bound: Mask) -> tuple[Mask, float]:
    """The bodies beyond some radius that seem to be leaving together, and the kinetic energy of that motion.

    A second cluster binds each of its own bodies, so no test of one body at a time can see it go.
    """
    rows, outer = np.flatnonzero(bound), np.zeros(len(m), bool)
    r = structure.distances(x, structure.density_centre(m * bound, x))
    rows = rows[r[rows].argsort()[::-1]]
    m, r = m[rows], np.hypot(r[rows], system.softening)
    outside, inside = m[:-1].cumsum(), m[::-1].cumsum()[-2::-1]
    momentum = (m[:-1, None] * v[rows[:-1]]).cumsum(axis=0)
    kinetic = 0.5 * np.vecdot(momentum, momentum) * (1 / outside + 1 / inside)
    with np.errstate(divide="ignore", invalid="ignore"):
        energy = kinetic - system.G * inside * (m / r)[:-1].cumsum()
        # The far side of a second cluster can seem to be leaving too, so favour an even split at a wide gap.
        score = np.where(energy > 0, energy / (1 / outside + 1 / inside) * (1 - r[1:] / r[:-1]), 0)
    if not score.any():
        return outer, 0.0
    split = score.argmax()
    outer[rows[: split + 1]] = True
    return outer, float(kinetic[split])
