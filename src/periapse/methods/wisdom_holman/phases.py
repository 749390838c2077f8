"""The map's own variables, and the way between them and a `State`.

The heaviest body is the star, and the other massive ones are planets. A planet is measured from the centre of mass of
the star and the planets before it in the chain (Jacobi coordinates), and a test particle from the star.

A phase is one array: a block for the centre of mass, the planets' blocks, and any blocks of test particles. A block is
four vectors, with a body in each lane. Between steps its velocities still lack the last half of a kick.
"""

from __future__ import annotations

from periapse.compute.exact import two_sum
from periapse.compute.jit import Kernel, inline, kernel
from periapse.compute.lanes import Real, axes, dot, sqrt, vector
from periapse.compute.moves import fetch, put
from periapse.compute.spans import Doubles, Integers, piece
from periapse.compute.status import Status
from periapse.compute.structs import Struct, struct
from periapse.forces.base import Probe, Term
from periapse.forces.step import State
from periapse.methods.gauss import GaussStepper

X, V, A, BOOK, SLOTS = range(5)
"""The position, the velocity, the acceleration besides Kepler's, and (work, power, standing)."""
PULL, POWER, JUDGE = range(3)
"""What `accelerate` is asked for: the accelerations, the test particles' power too, or a judgement of all."""
HELD, RELEASED = 1.0, -1.0
"""Standings besides 0. The map leaves a held particle alone, in its true state. Both have just been moved by gauss."""
LANES = 16
"""In a block of test particles. It is twice a register or more, so that two chains of arithmetic overlap."""
BLOCK = 3 * SLOTS * LANES
HEAD = 16
"""Numbers for the centre of mass, whose book has the star's work and power, and the count of particles' handovers."""
HANDOVERS = 3 * BOOK + 2
_FAR = 1e6
"""Spare lanes hold circular orbits, this many times the size of the system or more, which nothing troubles."""


@struct
class Chain(Struct):
    """What the bodies are. Each array of floats has a number for each of the planets' lanes, in the chain's order."""

    star: int
    rows: Integers
    """Of the planets."""
    width: int
    """Lanes in a block of planets."""
    size: int
    """Of a phase with no test particles."""
    dim: int
    count: int
    """Of all the rows."""
    extent: float
    all_gm: Doubles
    """By row, as is `all_radii`, which holds 0 unless bodies collide."""
    all_radii: Doubles
    particle_radius: float
    """The greatest."""

    numbers: Doubles
    """The next five."""
    gm: Doubles
    radii: Doubles
    mu: Doubles
    """G times the mass of the planet and of all before it."""
    share: Doubles
    """The planet's in that."""
    per_inner: Doubles
    """One over G times the mass of all before it."""

    h: float
    """The step, with its sign."""
    tolerance: float


@struct
class Party(Struct):
    """One thread's means to move a phase: kernels and scratch space."""

    next: Party
    chain: Chain
    status: Status
    load: Kernel
    unload: Kernel
    drift_planets: Kernel
    drift_particles: Kernel
    pull_planets: Kernel
    pull_particles: Kernel
    judge_planets: Kernel
    judge_particles: Kernel
    add_forces: Kernel
    vet: Kernel
    accelerate: Kernel
    sweep: Kernel
    enter: Kernel
    hand_over: Kernel
    escort: Kernel

    first: int
    """The row of the phase's first test particle."""
    start: float
    tick: int
    """The phase is this many steps after the time `start`."""
    places: Doubles
    """The planets' positions from the star, an axis at a time, and then their velocities."""
    star_v: Doubles
    blocked: int
    """The map cannot be trusted here."""
    flags: Integers
    """For each block, the test particles that it cannot be trusted with."""
    flagged: int
    handed: Integers
    """Scratch, like `flags`."""
    pieces: float
    """0 if no test particle was handed over. Otherwise how many times a search must look, to see each of its orbits."""
    effort: int

    forces: Term
    """Those besides gravity, if any. They see the bodies in `cartesian`."""
    probe: Probe
    cartesian: State
    earlier: State
    """What that was at the evaluation before."""
    samples: Doubles
    """Room for three evaluations, if a force may be abrupt."""
    gauss: GaussStepper
    """For the massive bodies and one test particle, if gravity is all that acts."""

    weights: Doubles
    """The corrector's polynomials."""
    kicks: Doubles
    ping: Doubles
    """Room for a phase, as are the next two. The others have room for one block of test particles."""
    pong: Doubles
    spare: Doubles
    one: Doubles
    other: Doubles


@inline
def planets_of(chain: Chain, phase: Doubles) -> Doubles:
    blocks: Doubles = piece(phase, HEAD, chain.size - HEAD)
    return blocks


@inline
def particles_of(chain: Chain, phase: Doubles) -> Doubles:
    blocks: Doubles = piece(phase, chain.size, len(phase) - chain.size)
    return blocks


@inline
def _first_number(width: int, i: int, slot: int) -> int:
    lane = i & (width - 1)
    return 3 * (SLOTS * (i - lane) + slot * width) + lane


@inline
def read(blocks: Doubles, width: int, i: int, slot: int) -> Real:
    """One of the vectors of the body in lane i, counting on through the blocks."""
    k = _first_number(width, i, slot)
    return vector(blocks[k], blocks[k + width], blocks[k + 2 * width])


@inline
def write(blocks: Doubles, width: int, i: int, slot: int, value: Real) -> None:
    k = _first_number(width, i, slot)
    blocks[k], blocks[k + width], blocks[k + 2 * width] = axes(value)


