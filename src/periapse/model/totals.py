"""Sums over bodies. Positions and velocities are `(bodies, dim)`, or `(frames, bodies, dim)` for a value a frame."""

from typing import Any

import numpy as np

from periapse.model.checks import Array


def kinetic_energy(masses: Array, velocities: Array) -> Any:
    return 0.5 * ((velocities * velocities).sum(axis=-1) @ masses)


def momentum(masses: Array, velocities: Array) -> Array:
    return masses @ velocities


def angular_momentum(masses: Array, positions: Array, velocities: Array) -> Any:
    """About the origin: a vector in 3D, and its one component in 2D."""
    moments = np.swapaxes(positions * masses[:, None], -1, -2) @ velocities
    turning = moments - np.swapaxes(moments, -1, -2)
    return turning[..., 0, 1][()] if positions.shape[-1] == 2 else turning[..., (1, 2, 0), (2, 0, 1)]


def centre(masses: Array, vectors: Array) -> Array:
    """The mean weighted by mass, or the plain mean if the masses add up to nothing."""
    weights = masses if masses.sum() else np.ones_like(masses)
    mean: Array = weights @ vectors / (weights.sum() or 1.0)
    return mean
