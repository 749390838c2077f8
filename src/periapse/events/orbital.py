"""Points of a body's orbit about a primary."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from periapse.contacts.pairs import Pairs
from periapse.events import closest
from periapse.events.base import Event, ids_of
from periapse.forces.bodies import Bodies
from periapse.model import checks, primaries, rotation
from periapse.model.errors import InputError, Label
from periapse.model.system import System


def primary_of(system: System, primary: Label | None, others: Collection[Label] = ()) -> int:
    """The id of the one named, or else of the heaviest body that is not among the ids `others`."""
    if primary is not None:
        return system[primary].id
    return int(system.ids[primaries.heaviest(system, np.isin(system.ids, list(others)))])


@dataclass(frozen=True)
class _Orbital(Event):
    frequent = True

    body: Label | None = None
    primary: Label | None = None
    bodies: Sequence[Label] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.body is not None and self.bodies is not None:
            raise InputError("Both `body` and `bodies` are given. Give one of them.")
        if self.bodies is not None:
            checks.labels("bodies", self.bodies, at_least=1)

    def bound_to(self, system: System) -> Event:
        ids = ids_of(system, self.bodies if self.body is None else [self.body])
        primary = primary_of(system, self.primary, ids or ())
        if primary in (ids or ()):
            raise InputError(f"{system[primary]!r} is given as its own primary. Name another body.")
        return replace(self, body=None, primary=primary, bodies=ids)

    def watch(self, bodies: Bodies, met: Collection[int]) -> closest.Closest:
        rows, pairs = bodies.rows_of(self.bodies), Pairs.empty(bodies.count, bodies.status)
        for primary in bodies.rows_of([-1 if self.primary is None else self.primary]):
            pairs.fill(np.column_stack(np.broadcast_arrays(rows[rows != primary], primary)))
        kernel = closest.search(bodies.dim)
        return closest.Closest(kernel=kernel, examine=closest.examine, pairs=pairs, distance=math.inf)


@dataclass(frozen=True)
class Pericentre(_Orbital):
    """`body` is at its closest to `primary`, which is by default the heaviest other body.

    `bodies` watches several. With neither, it watches all.
    """

    kind = "pericentre"


@dataclass(frozen=True)
class Transit(_Orbital):
    """`body` passes in front of `primary`. It happens when the two look closest to a distant observer.

    `observer` is the direction to that observer: "x", "y", "z" or a vector. If the primary has a radius, the two discs
    must overlap. The bodies are given as for `Pericentre`.
    """

    kind = "transit"

    observer: ArrayLike = field(default="x", kw_only=True)

    @property
    def _sight(self) -> checks.Array:
        flat = not isinstance(self.observer, str) and np.size(self.observer) == 2
        return rotation.unit_vector("observer", np.append(self.observer, 0) if flat else self.observer)

    def bound_to(self, system: System) -> Event:
        if self._sight[2] and system.dim == 2:
            raise InputError("The observer is out of the plane of this 2D system, and sees no transit. Give x or y.")
        return super().bound_to(system)

    def watch(self, bodies: Bodies, met: Collection[int]) -> closest.Closest:
        watch = super().watch(bodies, met)
        watch.sight, watch.radii = self._sight, bodies.sorted(bodies.system.radii)
        return watch
