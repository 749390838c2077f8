"""Contacts as kernels see them, and the geometry of one pair.

In a pair (i, j), a negative j is a wall: -1 - 2 axis for the low one, and one less for the high one. Vectors are 3D.
"""

import math

from periapse.compute.jit import Kernel, inline
from periapse.compute.lanes import Real, absolute, dot, largest, sqrt, vector
from periapse.compute.moves import fetch, size_of
from periapse.compute.spans import Doubles, Integers
from periapse.compute.status import Status
from periapse.compute.structs import Struct, struct
from periapse.contacts.pairs import Pairs
from periapse.contacts.sieve import ROUNDING, Sieve
from periapse.forces.findings import Findings
from periapse.forces.step import BRISKEST

PASS, BOUNCE, MERGE, ABSORB, DELETE, ASK = range(6)
PINNED, ABSORBER, GONE = 1, 2, 4
SKIN = 1e-4
"""Of a pair's grain. With a gap below this, a slow pair rests."""
DEEP = 0.1
"""Of a pair's grain. A step that leaves a deeper overlap has not resolved its contacts."""
FEW = 6
"""Bodies. It is quicker to try their every pair than to search."""
_HOP = 1e-5
"""Of a pair's grain. A pair rests if it closes too slowly to rebound this high."""


@struct
class Contacts(Struct):
    """A method calls `resolve` on each step that it solves, and `replay` on each side step."""

    resolve: Kernel
    replay: Kernel
    gather: Kernel
    sort: Kernel
    sort_out: Kernel
    hold: Kernel
    settle: Kernel
    decide: Kernel
    bounce: Kernel
    join: Kernel
    close: Kernel

    dim: int
    volume_dim: int
    """The system's, which is 3 also when it runs in a plane."""
    G: float
    softening2: float
    frame: Doubles
    """The velocity of the frame that the books are kept in."""
    masses: Doubles
    """A join changes these three only until the step is closed."""
    radii: Doubles
    nature: Integers
    low: Doubles
    """The box's corners, or empty."""
    high: Doubles
    wall_restitution: float
    wall_size: float
    """Stands in for the radius of a point at a wall."""
    rule: int
    elasticity: float
    """NaN if `restitute` must be called for it."""
    absorption: int
    swept: int
    choose: Kernel
    """Python, as is `restitute`. They answer about the pair `first`, `second`."""
    restitute: Kernel

    first: int
    second: int
    at: float
    closing: float
    fate: int
    keeper: int
    restitution: float

    status: Status
    findings: Findings
    booked: Doubles
    origin: Doubles
    """The positions at the start of the step."""
    start: Doubles
    """The same, moved onto each body's present line."""
    x: Doubles
    """Where each body's present line ends."""
    v: Doubles
    a: Doubles
    direction: float
    length: float
    dt: float
    """`length` if the bodies move on straight lines, and otherwise 0."""
    clearance: float
    """While this is above 0, nothing can touch. A fixed-step method counts it down, and so can skip `resolve`."""
    first_step: int
    unresolved: int
    """The step has contacts that were given up on."""
    busy: int
    """`resolve` is under way, so a side step is its own and has nothing to replay."""
    exact: int
    """Book the change in potential energy pair by pair, and not from the accelerations."""

    sieve: Sieve
    pairs: Pairs
    touching: Pairs
    """At the step's start. The note is how far a resting pair has been held apart, or -1 for any other."""
    resting: int
    neighbours: Integers
    """How many of those pairs each body is in."""
    anchors: Integers
    """For each body in those pairs: the heaviest in its pile, or a wall."""
    queue: Pairs
    hits: Integers
    """For each body: 1 once the step has changed it, and 2 more each time that its contacts are foreseen again."""
    patience: Integers
    """For a body in a crowd: how many more slight blows it takes before its contacts are foreseen again."""
    changed: Integers
    changed_count: int
    unchanged: Doubles
    """For each of those, as it was: its position, its velocity, and its mass, radius and nature."""


@inline
def relative(c: Contacts, array: Doubles, i: int, j: int) -> Real:
    """Of j from i. A wall is at rest."""
    return (fetch(array, j, c.dim) if j >= 0 else vector(0.0, 0.0, 0.0)) - fetch(array, i, c.dim)


