"""Right-handed rotations about the origin."""

import math

import numpy as np
from numpy.typing import ArrayLike

from periapse.model import checks, quantities
from periapse.model.checks import Array
from periapse.model.errors import InputError

_AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1)}


def unit_vector(name: str, axis: ArrayLike) -> Array:
    """In 3D, from an axis's letter or a vector."""
    if isinstance(axis, str) and axis not in _AXES:
        raise checks.unknown(name, axis, _AXES)
    vector = checks.array(name, _AXES[axis] if isinstance(axis, str) else axis)
    if vector.shape != (3,) or not vector.any():
        raise InputError(f'{name} is {vector.tolist()}. Give "x", "y", "z", or 3 numbers that are not all 0.')
    vector /= np.abs(vector).max()
    return vector / math.hypot(*vector)


def matrix(angle: float, axis: ArrayLike | None, dim: int) -> Array:
    """Rodrigues' formula, for column vectors. The axis is z unless given."""
    angle = checks.number("angle", quantities.radians("angle", angle))
    x, y, z = unit_vector("axis", "z" if axis is None else axis)
    if dim == 2 and (x or y):
        raise InputError(f"axis is {axis!r}, but a 2D system turns only about z. Leave the axis out.")
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    turn: Array = np.eye(3) + math.sin(angle) * cross + 2 * math.sin(angle / 2) ** 2 * cross @ cross
    return turn[:dim, :dim]
