"""What users ask of bodies that touch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from periapse.model import checks
from periapse.model.body import Body
from periapse.model.checks import Array
from periapse.model.errors import InputError, Label, mention
from periapse.model.quantities import LENGTH, Dimension, has_unit
from periapse.model.system import System

MOST_LOGGED = 100_000


def checked_restitution(value: Any, name: str = "restitution") -> float:
    restitution = checks.number(name, value)
    if not 0 <= restitution <= 1:
        raise InputError(f"{name} is {restitution:g}. Give a number from 0, for no rebound, to 1, for no loss.")
    return restitution


@dataclass(frozen=True)
class Bounce:
    """Bodies that touch rebound along the line between their centres.

    Args:
        restitution: The speed of parting over that of closing, from 0 to 1, or a function of the closing speed.
        absorbers: Names or ids of bodies that remove whatever touches them.
        accrete: An absorber gains the mass and momentum of what it removes.
        swept: Find contacts along each step. If False, a fixed-step method looks only for overlaps at the step's end.
        most_logged: Later bounces than these are only counted.
    """

    restitution: float | Callable[[float], float] = 1.0
    absorbers: Sequence[Label] = ()
    accrete: bool = True
    swept: bool = True
    most_logged: int = MOST_LOGGED

    def __post_init__(self) -> None:
        if not callable(self.restitution):
            checked_restitution(self.restitution)
        object.__setattr__(self, "absorbers", checks.labels("absorbers", self.absorbers, at_least=0))
        checks.flag("accrete", self.accrete)
        checks.flag("swept", self.swept)
        checks.whole("most_logged", self.most_logged)


@dataclass(frozen=True)
class Merge:
    """Bodies that touch become one, with their mass, momentum and volume. The heavier keeps its name and id.

    `swept` is as for `Bounce`.
    """

    swept: bool = True

    def __post_init__(self) -> None:
        checks.flag("swept", self.swept)


@dataclass(frozen=True)
class Box:
    """Walls that reflect every body, from the corner `low` to `high`. One number serves for all axes."""

    dimensions: ClassVar[dict[str, Dimension]] = {"low": LENGTH, "high": LENGTH}

    low: ArrayLike
    high: ArrayLike
    restitution: float = 1.0

    def __post_init__(self) -> None:
        checked_restitution(self.restitution)
        if has_unit([self.low, self.high]):  # The corners are checked once they are in the system's units.
            return
        corners = [checks.array(name, getattr(self, name)) for name in ("low", "high")]
        shapes = {corner.shape for corner in corners} - {()}
        if len(shapes) > 1 or not shapes <= {(2,), (3,)} or not (corners[0] < corners[1]).all():
            raise InputError(
                f"The box goes from {corners[0].tolist()} to {corners[1].tolist()}. "
                "Give two corners of 2 or 3 numbers, with `low` below `high` along every axis."
            )
        for name, corner in zip(("low", "high"), corners, strict=True):
            object.__setattr__(self, name, tuple(corner.tolist()) if corner.ndim else float(corner))


Collisions = Bounce | Merge | Callable[[Body, Body], Bounce | Merge | None]
_BY_NAME: dict[str, Collisions | None] = {"bounce": Bounce(), "merge": Merge(), "none": None}


def asked_collisions(given: Collisions | str | None, system: System) -> Collisions | None:
    """With any absorbers given by id, so that they outlast their renaming."""
    if isinstance(given, str):
        if given.lower() not in _BY_NAME:
            raise checks.unknown("kind of collisions", given, _BY_NAME)
        return _BY_NAME[given.lower()]
    if isinstance(given, Bounce):
        return replace(given, absorbers=[system[label].id for label in given.absorbers])
    if given is None or isinstance(given, Merge) or (callable(given) and not isinstance(given, type)):
        return given
    raise InputError(
        f"collisions is {given!r}. Give periapse.Bounce(), periapse.Merge(), or a function of two bodies that "
        "returns one of them or None."
    )


def asked_walls(given: Box | str | None) -> Box | None:
    if given is None or (isinstance(given, str) and given.lower() == "none"):
        return None
    if not isinstance(given, Box):
        raise InputError(f'walls is {given!r}. Give periapse.Box(low, high), or "none".')
    return given


def reversible(collisions: Collisions | None, walls: Box | None) -> bool:
    """Whether no contact can lose anything, so that a run may go backward."""
    elastic = isinstance(collisions, Bounce) and collisions.restitution == 1 and not collisions.absorbers
    return (collisions is None or elastic) and (walls is None or walls.restitution == 1)


def corners(walls: Box, system: System) -> tuple[Array, Array]:
    """They are checked against the bodies."""
    if (dim := max(np.size(walls.low), np.size(walls.high))) not in (1, system.dim):
        raise InputError(f"The box is {dim}D and the system is {system.dim}D. Give corners of {system.dim} numbers.")
    return np.full(system.dim, walls.low, float), np.full(system.dim, walls.high, float)


def check_bodies(system: System, collisions: Collisions | None, walls: Box | None) -> None:
    if collisions is not None and len(system) and system.masses.min() < 0:
        who = mention([system.label(int(system.masses.argmin()))])
        raise InputError(f"{who} has a negative mass, for which a collision has no meaning. Leave `collisions` out.")
    if walls is None:
        return
    (low, high), x = corners(walls, system), system.positions
    for faulty, fault in (
        (((x < low) | (x > high)).any(axis=1), "is outside the box. Move it in"),
        (2 * system.radii >= (high - low).min(), "is too wide for the box. Make it smaller"),
    ):
        if faulty.any():
            raise InputError(f"{mention([system.label(int(faulty.argmax()))])} {fault}, or give a larger box.")
