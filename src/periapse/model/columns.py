"""From what a user gives for some bodies to a system's arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from periapse.model import checks, quantities
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.quantities import LENGTH, MASS, PURE, SPEED
from periapse.model.units import Units

DIMENSIONS = {"masses": MASS, "positions": LENGTH, "velocities": SPEED, "radii": LENGTH, "pinned": PURE}


def plain(units: Units | None, *arrays: Any) -> dict[str, Any]:
    """By name and without their units. They come in the order of `DIMENSIONS`."""
    given = zip(DIMENSIONS.items(), arrays, strict=True)
    return {name: quantities.plain(name, value, dimension, units) for (name, dimension), value in given}


def rows(name: str, value: ArrayLike | None, count: int, dim: int) -> Array:
    shape = (count, dim) if name in ("positions", "velocities") else (count,)
    if name == "pinned":
        return np.zeros(count, bool) if value is None else _flags(value, count)
    if value is None:
        return np.zeros(shape)
    if len(shape) == 1 and np.isscalar(value):
        value = np.full(shape, checks.number(name, value))
    checked = checks.shaped(name, value, shape)
    if name in ("radii", "density") and (checked < 0).any():
        raise InputError(f"{name}[{checked.argmin()}] is {checked.min()}. Give 0 or more.")
    return checked


def _flags(value: Any, count: int) -> Array:
    flags = np.array(value, dtype=object)
    if flags.shape not in ((), (count,)) or not set(map(type, flags.flat)) <= {bool, np.bool_}:
        raise InputError("pinned needs True or False: one for all the bodies, or one for each.")
    return np.full(count, flags, bool)


def copied(values: Array) -> Array:
    """A large array of new zeros takes no memory until it is written to."""
    return (
        np.zeros(values.shape, values.dtype)
        if values.size > 100_000 and not values.view(np.uint8).any()
        else values.copy()
    )


def _shape_of_vectors(name: str, value: ArrayLike) -> tuple[int, ...]:
    shape = (value if isinstance(value, np.ndarray) else checks.array(name, value)).shape
    if shape != (0,) and (len(shape) != 2 or shape[1] not in (2, 3)):
        raise InputError(f"{name} has shape {shape}. Give a row of 2 or 3 numbers for each body.")
    return shape


def shape_of(given: dict[str, Any], names: Any) -> tuple[int, ...]:
    """The count, and the dimension if any vectors show it."""
    for name in ("positions", "velocities"):
        if given[name] is not None:
            return _shape_of_vectors(name, given[name])
    for name in ("masses", "radii"):
        if given[name] is not None:
            return (checks.array(name, given[name]).size,)
    return (0 if names is None else len(names),)


def columns(given: dict[str, Any], density: Any, count: int, dim: int, units: Units | None) -> dict[str, Array]:
    made = {name: rows(name, value, count, dim) for name, value in given.items()}
    if density is None:
        return made
    if (given["masses"] is None) == (given["radii"] is None):
        raise InputError("A density needs either a radius or a mass, and gives the other. Give one of the two.")
    density = quantities.plain("density", density, (-dim, 0, 1), units)
    in_unit_ball = rows("density", density, count, dim) * (math.pi if dim == 2 else 4 / 3 * math.pi)
    if given["masses"] is None:
        made["masses"] = in_unit_ball * made["radii"] ** dim
    elif (made["masses"] < 0).any() or not in_unit_ball.all():
        raise InputError("A radius from a density needs a mass of 0 or more, and a density above 0.")
    else:
        made["radii"] = (np.sqrt if dim == 2 else np.cbrt)(made["masses"] / in_unit_ball)
    return made
