"""A handle on one body of a system."""

from __future__ import annotations

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.quantities import LENGTH, MASS, SPEED

if TYPE_CHECKING:
    from periapse.model.system import System


class Body:
    """Its attributes read and write the system, and it stays with its body when others are removed."""

    __slots__ = ("_id", "_system")

    def __init__(self, system: System, id: int) -> None:
        self._system, self._id = system, id

    @property
    def _row(self) -> int:
        return self._system.index(self._id)

    @property
    def system(self) -> System:
        return self._system

    @property
    def id(self) -> int:
        return self._id

    @property
    def name(self) -> str | None:
        label = self._system.label(self._row)
        return label if isinstance(label, str) else None

    @name.setter
    def name(self, name: str | None) -> None:
        self._system.rename(self._id, name)

    @property
    def mass(self) -> float:
        return float(self._system.masses[self._row])

    @mass.setter
    def mass(self, mass: float) -> None:
        self._system.masses[self._row] = self._system._number("mass", mass, MASS)

    @property
    def radius(self) -> float:
        return float(self._system.radii[self._row])

    @radius.setter
    def radius(self, radius: float) -> None:
        self._system.radii[self._row] = self._system._number("radius", radius, LENGTH, at_least=0)

    @property
    def pinned(self) -> bool:
        return bool(self._system.pinned[self._row])

    @pinned.setter
    def pinned(self, pinned: bool) -> None:
        self._system.pinned[self._row] = checks.flag("pinned", pinned)

    @property
    def position(self) -> Array:
        return self._system.positions[self._row, :]

    @position.setter
    def position(self, position: ArrayLike) -> None:
        position = self._system._plain("position", position, LENGTH)
        self._system.positions[self._row] = checks.shaped("position", position, (self._system.dim,))

    @property
    def velocity(self) -> Array:
        return self._system.velocities[self._row, :]

    @velocity.setter
    def velocity(self, velocity: ArrayLike) -> None:
        velocity = self._system._plain("velocity", velocity, SPEED)
        self._system.velocities[self._row] = checks.shaped("velocity", velocity, (self._system.dim,))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Body) and other._system is self._system and other._id == self._id

    def __hash__(self) -> int:
        return hash((id(self._system), self._id))

    def __repr__(self) -> str:
        if self._id not in self._system:
            return f"<Body {self._id}, removed>"
        return (
            f"<Body {self._system.label(self._row)!r}: mass {self.mass:g}, "
            f"position {self.position.tolist()}, velocity {self.velocity.tolist()}>"
        )
