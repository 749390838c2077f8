"""Gravity at one instant."""

import math

import numpy as np

from periapse.compute.status import COINCIDENT, run_kernel
from periapse.forces.base import Encounter, Gravity, Probe, run_terms
from periapse.forces.choice import asked_gravity, chosen_gravity
from periapse.forces.field import Field
from periapse.model import checks, totals
from periapse.model.checks import Array
from periapse.model.errors import CoincidentBodies, InputError, IntegrationError
from periapse.model.system import System

_MOST_FOR_EXACT_ENERGY = 20_000
"""Bodies. An energy is mostly wanted as a check, so it is worth some tenths of a second to have it exact."""


def _unwatched() -> Encounter:
    """It spares gravity the search for quick pairs, short of those in one place."""
    return Encounter(tide=1e300, calm=np.inf)


def _probed(field: Field, encounter: Encounter) -> Probe:
    """Gravity on the field's bodies as they start. Raises `CoincidentBodies` if it is infinite."""
    bodies, status = field.bodies, field.bodies.status
    probe = field.probe(bodies.positions, bodies.velocities, np.zeros(field.rate_count), encounter)
    term = field.gravity.single_term(bodies)
    first = run_terms if "next" in term.__dict__ else term.kernel
    run_kernel(lambda: first.function(term, probe), status, field.gravity.work(bodies))
    if status.code == COINCIDENT:
        raise CoincidentBodies(bodies.labels(status.first, status.second), bodies.system.time)
    return probe


def greatest_tide(field: Field) -> float:
    """The square of the quickest pair's orbital frequency."""
    return _probed(field, Encounter()).encounter.tide


def _field(system: System, gravity: str | Gravity, threads: int | None) -> Field:
    if not isinstance(system, System):
        raise InputError(f"Give a System, not a {type(system).__name__}. A scenario's is scenario.system.")
    if threads is not None:
        threads = checks.whole("threads", threads, at_least=1)
    return Field(system, chosen_gravity(asked_gravity(gravity), system)[0], threads=threads)


def accelerations(system: System, *, gravity: str | Gravity = "auto", threads: int | None = None) -> Array:
    """Each body's acceleration, `(n, dim)`."""
    field = _field(system, gravity, threads)
    a = _probed(field, _unwatched()).acceleration
    if not math.isfinite(a.sum()):
        raise IntegrationError(
            f"The distances between these bodies span too wide a range for gravity that is {field.gravity}. "
            "Remove the farthest, or set softening."
        )
    return field.bodies.unsorted(a.reshape(system.positions.shape))


def potentials(system: System, *, gravity: str | Gravity = "auto", threads: int | None = None) -> Array:
    """The potential of the other bodies at each body, `(n,)`: energy for each unit of mass."""
    field = _field(system, gravity, threads)
    potential = field.gravity.potentials(field.bodies, field.bodies.positions[None], np.zeros(0))[0]
    if not np.isfinite(potential).all():
        _probed(field, _unwatched())
    return field.bodies.unsorted(potential)


def potential_energy(system: System) -> float:
    massive = np.count_nonzero(system.masses)
    gravity = "direct" if massive * len(system) <= _MOST_FOR_EXACT_ENERGY**2 else "auto"
    return float(0.5 * totals.weighted(system.masses, potentials(system, gravity=gravity)))
