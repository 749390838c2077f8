"""Two bodies at their closest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from periapse.compute.tables import sort_rows
from periapse.contacts.pairs import Pairs
from periapse.contacts.sieve import new_sieve
from periapse.events import closest
from periapse.events.base import Event, Watch, ids_of
from periapse.events.orbital import primary_of
from periapse.forces.bodies import Bodies
from periapse.model import checks
from periapse.model.errors import InputError, Label
from periapse.model.quantities import LENGTH, Dimension, has_unit
from periapse.model.system import System

_MOST_LISTED = 16
"""Pairs for each body. With more, it is quicker to search for the close ones than to look at each."""


@dataclass(frozen=True)
class Approach(Event):
    """Two bodies pass within `distance` of each other. It happens at their closest point.

    In place of `distance`, `hill_radii` counts in the pair's mutual Hill radius about `primary`, which is by default
    the heaviest body. `bodies` limits it to pairs among those names or ids. Pairs of test particles are never watched.
    The action "remove" takes the lighter of the two.
    """

    kind = "approach"
    symmetric = True
    dimensions: ClassVar[dict[str, Dimension]] = {"distance": LENGTH}

    distance: float | None = None
    bodies: Sequence[Label] | None = None
    hill_radii: float | None = field(default=None, kw_only=True)
    primary: Label | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.distance is None) == (self.hill_radii is None):
            raise InputError("Approach needs either a distance or hill_radii. Give one of them.")
        name = "hill_radii" if self.distance is None else "distance"
        if not has_unit(self.distance):
            checks.positive(name, getattr(self, name))
        if self.primary is not None and self.hill_radii is None:
            raise InputError("`primary` is what Hill radii are measured about. Give hill_radii, or leave it out.")
        if self.bodies is not None:
            checks.labels("bodies", self.bodies, at_least=2)

    def bound_to(self, system: System) -> Event:
        primary = None if self.hill_radii is None else primary_of(system, self.primary)
        if primary is not None and not system[primary].mass > 0:
            raise InputError(f"Hill radii need a primary with mass, and {system[primary]!r} has none. Name another.")
        return replace(self, bodies=ids_of(system, self.bodies), primary=primary)

    def watch(self, bodies: Bodies, met: Collection[int]) -> Watch:
        rows, masses = bodies.rows_of(self.bodies), bodies.masses
        watch = closest.Closest(
            kernel=closest.search(bodies.dim),
            examine=closest.examine,
            pairs=Pairs.empty(len(rows), bodies.status),
            masses=masses,
            distance=self.distance or self.hill_radii,
        )
        if self.primary is not None:
            primary = bodies.rows_of([self.primary])
            if not (len(primary) and masses[primary[0]] > 0):
                return watch
            watch.primary, watch.hills = primary[0], np.abs(masses) / (3 * masses[primary[0]])
            rows = rows[rows != primary[0]]
        heavy = np.count_nonzero(masses[rows])
        if heavy * (len(rows) - (heavy + 1) / 2) <= _MOST_LISTED * len(rows):
            watch.pairs.fill(rows[np.argwhere(np.arange(heavy)[:, None] < np.arange(len(rows)))])
            watch.plain = self.distance is not None
        else:
            solid = (masses != 0).astype(np.int64)
            watch.sieve = new_sieve(rows, solid, bodies.dim, bodies.status, searches=("along",))
            watch.sift, watch.sort = closest.sift, sort_rows
        return watch
