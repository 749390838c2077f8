"""The units that the page works in, which keep any system within the range of float32.

Its unit of length is the system's size, and its clock counts seconds at normal speed from the start.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from periapse.contacts.rules import Box, corners
from periapse.display.viewer.cast import Cast
from periapse.display.viewer.focus import focus
from periapse.model import totals
from periapse.model.checks import Array
from periapse.model.quantities import LENGTH, MASS, SPEED, TIME
from periapse.model.records import EventRecord
from periapse.model.system import System

Floats = NDArray[np.float32]
_CROSSING_SECONDS = 1.5
_FEWEST_SECONDS = 8.0
"""For a scenario from its start to its end."""
_FLAT = 1e-3


class Stage:
    def __init__(self, system: System, walls: Box | None, span: float | None, most_seconds: float = math.inf) -> None:
        """`span` is the time from the start to the end, if there is one."""
        self.dim, self.start, self.direction = system.dim, system.time, -1.0 if span and span < 0 else 1.0
        sample = system.only(Cast(system).sample)
        centre, size = focus(sample, self.direction, math.inf)
        self._box = None if walls is None else np.array(corners(walls, system))
        if self._box is not None:
            centre, size = self._box.mean(axis=0), float(np.ptp(self._box, axis=0).max() / 2)
        elif len(system) == 1:
            size *= 12
        self.length = size or float(np.abs(centre).max()) or 1.0
        self.origin = centre if np.abs(centre).max() > 4 * self.length else np.zeros(self.dim)
        self.mass = float(np.abs(system.masses).sum()) or 1.0
        seconds = _crossing_time(system, sample, centre, self.length) / _CROSSING_SECONDS
        if span:
            seconds = max(min(seconds, abs(span) / _FEWEST_SECONDS), abs(span) / most_seconds)
        self.pace = self.direction * seconds
        """The time that passes in a second."""
        self.span = span or 10 * self.pace
        self._units = system.units and [system.units.symbol(each) for each in (LENGTH, TIME, MASS, SPEED)]
        depth = (
            np.ptp(sample.positions[:, 2:]) + np.ptp(sample.velocities[:, 2:]) * seconds
            if self.dim == 3 and len(sample)
            else 0
        )
        self._level = bool(depth <= _FLAT * self.length)

    def fields(self) -> dict[str, Any]:
        return {
            "dim": self.dim,
            "level": self._level,
            "origin": self.origin.tolist(),
            "length": self.length,
            "mass": self.mass,
            "start": self.start,
            "pace": self.pace,
            "units": self._units,
            "walls": None if self._box is None else self.places(self._box).tolist(),
        }

    def clock(self, time: Any) -> Any:
        return (time - self.start) / self.pace

    def time(self, clock: float) -> float:
        return self.start + clock * self.pace

    def places(self, x: Array, width: int | None = 3) -> Floats:
        """With three components, or for None as many as they have."""
        return _scaled(x - self.origin if self.origin.any() else x, 1 / self.length, width)

    def speeds(self, v: Array, width: int | None = 3) -> Floats:
        return _scaled(v, self.pace / self.length, width)

    def position(self, place: Sequence[float]) -> Array:
        return np.asarray(self.origin + np.array(place[: self.dim]) * self.length)

    def velocity(self, speed: Sequence[float]) -> Array:
        return np.multiply(speed[: self.dim], self.length / self.pace)

    def cast(self, cast: Cast, system: System) -> dict[str, Any]:
        with np.errstate(over="ignore"):
            return cast.fields(system.radii / self.length, system.masses / self.mass)

    def focus(self, sample: System) -> Floats:
        """The centre and the radius of the action."""
        centre, radius = focus(sample, self.direction, self.length)
        return np.append(self.places(centre), np.float32(min(radius / self.length, 1e30)))

    def entry(self, record: EventRecord) -> dict[str, Any]:
        """A line of the event log."""
        return {"clock": self.clock(record.time), "kind": record.kind, "bodies": record.bodies[:3]}


def _scaled(vectors: Array, factor: float, width: int | None) -> Floats:
    scaled = np.empty(vectors.shape, np.float32)
    with np.errstate(over="ignore"):
        np.multiply(vectors, factor, out=scaled, casting="same_kind")
    if width in (None, vectors.shape[-1]):
        return scaled
    return np.concatenate([scaled, np.zeros_like(scaled[..., :1])], axis=-1)


def _crossing_time(system: System, sample: System, centre: Array, size: float) -> float:
    """For a usual body: at its own speed, or at that of an orbit if it is yet to fall."""
    if len(sample) < 2:
        return math.sqrt(size**3 / (abs(system.G * system.masses.sum()) or 1.0))
    distance = float(np.median(np.linalg.norm(sample.positions - centre, axis=1))) or size
    v = sample.velocities - totals.centre(np.abs(system.masses), system.velocities) * bool(system.G)
    moving = math.sqrt(np.vecdot(v, v).mean())
    falling = math.sqrt(abs(system.G) * np.abs(system.masses).sum() / distance)
    return distance / ((moving if moving > falling / 4 else falling) or distance)