@inline
def between(high: Doubles, low: Doubles, i: int, j: int, dim: int) -> Real:
    """Row j less row i, of numbers that are held in two floats."""
    return (fetch(high, j, dim) - fetch(high, i, dim)) + (fetch(low, j, dim) - fetch(low, i, dim))


@inline
def work_of(state: State, row: int) -> float:
    k = len(state.x) + row
    return float(state.v[k] + state.v_low[k]) if k < len(state.v) else 0.0


@inline
def _distance2(chain: Chain, state: State, row: int) -> float:
    d = between(state.x, state.x_low, chain.star, row, chain.dim)
    return float(dot(d, d))


@kernel
def arrange(chain: Chain, state: State) -> None:
    """Put the planets in order of their distance from the star."""
    rows = chain.rows
    for k in range(1, len(rows)):
        while k and _distance2(chain, state, rows[k]) < _distance2(chain, state, rows[k - 1]):
            rows[k - 1], rows[k], k = rows[k], rows[k - 1], k - 1
    inner = chain.all_gm[chain.star]
    for k in range(len(chain.gm)):
        gm, chain.radii[k] = (chain.all_gm[rows[k]], chain.all_radii[rows[k]]) if k < len(rows) else (0.0, 0.0)
        chain.gm[k], chain.per_inner[k], inner = gm, 1.0 / inner, inner + gm
        chain.mu[k], chain.share[k] = inner, gm / inner


@inline
def _place(blocks: Doubles, width: int, i: int, x: Real, v: Real, work: float) -> None:
    for slot, value in enumerate((x, v, vector(0.0, 0.0, 0.0), vector(work, 0.0, 0.0))):
        write(blocks, width, i, slot, value)


@inline
def _circle(gm: float, radius: float) -> tuple[Real, Real]:
    return vector(radius, 0.0, 0.0), vector(0.0, sqrt(gm / radius), 0.0)


@kernel
def load(party: Party, state: State, phase: Doubles) -> None:
    """Fill a phase from a true state, with no accelerations."""
    chain, star, dim = party.chain, party.chain.star, party.chain.dim
    planets, particles, gm = planets_of(chain, phase), particles_of(chain, phase), chain.all_gm[star]
    far = _FAR * max(chain.extent, (gm * chain.h * chain.h) ** (1 / 3))
    centre = drift = vector(0.0, 0.0, 0.0)
    for i in range(len(chain.gm)):
        (x, v), work = _circle(gm, far * 2 ** (i % chain.width)), 0.0
        if i < len(chain.rows):
            row = chain.rows[i]
            x, v = between(state.x, state.x_low, star, row, dim), between(state.v, state.v_low, star, row, dim)
            x, v, work = x - centre, v - drift, work_of(state, row)
            centre, drift = centre + chain.share[i] * x, drift + chain.share[i] * v
        _place(planets, chain.width, i, x, v, work)
    centre = fetch(state.x, star, dim) + (centre + fetch(state.x_low, star, dim))
    drift = fetch(state.v, star, dim) + (drift + fetch(state.v_low, star, dim))
    _place(phase, 1, 0, centre, drift, work_of(state, star))
    for i in range(len(particles) // (3 * SLOTS)):
        (x, v), work, row = _circle(gm, far), 0.0, party.first + i
        if row < chain.count:
            x, v = between(state.x, state.x_low, star, row, dim), between(state.v, state.v_low, star, row, dim)
            work = work_of(state, row)
        _place(particles, LANES, i, x, v, work)


@inline
def _shifted(blocks: Doubles, width: int, i: int, reach: float, half: float) -> tuple[Real, Real, float]:
    a, (work, power, _) = read(blocks, width, i, A), axes(read(blocks, width, i, BOOK))
    return read(blocks, width, i, X) + reach * a, read(blocks, width, i, V) + half * a, work + half * power


@inline
def set_row(state: State, dim: int, row: int, origin: tuple[Real, Real], x: Real, v: Real, work: float) -> None:
    """To a position and a velocity that are measured from those of an origin."""
    (x, x_low), (v, v_low), k = two_sum(origin[0], x), two_sum(origin[1], v), len(state.x) + row
    put(state.x, row, dim, x)
    put(state.v, row, dim, v)
    put(state.x_low, row, dim, x_low)
    put(state.v_low, row, dim, v_low)
    if k < len(state.v):
        state.v[k], state.v_low[k] = work, 0.0


@kernel
def unload(party: Party, phase: Doubles, state: State, reach: float, half: float) -> None:
    """Write a phase's bodies into a state, each shifted by `reach` times its acceleration and kicked for `half`."""
    chain, dim = party.chain, party.chain.dim
    planets, particles = planets_of(chain, phase), particles_of(chain, phase)
    centre, drift, star_work = _shifted(phase, 1, 0, reach, half)
    inner_x = inner_v = vector(0.0, 0.0, 0.0)
    for i in range(len(chain.rows) - 1, -1, -1):
        x, v, work = _shifted(planets, chain.width, i, reach, half)
        inner_x, inner_v = inner_x - chain.share[i] * x, inner_v - chain.share[i] * v
        set_row(state, dim, chain.rows[i], (centre, drift), inner_x + x, inner_v + v, work)
    set_row(state, dim, chain.star, (centre, drift), inner_x, inner_v, star_work)
    for i in range(min(len(particles) // (3 * SLOTS), chain.count - party.first)):
        x, v, work = _shifted(particles, LANES, i, reach, half)
        set_row(state, dim, party.first + i, (centre, drift), inner_x + x, inner_v + v, work)
