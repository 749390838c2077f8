"""Opening and closing a step's contacts, and booking what they changed.

Gravity keeps its bodies to the end of a step. So a body that has joined another rides along where it touched, and the
engine makes them one afterwards.
"""

from periapse.compute.jit import inline, kernel
from periapse.compute.lanes import Real, axes, dot, vector
from periapse.compute.moves import fetch, put
from periapse.compute.spans import Doubles, copy, view
from periapse.contacts.base import GONE, SKIN, Contacts
from periapse.contacts.pairs import pair
from periapse.forces.findings import CHANGE, REMOVE, finding, vector_of
from periapse.forces.newton import inverse_distance
from periapse.forces.step import ENERGY, TEST_PARTICLES, TURNING, UNRESOLVED, State, Step

_PLACE, _MOTION, _BODY = range(3)
KEPT = 9
"""Numbers in `unchanged` for each body."""


@inline
def open_step(c: Contacts, step: Step, state: State, v: Doubles, length: float) -> None:
    """Let the contacts work on `state`, whose velocities for now are `v`."""
    copy(state.booked, step.now.booked)
    c.origin, c.x, c.v, c.booked = step.now.x, state.x, v, state.booked
    c.direction, c.length, c.first_step = step.direction, length, step.elapsed == 0.0


@inline
def remember(c: Contacts, i: int) -> None:
    """Call this before changing a body."""
    if not c.hits[i]:
        k, unchanged = c.changed_count, view(c.unchanged, 1, 3)
        c.hits[i], c.changed[k], c.changed_count = 1, i, k + 1
        unchanged[3 * k + _PLACE], unchanged[3 * k + _MOTION] = fetch(c.x, i, c.dim), fetch(c.v, i, c.dim)
        unchanged[3 * k + _BODY] = vector(c.masses[i], c.radii[i], float(c.nature[i]))


@inline
def _cross(a: Real, b: Real) -> Real:
    (ax, ay, az), (bx, by, bz) = axes(a), axes(b)
    return vector(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


@inline
def _seat_riders(c: Contacts) -> None:
    findings, dim = c.findings, c.dim
    for k in range(findings.count - 1, -1, -1):
        row = finding(findings, k)
        if row.action == REMOVE and row.kind < 0 and row.at <= c.length:
            offset = vector_of(findings, k, CHANGE)
            put(c.x, row.second, dim, fetch(c.x, row.second, dim) - row.share * offset)
            put(c.x, row.first, dim, fetch(c.x, row.second, dim) + offset)
            if row.mass != row.second_mass or row.share:  # What is only deleted takes its momentum with it.
                put(c.v, row.first, dim, fetch(c.v, row.second, dim))


@inline
def _exact_work(c: Contacts) -> float:
    """The change in gravity's potential energy, from moving the bodies back one by one. Then they are put forward."""
    unchanged, dim, work = view(c.unchanged, 1, 3), c.dim, 0.0
    for turn in range(2):
        for k in range(c.changed_count):
            i = c.changed[k]
            here, there, gain = fetch(c.x, i, dim), unchanged[3 * k + _PLACE], 0.0
            for j in range(len(c.masses) if turn == 0 and dot(here - there, here - there) else 0):
                if j != i and c.masses[j]:
                    other = fetch(c.x, j, dim)
                    nearer = inverse_distance(there - other, c.softening2) - inverse_distance(
                        here - other, c.softening2
                    )
                    gain += c.masses[j] * nearer
            work += c.G * c.masses[i] * gain if c.masses[i] else 0.0
            put(c.x, i, dim, there)
            unchanged[3 * k + _PLACE] = here
    return work


@kernel
def close(c: Contacts) -> None:
    for k in range(c.touching.count):
        i, j = pair(c.touching, k)
        c.neighbours[i] = c.neighbours[max(i, j)] = 0
    c.booked[UNRESOLVED] += c.unresolved
    c.touching.count, c.unresolved = 0, False
    if not c.changed_count:
        return
    _seat_riders(c)
    unchanged, dim, frame = view(c.unchanged, 1, 3), c.dim, fetch(c.frame, 0, c.dim)
    energy, turning, exact = 0.0, vector(0.0, 0.0, 0.0), c.exact and c.G != 0.0
    for k in range(c.changed_count):
        i, x, v = c.changed[k], unchanged[3 * k + _PLACE], unchanged[3 * k + _MOTION]
        mass, c.radii[i], nature = axes(unchanged[3 * k + _BODY])
        c.sieve.reach[i] = (1.0 + SKIN) * c.radii[i]
        if not (mass or c.nature[i] & GONE):
            c.booked[TEST_PARTICLES] = 1.0
        c.masses[i], c.nature[i], c.hits[i], c.patience[i] = mass, int(nature), 0, 0
        shift, kick, a = fetch(c.x, i, dim) - x, fetch(c.v, i, dim) - v, fetch(c.a, i, dim)
        # A line's velocity is that of the middle of the step.
        gain = dot(kick, (v - frame) + 0.5 * (kick + (c.direction * c.dt) * a))
        energy += mass * (gain if exact else gain - dot(a, shift))
        turning += mass * (_cross(shift, (v - frame) + kick) + _cross(x - unchanged[_PLACE], kick))
    c.booked[ENERGY] += energy + _exact_work(c) if exact else energy
    for axis in range(3):
        c.booked[TURNING + axis] += axes(turning)[axis]
    c.status.effort += 300 * c.changed_count
    c.changed_count = 0