@inline
def size_of_pair(c: Contacts, i: int, j: int) -> float:
    return float(c.radii[i] + c.radii[j] if j >= 0 else c.radii[i] if c.radii[i] else c.wall_size)


@inline
def grain(c: Contacts, i: int, j: int) -> float:
    """The length that a pair's gap is judged by: the width of the smaller, or a stand-in if that is a point."""
    size = size_of_pair(c, i, j)
    return size if j < 0 else float(max(2 * min(c.radii[i], c.radii[j]) or 1e-3 * size, 1e-7 * size))


@inline
def geometry(c: Contacts, x: Doubles, i: int, j: int, later: float) -> tuple[Real, float]:
    """The normal from i toward j and the gap between their surfaces, a signed time `later` than at `x`."""
    d = relative(c, x, i, j)
    if later:
        d += later * relative(c, c.v, i, j)
    if j < 0:
        axis, side = (-1 - j) >> 1, 1.0 if (-1 - j) & 1 else -1.0
        normal = side * vector(1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2))
        return normal, side * (c.high[axis] if side > 0.0 else c.low[axis]) + dot(d, normal) - c.radii[i]
    distance = size_of(d)
    return d * (1.0 / distance) if distance else vector(1.0, 0.0, 0.0), distance - (c.radii[i] + c.radii[j])


@inline
def rounding(c: Contacts, i: int, j: int) -> float:
    """A pair whose gap is below this touches, and one whose gap is below minus this overlaps."""
    extent = largest(absolute(fetch(c.origin, i, c.dim)) + absolute(fetch(c.x, i, c.dim)))
    return float(ROUNDING * (extent / 2 + size_of_pair(c, i, j)))


@inline
def closing_speed(c: Contacts, i: int, j: int, normal: Real) -> float:
    return float(-c.direction * dot(relative(c, c.v, i, j), normal))


@inline
def shares(c: Contacts, i: int, j: int) -> tuple[float, float]:
    """How much of a change in their relative motion falls on each: in proportion to its inverse mass."""
    i_is_fixed, j_is_fixed = c.nature[i] & PINNED != 0, j < 0 or c.nature[j] & PINNED != 0
    if i_is_fixed or j_is_fixed:
        return 1.0 * (not i_is_fixed), 1.0 * (not j_is_fixed)
    both = c.masses[i] + c.masses[j]
    return (c.masses[j] / both, c.masses[i] / both) if both else (0.5, 0.5)


@inline
def are_gone(c: Contacts, i: int, j: int) -> bool:
    return bool((c.nature[i] | (c.nature[j] if j >= 0 else 0)) & GONE != 0)


@inline
def may_join(c: Contacts, i: int, j: int, gap: float) -> bool:
    """Whether a pair at this gap must be decided although it is not closing."""
    if j < 0 or c.rule == ASK:  # Not a pair that has just bounced.
        return j >= 0 and gap < -rounding(c, i, j)
    return gap <= rounding(c, i, j) and (c.rule == MERGE or (c.nature[i] | c.nature[j]) & ABSORBER != 0)


@inline
def resting_speed(c: Contacts, i: int, j: int, normal: Real) -> float:
    """At this closing speed or less, a pair does not rebound."""
    u, size = relative(c, c.v, i, j), grain(c, i, j)
    pull, sliding = size_of(relative(c, c.a, i, j)), 0.0
    ours, theirs = c.neighbours[i], c.neighbours[j] if j >= 0 else 1
    # In a pile one of them may be held up, and the other falls on it.
    if ours and theirs and ours + theirs > 2 and (j < 0 or c.anchors[i] == c.anchors[j]):
        anchor = c.anchors[i]
        pull = size_of(relative(c, c.a, i, anchor)) + (size_of(relative(c, c.a, j, anchor)) if j >= 0 else 0.0)
        sliding = max(dot(u, u) - dot(u, normal) ** 2, 0.0) * (size / size_of_pair(c, i, j))
    noise = 1e-12 * c.booked[BRISKEST] + 4 * ROUNDING * largest(absolute(fetch(c.v, i, c.dim)))
    speed = max(2 * c.dt * pull, sqrt(2 * _HOP * (size * pull + sliding)), noise)
    return float(speed) if math.isfinite(speed) else 0.0
