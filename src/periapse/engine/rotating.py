"""Frames seen from axes that turn with a pair of bodies."""

import numpy as np

from periapse.model.checks import Array


def _turning_axis(d: Array, u: Array) -> Array:
    """The pair's first angular momentum: one that followed it would flip whenever the pair reversed."""
    if not (d[:, 2].any() or u[:, 2].any()):
        return np.array([0.0, 0.0, 1.0])
    axis = np.cross(d[0], u[0])
    if not axis.any():
        axis = np.cross(d[0], np.eye(3)[np.abs(d[0]).argmin()])
    return np.asarray(axis / np.linalg.norm(axis))


def corotate(masses: Array, positions: Array, velocities: Array, a: int, b: int) -> tuple[Array, Array]:
    """Positions and velocities about the centre of mass of rows a and b, with x pointing from a to b.

    `masses` has a row for each frame.
    """
    dim, pair = positions.shape[-1], [a, b]
    both = masses[:, pair].sum(axis=1, keepdims=True)
    weights = np.where(both != 0, masses[:, pair] / both, 0.5)[:, None]
    x, v = (
        np.pad(vectors - weights @ vectors[:, pair], ((0, 0), (0, 0), (0, 3 - dim)))
        for vectors in (positions, velocities)
    )
    d, u = x[:, b] - x[:, a], v[:, b] - v[:, a]
    z = _turning_axis(d, u)
    across = np.cross(z, d)
    length = np.linalg.norm(across, axis=1, keepdims=True)
    y = across / length
    spin = np.sum(y * u, axis=1, keepdims=True) / length * z
    axes = np.stack([np.cross(y, z), y, np.broadcast_to(z, y.shape)], axis=2)
    return (x @ axes)[..., :dim], ((v - np.cross(spin[:, None], x)) @ axes)[..., :dim]
