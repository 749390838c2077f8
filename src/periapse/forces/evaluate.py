"""Gravity at one instant."""

import numpy as np

from periapse.compute.status import COINCIDENT, Status, run_kernel
from periapse.forces.base import Encounter, Gravity, Probe
from periapse.forces.field import Field, chosen_gravity
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import CoincidentBodies
from periapse.model.system import System

_UNWATCHED = Encounter(calm=np.inf)
"""It spares gravity a second pass over the pairs, and is never written to."""


def _probed(field: Field, encounter: Encounter) -> Probe:
    """Gravity on the field's bodies as they start. Raises `CoincidentBodies` if it is infinite."""
    bodies, status = field.bodies, Status()
    probe = field.probe(bodies.positions, bodies.velocities, np.zeros(field.rate_count), encounter, status)
    term = field.gravity.term(bodies, 1)
    run_kernel(lambda: term.kernel.function(term, probe), status, bodies.pairs)
    if status.code == COINCIDENT:
        raise CoincidentBodies(bodies.labels(status.first, status.second), bodies.system.time)
    return probe


def greatest_tide(field: Field) -> float:
    """The square of the quickest pair's orbital frequency."""
    return _probed(field, Encounter()).encounter.tide


def _field(system: System, gravity: str | Gravity, threads: int | None) -> Field:
    if threads is not None:
        checks.whole("threads", threads, at_least=1)
    return Field(system, chosen_gravity(gravity))


def accelerations(system: System, *, gravity: str | Gravity = "auto", threads: int | None = None) -> Array:
    """Each body's acceleration, `(n, dim)`."""
    field = _field(system, gravity, threads)
    return field.bodies.unsorted(_probed(field, _UNWATCHED).acceleration.reshape(system.positions.shape))


def potentials(system: System, *, gravity: str | Gravity = "auto", threads: int | None = None) -> Array:
    """The potential of the other bodies at each body, `(n,)`: energy for each unit of mass."""
    field = _field(system, gravity, threads)
    potential = field.gravity.potentials(field.bodies, field.bodies.positions[None], np.zeros(0))[0]
    if not np.isfinite(potential).all():
        _probed(field, _UNWATCHED)
    return field.bodies.unsorted(potential)
