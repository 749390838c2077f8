"""Sums over bodies. Positions and velocities are `(bodies, dim)`, or `(frames, bodies, dim)` for a value a frame."""

import functools
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from periapse.model.checks import Array

_PIECE = 3000
_NEXT_AXIS, _LAST_AXIS = np.array([[1, 2, 0], [2, 0, 1]])


def _in_pieces(total: Callable[..., Any]) -> Callable[..., Any]:
    """Sum many bodies a piece at a time. That needs no large temporaries, and wakes no BLAS threads to hog cores."""

    @functools.wraps(total)
    def summed(masses: Array, *vectors: Array) -> Any:
        if len(masses) <= _PIECE:
            return total(masses, *vectors)
        pieces = (slice(first, first + _PIECE) for first in range(0, len(masses), _PIECE))
        return sum(total(masses[rows], *(each[..., rows, :] for each in vectors)) for rows in pieces)

    return summed


@_in_pieces
def kinetic_energy(masses: Array, velocities: Array) -> Any:
    return 0.5 * (masses @ (velocities * velocities)).sum(axis=-1)


@_in_pieces
def _weighted(masses: Array, vectors: Array) -> Array:
    return masses @ vectors


def momentum(masses: Array, velocities: Array) -> Array:
    return cast(Array, _weighted(masses, velocities))


def weighted(masses: Array, values: Array) -> Any:
    """Σ m × a number for each body."""
    return _weighted(masses, values[..., None])[..., 0]


@_in_pieces
def angular_momentum(masses: Array, positions: Array, velocities: Array) -> Any:
    """About the origin: a vector in 3D, and its one component in 2D."""
    moments = (positions.mT * masses) @ velocities
    if positions.shape[-1] == 2:
        return moments[..., 0, 1] - moments[..., 1, 0]
    return (moments - moments.mT)[..., _NEXT_AXIS, _LAST_AXIS]


def dominated(masses: Array) -> bool:
    """Whether up to about three bodies have most of the mass, so that the totals say little of the others."""
    weights = np.abs(masses)
    return bool(weights.sum() ** 2 < 4 * np.square(weights).sum())


def centre(masses: Array, vectors: Array) -> Array:
    """The mean weighted by mass, or the plain mean if the masses add up to nothing."""
    total = masses.sum()
    mean: Array = momentum(masses, vectors) / total if total else vectors.sum(axis=-2) / max(1, len(masses))
    return mean
