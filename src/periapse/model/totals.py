"""Sums over bodies. Positions and velocities are `(bodies, dim)`, or `(frames, bodies, dim)` for a value a frame."""

from typing import Any

import numpy as np

from periapse.model.checks import Array

_NEXT_AXIS, _LAST_AXIS = np.array([[1, 2, 0], [2, 0, 1]])


def kinetic_energy(masses: Array, velocities: Array) -> Any:
    return 0.5 * np.vecdot(velocities, velocities).dot(masses)


def momentum(masses: Array, velocities: Array) -> Array:
    return masses @ velocities


def angular_momentum(masses: Array, positions: Array, velocities: Array) -> Any:
    """About the origin: a vector in 3D, and its one component in 2D."""
    moments = (positions.mT * masses) @ velocities
    if positions.shape[-1] == 2:
        return moments[..., 0, 1] - moments[..., 1, 0]
    return (moments - moments.mT)[..., _NEXT_AXIS, _LAST_AXIS]


def centre(masses: Array, vectors: Array) -> Array:
    """The mean weighted by mass, or the plain mean if the masses add up to nothing."""
    total = masses.sum()
    mean: Array = masses @ vectors / total if total else vectors.sum(axis=-2) / max(1, len(masses))
    return mean
